"""Linear mixed models with Satterthwaite tests. The only module that imports lme-python.

lme-python estimates the variances, and the degrees of freedom of single contrasts. It is given
numeric columns with names of our own, so that coding and hypotheses follow lmerTest.
"""

from typing import Any, NamedTuple, TypeAlias

import lme_python
import numpy as np
import pandas as pd
import polars as pl
from scipy import special

from secondear.analysis.design import Design, independent
from secondear.analysis.formula import name_of, parse_formula
from secondear.analysis.variables import UntestableError, model_frame
from secondear.core.errors import UserError, some

MAX_VARIANCE_PARAMETERS = 30
# For each factor, the weight of each level's marginal mean.
Weights: TypeAlias = dict[str, dict[str, float]]


class Estimate(NamedTuple):
    """A quantity with its 95% interval and two-sided p. What is unknown is NaN."""

    estimate: float
    se: float = np.nan
    df: float = np.nan
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan

    @classmethod
    def of(cls, estimate: float, se: float, df: float) -> "Estimate":
        if not (se > 0 and df > 0):
            return cls(estimate)
        reach = se * special.stdtrit(df, 0.975)
        p = 2 * special.stdtr(df, -abs(estimate) / se)
        return cls(estimate, se, df, estimate - reach, estimate + reach, p)


class MixedModel:
    """A fitted model. With no random effects it is ordinary least squares."""

    def __init__(
        self, table: pd.DataFrame, formula: str, reml: bool = True, where: str = "The table"
    ) -> None:
        self.formula, self.reml = parse_formula(formula), reml
        self.frame = model_frame(table, self.formula, where)
        self.dropped = list(table.index.difference(self.frame.index))
        self.notes: list[str] = []
        if self.dropped:
            self.notes.append(
                f"Dropped {len(self.dropped):,} row(s) with a missing value: {some(self.dropped)}."
            )
        self.design = Design(self.formula.fixed, self.frame)
        for variable in self.formula.predictors:
            if self.frame[str(variable)].nunique() < 2:
                raise _too_small(f"'{variable}' needs two values or more")
        columns = self.design.columns()
        matrix = self.design.matrix(columns)
        self._kept = independent(matrix)
        self.columns = [columns[at] for at in self._kept]
        if len(self.frame) <= len(self.columns):
            raise _too_small(
                f"it needs more than {len(self.columns)} score(s) and has {len(self.frame)}; "
                "more seeds would give more"
            )
        if aliased := [str(column) for column in columns if column not in self.columns]:
            self.notes.append(
                f"Cells are empty or predictors collinear, so {some(aliased)} cannot be estimated. "
                "Type III tests then depend on which cells are filled."
            )
        # An orthonormal basis and a unit response free the fit from the scale of the data.
        basis, upper = np.linalg.qr(matrix[:, self._kept])
        self._unmix = np.linalg.inv(upper)
        self._aliases = self._unmix @ basis.T @ matrix
        self._fit(basis, self.frame[str(self.formula.response)].to_numpy())
        if reml:
            self.log_likelihood -= np.log(np.abs(np.diag(upper))).sum()

    def _fit(self, basis: np.ndarray, response: np.ndarray) -> None:
        rows, width = basis.shape
        free = rows - width if self.reml else rows
        weights = basis.T @ response
        rest = response - basis @ weights
        if np.linalg.norm(rest) <= 1e-12 * np.linalg.norm(response):
            raise UntestableError("The fixed effects leave no variation, so there is no p-value.")
        unit = np.linalg.norm(rest) / np.sqrt(free if not self.formula.random else rows)
        self.singular, self._lme = False, None
        if self.formula.random:
            self._lme, variances = self._lmer(basis, rest / unit)
            weights = weights + unit * np.array(self._lme.coefficients)
            spread = self._lme.sigma2 * np.array(self._lme.v_beta_unscaled)
            residual, likelihood = self._lme.sigma2, self._lme.log_likelihood
        else:
            variances, residual, likelihood = [], 1.0, -free / 2 * (1 + np.log(2 * np.pi))
            spread = np.eye(width) * free / (rows - width)
        self.coefficients = self._unmix @ weights
        self.covariance = unit**2 * self._unmix @ spread @ self._unmix.T
        self.log_likelihood = likelihood - free * np.log(unit)
        variances.append(("Residual", "", "", residual))
        self.variances = pd.DataFrame(variances, columns=["group", "effect", "with", "variance"])
        self.variances["variance"] *= unit**2

    def _lmer(self, basis: np.ndarray, response: np.ndarray) -> tuple[Any, list[tuple]]:
        data = {"y": response} | {f"x{at}": column for at, column in enumerate(basis.T)}
        text = "y ~ 0 + " + " + ".join(list(data)[1:])
        names: dict[str, tuple[str, float]] = {"(Intercept)": ("(Intercept)", 1.0)}
        parameters = 0
        for n, part in enumerate(self.formula.random):
            design = Design(part, self.frame)
            columns = design.columns()
            matrix = design.matrix(columns)
            groups = pd.factorize(self.frame[f"|{name_of(part.group)}"])[0]
            _check_group(name_of(part.group), groups, matrix, basis)
            parameters += len(columns) * (len(columns) + 1) // 2
            slopes = [str(int(part.intercept))]
            for at in range(part.intercept, len(columns)):
                scale = np.sqrt(np.mean(matrix[:, at] ** 2)) or 1.0
                slopes.append(f"z{n}_{at}")
                data[slopes[-1]] = matrix[:, at] / scale
                names[slopes[-1]] = (str(columns[at]), scale)
            data[f"g{n}"] = groups.astype(str)
            text += f" + ({' + '.join(slopes)} | g{n})"
        if parameters > MAX_VARIANCE_PARAMETERS:
            raise UserError(
                f"The random effects have {parameters} variances and covariances; the limit is "
                f"{MAX_VARIANCE_PARAMETERS}. Use fewer random slopes."
            )
        fit = _optimum(text, pl.DataFrame(data), self.reml)
        variances = []
        for n, part in enumerate(self.formula.random):
            own = {(a, b): value for group, a, b, value, _ in fit.var_corr if group == f"g{n}"}
            effects = [a for a, b in own if a == b]
            square = [[own.get((a, b), own.get((b, a))) for a in effects] for b in effects]
            # lme4 calls a fit singular when a relative standard deviation is below 1e-4.
            self.singular |= bool(np.linalg.eigvalsh(np.array(square))[0] < 1e-8 * fit.sigma2)
            for (a, b), value in own.items():
                pair = (names[a][0], "" if a == b else names[b][0])
                variances.append((name_of(part.group), *pair, value / names[a][1] / names[b][1]))
        if self.singular:
            self.notes.append(
                "The fit is singular: a variance is estimated as 0, or a correlation as ±1."
            )
        return fit, variances

    def estimate(self, row: np.ndarray) -> Estimate:
        """A weighted sum of the coefficients."""
        se = np.sqrt(row @ self.covariance @ row)
        return Estimate.of(row @ self.coefficients, se, self._df(row))

    def contrast(self, weights: Weights) -> Estimate:
        """A weighted sum of estimated marginal means; see `Design.marginal`."""
        factors = {v.column for v in self.formula.fixed.variables if self.design.levels(v)}
        if absent := [name for name in weights if name not in factors]:
            raise UntestableError(f"The formula has no fixed factor {some(absent)}.")
        row = self.design.marginal(weights)
        if np.abs(row).max() < 1e-12:
            raise UntestableError(f"The formula has no term {':'.join(weights)}.")
        if not np.allclose(row[self._kept] @ self._aliases, row, atol=1e-7):
            raise UntestableError("A cell that it needs has no data.")
        return self.estimate(row[self._kept])

    def anova(self) -> pd.DataFrame:
        """Type III tests: term, F, num_df, den_df, p."""
        rows: list[tuple] = []
        for term, hypothesis in self.design.type_three(self.columns).items():
            if not len(hypothesis):
                rows.append((name_of(term), np.nan, 0, np.nan, np.nan))
                continue
            # Uncorrelated contrasts, each with a t test of its own (Fai and Cornelius, 1996).
            turn = np.linalg.eigh(hypothesis @ self.covariance @ hypothesis.T)[1]
            parts = [self.estimate(row) for row in turn.T @ hypothesis]
            f = np.mean([(part.estimate / part.se) ** 2 for part in parts])
            df = _pooled(np.array([part.df for part in parts]))
            rows.append((name_of(term), f, len(parts), df, special.fdtrc(len(parts), df, f)))
        return pd.DataFrame(rows, columns=["term", "F", "num_df", "den_df", "p"])

    def _df(self, row: np.ndarray) -> float:
        if self._lme is None:
            return len(self.frame) - len(self.columns)
        row = row @ self._unmix
        return self._lme.test_contrast([(row / np.linalg.norm(row)).tolist()]).den_df


