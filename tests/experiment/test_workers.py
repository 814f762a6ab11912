import os
import signal
from functools import partial

from secondear.core.errors import UserError
from secondear.experiment.workers import Workers, slots


def test_every_card_gets_a_worker_before_any_gets_two():
    gpus = ["1", "3", "GPU-abc"]
    assert slots(gpus) == gpus
    assert slots(gpus, per_gpu=2, most=5) == [*gpus, "1", "3"]
    assert slots([], most=3) == [""] * 3


def test_each_worker_sees_its_own_card_and_one_thread(tmp_path):
    def record(n):
        seen = f"{os.environ['CUDA_VISIBLE_DEVICES']} {os.environ['OMP_NUM_THREADS']}"
        (tmp_path / str(n)).write_text(seen)

    with Workers(slots([str(n) for n in range(8)])) as workers:
        assert workers.run({str(n): partial(record, n) for n in range(8)}) == {}
    assert sorted(path.read_text() for path in tmp_path.iterdir()) == [f"{n} 1" for n in range(8)]


def test_a_failure_or_a_death_stops_no_other_job(tmp_path):
    def refuse():
        raise UserError("mend this")

    jobs = {
        "refused": refuse,
        "killed": lambda: os.kill(os.getpid(), signal.SIGKILL),
        "bug": lambda: 1 / 0,
        "sound": (tmp_path / "a").touch,
    }
    with Workers([""]) as workers:
        failures = workers.run(jobs)
    assert (tmp_path / "a").exists()
    assert (failures["refused"].cause, failures["refused"].traceback) == ("mend this", "")
    assert "killed" in failures["killed"].cause
    assert "ZeroDivisionError" in failures["bug"].traceback
    assert len(failures) == 3
