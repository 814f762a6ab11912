"""Three-state vowels and consonants, joined as optional silence, V, C, V, optional silence."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor

from secondear.core.sequences import Sequences
from secondear.models.hmm import background
from secondear.models.hmm.batches import accumulate, batches, emissions
from secondear.models.hmm.paths import padded, perhaps_through, through
from secondear.models.hmm.recipe import PHONE_STATES, Recipe, Scoring
from secondear.models.hmm.states import Chains, States
from secondear.models.hmm.updates import maximum_a_posteriori, maximum_likelihood

FIRST_VOWEL, CONSONANT, SECOND_VOWEL = SLOTS = range(3)
_SILENCE = 0
_FIRST_STAY = 0.6
_SCORED_FRAMES = 4096  # At a time, so that all consonants' paths stay in the cache.


@dataclass(frozen=True)
class Vcvs:
    """Tokens to learn from: their frames, and the (tokens, 3) labels of their phones."""

    frames: Sequences
    phones: np.ndarray

    @property
    def vowels(self) -> set[str]:
        return set(self.phones[:, [FIRST_VOWEL, SECOND_VOWEL]].flat)

    @property
    def consonants(self) -> set[str]:
        return set(self.phones[:, CONSONANT])


@dataclass(frozen=True)
class Phones:
    """The layout of a set of states: silence, then three for each vowel, then each consonant."""

    vowels: tuple[str, ...]
    consonants: tuple[str, ...]

    def labels(self, slot: int) -> tuple[str, ...]:
        return self.consonants if slot == CONSONANT else self.vowels

    def rows(self, slot: int) -> np.ndarray:
        """(phones, 3) the states of each phone that can fill a slot."""
        first = 1 + PHONE_STATES * len(self.vowels) * (slot == CONSONANT)
        return first + np.arange(PHONE_STATES * len(self.labels(slot))).reshape(-1, PHONE_STATES)

    def chains(self, vcvs: Vcvs, device: torch.device) -> Chains:
        silence = np.full((len(vcvs.phones), 1), _SILENCE)
        spoken = [
            self.rows(slot)[list(map(self.labels(slot).index, vcvs.phones[:, slot]))]
            for slot in SLOTS
        ]
        states = np.hstack([silence, *spoken, silence])
        order = np.lexsort(states.T)
        frames = vcvs.frames.take(order)
        data = torch.from_numpy(frames.data).to(device)
        return Chains(data, frames.offsets, states[order], optional_ends=True)


@dataclass(frozen=True)
class VcvHmms:
    phones: Phones
    states: States

    def scores(
        self,
        frames: Sequences,
        scoring: Scoring = "viterbi",
        slot: int = CONSONANT,
        quiet: np.ndarray | None = None,
    ) -> np.ndarray:
        """(tokens, phones) log-likelihoods of each phone in `slot`, with the other two unknown.

        Viterbi takes the best path over all of those; forward sums over all. The phones before the
        slot are passed once from the start, and those after it once from the end, so the cost
        grows with the number of phones and not with the number of VCVs.

        On the frames that `quiet` marks, silence scores as well as the best of all states.
        """
        order = np.argsort(frames.lengths, kind="stable")
        device = self.states.stay.device
        scores = np.empty((len(frames), len(self.phones.labels(slot))))
        for batch in batches(frames.lengths[order], _SCORED_FRAMES):
            tokens = order[batch]
            part = frames.take(tokens)
            emitted = emissions(self.states, torch.from_numpy(part.data).to(device))
            if quiet is not None:
                weak = torch.from_numpy(Sequences(quiet, frames.offsets).take(tokens).data)
                emitted[weak, _SILENCE] = emitted[weak].amax(1)
            found = self._scores(*padded(emitted, part.offsets), scoring, slot)
            scores[tokens] = found.cpu().numpy()
        return scores

    def _scores(
        self, emitted: Tensor, start: Tensor, end: Tensor, scoring: Scoring, slot: int
    ) -> Tensor:
        stay = self.states.stay[:, None]
        combine = torch.amax if scoring == "viterbi" else torch.logsumexp

        def each_phone(scores: Tensor, emitted: Tensor, rows: np.ndarray) -> Tensor:
            scores = scores[:, None]
            for states in rows.T.tolist():
                scores = through(scores, emitted[:, states], stay[states], scoring)
            return scores

        def any_phones(scores: Tensor, emitted: Tensor, slots: list[np.ndarray]) -> Tensor:
            scores = perhaps_through(scores, emitted[:, _SILENCE], stay[_SILENCE], scoring)
            for rows in slots:
                scores = combine(each_phone(scores, emitted, rows), 1)
            return scores

        rows = [self.phones.rows(slot) for slot in SLOTS]
        emitted = emitted.mT.contiguous()
        before = any_phones(start, emitted, rows[:slot])
        after = any_phones(end, emitted.flip(-1), [later[:, ::-1] for later in rows[:slot:-1]])
        return combine(each_phone(before, emitted, rows[slot]) + after.flip(-1)[:, None], -1)


def train(vcvs: Vcvs, recipe: Recipe, device: torch.device) -> tuple[VcvHmms, float]:
    """HMMs from a flat start, and the log-likelihood per frame in their last pass."""
    phones = Phones(tuple(sorted(vcvs.vowels)), tuple(sorted(vcvs.consonants)))
    chains = phones.chains(vcvs, device)
    count = int(phones.rows(CONSONANT).max()) + 1
    states = _in_this_room(
        States.flat(count, chains.frames, _FIRST_STAY, recipe.variance_floor), vcvs
    )
    iterations, ceiling = recipe.flat_iterations, 1
    while True:
        for _ in range(iterations):
            statistics = accumulate(states, chains)
            states = maximum_likelihood(states, statistics)
        allowed = (statistics.occupancy.sum(1) / recipe.frames_per_component).long()
        if ceiling >= min(recipe.components, int(allowed.max())):
            return VcvHmms(phones, states), statistics.log_likelihood / len(chains.frames)
        iterations, ceiling = recipe.split_iterations, min(2 * ceiling, recipe.components)
        states = states.split(allowed.clamp(max=ceiling))


def adapt(model: VcvHmms, vcvs: Vcvs, recipe: Recipe) -> tuple[VcvHmms, float]:
    """One pass of MAP, and the log-likelihood per frame before it."""
    model = _with_new_phones(model, vcvs)
    chains = model.phones.chains(vcvs, model.states.stay.device)
    states = _in_this_room(model.states, vcvs)
    statistics = accumulate(states, chains)
    states = maximum_a_posteriori(states, statistics, recipe.tau, recipe.adapt)
    return replace(model, states=states), statistics.log_likelihood / len(chains.frames)


def _in_this_room(states: States, vcvs: Vcvs) -> States:
    """Give silence a Gaussian for these tokens' quiet frames, if they have one each on average."""
    quiet = vcvs.frames.data[background.quiet(vcvs.frames)]
    if len(quiet) < len(vcvs.phones):
        return states
    return states.reseeded(_SILENCE, torch.from_numpy(quiet).to(states.means))


def _with_new_phones(model: VcvHmms, vcvs: Vcvs) -> VcvHmms:
    """Start each phone that the model lacks as a copy of the known one that fits it best."""
    rows, labels = [np.array([_SILENCE])], []
    for heard, slots in (
        (vcvs.vowels, [FIRST_VOWEL, SECOND_VOWEL]),
        (vcvs.consonants, [CONSONANT]),
    ):
        known = model.phones.labels(slots[0])
        sources = list(range(len(known)))
        if new := sorted(heard - set(known)):
            quiet = background.quiet(vcvs.frames)
            fits = np.stack(
                [model.scores(vcvs.frames, "viterbi", slot, quiet) for slot in slots], axis=1
            )
            sources += [int(fits[vcvs.phones[:, slots] == phone].sum(0).argmax()) for phone in new]
        rows.append(model.phones.rows(slots[0])[sources].ravel())
        labels.append((*known, *new))
    return VcvHmms(Phones(*labels), model.states.take(torch.from_numpy(np.concatenate(rows))))
