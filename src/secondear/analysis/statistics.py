"""The tables that describe a mixed model."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.stats.multitest import multipletests

from secondear.analysis.mixed import Estimate, MixedModel, Weights
from secondear.analysis.variables import UntestableError
from secondear.core.errors import UserError, suggest

MAX_COMPARED_LEVELS = 60


@dataclass(frozen=True)
class Statistics:
    """A model's fit, with `tables` anova, coefficients, variances and any that were asked for."""

    formula: str
    method: str
    n: int
    dropped: int
    singular: bool
    log_likelihood: float
    notes: list[str] = field(default_factory=list)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)


def mixed_model(
    table: pd.DataFrame,
    formula: str,
    reml: bool = True,
    pairwise: Sequence[str] = (),
    against: str | None = None,
    where: str = "The table",
) -> Statistics:
    """Fit `formula`, compare the levels of each of `pairwise`, and test it `against` a simpler."""
    model = MixedModel(table, formula, reml, where)
    coefficients = pd.DataFrame([model.estimate(row) for row in np.eye(len(model.columns))])
    coefficients.insert(0, "term", [str(column) for column in model.columns])
    tables = {"anova": model.anova(), "coefficients": coefficients, "variances": model.variances}
    if pairwise:
        compared = [compare_levels(model, factor) for factor in pairwise]
        tables["pairwise"] = pd.concat(compared, ignore_index=True)
    if against:
        tables["likelihood_ratio"] = _likelihood_ratio(table, model, against, where)
    notes = list(model.notes)
    for variable in model.formula.fixed.variables:
        if "NA" in model.design.levels(variable):
            notes.append(f"'NA' is a level of '{variable}'. Leave a cell blank to make it missing.")
        values = model.frame[str(variable)]
        if values.dtype == float and not variable.function and 2 < values.nunique() <= 10:
            notes.append(f"'{variable}' is a number. For levels, write factor({variable}).")
    return Statistics(
        formula=model.formula.text,
        method="REML" if reml else "ML",
        n=len(model.frame),
        dropped=len(model.dropped),
        singular=model.singular,
        log_likelihood=model.log_likelihood,
        notes=notes,
        tables=tables,
    )


def compare_levels(model: MixedModel, factor: str, order: Sequence[str] = ()) -> pd.DataFrame:
    """Differences of marginal means between all levels, with Holm-corrected p."""
    factors = {v.column: model.design.levels(v) for v in model.formula.fixed.variables}
    if not (levels := factors.get(factor)):
        hint = f"Write factor({factor})." if factor in factors else suggest(factor, factors)
        raise UserError(f"Cannot compare the levels of '{factor}': it is no fixed factor. {hint}")
    if len(levels) > MAX_COMPARED_LEVELS:
        raise UserError(
            f"'{factor}' has {len(levels)} levels to compare; the limit is {MAX_COMPARED_LEVELS}."
        )
    return all_pairs(model.contrast, factor, [own for own in order or levels if own in levels])


def all_pairs(
    contrast: Callable[[Weights], Estimate], factor: str, levels: Sequence[str]
) -> pd.DataFrame:
    """Each level less each later one, as `contrast` estimates it, with Holm-corrected p."""
    rows = []
    for first, second in combinations(levels, 2):
        try:
            estimate = contrast({factor: {first: 1, second: -1}})
        except UntestableError:
            estimate = Estimate(np.nan)
        rows.append({"factor": factor, "first": first, "second": second, **estimate._asdict()})
    table = pd.DataFrame(rows).assign(p_holm=np.nan)
    if (known := table["p"].notna()).any():
        table.loc[known, "p_holm"] = multipletests(table["p"][known], method="holm")[1]
    return table


def _likelihood_ratio(
    table: pd.DataFrame, model: MixedModel, against: str, where: str
) -> pd.DataFrame:
    """Both models are refitted by ML to the same rows: REML likelihoods do not compare."""
    rows = table.drop(model.dropped)
    full, null = (MixedModel(rows, text, False, where) for text in (model.formula.text, against))
    df = len(full.columns) + len(full.variances) - len(null.columns) - len(null.variances)
    if df < 1 or not _nested(null, full):
        raise UserError(f"'{against}' must be '{model.formula.text}' with some terms left out.")
    chi_squared = max(2 * (full.log_likelihood - null.log_likelihood), 0.0)
    p = special.chdtrc(df, chi_squared)
    return pd.DataFrame([{"against": against, "chi_squared": chi_squared, "df": df, "p": p}])


def _nested(null: MixedModel, full: MixedModel) -> bool:
    def parts(model: MixedModel) -> set[tuple]:
        return {
            (frozenset(part.group), frozenset(term))
            for part in (model.formula.fixed, *model.formula.random)
            for term in (*part.terms, *[()] * part.intercept)
        }

    return null.formula.response == full.formula.response and parts(null) <= parts(full)