def _optimum(text: str, data: pl.DataFrame, reml: bool) -> Any:
    """The best fit. lme-python's default tolerance leaves the third digit of a df wrong."""
    control = lme_python.FitControl(max_iterations=20_000, tolerance=1e-12)
    try:
        best: Any = lme_python.lmer(text, data, reml=reml, control=control)
        if best.sigma2 < 1e-8:
            raise UntestableError("The model leaves no residual variation, so there is no p-value.")
        if not best.converged:
            raise ValueError("it did not converge")
        best.with_satterthwaite(data)
    except (ValueError, RuntimeError) as error:
        raise UntestableError(
            f"The model cannot be fitted, so there is no p-value: {error}."
        ) from None
    return best


def _pooled(dfs: np.ndarray) -> float:
    """The denominator df of the F whose mean is that of the mean of the squared t's."""
    if np.ptp(dfs) < 1e-4 * dfs.min():
        return dfs.mean()
    if dfs.min() <= 2:
        return 2.0
    mean = np.mean(dfs / (dfs - 2))
    return 2 * mean / (mean - 1)


def _check_group(name: str, groups: np.ndarray, effects: np.ndarray, basis: np.ndarray) -> None:
    count = groups.max() + 1
    if count < 2:
        raise _too_small(f"'{name}' has one level, and a variance needs two or more")
    if count * effects.shape[1] >= len(groups):
        raise _too_small(
            f"{len(groups)} rows cannot tell {count * effects.shape[1]} random effects of "
            f"'{name}' from the residual"
        )
    for effect in effects.T:
        explained = pd.DataFrame(basis * effect[:, None]).groupby(groups).sum().to_numpy()
        if np.sum(explained**2) > (1 - 1e-9) * np.sum(effect**2):
            raise _too_small(f"the fixed effects already tell every '{name}' apart")


def _too_small(reason: str) -> UntestableError:
    return UntestableError(f"The design is too small to test, so there is no p-value: {reason}.")
