"""A listener that learns consonant categories from labelled VCVs: the GMM-HMM."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np
from cachetools import LRUCache
from pydantic import Field

from secondear.core.errors import UserError, some
from secondear.core.exposure import Exposure
from secondear.core.keys import key_of
from secondear.core.listener import Context, Cost, Hear, Listener, Observer, Workload
from secondear.core.percepts import Percepts
from secondear.core.sequences import Sequences
from secondear.core.tokens import Tokens
from secondear.features.front_ends import HtkMfcc
from secondear.models.hmm import background
from secondear.models.hmm.recipe import LEAST_FRAMES, Learning, Recipe, Scoring

# Fitted at the paper's sizes on one core; a frame is heard in every pass of its training.
_SECONDS_A_FRAME = 7e-6
_BYTES_A_SNAPSHOT = 5e5
# Runs that differ only in their weight follow one another in a process, and need the same
# likelihoods. They are kept by the content of the model and of the frames, up to this many bytes.
_SCORED: LRUCache[tuple[str, str], Percepts] = LRUCache(2**26, lambda kept: kept.array.nbytes)


class HmmListener(Recipe, Listener):
    """Stage 0 gives the initial model. The strategy says what each later stage does to it.

    BLEND retrains on everything heard, SEPARATE on the sessions alone, and ADAPT applies MAP to
    the last model. A PAR- form learns the same, and also consults the initial model in testing.
    """

    learns_from = "labels"
    gives = "scores"

    kind: Literal["hmm"] = "hmm"
    front_end: HtkMfcc = HtkMfcc()
    strategy: Literal["BLEND", "ADAPT", "SEPARATE", "PAR-BLEND", "PAR-ADAPT", "PAR-SEPARATE"] = (
        "BLEND"
    )
    scoring: Scoring = "viterbi"
    first_language_weight: float = Field(1, ge=0, le=1e6)

    @property
    def learning(self) -> Learning:
        return cast(Learning, self.strategy.removeprefix("PAR-"))

    def learning_key(self, device: str) -> dict[str, Any]:
        unused = {"scoring", "first_language_weight"}
        if self.learning != "ADAPT":
            unused |= {"tau", "adapt"}
        # A processor and a GPU round differently.
        shaping = {"strategy": self.learning, "device": device.partition(":")[0]}
        return self.model_dump(mode="json", exclude=unused) | shaping

    def cost(self, workload: Workload) -> Cost:
        initial, *sessions = workload.tokens
        if self.learning != "ADAPT":
            kept = initial if self.learning == "BLEND" else 0
            sessions = list(kept + np.cumsum(sessions))
        frames = (initial + sum(sessions)) * self.front_end.rate
        return Cost(frames * _SECONDS_A_FRAME, len(workload.tokens) * _BYTES_A_SNAPSHOT)

    def describe(self) -> str:
        return (
            "The listener was a set of three-state GMM-HMMs over HTK's MFCC_E_D_A, joined into "
            f"VCVs and trained from a flat start, with up to {self.components} Gaussians a state. "
            f"MAP adaptation used tau = {self.tau:g}, and scoring was {self.scoring}."
        )

    def learn(self, exposure: Exposure, context: Context, observer: Observer) -> None:
        from secondear.models.hmm.vcv import Vcvs
        from secondear.training.hmm import learn

        stages = []
        for number, stage in enumerate(exposure.stages):
            phones = _taught_phones(stage.tokens, number)
            stages.append(Vcvs(_hear(stage.tokens, context), phones))

        def with_snapshot(
            step: int, metrics: dict[str, float], progress: float, snapshot: object = None
        ) -> None:
            # A stage is reported before it is saved, so the latest on disk is the one before.
            def latest(tokens: Tokens, hear: Hear) -> Percepts:
                return self.perceive(tokens, replace(context, hear=hear), step - 1)

            observer(step, metrics, progress, latest if step else None)

        learn(stages, self, self.learning, context, with_snapshot)

    def perceive(self, tokens: Tokens, context: Context, stage: int) -> Percepts:
        stages = [stage] if self.strategy == self.learning else [stage, 0]
        trained, *consulted = _likelihoods(_hear(tokens, context), context, stages, self.scoring)
        scores, categories = trained.array.copy(), trained.categories
        for initial in consulted:
            native = initial.array
            known = dict(zip(initial.categories, native.T, strict=True))
            # The initial model neither favours nor disfavours a category that it lacks.
            neutral = np.logaddexp.reduce(native, axis=1) - np.log(len(known))
            opinions = np.column_stack([known.get(category, neutral) for category in categories])
            scores += self.first_language_weight * opinions
        return Percepts(scores, categories)


def _likelihoods(
    frames: Sequences, context: Context, stages: list[int], scoring: Scoring
) -> Iterator[Percepts]:
    """The log-likelihoods under each stage's snapshot. They are shared, and must not be changed."""
    from secondear.models.hmm.snapshots import load_snapshot, snapshot_path

    quiet = background.quiet(frames)
    heard = key_of(frames.data, frames.offsets, quiet, scoring, context.device)
    for stage in stages:
        key = heard, key_of(np.fromfile(snapshot_path(context.folder, stage), np.uint8))
        if (found := _SCORED.get(key)) is None:
            model = load_snapshot(context.folder, stage, context.device)
            found = Percepts(model.scores(frames, scoring, quiet=quiet), model.phones.consonants)
            with suppress(ValueError):  # It is larger than the whole cache.
                _SCORED[key] = found
        yield found


def _taught_phones(tokens: Tokens, stage: int) -> np.ndarray:
    """(tokens, 3): each token's first vowel, the category that it is taught as, and its second."""
    if tokens.empty or "category" not in tokens:
        raise UserError(
            f"Stage {stage} of the exposure has no tokens with a category, which the GMM-HMM "
            "learns from. Use an exposure of kind `sessions`."
        )
    phones = tokens["pronunciation"].str.split()
    if others := tokens["id"][phones.str.len() != 3].tolist():
        raise UserError(
            f"The GMM-HMM learns from VCVs, but {len(others):,} token(s) do not have three "
            f"phones: {some(others)}."
        )
    return np.column_stack([phones.str[0], tokens["category"], phones.str[2]])


def _hear(tokens: Tokens, context: Context) -> Sequences:
    frames = context.hear(tokens)
    if short := tokens["id"][frames.lengths < LEAST_FRAMES].unique().tolist():
        raise UserError(
            f"{len(short):,} token(s) have fewer frames than the {LEAST_FRAMES} states of a VCV: "
            f"{some(short)}. Correct their times, or remove them."
        )
    Percepts(frames).require_finite(tokens)
    return frames
