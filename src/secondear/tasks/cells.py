"""The cells of an ABX design, as index tables.

A *group* is the items that agree on every ON, BY and ACROSS column. A *block* is the groups that
differ only in ON. A *cell* is three groups: A and B from one block, and X of A's category.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from secondear.core.errors import UserError
from secondear.core.sequences import ranges

MAX_CELLS = 50_000_000


def codes(table: pd.DataFrame, columns: Sequence[str]) -> np.ndarray:
    """A number from 0 for each combination of values in `columns`, in their sorted order."""
    code = np.zeros(len(table), np.int64)
    for name in columns:
        own = _ranks(table[name])
        code = _ranks(code * (own.max(initial=0) + 1) + own) if code.any() else own
    return code


def _ranks(values: pd.Series | np.ndarray) -> np.ndarray:
    if values.dtype.kind in "biu" and len(values) and not pd.isna(values).any():
        numbers = np.asarray(values, np.int64)
        low, high = int(numbers.min()), int(numbers.max())
        if high - low < 4 * len(numbers):  # Marking off a short range is faster than hashing.
            present = np.zeros(high - low + 1, bool)
            present[numbers - low] = True
            return (np.cumsum(present) - 1)[numbers - low]
    return pd.factorize(values, sort=True, use_na_sentinel=False)[0]


def places(sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For parts of these sizes laid end to end: each element's part, and its place within it."""
    return np.repeat(np.arange(len(sizes)), sizes), ranges(np.zeros_like(sizes), sizes)


