"""A corpus's frames in one memory-mapped file, from which any token can be cut."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from secondear.core.errors import UserError, some
from secondear.core.sequences import Sequences
from secondear.core.tokens import Tokens
from secondear.corpus.audio import audio_blocks
from secondear.features.front_ends import FrontEnd
from secondear.features.noise import Noise, NoisyCorpus
from secondear.features.slicing import covered, frame_spans

# Raised whenever the same tokens and front end would give other frames.
VERSION = 1

_CHUNK = 1 << 18  # Frames held at once.
_SLACK = 0.02  # Seconds by which a token may pass the last window: it ends short of the audio.


def build_bank(
    tokens: Tokens, front_end: FrontEnd, folder: Path, noise: Noise | None = None
) -> None:
    """Analyse every recording of one corpus, and measure each speaker's labelled speech.

    Give all of the corpus's tokens, so that normalisation does not depend on what a task selects.
    """
    folder.mkdir(parents=True, exist_ok=True)
    width = front_end.stored
    noisy = noise and NoisyCorpus(tokens, noise)
    starts, ends = tokens["start"].to_numpy(float), tokens["end"].to_numpy(float)
    speakers, names = pd.factorize(tokens["speaker"], sort=True)
    by_recording = tokens.groupby(["recording", "channel"], sort=False).indices
    recordings, total = [], 0
    seconds = np.zeros(len(names))
    moments: dict[int, np.ndarray] = defaultdict(lambda: np.zeros((3, width)))
    with (folder / "frames.f32").open("w+b") as file:
        for (recording, channel), rows in by_recording.items():
            count, audio = 0, tokens["audio"].iat[rows[0]]
            samples = audio_blocks(audio, channel=int(channel))
            samples = noisy.added(samples, recording, channel) if noisy else samples
            for block in front_end.stream(samples, audio):
                file.write(np.ascontiguousarray(block).data)
                count += len(block)
            file.flush()
            # A map of this recording alone, so that its pages are let go with it.
            frames = np.memmap(file.name, np.float32, "r", total * width * 4, (count, width))
            for speaker in np.unique(speakers[rows]):
                own = rows[speakers[rows] == speaker]
                first, lengths, _ = _spans(starts[own], ends[own], count, front_end)
                moments[speaker] += _moments(frames, first, first + lengths)
                seconds[speaker] += _spoken_seconds(starts[own], ends[own])
            recordings.append((recording, channel, total, count))
            total += count
    columns = ["recording", "channel", "offset", "frames"]
    pd.DataFrame(recordings, columns=columns).to_parquet(folder / "recordings.parquet")
    pd.DataFrame({"speaker": names, "seconds": seconds}).to_parquet(folder / "speakers.parquet")
    np.save(folder / "moments.npy", np.array([moments[n] for n in range(len(names))]))
    (folder / "front_end.json").write_text(front_end.model_dump_json())


class FeatureBank:
    """The frames of any span of a corpus's recordings.

    `speakers` has a row per `speaker`, with the `seconds` of labelled speech that stand behind
    that speaker's mean and variance.
    """

    def __init__(self, folder: Path) -> None:
        settings = (folder / "front_end.json").read_text()
        self.front_end: FrontEnd = TypeAdapter(FrontEnd).validate_json(settings)
        self.speakers = pd.read_parquet(folder / "speakers.parquet")
        self._recordings = pd.read_parquet(folder / "recordings.parquet")
        self._moments = np.load(folder / "moments.npy")
        self._frames = np.memmap(folder / "frames.f32", np.float32, "r").reshape(
            -1, self.front_end.stored
        )

    def frames(self, tokens: Tokens) -> Sequences:
        """float32 (frames, dimensions) for each token, normalised as the front end says."""
        first, lengths, _ = self._locate(tokens)
        frames = Sequences.gather(self._frames, first, lengths)
        if self.front_end.normalisation != "none":
            values = frames.data[:, self.front_end.normalised]
            mean, deviation = self._statistics(tokens)
            values -= np.repeat(mean, lengths, axis=0)
            values /= np.repeat(deviation, lengths, axis=0)
        return self.front_end.finish(frames)

    def frameless(self, tokens: Tokens) -> np.ndarray:
        """A mask of the tokens that hold no frame's centre, and so are given the nearest frame."""
        return self._locate(tokens)[2]

    def _locate(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        found = self._recordings.iloc[_rows(self._recordings, tokens, ["recording", "channel"])]
        start, end = tokens["start"].to_numpy(float), tokens["end"].to_numpy(float)
        count = found["frames"].to_numpy()
        limit = (count - 1) / self.front_end.rate + 2 * self.front_end.first_centre + _SLACK
        if (outside := ~((start >= 0) & (start <= end) & (end <= limit))).any():
            stray = tokens[outside]
            spans = [f"{t.recording} {t.start:g}-{t.end:g} s" for t in stray.head(3).itertuples()]
            raise UserError(
                f"{len(stray):,} token(s) do not lie within their audio, such as "
                f"{', '.join(spans)}. Check that the labels belong to these recordings."
            )
        first, lengths, frameless = _spans(start, end, count, self.front_end)
        return first + found["offset"].to_numpy(), lengths, frameless

    def _statistics(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """The mean and standard deviation that apply to each token."""
        if self.front_end.normalisation == "pooled":
            moments, rows = self._moments.sum(0, keepdims=True), np.zeros(len(tokens), int)
        else:
            moments, rows = self._moments, _rows(self.speakers, tokens, ["speaker"])
        count, total, squares = moments[..., self.front_end.normalised].swapaxes(0, 1)
        mean = total / count
        variance = squares / count - mean**2
        deviation = np.sqrt(np.where(variance > 1e-10, variance, 1))  # A constant becomes 0.
        return mean.astype(np.float32)[rows], deviation.astype(np.float32)[rows]


def _rows(table: pd.DataFrame, tokens: Tokens, keys: list[str]) -> np.ndarray:
    """Each token's row of `table`."""
    rows = pd.MultiIndex.from_frame(table[keys]).get_indexer(pd.MultiIndex.from_frame(tokens[keys]))
    if (rows < 0).any():
        unknown = some(tokens[keys[0]][rows < 0].unique().tolist())
        raise UserError(f"These features come from a corpus without the {keys[0]} {unknown}.")
    return rows


def _spans(
    start: np.ndarray, end: np.ndarray, frames: np.ndarray | int, front_end: FrontEnd
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each token's first frame and length, and whether that is only the nearest frame."""
    first, lengths = frame_spans(start, end, front_end.first_centre, front_end.rate)
    lengths = np.minimum(lengths, frames - first)
    nearest = np.rint(((start + end) / 2 - front_end.first_centre) * front_end.rate)
    frameless = lengths <= 0
    first = np.where(frameless, nearest.clip(0, frames - 1).astype(np.int64), first)
    return first, lengths.clip(min=1), frameless


def _moments(frames: np.ndarray, first: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """(3, columns): count, sum and sum of squares of the frames in any span, each taken once."""
    first, stop = np.sort(first), np.sort(stop)
    moments = np.zeros((3, frames.shape[1]))
    for at in range(first[0], stop[-1], _CHUNK):
        rows = np.arange(at, min(at + _CHUNK, stop[-1]))
        values = frames[rows[covered(rows, first, stop)]].astype(float)
        moments[0] += len(values)
        moments[1] += np.einsum("ij->j", values)
        moments[2] += np.einsum("ij,ij->j", values, values)
    return moments


def _spoken_seconds(start: np.ndarray, end: np.ndarray) -> float:
    """The seconds that lie in at least one span."""
    start, end = np.sort(start), np.sort(end)
    return float(end[-1] - start[0] - (start[1:] - end[:-1]).clip(min=0).sum())
