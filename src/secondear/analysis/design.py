"""Design matrices in R's treatment coding, and the hypotheses that can be put to them."""

from dataclasses import dataclass
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np
import pandas as pd

from secondear.analysis.formula import Effects, Term, Variable
from secondear.core.errors import UserError

MAX_COLUMNS = 1000
MAX_ENTRIES = 20_000_000


class Column(NamedTuple):
    """The product of a term's numbers and of indicators of one level of each of its factors."""

    term: Term
    levels: tuple[str | None, ...]

    def __str__(self) -> str:
        parts = zip(self.term, self.levels, strict=True)
        names = [f"{name}" if level is None else f"{name}[{level}]" for name, level in parts]
        return ":".join(names) or "(Intercept)"


@dataclass(frozen=True)
class Design:
    """`frame` has a column per variable: categorical for a factor, otherwise floats."""

    effects: Effects
    frame: pd.DataFrame

    def levels(self, variable: Variable) -> list[str]:
        values = self.frame[str(variable)]
        return list(values.cat.categories) if values.dtype == "category" else []

    def columns(self, every_level: bool = False) -> list[Column]:
        """A factor loses its first level in a term if the model has that term without it."""
        columns = [Column((), ())] if self.effects.intercept else []
        spanned: list[set[Variable]] = [set()] if self.effects.intercept else []
        for term in self.effects.terms:
            choices: list[list[str] | list[None]] = []
            for variable in term:
                rest = set(term) - {variable}
                lose = not every_level and (
                    any(rest <= other for other in spanned) if rest else rest in spanned
                )
                choices.append(self.levels(variable)[lose:] or [None])
            width = len(columns) + prod(map(len, choices))
            if width > MAX_COLUMNS or width * len(self.frame) > MAX_ENTRIES:
                raise UserError(
                    f"The model needs {width:,} columns or more for {len(self.frame):,} rows; the "
                    f"limits are {MAX_COLUMNS:,} columns and {MAX_ENTRIES:,} entries. Make a "
                    "factor with many levels a random effect, such as (1|item)."
                )
            # As in R, the first factor varies fastest.
            columns += [Column(term, levels[::-1]) for levels in product(*choices[::-1])]
            spanned.append(set(term))
            if len(term) == 1 and self.levels(term[0]):
                spanned.append(set())
        return columns

    def matrix(self, columns: list[Column]) -> np.ndarray:
        """(rows, columns)"""
        matrix = np.ones((len(self.frame), len(columns)))
        for at, column in enumerate(columns):
            for variable, level in zip(*column, strict=True):
                values = self.frame[str(variable)]
                matrix[:, at] *= (values if level is None else values == level).to_numpy()
        return matrix

    def marginal(self, weights: dict[str, dict[str, float]]) -> np.ndarray:
        """The row that weighs the cells by the product of each named factor's weights.

        As in emmeans, any other factor is averaged with equal weights, and a number is at its mean.
        """

        def part(variable: Variable, level: str | None) -> float:
            if level is None:
                return float(self.frame[str(variable)].mean())
            if variable.column in weights:
                return weights[variable.column].get(level, 0.0)
            return 1 / len(self.levels(variable))

        row = []
        for term, levels in self.columns():
            inside = {variable.column for variable in term}
            outside = [sum(own.values()) for name, own in weights.items() if name not in inside]
            row.append(prod(map(part, term, levels)) * prod(outside))
        return np.array(row)

    def type_three(self, kept: list[Column]) -> dict[Term, np.ndarray]:
        """Each term's type III hypothesis, as (degrees of freedom, kept columns).

        This is SAS's construction: a term's estimable functions are made orthogonal to those of
        the terms that contain it. Satterthwaite's denominator depends on the basis of a hypothesis
        in unbalanced data, so the basis is the one that lmerTest uses.
        """
        terms, matrix = self.effects.terms, self.matrix(kept)
        own = {term: [at for at, c in enumerate(kept) if c.term == term] for term in terms}
        if len(terms) == 1:
            upper = np.linalg.qr(matrix, mode="r")
            return {terms[0]: (upper / np.diag(upper)[:, None])[own[terms[0]]]}
        every = self.columns(every_level=True)
        scale = np.linalg.norm(matrix, axis=0)
        functions = np.linalg.lstsq(matrix / scale, self.matrix(every))[0].T / scale
        for term in reversed(terms):
            wider = [at for other in terms if self._contains(other, term) for at in own[other]]
            if wider and own[term]:
                basis = np.linalg.qr(functions[:, wider])[0]
                functions[:, own[term]] -= basis @ (basis.T @ functions[:, own[term]])
        functions = functions[[every.index(column) for column in kept]]
        return {term: functions[:, own[term]].T for term in terms}

    def _contains(self, wider: Term, term: Term) -> bool:
        return set(term) < set(wider) and all(self.levels(v) for v in set(wider) - set(term))


def independent(matrix: np.ndarray) -> list[int]:
    """The columns that are not combinations of earlier ones."""
    basis = np.empty((min(matrix.shape), len(matrix)))
    kept: list[int] = []
    for at, column in enumerate(matrix.T):
        known, rest = basis[: len(kept)], column
        for _ in range(2):  # A second pass removes the rounding error of the first.
            rest = rest - known.T @ (known @ rest)
        if np.linalg.norm(rest) > 1e-9 * np.linalg.norm(column):
            basis[len(kept)] = rest / np.linalg.norm(rest)
            kept.append(at)
    return kept