def spans(ordered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each element of sorted codes: where its equals start, and how many they are."""
    sizes = np.bincount(ordered)
    return (np.cumsum(sizes) - sizes)[ordered], sizes[ordered]


@dataclass(frozen=True)
class Groups:
    """`members` are row positions of items, group after group, and block after block.

    `table` has a row per group: its `size`, and codes for its `category`, `block`, `by` values,
    `context`, `speaker` and each ACROSS column (`across_0`, ...).
    """

    members: np.ndarray
    table: pd.DataFrame

    @classmethod
    def of(
        cls,
        items: pd.DataFrame,
        on: str,
        by: Sequence[str],
        across: Sequence[str],
        rng: np.random.Generator,
        *,
        speaker: str = "speaker",
        smallest: int = 1,
        largest: int | None = None,
    ) -> "Groups":
        """Groups of under `smallest` items are left out, and larger ones sampled to `largest`.

        Without a column `speaker`, the ACROSS columns stand for it. All others are the context.
        """
        speakers = [speaker] if speaker in (*by, *across) else across
        group = codes(items, [*by, *across, on])
        shuffled = rng.permutation(len(items)) if largest else np.arange(len(items))
        members = shuffled[np.argsort(group[shuffled], kind="stable")]
        sizes = np.bincount(group)
        starts = (np.cumsum(sizes) - sizes)[sizes >= smallest]
        sizes = sizes[sizes >= smallest].clip(max=largest or len(items))
        labels = items.iloc[members[starts]]
        columns = {
            "category": [on],
            "block": [*by, *across],
            "by": by,
            "context": [name for name in (*by, *across) if name not in speakers],
            "speaker": speakers,
            **{f"across_{n}": [name] for n, name in enumerate(across)},
        }
        table = pd.DataFrame({name: codes(labels, names) for name, names in columns.items()})
        return cls(members[ranges(starts, sizes)], table.assign(size=sizes))

    def __getitem__(self, column: str) -> np.ndarray:
        return self.table[column].to_numpy()

    @property
    def starts(self) -> np.ndarray:
        return np.cumsum(self["size"]) - self["size"]

    def first(self, groups: pd.Series) -> np.ndarray:
        """An item of each of these groups, from which to read its labels."""
        return self.members[self.starts[groups]]

    def only(self, cells: pd.DataFrame) -> "Groups":
        """The same groups, emptied where `cells` do not use them."""
        used = np.zeros(len(self.table), bool)
        used[cells[["a", "b", "x"]].to_numpy()] = True
        members = self.members[np.repeat(used, self["size"])]
        return Groups(members, self.table.assign(size=self["size"] * used))


def cells_within(groups: Groups) -> pd.DataFrame:
    """Every cell in which X is another item of A's own group."""
    a = np.flatnonzero(groups["size"] > 1)
    return _cells(groups, a, a)


def cells_across(groups: Groups, rng: np.random.Generator, most: int | None = None) -> pd.DataFrame:
    """Every cell in which X differs from A in each ACROSS column, with up to `most` X's per A."""
    # Groups that can be each other's X sit in a ring, and each takes those that follow it. The
    # seating goes by block, so both directions of a contrast tend to meet the same X speakers.
    family = codes(groups.table, ["by", "category"])
    ring = np.lexsort((rng.permutation(len(family))[groups["block"]], family))
    seat = np.argsort(ring)
    start, size = (values[seat] for values in spans(family[ring]))
    across = groups.table.filter(like="across_").to_numpy()
    steps = np.where(spans(groups["block"])[1] > 1, size - 1, 0)
    if most and across.shape[1] == 1:
        steps = steps.clip(max=most)
    _check_count(steps.sum())
    a, step = places(steps)
    x = ring[start[a] + (seat[a] - start[a] + step + 1) % size[a]]
    differ = (across[a] != across[x]).all(axis=1)
    a, x = a[differ], x[differ]
    keep = np.flatnonzero(np.arange(len(a)) - spans(a)[0] < (most or len(a)))
    keep = keep[np.argsort(groups["block"][a[keep]] * len(family) + x[keep], kind="stable")]
    return _cells(groups, a[keep], x[keep])


def in_both_directions(cells: pd.DataFrame) -> pd.DataFrame:
    """The cells that also exist with A and B swapped."""
    keys = ["contrast", "context", "x_context", "speaker", "x_speaker"]
    return cells[cells.duplicated(keys, keep=False)]


def list_triplets(
    groups: Groups, cells: pd.DataFrame, most: int, rng: np.random.Generator
) -> pd.DataFrame:
    """The items `a`, `b`, `x` and `cell` position of every triplet, or of a sample of `most`."""
    sizes = cells["triplets"].to_numpy()
    ends = np.cumsum(sizes)
    drawn = np.sort(rng.choice(sizes.sum(), min(most, sizes.sum()), replace=False))
    cell = np.searchsorted(ends, drawn, side="right")
    a, b, x = (cells[role].to_numpy()[cell] for role in "abx")
    rest, in_a = np.divmod(drawn - (ends - sizes)[cell], groups["size"][a])
    in_x, in_b = np.divmod(rest, groups["size"][b])
    in_x += (a == x) & (in_x >= in_a)
    roles = {"a": (a, in_a), "b": (b, in_b), "x": (x, in_x)}
    items = {role: groups.members[groups.starts[group] + n] for role, (group, n) in roles.items()}
    return pd.DataFrame({**items, "cell": cell})


def _cells(groups: Groups, a: np.ndarray, x: np.ndarray) -> pd.DataFrame:
    """Join each (A, X) to every other group of A's block, and add the codes to average over."""
    start, size = (values[a] for values in spans(groups["block"]))
    _check_count((size - 1).sum())
    b = ranges(start, size - 1)
    a, x = np.repeat(a, size - 1), np.repeat(x, size - 1)
    b += b >= a
    category, count = groups["category"], groups["size"]
    low, high = category[np.minimum(a, b)], category[np.maximum(a, b)]
    columns = {
        "a": a,
        "b": b,
        "x": x,
        "contrast": low * (category.max(initial=0) + 1) + high,
        "direction": a > b,
        "triplets": count[a] * count[b] * (count[x] - (a == x)),
    }
    for name in ("context", "speaker"):
        of_a, of_x = groups[name][a], groups[name][x]
        columns |= {name: of_a, f"x_{name}": np.where(of_a == of_x, -1, of_x)}
    return pd.DataFrame(columns, copy=False)


def _check_count(cells: int) -> None:
    if cells > MAX_CELLS:
        raise UserError(
            f"This ABX design has at least {cells:,} cells, past the limit of {MAX_CELLS:,}. "
            "Add a BY column, cap the X speakers, or keep fewer categories."
        )
