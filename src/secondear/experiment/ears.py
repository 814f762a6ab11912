"""How a listener hears tokens: from the stored frames of their corpora."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from secondear.core.errors import UserError, some
from secondear.core.sequences import Sequences
from secondear.core.store import MARKER, Step
from secondear.core.tokens import Tokens
from secondear.features.bank import FeatureBank

LEAST_SECONDS = 10


@dataclass(frozen=True)
class Ears:
    """A `Hear` over several corpora, from the features step of each."""

    banks: dict[str, Step]

    @property
    def key(self) -> dict[str, str]:
        return {corpus: step.key for corpus, step in self.banks.items()}

    def __call__(self, tokens: Tokens) -> Sequences:
        groups = tokens.groupby("corpus", sort=False).indices
        parts = [
            open_bank(self.banks[str(corpus)].result()).frames(tokens.iloc[rows])
            for corpus, rows in groups.items()
        ]
        if len(parts) == 1:
            return parts[0]
        return Sequences.join(parts).take(np.argsort(np.concatenate(list(groups.values()))))


def open_bank(folder: Path) -> FeatureBank:
    """Kept open, but not once its step has been found damaged and made again."""
    return _open_bank(folder, (folder / MARKER).stat().st_mtime_ns)


@lru_cache(maxsize=32)
def _open_bank(folder: Path, made: int) -> FeatureBank:
    return FeatureBank(folder)


def require_enough_speech(bank: FeatureBank, tokens: Tokens, corpus: str) -> None:
    """Normalising a few tokens against themselves erases the very contrasts that they carry."""
    seconds = bank.speakers.set_index("speaker")["seconds"]
    if bank.front_end.normalisation == "pooled":
        seconds = pd.Series({"all speakers together": seconds.sum()})
    else:
        seconds = seconds[tokens["speaker"].unique()]
    if bank.front_end.normalisation != "none" and len(few := seconds[seconds < LEAST_SECONDS]):
        raise UserError(
            f"{corpus}: normalisation needs {LEAST_SECONDS} s of speech, but there is less from "
            f"{some([f'{name} ({own:.1f} s)' for name, own in few.items()])}. Group each speaker's "
            "files in one folder, add more of their speech, or pool the set (--pool, or for `run`, "
            "--set listener.front_end.normalisation=pooled)."
        )
