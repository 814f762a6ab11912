import numpy as np
import torch

from secondear.core.store import Step
from secondear.experiment.curves import CurveWriter, read_curves


def test_a_listener_may_report_numbers_of_any_library(tmp_path):
    metrics = {"numpy": np.float32(0.5), "torch": torch.tensor(2.0)}
    CurveWriter(tmp_path)(np.int64(3), metrics, np.float32(0.25))
    assert [point[:3] for point in read_curves(Step(tmp_path))] == [
        (3, {"numpy": 0.5, "torch": 2}, 0.25)
    ]
