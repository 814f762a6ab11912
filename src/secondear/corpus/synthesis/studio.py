"""Recording: each voice reads its script, and the labels go to a manifest."""

import csv
import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
import soundfile
from scipy.signal import resample_poly

from secondear.core.errors import UserError
from secondear.core.keys import generator
from secondear.corpus.audio import RATE
from secondear.corpus.synthesis.espeak import Espeak, Utterance
from secondear.corpus.synthesis.specs import MAX_TOKENS, Spec, SyntheticVcvs
from secondear.corpus.synthesis.voices import Voice, voices

_TOKENS_PER_FILE = 400
_MARGIN = (0.06, 0.11)  # Seconds of silence on each side of a token.
_RATE_JITTER = 0.08
_PITCHES, _PITCH_SPANS = (42, 59), (40, 61)  # On espeak-ng's scales, where 50 changes nothing.


class Label(NamedTuple):
    tier: str
    label: str
    start: float
    end: float
    pronunciation: str = ""
    stress: str = ""


class Prompt(Protocol):
    @property
    def text(self) -> str:
        """What espeak-ng is given."""

    def labels(self, names: list[str], bounds: list[int], margins: tuple[int, int]) -> list[Label]:
        """Label the phonemes that were said between `bounds`, in silence that ends at `margins`."""


def check_size(tokens: int) -> None:
    if tokens > MAX_TOKENS:
        raise UserError(f"it would have {tokens:,} tokens, and the limit is {MAX_TOKENS:,}.")


def record(spec: Spec, scripts: list[list[Prompt]], engine: Espeak, folder: Path) -> None:
    """Write each speaker's audio, then manifest.csv."""
    if not all(scripts):
        raise UserError(f"there are too few tokens for {spec.speakers} speakers.")
    columns = Label._fields if isinstance(spec, SyntheticVcvs) else Label._fields[:4]
    folder.mkdir(parents=True, exist_ok=True)
    partial = folder / "manifest.partial"
    with partial.open("w", encoding="utf-8", newline="") as file:
        manifest = csv.writer(file, lineterminator="\n")
        manifest.writerow(["audio", "speaker", *columns, "synthetic", "sex"])
        for voice, script in zip(voices(spec), scripts, strict=True):
            engine.set_voice(voice.definition())
            (folder / voice.name).mkdir(exist_ok=True)
            rng = generator("recording", voice.name)
            files = math.ceil(len(script) / _TOKENS_PER_FILE)
            for n, part in enumerate(np.array_split(rng.permutation(len(script)), files), 1):
                audio = f"{voice.name}/{n:03}.wav"
                samples, labels = _take([script[row] for row in part], voice, engine, rng)
                with (folder / audio).open("wb") as wav:
                    soundfile.write(wav, samples, RATE, format="WAV")
                manifest.writerows(
                    [audio, voice.name, *label[: len(columns)], "true", voice.sex]
                    for label in labels
                )
    partial.replace(folder / "manifest.csv")


def _take(
    prompts: Sequence[Prompt], voice: Voice, engine: Espeak, rng: np.random.Generator
) -> tuple[np.ndarray, list[Label]]:
    """One file's 16-bit samples, and its labels in seconds."""
    # Taking the engine's samples to be at a higher rate scales every frequency, in bursts and
    # frication too, and costs nothing, as they must be resampled anyway.
    rate = 100 * round(engine.rate * voice.warp / 100)
    pieces: list[np.ndarray] = []
    labels: list[Label] = []
    at = spoken = 0
    for prompt in prompts:
        pace = voice.rate / voice.warp * (1 + rng.uniform(-_RATE_JITTER, _RATE_JITTER))
        pitch, span = int(rng.integers(*_PITCHES)), int(rng.integers(*_PITCH_SPANS))
        utterance = engine.say(prompt.text, round(pace), pitch, span)
        names, bounds = segment(utterance, prompt.text)
        speech = utterance.samples[bounds[0] : bounds[-1]]
        before, after = (np.zeros(round(rng.uniform(*_MARGIN) * rate), np.int16) for _ in range(2))
        bounds = [bound - bounds[0] + at + len(before) for bound in bounds]
        end = bounds[-1] + len(after)
        labels += prompt.labels(names, bounds, (at, end))
        pieces += [before, speech, after]
        at, spoken = end, spoken + len(speech)
    pieces.append(np.zeros(rate // 10, np.int16))
    clean = resample_poly(np.concatenate(pieces, dtype=np.float32), RATE, rate)
    level = np.sqrt(np.square(clean).sum(dtype=float) / (spoken * RATE / rate))
    # In place, since a file has millions of samples.
    noise = rng.standard_normal(len(clean), np.float32)
    noise *= float(level * 10 ** (-voice.snr / 20))
    clean += noise
    clean *= voice.gain
    samples = np.rint(clean, out=clean).clip(-32768, 32767, out=clean).astype(np.int16)
    return samples, [
        Label(tier, label, round(start / rate, 4), round(end / rate, 4), *rest)
        for tier, label, start, end, *rest in labels
    ]


def segment(utterance: Utterance, text: str) -> tuple[list[str], list[int]]:
    """The phonemes said, and the samples at which each begins and the last ends."""
    sounding = np.flatnonzero(utterance.samples != 0)  # Far faster on booleans.
    names: list[str] = []
    bounds: list[int] = []
    pause = None
    for name, start in zip(utterance.names, utterance.starts, strict=True):
        if name == "ʲ" and names:  # Palatalisation is an event of its own.
            names[-1] += name
        elif not name:  # A pause, or the onset of a trill: either belongs to what follows.
            pause = start if pause is None else pause
        else:
            names.append(name)
            bounds.append(start if pause is None else pause)
            pause = None
    if not names or not len(sounding) or any("(" in name for name in names):
        raise UserError(f"espeak-ng says {names} for '{text}': nothing, or another language.")
    # A stop's event marks its burst, so move each start back over the silence of any closure.
    # A phoneme that is all silence, such as a glottal stop, keeps its place.
    events = np.array([*bounds, len(utterance.samples) if pause is None else pause])
    heard = sounding.searchsorted(events)
    silent = np.diff(heard) == 0
    start = events[0] if silent[0] else sounding[heard[0]]
    return names, [int(start), *np.where(silent, events[1:], sounding[heard[1:] - 1] + 1).tolist()]
