"""What the commands do, for a notebook: DataFrames in and out. See docs/python.md."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias, get_args

import numpy as np
import pandas as pd

from secondear.analysis.fit import columns
from secondear.analysis.fit.compare import Fit, compare_models
from secondear.analysis.fit.settings import FitSettings
from secondear.analysis.settings import Learning
from secondear.analysis.statistics import mixed_model as stats
from secondear.core.errors import UserError, some, suggest
from secondear.core.percepts import Percepts
from secondear.core.sequences import Sequences, ranges
from secondear.core.settings import validate
from secondear.core.tables import write_table
from secondear.core.tokens import COLUMNS, Tokens
from secondear.corpus import read
from secondear.corpus.phones import in_ipa
from secondear.corpus.problems import Problem
from secondear.corpus.settings import ReadSettings
from secondear.corpus.stimuli import read_stimuli
from secondear.experiment import config
from secondear.experiment.trained import Model, open_model
from secondear.features.files import mfcc
from secondear.tasks import listed
from secondear.tasks.own_features import score_abx as abx
from secondear.tasks.space import Distance

if TYPE_CHECKING:
    from secondear.experiment.run import Outcome
    from secondear.experiment.search.run import Outcome as SearchOutcome

__all__ = ["abx", "mfcc", "stats", "write_table"]

Location: TypeAlias = str | Path
Corpora: TypeAlias = Mapping[str, Location | list[Location]]

_DESCRIBED = ["id", "audio", "speaker", "tier", "label", "start", "end", "pronunciation"]


def read_corpus(path: Location, ipa: bool = False, **settings: Any) -> Tokens:
    """A row for each word and phone. `settings` are those of `secondear corpus check --set`."""
    how = validate(ReadSettings, settings, "read_corpus")
    tokens = read.read_corpus(path, how)
    return in_ipa(tokens, how.phone_set) if ipa else tokens


def check_corpus(path: Location, **settings: Any) -> pd.DataFrame:
    """A row for each error and warning; empty if the corpus is sound."""
    problems = read.examine_corpus(path, validate(ReadSettings, settings, "check_corpus")).problems
    return pd.DataFrame(list(problems), columns=Problem._fields)


def embed(
    model: Model,
    speech: Location | Tokens,
    tier: str | None = None,
    pool: bool = False,
    stage: int | None = None,
) -> pd.DataFrame:
    """A row for each token of `tier`, with the columns d0, d1, ... of its embedding.

    A listener that gives scores has a column `score <category>` for each, and one that gives
    frames has a row for each `frame`. `pool` normalises over all speakers together.
    """
    trained, everything = open_model(model), _speech(speech)
    tokens = _tier(everything, tier)
    percepts = trained.perceive(tokens, everything, pool, stage)
    described = tokens[_DESCRIBED].assign(synthetic=tokens["synthetic"] | trained.card.synthetic)
    return _tabulated(described, percepts)


def score_trials(
    model: Model,
    speech: Location | Tokens,
    trials: Location | pd.DataFrame,
    tier: str | None = None,
    pool: bool = False,
    stage: int | None = None,
    distance: Distance = "angular",
) -> pd.DataFrame:
    """A table of ABX trials (columns a, b, x), with the model's delta and answer to each."""
    if distance not in get_args(Distance):
        raise UserError(f"'{distance}' is no distance. {suggest(distance, get_args(Distance))}")
    where = "the trials" if isinstance(trials, pd.DataFrame) else str(trials)
    table = trials if isinstance(trials, pd.DataFrame) else listed.read_trials(trials)
    trained, everything = open_model(model), _speech(speech)
    tokens = _tier(everything, tier)
    tokens = tokens.iloc[np.unique(listed.locate(table, tokens, where))].reset_index(drop=True)
    percepts = trained.perceive(tokens, everything, pool, stage)
    answers = listed.answer_trials(table, tokens, percepts, distance, where)
    synthetic = trained.card.synthetic or tokens["synthetic"].any()
    return answers.assign(synthetic=True) if synthetic else answers


