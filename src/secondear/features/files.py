"""The MFCCs of one audio file, outside any corpus."""

from pathlib import Path
from typing import Any

import numpy as np

from secondear.core.errors import UserError, suggest
from secondear.core.settings import validate
from secondear.features.front_ends import HtkMfcc, KaldiMfcc

_KINDS: dict[str, type[KaldiMfcc | HtkMfcc]] = {"kaldi": KaldiMfcc, "htk": HtkMfcc}


def mfcc(audio: str | Path, kind: str = "kaldi", channel: int = 0, **options: Any) -> np.ndarray:
    """(frames, coefficients) at 100 Hz, not normalised. `options` are those of the front end."""
    if kind not in _KINDS:
        raise UserError(f"'{kind}' is not a kind of MFCC. {suggest(kind, _KINDS)}")
    if options.get("normalisation", "none") != "none":
        raise UserError("One file's MFCCs are never normalised. For that, embed with `mfcc`.")
    if kind == "htk" and (foreign := sorted(options.keys() - HtkMfcc.model_fields.keys())):
        option = foreign[0].replace("_", "-")
        raise UserError(f"--{option} does not apply to --kind htk.")
    return validate(_KINDS[kind], options, "features").of_file(audio, channel)
