"""MFCCs of an hour of audio, against Kaldi and torchaudio.

Each side has one core, reads six WAV files of ten minutes, and keeps or writes every frame. All
three share out files among cores alike, so the ratio holds for any number. torchaudio takes the
audio in whichever of three block sizes suits it best.
"""

import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
import torch
from threadpoolctl import threadpool_limits
from torchaudio.compliance import kaldi

from secondear.corpus.audio import RATE, read_audio
from secondear.corpus.read import read_corpus
from secondear.features.front_ends import KaldiMfcc

FILES, SECONDS = 6, 600


def mfcc(speech: Path, kaldi_bin: Path | None) -> list[dict[str, Any]]:
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        torch.set_num_threads(1)
        files = _an_hour(speech, Path(folder))
        ours, frames = _best([lambda: [KaldiMfcc().of_file(file) for file in files][-1]] * 3)
        blocks = [lambda size=size: _torchaudio(files, size) for size in (3, 10, 30)]
        peers = {"torchaudio": _best(blocks)}
        if kaldi_bin:
            peers["Kaldi"] = _best([lambda: _kaldi(kaldi_bin, files, frames.size)] * 3)
    rows = []
    for peer, (theirs, answer) in peers.items():
        np.testing.assert_allclose(answer.reshape(frames.shape), frames, atol=1e-2)
        figures = {"ours": ours, "theirs": theirs, "unit": "x real time", "ratio": ours / theirs}
        rows.append({"name": "mfcc", "peer": peer, **figures})
    return rows


def _an_hour(speech: Path, folder: Path) -> list[Path]:
    recordings = read_corpus(speech)["audio"].unique()[:8]
    samples = np.resize(np.concatenate([*map(read_audio, recordings)]), (FILES, SECONDS * RATE))
    files = [folder / f"{n}.wav" for n in range(FILES)]
    for file, own in zip(files, samples, strict=True):
        soundfile.write(file, own.clip(-1, 0.999), RATE)
    return files


def _best(attempts: list[Callable[[], np.ndarray]]) -> tuple[float, np.ndarray]:
    """The highest speed, and the last file's frames."""
    speeds = []
    for attempt in attempts:
        began = time.perf_counter()
        frames = attempt()
        speeds.append(FILES * SECONDS / (time.perf_counter() - began))
    return max(speeds), frames


def _torchaudio(files: list[Path], seconds: int) -> np.ndarray:
    step = seconds * RATE
    for file in files:
        samples = torch.from_numpy(soundfile.read(file, dtype="int16")[0]).float()[None]
        # Blocks overlap by a window less a shift, so that no frame is lost.
        blocks = [samples[:, at : at + step + 240] for at in range(0, samples.shape[1], step)]
        frames = torch.cat([kaldi.mfcc(block, use_energy=True) for block in blocks])
    return frames.numpy()


def _kaldi(programs: Path, files: list[Path], size: int) -> np.ndarray:
    listing, archive = files[0].with_name("wav.scp"), files[0].with_name("frames.ark")
    listing.write_text("".join(f"{file.stem} {file}\n" for file in files))
    options = ["--dither=0", "--energy-floor=1", f"scp:{listing}", f"ark:{archive}"]
    subprocess.run([programs / "compute-mfcc-feats", *options], check=True, capture_output=True)
    return np.fromfile(archive, np.float32, offset=archive.stat().st_size - 4 * size)