def fit(
    trials: Location | pd.DataFrame,
    run: Mapping[str, Model] | None = None,
    speech: Location | Tokens | None = None,
    hearing: Mapping[str, Any] | None = None,
    **settings: Any,
) -> Fit:
    """How well models predict people's ABX answers. `settings` are those of `secondear fit`.

    `run` gives a name to each model that is to hear `speech`, and `hearing` holds the
    options of `score_trials`.
    """
    how, run = validate(FitSettings, settings, "fit"), run or {}
    if bool(run) == (speech is None):
        raise UserError("Give --run and --speech together: the models, and what they hear.")
    where = "the table" if isinstance(trials, pd.DataFrame) else str(trials)
    table = columns.load(trials, how, where)
    if speech is not None:
        # A fault in the table should not wait for the models to listen.
        columns.scores(table, columns.find_roles(table, how, where), where)
        if taken := [name for name in run if name in table or name == "synthetic"]:
            raise UserError(f"The name {some(taken)} is taken in {where}. Use --run NAME=MODEL.")
        tokens, heard = _speech(speech), table.drop(columns=[*listed.ADDED], errors="ignore")
        heard = heard.drop(columns="synthetic", errors="ignore")
        for name, model in run.items():
            answers = score_trials(model, tokens, heard, **(hearing or {}))
            table = table.assign(**{name: answers["delta"]}, **answers.filter(["synthetic"]))
    return compare_models(table, how, where, list(run))


def fit_learners(outcome: "Outcome", answers: Location, **settings: Any) -> dict[str, pd.DataFrame]:
    """How well a run's session learners follow people's identification answers.

    The tables are the report's fit-*.csv, and `sessions`. `settings` are those of `learning`.
    """
    from secondear.analysis.learners import compare_learners
    from secondear.experiment.progress import say

    how = validate(Learning, settings, "fit_learners")
    tables, notes = compare_learners(outcome.results, outcome.tables, Path(answers), how)
    for note in notes:
        say(f"note: {note}")
    return tables


def run(
    experiment: Location,
    profile: str = "quick",
    train: Corpora | None = None,
    test: Corpora | None = None,
    dev: Corpora | None = None,
    settings: Mapping[str, Any] | None = None,
    out: Location | None = None,
) -> "Outcome":
    """As `secondear run`. `settings` has dotted keys, such as {"pairs.unit": "ngram"}.

    Raises UserError if any run fails, after writing the report of those that finished.
    """
    from secondear.experiment.run import describe_failures, run

    loaded = config.load(experiment, profile, _overrides(settings, train=train, test=test, dev=dev))
    outcome = run(loaded, Path(out) if out else None)
    if outcome.failed:
        raise UserError(describe_failures(outcome.failed))
    return outcome


def search(
    name: Location = "cae",
    trials: int | None = None,
    profile: str = "quick",
    train: Corpora | None = None,
    test: Corpora | None = None,
    dev: Corpora | None = None,
    settings: Mapping[str, Any] | None = None,
    out: Location | None = None,
) -> "SearchOutcome":
    """As `secondear search`. `trials` is the study's total, so a second call extends the first."""
    from secondear.experiment.run import describe_failures
    from secondear.experiment.search.run import run
    from secondear.experiment.search.settings import load

    overrides = _overrides(settings, train=train, test=test, dev=dev)
    request = load(name, profile, overrides | ({} if trials is None else {"search.trials": trials}))
    outcome = run(request, Path(out) if out else None)
    if outcome.failed:
        raise UserError(describe_failures(outcome.failed, "trial"))
    return outcome


def _overrides(settings: Mapping[str, Any] | None, **roles: Corpora | None) -> dict[str, Any]:
    corpora = {
        f"{role}.{language}": [str(path) for path in (own if isinstance(own, list) else [own])]
        for role, given in roles.items()
        for language, own in (given or {}).items()
    }
    return {**corpora, **(settings or {})}


def _speech(speech: Location | Tokens) -> Tokens:
    if not isinstance(speech, pd.DataFrame):
        return read_stimuli(speech, ReadSettings())
    if missing := [name for name in COLUMNS if name not in speech]:
        raise UserError(f"The tokens lack {some(missing)}. Take them from read_corpus.")
    if speech["corpus"].nunique() != 1:
        raise UserError("Give the tokens of one corpus at a time.")
    return speech


def _tier(tokens: Tokens, tier: str | None) -> Tokens:
    """By default, the largest units that there are."""
    tiers = set(tokens["tier"].unique())
    tier = tier or next((name for name in ("word", "vcv") if name in tiers), min(tiers))
    if tier not in tiers:
        raise UserError(f"The speech has no tier '{tier}'. {suggest(tier, tiers)}")
    return tokens[tokens["tier"] == tier].reset_index(drop=True)


def _tabulated(tokens: pd.DataFrame, percepts: Percepts) -> pd.DataFrame:
    values = percepts.values
    if isinstance(values, Sequences):
        tokens = tokens.loc[tokens.index.repeat(values.lengths)].reset_index(drop=True)
        tokens["frame"] = ranges(np.zeros(len(values), int), values.lengths)
        values = values.data
    names = [f"score {name}" for name in percepts.categories]
    return tokens.join(
        pd.DataFrame(values, columns=names or [f"d{n}" for n in range(values.shape[1])])
    )
