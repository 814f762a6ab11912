"""Where runs are done. Only the kind of device and the precision can change a result."""

from typing import Literal

from pydantic import PositiveInt

from secondear.core.errors import UserError
from secondear.core.listener import Listener
from secondear.core.settings import Settings
from secondear.experiment.cluster import Cluster, Slurm
from secondear.experiment.workers import Device, Pool, Workers, slots, visible_gpus


class Machine(Settings):
    device: Literal["auto", "cpu", "cuda"] = "auto"
    # The most runs at once. By default, one a core, `per_gpu` a card, or 64 on a cluster.
    workers: PositiveInt | None = None
    per_gpu: PositiveInt = 1
    # With this, every run is a job on a cluster.
    slurm: Slurm | None = None

    def resolved_device(self) -> Device:
        if self.slurm:  # What this machine has says nothing of the nodes.
            asked: Device = "cuda" if self.slurm.has_gpu else "cpu"
            return asked if self.device == "auto" else self.device
        if self.device == "cuda" and not visible_gpus():
            raise UserError("machine.device is cuda, but torch can see no GPU.")
        return "cuda" if self.device != "cpu" and visible_gpus() else "cpu"

    def pinned(self, listener: Listener) -> Listener:
        """With nothing left open. On a cluster, `precision: auto` must mean one thing."""
        listener = listener.pinned()
        if self.slurm and getattr(listener, "precision", None) == "auto":
            return listener.model_copy(update={"precision": self.slurm.precision})
        return listener

    def slots(self) -> list[str]:
        gpus = visible_gpus() if self.resolved_device() == "cuda" else ()
        return slots(gpus, self.per_gpu, self.workers)

    def pool(self) -> Pool:
        return Cluster(self.slurm, self.workers or 64) if self.slurm else Workers(self.slots())
