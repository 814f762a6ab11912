"""Where runs are done. No setting here changes a result, except the kind of device."""

from typing import Literal

from pydantic import PositiveInt

from secondear.core.errors import UserError
from secondear.core.settings import Settings
from secondear.experiment.workers import Device, slots, visible_gpus


class Machine(Settings):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    # The most processes at once. By default, one a core, or `per_gpu` a card.
    workers: PositiveInt | None = None
    per_gpu: PositiveInt = 1

    def resolved_device(self) -> Device:
        if self.device == "cuda" and not visible_gpus():
            raise UserError("machine.device is cuda, but torch can see no GPU.")
        return "cuda" if self.device != "cpu" and visible_gpus() else "cpu"

    def slots(self) -> list[str]:
        gpus = visible_gpus() if self.resolved_device() == "cuda" else ()
        return slots(gpus, self.per_gpu, self.workers)
