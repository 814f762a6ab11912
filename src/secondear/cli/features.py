"""`secondear features`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from secondear.core.errors import UserError


class Kind(StrEnum):
    kaldi = "kaldi"
    htk = "htk"


def features(
    audio: Annotated[Path, typer.Argument(help="WAV, FLAC, Ogg, MP3 or SPHERE, at any rate.")],
    out: Annotated[Path, typer.Argument(help="The .npy file to write.")],
    kind: Annotated[Kind, typer.Option(help="13 MFCCs, or HTK's 39 (MFCC_E_D_A).")] = Kind.kaldi,
    channel: Annotated[int, typer.Option(help="From 1; 0 is the mean of all.")] = 0,
    dither: Annotated[float | None, typer.Option(help="Kaldi only; 0 by default.")] = None,
    energy_floor: Annotated[float | None, typer.Option(help="Kaldi only; 1 by default.")] = None,
    use_energy: Annotated[
        bool | None, typer.Option(help="Kaldi only: log energy (the default), or c0.")
    ] = None,
) -> None:
    """Write a recording's MFCCs as frames x coefficients, not normalised.

    Frame i is centred at 12.5 ms + i x 10 ms.
    """
    import numpy as np

    from secondear.features.files import mfcc

    options = {"dither": dither, "energy_floor": energy_floor, "use_energy": use_energy}
    given = {name: value for name, value in options.items() if value is not None}
    if out.suffix != ".npy":  # Also keeps a second recording from being taken for the output.
        raise UserError(f"The output's name must end in .npy, and {out} does not.")
    frames = mfcc(audio, kind.value, channel, **given)
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        np.save(out, frames)
    except OSError as error:
        raise UserError(f"Cannot write {out}: {error.strerror}.") from None
    typer.echo(f"{out}: {frames.shape[0]:,} frames x {frames.shape[1]} coefficients", err=True)
