"""Learning over sessions: models' and listeners' answers, as arrays of the same shape."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from secondear.analysis.answers import TESTS, read_answers
from secondear.analysis.scores import LABELS, Scores, with_text
from secondear.analysis.settings import Learning
from secondear.analysis.variables import UntestableError
from secondear.core.errors import UserError, some, suggest
from secondear.corpus.ipa import canonical

TEST, TRAINING = 0, 1


def mean(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The mean of what is not NaN, or NaN without a warning."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis) / np.isfinite(values).sum(axis)


def sd(values: np.ndarray, axis: int = 0) -> np.ndarray:
    """The sample standard deviation of what is not NaN."""
    count = np.isfinite(values).sum(axis)
    squares = mean((values - np.expand_dims(mean(values, axis), axis)) ** 2, axis)
    return np.sqrt(squares * count / np.where(count > 1, count - 1, np.nan))


def sem(values: np.ndarray) -> np.ndarray:
    return sd(values) / np.sqrt(np.isfinite(values).sum(0).clip(1))


@dataclass(frozen=True)
class Group:
    """Percentages, NaN where unknown. The first axis is listeners, or a model's replicates."""

    overall: np.ndarray  # (members, phases, sessions), the mean over categories
    correct: np.ndarray  # (members, phases, sessions, categories)
    confusions: np.ndarray  # (members, tests, stimuli, responses)


