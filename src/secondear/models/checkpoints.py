"""Checkpoints: tensors and plain values, written whole or not at all, and checked when read."""

import io
import os
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch

from secondear.core.errors import UserError

FORMAT = 1


def save_checkpoint(path: Path, contents: dict[str, Any]) -> None:
    # Through memory, because torch reports a full disk as an obscure error of its own.
    buffer = io.BytesIO()
    torch.save({"format": FORMAT, **contents}, buffer)
    partial = path.with_suffix(".partial")
    try:
        with partial.open("wb") as file:
            file.write(buffer.getbuffer())
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise UserError(
            f"Cannot write {path}: {error.strerror}. Mend that and run again to resume."
        ) from None
    finally:
        partial.unlink(missing_ok=True)


def load_checkpoint(path: Path) -> dict[str, Any]:
    """The contents, with tensors on the processor. Nothing in the file is ever run."""
    remedy = f"Delete {path.parent} and run again to retrain the model."
    try:
        # torch itself ignores the checksums, and would load altered weights.
        with zipfile.ZipFile(path) as archive:
            if archive.testzip():
                raise zipfile.BadZipFile
        contents = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except (zipfile.BadZipFile, pickle.UnpicklingError, RuntimeError, ValueError, EOFError):
        raise UserError(f"{path} is damaged, or is not a checkpoint. {remedy}") from None
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise UserError(f"{path} is not in checkpoint format {FORMAT}. {remedy}")
    return contents
