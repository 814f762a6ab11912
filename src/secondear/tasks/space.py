"""Distances between percepts: directly between vectors, and by DTW between frame sequences."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, ClassVar, Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from pydantic import Field
from scipy.special import softmax
from threadpoolctl import ThreadpoolController

from secondear.core.errors import UserError, some, suggest
from secondear.core.percepts import PerceptKind, Percepts
from secondear.core.task import Task
from secondear.core.tokens import Tokens
from secondear.tasks.cells import Groups, spans

if TYPE_CHECKING:
    from secondear.tasks.kernels import Source

# In the order of the kernels' constants.
Distance: TypeAlias = Literal["angular", "euclidean", "kl_symmetric", "identical"]
DISTANCES = get_args(Distance)
# Summed over frames, log-likelihoods make nearly every posterior 0 or 1. Speech recognisers
# soften them by this factor.
POSTERIOR_SCALE = 0.1


@dataclass(frozen=True)
class Space:
    """Tokens among which distances are measured, in single precision."""

    source: "Source"

    @classmethod
    def of(
        cls, percepts: Percepts, tokens: Tokens, distance: Distance, scale: float = POSTERIOR_SCALE
    ) -> "Space":
        """Scores, times `scale`, become posteriors, and their distance is always kl_symmetric."""
        if percepts.kind == "scores":
            percepts, distance = Percepts(softmax(scale * percepts.array, axis=1)), "kl_symmetric"
        values = percepts.frames
        if len(values) != len(tokens):
            raise UserError(f"There are {len(values):,} percepts for {len(tokens):,} tokens.")
        return cls.of_spans(
            values.data, values.offsets[:-1], values.lengths, tokens["id"], distance
        )

    @classmethod
    def of_spans(
        cls,
        data: np.ndarray,
        starts: np.ndarray,
        lengths: np.ndarray,
        names: pd.Series,
        distance: Distance,
    ) -> "Space":
        """Token i is `lengths[i]` rows of `data` from `starts[i]`. Spans may overlap."""
        from secondear.tasks.kernels import Source

        def refuse(faulty: np.ndarray, fault: str) -> None:
            if faulty.any():
                raise UserError(f"{faulty.sum():,} token(s) {fault}: {some(list(names[faulty]))}.")

        def holding(frames: np.ndarray) -> np.ndarray:
            before = np.concatenate([[0], np.cumsum(frames)])
            return before[starts + lengths] > before[starts]

        if distance not in DISTANCES:
            raise UserError(f"Unknown distance '{distance}'. {suggest(distance, DISTANCES)}")
        refuse(lengths < 1, "have no frames")
        with np.errstate(over="ignore", invalid="ignore"):
            data = np.ascontiguousarray(data, np.float32).view()
            # A sum is finite only if its terms are, and needs no copy of the data.
            totals = np.einsum("ij->i", data)
        refuse(holding(~np.isfinite(totals)), "have values that are NaN, infinite or too large")
        if distance == "kl_symmetric":
            improper = (data.min(axis=1) < 0) | (abs(totals - 1) > 0.01)
            refuse(holding(improper), "are not probabilities that sum to 1, as kl_symmetric needs")
        # One array type for every caller, memory-mapped or not, means one compilation.
        data.flags.writeable = False
        return cls(Source(data, _indices(starts), _indices(lengths), DISTANCES.index(distance)))

    def matrix(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The distance from each token of `rows` to each of `columns`."""
        from secondear.tasks.kernels import distances, pack

        others = pack(self.source, _indices(columns))
        return _in_parts(lambda part: distances(self.source, part, others), rows)

    def from_first(self, trials: np.ndarray) -> np.ndarray:
        """For each row of tokens, the distance from its first to each of the others."""
        from secondear.tasks.kernels import from_first

        return _in_parts(lambda part: from_first(self.source, part), trials).astype(float)

    def answer(self, triplets: pd.DataFrame) -> pd.DataFrame:
        """For rows of `a`, `b`, `x`: delta = d(B,X) - d(A,X), and `correct` as 1, 0.5 or 0."""
        to_a, to_b = self.from_first(triplets[["x", "a", "b"]].to_numpy()).T
        return triplets.assign(delta=to_b - to_a, correct=(np.sign(to_b - to_a) + 1) / 2)

    def score(self, groups: Groups, cells: pd.DataFrame) -> pd.DataFrame:
        """`cells` with the `error` of each, in percent. A tie counts one half."""
        from secondear.tasks.kernels import count_errors

        starts, ends = groups.starts, groups.starts + groups["size"]
        first, size = spans(groups["block"])
        bounds = _indices(np.column_stack([starts, ends, starts[first], ends[first + size - 1]]))
        members = _indices(groups.members)
        doubled = _in_parts(
            lambda part: count_errors(self.source, members, bounds, part),
            cells[["a", "b", "x"]].to_numpy(),
            per_thread=8,
        )
        return cells.assign(error=50 * doubled / cells["triplets"].to_numpy())


class Discrimination(Task):
    """A task that needs only the distances between percepts, and so takes them of any kind."""

    takes: ClassVar[tuple[PerceptKind, ...]] = ("vectors", "frames", "scores")

    distance: Distance = "angular"
    posterior_scale: float = Field(POSTERIOR_SCALE, gt=0, le=1e6)

    def measure(self, kind: PerceptKind) -> str:
        """The distance between percepts of this kind, in words."""
        return {
            "vectors": f"{self.distance} distance",
            "frames": f"{self.distance} distance under DTW",
            "scores": f"symmetric KL divergence of posteriors (scale {self.posterior_scale:g})",
        }[kind]

    def space(self, percepts: Percepts, tokens: Tokens) -> Space:
        return Space.of(percepts, tokens, self.distance, self.posterior_scale)


def threads() -> int:
    """The cores that this process may use, or OMP_NUM_THREADS, which side-by-side runs set."""
    asked = os.environ.get("OMP_NUM_THREADS", "")
    if asked.isdecimal() and int(asked):
        return int(asked)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _in_parts(
    work: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, per_thread: int = 1
) -> np.ndarray:
    """`work(rows)`, shared among threads."""
    count = 1 if threads() == 1 else max(1, min(len(rows), threads() * per_thread))
    with _blas().limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads()) as pool:
        return np.concatenate(list(pool.map(work, np.array_split(_indices(rows), count))))


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController()


def _indices(values: np.ndarray) -> np.ndarray:
    return np.require(values, np.int64, ["C", "W", "E"])
