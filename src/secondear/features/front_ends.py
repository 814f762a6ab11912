"""Front ends: how samples at 16 kHz become frames.

`analyse` gives the frames that depend on the audio alone, which a bank stores. `finish` adds what
depends on where a token begins and ends.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from secondear.core.errors import UserError
from secondear.core.keys import generator
from secondear.core.sequences import Sequences
from secondear.core.settings import Settings
from secondear.corpus.audio import RATE, audio_blocks
from secondear.features import cepstra

Normalisation: TypeAlias = Literal["speaker", "pooled", "none"]

_EPSILON = float(np.finfo(np.float32).eps)


class _FrontEnd(Settings):
    window: ClassVar[int] = cepstra.WINDOW
    shift: ClassVar[int] = cepstra.SHIFT
    # Columns of a finished frame, of a stored one, and those of the latter that are normalised.
    dimensions: ClassVar[int]
    stored: ClassVar[int]
    normalised: ClassVar[slice] = slice(None)

    # Whose labelled speech gives the mean and variance: each speaker's, or the whole corpus's.
    normalisation: Normalisation = "none"

    @property
    def rate(self) -> float:
        """Frames a second."""
        return RATE / self.shift

    @property
    def first_centre(self) -> float:
        """Seconds from the start of the audio to the middle of frame 0."""
        return self.window / 2 / RATE

    @abstractmethod
    def analyse(self, samples: np.ndarray) -> np.ndarray:
        """float32 (frames, stored) from samples in [-1, 1], for whole windows only."""

    def finish(self, tokens: Sequences) -> Sequences:
        """(frames, dimensions) for each token, from its (frames, stored)."""
        return tokens

    def stream(self, blocks: Iterable[np.ndarray], audio: str | Path) -> Iterator[np.ndarray]:
        """`analyse` of the recording `audio`, a block of its samples at a time."""
        held, heard = np.empty(0, np.float32), 0
        for block in blocks:
            held, heard = np.concatenate([held, block]), heard + len(block)
            with np.errstate(over="ignore", invalid="ignore"):
                frames = self.analyse(held)
            if not np.isfinite(frames).all():
                raise UserError(f"{audio} has samples far outside [-1, 1]. Export it again.")
            yield frames
            held = held[len(frames) * self.shift :]
        if heard < self.window:
            raise UserError(
                f"{audio} has {heard} samples at {RATE:,} Hz, fewer than one window of "
                f"{self.window}, so it has no frames. Leave it out, or cut it longer."
            )

    def of_file(self, audio: str | Path, channel: int = 0) -> np.ndarray:
        """(frames, dimensions) of a whole recording taken as one token, not normalised."""
        frames = np.concatenate(list(self.stream(audio_blocks(audio, channel=channel), audio)))
        return self.finish(Sequences(frames, np.array([0, len(frames)]))).data


class KaldiMfcc(_FrontEnd):
    """Kaldi's 13 MFCCs: 23 channels from 20 Hz, Povey window, power spectrum."""

    dimensions: ClassVar[int] = 13
    stored: ClassVar[int] = 13

    kind: Literal["kaldi"] = "kaldi"
    normalisation: Normalisation = "speaker"
    # The SD of added noise, on the 16-bit scale. The same audio always gets the same noise.
    dither: float = Field(0.0, ge=0, le=cepstra.FULL_SCALE)
    # Whether the first coefficient is the log energy, and not c0.
    use_energy: bool = True
    # Without dither, a floor keeps digital silence from being a far outlier.
    energy_floor: float = Field(1.0, ge=0, le=1e12)

    def analyse(self, samples: np.ndarray) -> np.ndarray:
        from secondear.features.kernel import filter_bank

        samples, shift = np.ascontiguousarray(samples, np.float32), self.shift
        if self.dither and len(samples) >= self.window:
            # Each window gets noise of its own, so the windows are laid end to end.
            windows = sliding_window_view(samples, self.window)[::shift]
            noise = generator("dither", samples).standard_normal(windows.shape, np.float32)
            samples = (windows + self.dither / cepstra.FULL_SCALE * noise).ravel()
            shift = self.window
        povey, filters = np.hanning(self.window) ** 0.85, cepstra.mel_filters(23, lowest=20)
        channels, energy = filter_bank(samples, shift, povey, filters, centre=True, power=True)
        mfcc = np.log(channels.clip(min=_EPSILON)) @ cepstra.liftered_dct(23, np.arange(13))
        if self.use_energy:
            mfcc[:, 0] = np.log(energy.clip(min=max(self.energy_floor, _EPSILON)))
        return mfcc.astype(np.float32)


class HtkMfcc(_FrontEnd):
    """HTK's MFCC_E_D_A: c1-c12 and log energy, then their deltas, then their accelerations.

    26 channels, Hamming window, magnitude spectrum. Each token is treated as HTK treats a file.
    """

    dimensions: ClassVar[int] = 39
    stored: ClassVar[int] = 13
    normalised: ClassVar[slice] = slice(12)  # Energy is scaled to each token's own peak.

    kind: Literal["htk"] = "htk"

    def analyse(self, samples: np.ndarray) -> np.ndarray:
        from secondear.features.kernel import filter_bank

        samples, shift = np.ascontiguousarray(samples, np.float32), self.shift
        hamming, filters = np.hamming(self.window), cepstra.mel_filters(26, lowest=0)
        channels, energy = filter_bank(samples, shift, hamming, filters, centre=False, power=False)
        mfcc = np.log(channels.clip(min=1)) @ cepstra.liftered_dct(26, np.arange(1, 13))
        return np.column_stack([mfcc, np.log(energy.clip(min=_EPSILON))]).astype(np.float32)

    def finish(self, tokens: Sequences) -> Sequences:
        static = tokens.data.copy()
        peaks = np.maximum.reduceat(static[:, -1], tokens.offsets[:-1])
        below_peak = np.repeat(peaks, tokens.lengths) - static[:, -1]
        static[:, -1] = 1 - 0.1 * below_peak.clip(max=np.log(1e5))  # A floor of 50 dB.
        delta = cepstra.deltas(Sequences(static, tokens.offsets))
        return Sequences(
            np.hstack([static, delta.data, cepstra.deltas(delta).data]), tokens.offsets
        )


class Waveform(_FrontEnd):
    """The samples themselves, as frames of one dimension."""

    window: ClassVar[int] = 1
    shift: ClassVar[int] = 1
    dimensions: ClassVar[int] = 1
    stored: ClassVar[int] = 1

    kind: Literal["waveform"] = "waveform"

    def analyse(self, samples: np.ndarray) -> np.ndarray:
        return np.asarray(samples, np.float32)[:, None]


FrontEnd: TypeAlias = Annotated[KaldiMfcc | HtkMfcc | Waveform, Field(discriminator="kind")]
