"""The mixed model of each task of an experiment."""

from dataclasses import dataclass, field

import pandas as pd

from secondear.analysis.mixed import MixedModel
from secondear.analysis.scores import TIMES, Scores
from secondear.analysis.settings import Analysis
from secondear.analysis.statistics import compare_levels
from secondear.analysis.variables import UntestableError
from secondear.core.errors import UserError

# Past this, the pairs are too many to read; `secondear stats --pairwise` gives them.
MOST_COMPARED = 10


def default_formula(rows: pd.DataFrame, factors: list[str]) -> str:
    """Every factor crossed, with random intercepts for what rows share."""
    names = [name if name.isidentifier() else f"`{name}`" for name in factors]
    terms = [" * ".join(names)] if names else []
    if rows["test_sample"].nunique() > 1:
        terms.append("test_sample")
    replicates, models = rows["replicate"].nunique(), rows["model"].nunique()
    if replicates < len(rows) or factors:
        terms.append("(1|replicate)")
    if replicates < models < len(rows):
        terms.append("(1|model)")
        # A replicate's models all begin from one initial model, and draw on the same speech.
        terms += [f"(1|replicate:{name})" for name in factors if name in TIMES and factors[1:]]
    return f"value ~ {' + '.join(terms) or 1}"


@dataclass(frozen=True)
class Test:
    """A formula, with its fit or the reason why there is none."""

    formula: str
    model: MixedModel | None = None
    reason: str = ""

    def fitted(self) -> MixedModel:
        if self.model is None:
            raise UntestableError(self.reason)
        return self.model


@dataclass(frozen=True)
class Inference:
    scores: Scores
    analysis: Analysis
    _tests: dict[tuple, Test] = field(default_factory=dict)

    @property
    def tested(self) -> list[str]:
        return self.scores.tasks if self.analysis.tested is None else list(self.analysis.tested)

    def test(self, task: str, rows: pd.DataFrame, paired: bool = False) -> Test:
        """The model of some of a task's rows, whose values may be `paired` differences."""
        key = (task, paired, *rows.index)
        if key not in self._tests:
            varying = self.scores.varying(rows)
            whole = varying == self.scores.varying(self.scores.task(task))
            own = self.analysis.formula if whole and task in self.tested else None
            self._tests[key] = self._fit(rows, own or default_formula(rows, varying))
        return self._tests[key]

    def _fit(self, rows: pd.DataFrame, formula: str) -> Test:
        table = rows.astype(dict.fromkeys([*self.scores.factors, "test_sample"], "category"))
        metric = rows["metric"].iloc[0]
        table = table.assign(**dict.fromkeys((metric, metric.split("_")[-1]), rows["value"]))
        try:
            return Test(formula, MixedModel(table, formula, where="This task"))
        except UserError as error:
            return Test(formula, reason=str(error))

    def less_control(self, task: str, rows: pd.DataFrame) -> pd.DataFrame:
        """`rows` less the control task's score for the same model and test sample."""
        keys = ["model", "test_sample", *self.scores.factors]
        control = self.scores.task(self.analysis.controls[task]).groupby(keys)["value"].mean()
        value = rows["value"] - rows.join(control.rename("control"), on=keys)["control"]
        if value.isna().all():
            raise UntestableError("The control has no scores to pair with the task's.")
        return rows.assign(value=value).dropna(subset="value")

    def tables(self, task: str) -> tuple[Test, dict[str, pd.DataFrame]]:
        """A task's model, with its type III tests, pairwise comparisons and variances."""
        try:
            rows = self.scores.task(task)
        except UntestableError as error:
            return Test("", reason=str(error)), {}
        test = self.test(task, rows)
        if (model := test.model) is None:
            return test, {}
        pairs = [
            compare_levels(model, variable.column, self.scores.factors[variable.column])
            for variable in model.formula.fixed.variables
            if variable.column in self.scores.factors
            and 1 < len(model.design.levels(variable)) <= MOST_COMPARED
        ]
        tables = {"anova": model.anova(), "variances": model.variances}
        return test, tables | ({"pairwise": pd.concat(pairs)} if pairs else {})