@dataclass(frozen=True)
class Study:
    settings: Learning
    categories: list[str]
    last: int
    models: dict[str, Group]
    # Each model's level of every factor that tells the models apart.
    levels: dict[str, dict[str, str]]
    listeners: Group | None = None
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, confusions: pd.DataFrame | None, scores: Scores, settings: Learning) -> "Study":
        if confusions is None or "session" not in scores.factors:
            raise UntestableError("The results have no confusions by session.")
        rows = with_text(confusions, [*scores.factors, *LABELS])
        rows = rows[rows["task"].isin([settings.test, settings.training])]
        rows = rows[(rows["replicate"] != "") & (rows["session"] != "")]
        if not (rows["task"] == settings.test).any():
            raise UntestableError(f"The results have no task '{settings.test}'.")
        rows = rows.assign(
            member=pd.factorize(rows["replicate"])[0],
            phase=np.where(rows["task"] == settings.test, TEST, TRAINING),
            stage=rows["session"].astype(int),
            n=rows["count"],
        )
        labels = ordered(
            [*rows["stimulus"].unique(), *rows["response"].unique()], settings.categories
        )
        study = cls(settings, labels, int(rows["stage"].max()), {}, {})
        grid = [name for name in scores.grid if name != "session"]
        grid = [name for name in grid if name in scores.varying(rows)] or grid[:1]
        cells = {name or "model": own for name, own in scores.cells(rows, grid).items()}
        members = rows["member"].max() + 1
        models = {name: study._group(own, members) for name, own in cells.items()}
        levels = {name: own[grid].iloc[0].to_dict() for name, own in cells.items()}
        return replace(study, models=models, levels=levels)

    @property
    def heading(self) -> str:
        """What the models differ in, such as their strategy."""
        return " · ".join(next(iter(self.levels.values()))) or "model"

    @property
    def tests(self) -> dict[str, int]:
        """The session after which each test is sat."""
        middle = min(self.settings.mid_test or (self.last + 1) // 2, self.last)
        return dict(zip(TESTS, (0, middle, self.last), strict=True))

    @property
    def detailed(self) -> list[str]:
        return [name for name in self.settings.detailed if name in self.models] or [*self.models]

    def by_day(self, group: Group, phase: int) -> np.ndarray:
        """(members, 1 + days, categories): the pre-test, then each day's mean."""
        step = self.settings.sessions_per_day
        days = [group.correct[:, phase, at : at + step] for at in range(1, self.last + 1, step)]
        return np.stack([group.correct[:, TEST, 0], *(mean(day, 1) for day in days)], axis=1)

    def with_listeners(self, path: Path) -> "Study":
        rows, notes = read_answers(path)
        stage = rows["session"].replace({k: str(v) for k, v in self.tests.items()}).astype(int)
        if (late := stage > self.last).any():
            notes.append(
                f"{path.name}: left out {late.sum():,} line(s) after the models' last session, "
                f"{self.last}."
            )
        rows = matched(rows, self.categories, path)
        if "response" in rows and len(other := rows[~rows["response"].isin(self.categories)]):
            notes.append(
                f"{path.name}: {other['n'].sum():,.0f} response(s) are not among the models' "
                f"categories, and count as wrong: {some(list(other['response'].unique()))}."
            )
        members, names = pd.factorize(rows["listener"])
        rows = rows.assign(
            member=members, phase=np.where(rows["phase"] == "test", TEST, TRAINING), stage=stage
        )
        heard = set(rows["stimulus"]) - {""}
        if heard and (unheard := [label for label in self.categories if label not in heard]):
            notes.append(f"{path.name} has no {some(unheard)}, which the models' means include.")
        notes.append(
            f"{path.name} has {len(names):,} listeners."
            if len(names) > 1
            else f"{path.name} does not tell listeners apart, so intervals leave out their spread."
        )
        return replace(self, listeners=self._group(rows[~late], len(names)), notes=tuple(notes))

    def _group(self, rows: pd.DataFrame, members: int) -> Group:
        size = len(self.categories)
        # An overall score, or a response that is no category, goes in one more place at the end.
        place = pd.Index(self.categories).get_indexer
        member, phase, stage, n = (rows[k].to_numpy() for k in ("member", "phase", "stage", "n"))
        stimulus = place(rows["stimulus"])
        right, total = np.zeros((2, members, 2, self.last + 1, size + 1))
        counts = np.zeros((members, len(TESTS), size, size + 1))
        if "response" in rows:
            response = place(rows["response"])
            hits = n * (stimulus == response)
            for test, session in enumerate(self.tests.values()):
                at = (phase == TEST) & (stage == session)
                np.add.at(counts, (member[at], test, stimulus[at], response[at]), n[at])
        else:
            hits = rows["right"].to_numpy()
        np.add.at(right, (member, phase, stage, stimulus), hits)
        np.add.at(total, (member, phase, stage, stimulus), n)
        with np.errstate(invalid="ignore"):
            percent = 100 * right / total
            confusions = 100 * counts / counts.sum(-1, keepdims=True)
        correct, stated = percent[..., :-1], percent[..., -1]
        overall = np.where(np.isnan(stated), mean(correct, -1), stated)
        return Group(overall, correct, confusions[..., :-1])


def ordered(labels: list[str], order: tuple[str, ...]) -> list[str]:
    """Distinct labels: those that `order` names first, then the rest as they came."""
    ranks = {canonical(label): at for at, label in enumerate(order)}
    return sorted(dict.fromkeys(labels), key=lambda label: ranks.get(canonical(label), len(ranks)))


def matched(answers: pd.DataFrame, categories: list[str], path: Path) -> pd.DataFrame:
    """`answers` with labels spelt as the categories are. An unknown stimulus is refused."""
    known = {canonical(label): label for label in categories} | {c: c for c in categories}
    answers = answers.copy()
    for column in answers.columns.intersection(["stimulus", "response"]):
        bare = {label: label.strip("/[]") for label in answers[column].unique()}
        spelt = {k: known.get(v) or known.get(canonical(v), k) for k, v in bare.items()}
        answers[column] = answers[column].map(spelt)
    if len(unknown := answers["stimulus"][~answers["stimulus"].isin(["", *categories])]):
        raise UserError(
            f"{path}, line {unknown.index[0]}: no model has a category {unknown.iloc[0]!r:.40}. "
            f"{suggest(unknown.iloc[0], categories)}"
        )
    return answers
