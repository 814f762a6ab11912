"""The mixed model of each task of an experiment."""

from dataclasses import dataclass, field
from functools import partial
from math import prod

import pandas as pd

from secondear.analysis.mixed import Estimate, MixedModel, Weights
from secondear.analysis.scores import TIMES, Scores
from secondear.analysis.settings import Analysis
from secondear.analysis.statistics import all_pairs, compare_levels
from secondear.analysis.variables import UntestableError
from secondear.core.errors import UserError, some

# Past this, the pairs are too many to read; `secondear stats --pairwise` gives them.
MOST_COMPARED = 10
PAIRED = "paired t test over replicates"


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

    @property
    def labels(self) -> dict[str, object]:
        """The columns that say which model a table is from."""
        return {"formula": self.formula, "singular": self.model and self.model.singular}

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

    def test(self, task: str, rows: pd.DataFrame) -> Test:
        """The model of some of a task's rows, whose values may have been replaced."""
        key = (task, rows["value"].to_numpy().tobytes(), *rows.index)
        if key not in self._tests:
            formula = self._own_formula(task, rows)
            formula = formula or default_formula(rows, self.scores.varying(rows))
            self._tests[key] = self._fit(rows, formula)
        return self._tests[key]

    def by_pairing(self, task: str, rows: pd.DataFrame) -> bool:
        """Whether listeners are compared by `paired`, and not in one model.

        One may vary over seeds far more than another, or not at all, so they share no variance.
        """
        return "listener" in self.scores.factors and not self._own_formula(task, rows)

    def paired(self, rows: pd.DataFrame, weights: Weights) -> Estimate:
        """A contrast of marginal means, taken within each whole replicate, with its t interval."""
        weight = pd.concat([rows[name].map(own) for name, own in weights.items()], axis=1)
        rows = rows.assign(value=rows["value"] * weight.prod(axis=1, skipna=False))
        rows = rows.dropna(subset="value")
        others = len(rows.drop_duplicates([name for name in self._cell if name not in weights]))
        sums = rows.groupby("replicate")["value"].agg(["sum", "size"])
        found = sums["sum"][sums["size"] == others * prod(map(len, weights.values()))] / others
        if found.empty:
            raise UntestableError("A cell that it needs has no data.")
        # Rounded, so that differences which are all alike have no spread.
        return Estimate.of(found.mean(), round(found.sem(), 10), len(found) - 1)

    @property
    def _cell(self) -> list[str]:
        """What tells apart the scores of one replicate."""
        return ["test_sample", *self.scores.factors]

    def _own_formula(self, task: str, rows: pd.DataFrame) -> str | None:
        whole = self.scores.varying(rows) == self.scores.varying(self.scores.task(task))
        return self.analysis.formula if whole and task in self.tested else None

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

    def tables(self, task: str) -> tuple[Test, dict[str, pd.DataFrame], list[str]]:
        """A task's model; its type III tests, pairwise comparisons and variances; and notes."""
        try:
            rows = self.scores.task(task)
        except UntestableError as error:
            return Test("", reason=str(error)), {}, []
        listeners = self.scores.levels(rows, "listener") if self.by_pairing(task, rows) else []
        pairs, notes = [], []
        if steady := self._steady(rows, listeners):
            notes.append(f"Left out, as every seed gives the same score: {some(steady, 20)}.")
        if 1 < len(listeners) <= MOST_COMPARED and rows["replicate"].nunique() > 1:
            compared = all_pairs(partial(self.paired, rows), "listener", listeners)
            pairs.append(compared.assign(formula=PAIRED, singular=False))
            notes.append(f"Listeners are compared by a {PAIRED}.")
        test, tables = self.test(task, rows[~rows["listener"].isin(steady)]), {}
        if model := test.model:
            tables = {"anova": model.anova(), "variances": model.variances}
            tables = {name: table.assign(**test.labels) for name, table in tables.items()}
            pairs += [
                compare_levels(model, name, self.scores.factors[name]).assign(**test.labels)
                for variable in model.formula.fixed.variables
                if (name := variable.column) in self.scores.factors
                and not (name == "listener" and listeners)
                and 1 < len(model.design.levels(variable)) <= MOST_COMPARED
            ]
        return test, tables | ({"pairwise": pd.concat(pairs)} if pairs else {}), notes

    def _steady(self, rows: pd.DataFrame, listeners: list[str]) -> list[str]:
        """The listeners whose replicates are mere copies, unless that is so of all."""
        if not listeners:
            return []
        most = rows.groupby(self._cell)["value"].agg(["nunique", "size"]).groupby("listener").max()
        steady = [name for name in listeners if most["nunique"][name] == 1 < most["size"][name]]
        return steady if steady != listeners else []
