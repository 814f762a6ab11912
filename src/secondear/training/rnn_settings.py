"""The settings that all recurrent listeners share. Importing them does not import torch."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from secondear.core.settings import Settings
from secondear.models.hardware import best_precision


class RnnSettings(Settings):
    """The defaults are the sizes of Matusevych et al. (2021)."""

    layers: int = Field(default=3, ge=1, le=16)
    hidden: int = Field(default=400, ge=1, le=4096)
    embedding: int = Field(default=130, ge=1, le=4096)
    learning_rate: float = Field(default=0.001, gt=0)
    # Pairs, or tokens for an autoencoder.
    batch: int = Field(default=300, ge=1)
    # Training hears only so many frames of a token. Perceiving hears them all.
    max_frames: int = Field(default=100, ge=1)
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
