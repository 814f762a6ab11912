"""The settings that all recurrent listeners share. Importing them does not import torch."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from secondear.core.settings import Settings
from secondear.models.hardware import best_precision

_Beta = Annotated[float, Field(ge=0, lt=1)]


class RnnSettings(Settings):
    """The defaults are the sizes of Matusevych et al. (2021)."""

    layers: int = Field(default=3, ge=1, le=16)
    hidden: int = Field(default=400, ge=1, le=4096)
    embedding: int = Field(default=130, ge=1, le=4096)
    learning_rate: float = Field(default=0.001, gt=0)
    # How long Adam remembers gradients, and their squares. A short course gains by forgetting.
    adam_betas: tuple[_Beta, _Beta] = (0.9, 0.999)
    # Pairs, or tokens for an autoencoder.
    batch: int = Field(default=300, ge=1)
    # Training hears only so many frames of a token. Perceiving hears them all.
    max_frames: int = Field(default=100, ge=1)
    # Above 1, a GRU hears and says so many frames at once, and so takes fewer steps.
    frames_per_step: int = Field(default=1, ge=1, le=10)
    # Above 0, percepts come from a running mean of the weights, over about this share of the
    # lesson so far. It evens out the noise of the last few batches.
    averaging: float = Field(default=0, ge=0, le=1)
    precision: Literal["auto", "bf16", "fp32"] = "auto"

    def resolved(self, device: str) -> dict[str, Any]:
        """The settings as plain values, with the precision and kind of device really used."""
        precision = best_precision(device) if self.precision == "auto" else self.precision
        return self.model_dump(mode="json") | {
            "precision": precision,
            "device": device.partition(":")[0],
        }


def snapshot_path(folder: Path, stage: int) -> Path:
    return folder / f"stage-{stage}.pt"
