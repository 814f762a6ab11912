"""A folder of `<file>.npy` features, cut into items."""

import unicodedata
from pathlib import Path
from tokenize import TokenError
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.lib.format import open_memmap

from secondear.core.errors import UserError, some
from secondear.features.slicing import frame_spans

Pooling: TypeAlias = Literal["dtw", "mean", "hamming"]

# Windows that do not fit at the end of a recording give no frames, so an item that ends with its
# recording may overrun the features by this much, or by two frames if that is more.
OVERRUN_SECONDS = 0.05


class Spans(NamedTuple):
    """Item i is `lengths[i]` rows of `data` from `starts[i]`; `names` are for messages."""

    data: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray
    names: pd.Series
    notes: list[str]


def read_features(
    items: pd.DataFrame, folder: Path, frequency: float, first_centre: float
) -> Spans:
    """Each item's frames. Files that all hold one vector, and items without times, are whole."""
    items = items.rename(columns={"#file": "file"})
    if "file" not in items or ("onset" in items) != ("offset" in items):
        raise UserError("The items need the column file, and both onset and offset or neither.")
    files = items["file"].astype(str)
    paths = _find(files.unique().tolist(), folder)
    shapes = {name: _open(path).shape for name, path in paths.items()}
    embeddings = all(len(shape) == 1 or shape[0] == 1 for shape in shapes.values())
    if embeddings and "onset" in items:
        # A file that is cut in several places holds frames, of one number each if it is flat.
        embeddings = len(items[["file", "onset", "offset"]].drop_duplicates()) == len(paths)
    shapes = {name: _frames(shape, embeddings) for name, shape in shapes.items()}
    widths = {width: paths[name] for name, (_, width) in shapes.items()}
    if len(widths) > 1:
        kinds = some([f"{width} in {path}" for width, path in widths.items()])
        raise UserError(
            f"Features must be frames x dimensions, but the dimensions differ: {kinds}."
        )

    held = files.map({name: count for name, (count, _) in shapes.items()}).to_numpy()
    names, notes = files + " (line " + items.index.astype(str) + ")", []
    first, lengths = np.zeros(len(items), np.int64), held
    if "onset" in items and embeddings:
        notes.append("Each file holds one vector, so the items' times are not used.")
    elif "onset" in items:
        times = items[["onset", "offset"]].apply(pd.to_numeric, errors="coerce").to_numpy(float)
        if (bad := ~((times >= 0) & (times < 1e9)).all(axis=1)).any():
            raise UserError(f"Times must be seconds from 0: {some(list(names[bad]))}.")
        first, lengths = frame_spans(times[:, 0], times[:, 1], first_centre, frequency)
        overrun = np.where(lengths > 0, first + lengths - held, 0)
        _check_overrun(overrun > max(2, OVERRUN_SECONDS * frequency), names, frequency)
        lengths = (lengths - overrun.clip(min=0)).clip(min=0)
        if cut := np.sum(overrun > 0):
            notes.append(f"{cut:,} item(s) end just after their last frame, and stop there.")
        if len(paths) >= 5 and ((first + lengths) < 0.51 * held).all():
            notes.append(
                f"No item reaches far past the middle of its file. Is {frequency:g} Hz right?"
            )
    if (empty := lengths == 0).any():
        raise UserError(
            f"{empty.sum():,} item(s) have no frames: {some(list(names[empty]))}. At "
            f"{frequency:g} frames a second, no frame is centred between onset and offset. "
            "Lengthen or remove them."
        )
    if twice := pd.DataFrame({"file": files.array, "at": first, "n": lengths}).duplicated().sum():
        notes.append(f"{twice:,} item(s) have the same frames as another, and count separately.")

    # Only the stretch of each file that items use is read, and overlapping items share it.
    used = pd.DataFrame({"low": first, "high": first + lengths}).groupby(files.array)
    used = used.agg({"low": "min", "high": "max"})
    used["end"] = (used["high"] - used["low"]).cumsum()
    data = np.empty((used["end"].iloc[-1], *widths), np.float32)
    with np.errstate(over="ignore"):
        for name, low, high, end in used.itertuples():
            data[end - (high - low) : end] = _open(paths[name]).reshape(shapes[name])[low:high]
    starts = first + files.map(used["end"] - used["high"]).to_numpy()
    return Spans(data, starts, lengths, names, notes)


def pooled(data: np.ndarray, starts: np.ndarray, lengths: np.ndarray, how: Pooling) -> np.ndarray:
    """(items, dimensions): the mean of each item's frames, plain or under a Hamming window."""
    vectors = np.zeros((len(starts), data.shape[1]))
    for length in np.unique(lengths[lengths > 0]):
        weights = np.hamming(length) if how == "hamming" else np.ones(length)
        rows = np.flatnonzero(lengths == length)
        with np.errstate(invalid="ignore"):
            for n, weight in enumerate(weights / weights.sum()):
                vectors[rows] += weight * data[starts[rows] + n]
    return vectors


def _find(names: list[str], folder: Path) -> dict[str, Path]:
    """The file of each name: at that path in `folder`, or else the only one so named below it."""
    if not folder.is_dir():
        raise UserError(f"{folder} is not a folder. Give the one that holds the .npy features.")
    exact: dict[str, list[Path]] = {}
    below: dict[str, list[Path]] = {}
    for path in folder.rglob("*.npy"):
        name = unicodedata.normalize("NFC", path.relative_to(folder).as_posix())
        exact[name] = [path]
        below.setdefault(name.rpartition("/")[2], []).append(path)
    found = {}
    for name in names:
        file = name.removesuffix(".npy") + ".npy"
        linked = [folder / file] if "/" in name and (folder / file).is_file() else []
        found[name] = exact.get(file) or linked or below.get(file, [])
    if missing := [name.removesuffix(".npy") + ".npy" for name in names if not found[name]]:
        raise UserError(f"{folder} lacks {len(missing):,} feature file(s): {some(missing)}.")
    for name, paths in found.items():
        if len(paths) > 1:
            raise UserError(
                f"'{name}' could be {some(sorted(paths))}. Give its folder in the items."
            )
    return {name: paths[0] for name, paths in found.items()}


def _open(path: Path) -> np.ndarray:
    """Mapping a file reads plain arrays only: it never unpickles."""
    try:
        array = open_memmap(path, mode="r")
    except (OSError, ValueError, EOFError, OverflowError, SyntaxError, TokenError) as error:
        raise UserError(f"{path} is not an array of numbers from numpy.save: {error}") from None
    if array.dtype.kind not in "biuf" or array.ndim > 2 or 0 in array.shape[1:]:
        raise UserError(
            f"{path} holds {array.dtype} of shape {array.shape}. Features are real numbers: "
            "frames x dimensions, or one vector."
        )
    return np.atleast_1d(array)


def _frames(shape: tuple[int, ...], embedding: bool) -> tuple[int, int]:
    if len(shape) == 2:
        return shape[0], shape[1]
    return (1, shape[0]) if embedding and shape[0] else (shape[0], 1)


def _check_overrun(late: np.ndarray, names: pd.Series, frequency: float) -> None:
    if late.any():
        raise UserError(
            f"{late.sum():,} item(s) end after their features do: {some(list(names[late]))}. "
            f"Check that times are in seconds, that the frequency is {frequency:g} frames a "
            "second, and that each file is frames x dimensions."
        )
