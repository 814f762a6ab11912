"""The HMMs after each stage, on disk."""

from dataclasses import asdict, fields
from pathlib import Path

import torch

from secondear.models.checkpoints import load_checkpoint, save_checkpoint
from secondear.models.hmm.states import States
from secondear.models.hmm.vcv import Phones, VcvHmms


def snapshot_path(folder: Path, stage: int) -> Path:
    return folder / f"stage-{stage}.pt"


def save_snapshot(model: VcvHmms, folder: Path, stage: int) -> None:
    states = {field.name: getattr(model.states, field.name).cpu() for field in fields(States)}
    folder.mkdir(parents=True, exist_ok=True)
    contents = {"phones": asdict(model.phones), "states": states}
    save_checkpoint(snapshot_path(folder, stage), contents)


def load_snapshot(folder: Path, stage: int, device: torch.device | str = "cpu") -> VcvHmms:
    contents = load_checkpoint(snapshot_path(folder, stage))
    states = {name: tensor.to(device) for name, tensor in contents["states"].items()}
    return VcvHmms(Phones(**contents["phones"]), States(**states))
