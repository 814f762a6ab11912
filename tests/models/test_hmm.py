"""The numerical core of the GMM-HMM, against hmmlearn, brute force and its own invariants."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from hmmlearn.hmm import GMMHMM
from scipy.special import logsumexp
from scipy.stats import norm

from secondear.core.sequences import Sequences
from secondear.models.hmm import batches, kernels, paths, vcv
from secondear.models.hmm.recipe import Recipe
from secondear.models.hmm.states import Chains, States
from secondear.models.hmm.updates import maximum_a_posteriori, maximum_likelihood

ALL = ("means", "variances", "weights")
CPU = torch.device("cpu")
both = pytest.mark.parametrize("backend", [paths, kernels], ids=["torch", "numba"])


def tensor(values):
    return torch.tensor(np.array(values), dtype=torch.float64)


def close(ours, theirs, tolerance=1e-6):
    np.testing.assert_allclose(np.asarray(ours), np.asarray(theirs), rtol=0, atol=tolerance)


def random_states(random, count, components=2, dimensions=2):
    shape = count, components, dimensions
    return States(
        tensor(random.dirichlet(np.full(components, 5.0), count)),
        tensor(random.normal(size=shape)),
        tensor(random.uniform(0.5, 2, shape)),
        tensor(random.uniform(0.2, 0.8, count)),
        tensor(np.full(dimensions, 1e-3)),
    )


def on_a_line(means, weights=(1.0,), floor=0.01):
    """States over one dimension, with unit variances and even odds of staying."""
    means = tensor(means).view(-1, len(weights), 1)
    count = len(means)
    return States(
        tensor([weights] * count), means, means * 0 + 1, tensor([0.5] * count), tensor([floor])
    )


def chains_of(tokens, states, optional_ends=False):
    frames = Sequences.of(np.array(token, float).reshape(len(token), -1) for token in tokens)
    return Chains(torch.from_numpy(frames.data), frames.offsets, np.array(states), optional_ends)


def weighted_gaussians(states, frames):
    """(frames, states, components), by scipy."""
    each = norm.logpdf(frames[:, None, None], states.means, states.variances.sqrt()).sum(-1)
    return each + states.weights.log().numpy()


def every_path(states, frames, chain, optional_ends):
    """The state at each frame, the states visited and the log-probability, for every path."""
    emitted, stay = logsumexp(weighted_gaussians(states, frames), -1), states.stay.numpy()
    ends = itertools.product([0, 1], repeat=2) if optional_ends else [(0, 0)]
    for skip_first, skip_last in ends:
        visited = np.array(chain[skip_first : len(chain) - skip_last])
        for cuts in itertools.combinations(range(1, len(frames)), len(visited) - 1):
            durations = np.diff([0, *cuts, len(frames)])
            path = np.repeat(visited, durations)
            moves = (durations - 1) * np.log(stay[visited]) + np.log1p(-stay[visited])
            score = emitted[np.arange(len(frames)), path].sum() + moves.sum()
            yield path, visited, score + optional_ends * math.log(0.25)


def as_hmmlearn(states, tokens):
    """hmmlearn has no exit, so every token ends in a frame that only an added state can emit."""
    count, components, dimensions = states.means.shape
    oracle = GMMHMM(count + 1, components, n_iter=1, init_params="", params="tmcw")
    stay = states.stay.numpy()
    oracle.startprob_ = np.eye(count + 1)[0]
    oracle.transmat_ = np.diag([*stay, 1]) + np.diag(1 - stay, 1)
    oracle.weights_ = np.concatenate([states.weights, states.weights[:1]])
    oracle.means_ = np.concatenate([states.means, np.full((1, components, dimensions), 1e3)])
    # Its density there is 1, so it adds nothing to the log-likelihood.
    unit = np.full((1, components, dimensions), 1 / (2 * math.pi))
    oracle.covars_ = np.concatenate([states.variances, unit])
    ended = [np.vstack([token, np.full(dimensions, 1e3)]) for token in tokens]
    return oracle, np.concatenate(ended), [len(token) for token in ended]


@both
@pytest.mark.filterwarnings("ignore:Number of distinct clusters")
def test_one_step_of_em_matches_hmmlearn(backend):
    random = np.random.default_rng(0)
    states = random_states(random, 3, components=4, dimensions=5)
    tokens = [random.normal(size=(length, 5)) for length in random.integers(3, 40, 30)]
    oracle, frames, lengths = as_hmmlearn(states, tokens)

    statistics = backend.accumulate(states, chains_of(tokens, [[0, 1, 2]] * 30))
    total, posteriors = oracle.score_samples(frames, lengths)
    close(statistics.log_likelihood, total)
    close(statistics.occupancy.sum(1), posteriors.sum(0)[:3])

    updated = maximum_likelihood(states, statistics)
    oracle.fit(frames, lengths)
    close(updated.weights, oracle.weights_[:3])
    close(updated.means, oracle.means_[:3])
    close(updated.stay, oracle.transmat_.diagonal()[:3])
    # hmmlearn measures the new variances from the old means.
    close(updated.variances + (updated.means - states.means) ** 2, oracle.covars_[:3])


def test_posteriors_at_each_frame_match_hmmlearn():
    random = np.random.default_rng(1)
    states, token = random_states(random, 4), random.normal(size=(25, 2))
    oracle, frames, _ = as_hmmlearn(states, [token])
    expected, bounds = oracle.predict_proba(frames)[:-1, :4].T, np.array([0, 25])

    emitted = paths.emissions(states, tensor(token))
    batch, start, end = paths.padded(emitted, bounds)
    close(paths.forward_backward(batch.mT, states.stay[None], start, end, False)[0][0], expected)
    rows, chain, stay = emitted.T.contiguous().numpy(), np.arange(4), states.stay.numpy()
    found = kernels._forward_backward(rows, chain, chain, stay, bounds, False, np.zeros(4))
    close(found[0], expected)


@both
@pytest.mark.parametrize("optional_ends", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_statistics_are_sums_over_every_path(backend, optional_ends, seed):
    random = np.random.default_rng(seed)
    states = random_states(random, 4)
    chains = random.integers(0, 4, (3, 4)).repeat(2, axis=0).tolist()
    lengths = [4 - 2 * optional_ends, *random.integers(4, 9, 5)]
    tokens = [random.normal(size=(length, 2)) for length in lengths]

    moments, visits, total = np.zeros((4, 2, 5)), np.zeros(4), 0
    for token, chain in zip(tokens, chains, strict=True):
        found = list(every_path(states, token, chain, optional_ends))
        total += (likelihood := logsumexp([score for *_, score in found]))
        gaussians = weighted_gaussians(states, token)
        shares = np.exp(gaussians - logsumexp(gaussians, -1, keepdims=True))
        for path, visited, score in found:
            chance = np.exp(score - likelihood)
            np.add.at(visits, visited, chance)
            for frame, (state, x) in enumerate(
                zip(path, token - states.centre.numpy(), strict=True)
            ):
                moments[state] += chance * np.outer(shares[frame, state], [1, *x, *x**2])

    statistics = backend.accumulate(states, chains_of(tokens, chains, optional_ends))
    close(statistics.log_likelihood, total, 1e-8)
    close(statistics.moments, moments, 1e-8)
    close(statistics.visits, visits, 1e-8)


@pytest.mark.parametrize(("scoring", "combine"), [("viterbi", np.max), ("forward", logsumexp)])
def test_scores_cover_every_path_through_every_vcv(scoring, combine):
    random = np.random.default_rng(2)
    phones = vcv.Phones(("a", "i"), ("p", "t", "k"))
    model = vcv.VcvHmms(phones, random_states(random, 16))
    tokens = [random.normal(size=(length, 2)) for length in (11, 9, 10)]
    expected = np.empty((3, 2, 3, 2))
    for n, *choice in np.ndindex(expected.shape):
        rows = [phones.rows(slot)[phone] for slot, phone in enumerate(choice)]
        found = every_path(model.states, tokens[n], [0, *np.concatenate(rows), 0], True)
        expected[n, *choice] = combine([score for *_, score in found])
    for slot, others in enumerate([(2, 3), (1, 3), (1, 2)]):
        close(model.scores(Sequences.of(tokens), scoring, slot), combine(expected, axis=others))


@both
def test_float32_keeps_its_precision_far_from_zero(backend):
    random = np.random.default_rng(3)
    states = random_states(random, 5, components=3, dimensions=39)
    states = replace(states, means=states.means + 500)
    tokens = [random.normal(500, 1, (length, 39)) for length in random.integers(5, 400, 8)]
    exact = chains_of(tokens, random.integers(0, 5, (8, 5)), True)
    rounded = replace(exact, frames=exact.frames.float())
    expected, found = paths.accumulate(states, exact), backend.accumulate(states, rounded)
    assert found.log_likelihood == pytest.approx(expected.log_likelihood, rel=1e-6)
    close(found.moments, expected.moments, 0.02)
    emitted = logsumexp(weighted_gaussians(states, exact.frames.numpy()), -1)
    close(backend.emissions(states, rounded.frames), emitted, 2e-3)


def test_batches_and_threads_change_nothing():
    random = np.random.default_rng(4)
    states = random_states(random, 3)
    tokens = [random.normal(size=(length, 2)) for length in random.integers(3, 900, 400)]
    chains, threads = chains_of(tokens, [[0, 1, 2]] * 400), torch.get_num_threads()
    assert len(list(batches.batches(np.diff(chains.offsets)))) > 2
    try:
        torch.set_num_threads(1)
        alone = batches.accumulate(states, chains)
        torch.set_num_threads(2)
        assert torch.equal(batches.accumulate(states, chains).moments, alone.moments)
    finally:
        torch.set_num_threads(threads)
    close(alone.moments, kernels.accumulate(states, chains).moments)


@both
@pytest.mark.parametrize("seed", range(8))
def test_em_never_lowers_the_likelihood(backend, seed):
    random = np.random.default_rng(seed)
    states = random_states(random, 5, components=int(random.integers(1, 5)))
    tokens = [random.standard_t(3, (length, 2)) for length in random.integers(3, 15, 6)]
    chains = chains_of(tokens, random.integers(0, 5, (6, 3)), optional_ends=seed % 2 == 0)
    totals = []
    for _ in range(20):
        statistics = backend.accumulate(states, chains)
        states = maximum_likelihood(states, statistics)
        totals.append(statistics.log_likelihood)
    assert np.diff(totals).min() > -1e-4  # Dropping a dead weight may cost this much.
    assert totals[-1] > totals[0]


@pytest.mark.parametrize("seed", range(5))
def test_map_runs_from_the_prior_to_maximum_likelihood(seed):
    random = np.random.default_rng(seed)
    prior = random_states(random, 3)
    tokens = [random.normal(size=(20, 2)) for _ in range(5)]
    statistics = kernels.accumulate(prior, chains_of(tokens, [[0, 1, 2]] * 5))
    for tau, limit in ((1e10, prior), (1e-10, maximum_likelihood(prior, statistics))):
        adapted = maximum_a_posteriori(prior, statistics, tau, ALL)
        for name in ALL:
            close(getattr(adapted, name), getattr(limit, name))
        assert torch.equal(adapted.stay, prior.stay)
    for chosen in ALL:
        adapted = maximum_a_posteriori(prior, statistics, 20, [chosen])
        changed = [n for n in ALL if not torch.equal(getattr(adapted, n), getattr(prior, n))]
        assert changed == [chosen]


def test_map_follows_the_formulas_of_htk():
    prior = on_a_line([0, 100], weights=(0.25, 0.75))
    statistics = kernels.accumulate(prior, chains_of([[1, 3, 1, 3]], [[0]]))
    adapted = maximum_a_posteriori(prior, statistics, 12, ALL)
    close(adapted.means.flatten(), [8 / 16, 100])
    close(adapted.variances.flatten(), [(12 + 2 * 0.5**2 + 2 * 2.5**2) / 16, 1])
    close(adapted.weights[0], np.array([3 - 1 + 4, 9 - 1]) / 14)


def test_splitting_takes_the_heaviest_and_spreads_the_splits():
    states = replace(on_a_line([0, 10] * 2, (0.9, 0.1)), variances=tensor([[[4], [1]]] * 2))
    split = states.split(torch.tensor([4, 1]))
    close(split.weights, [[0.45, 0.05, 0.45, 0.05], [0.9, 0.1, 0, 0]])
    close(split.means[0].flatten(), [0.4, 10.2, -0.4, 9.8])
    close(split.variances[0].flatten(), [4, 1, 4, 1])
    close(states.weights[0], [0.9, 0.1])


def test_mixtures_grow_only_as_far_as_the_data_allow():
    random = np.random.default_rng(5)
    levels = np.repeat([0, 10, 20, 30, 40, 50, 60, 70, 80], 4)[:, None]
    frames = Sequences.of(levels + random.normal(size=(36, 13)) for _ in range(102))
    phones = np.array([["a", "p", "i"]] * 100 + [["a", "t", "i"]] * 2, object)
    recipe = Recipe(components=3, frames_per_component=30)
    model, _ = vcv.train(vcv.Vcvs(frames, phones), recipe, CPU)
    used = (model.states.weights > 0).sum(1).numpy()[model.phones.rows(vcv.CONSONANT)]
    assert used.tolist() == [[3, 3, 3], [1, 1, 1]]


def test_a_new_phone_starts_as_the_known_one_that_fits_it_best():
    means = np.repeat([0, 10, 20, 30, 40], [1, 3, 3, 3, 3])
    flat = States.flat(13, tensor([[-1] * 13, [1] * 13]), 0.5, 0.01)
    states = replace(flat, means=flat.means + tensor(means)[:, None, None])
    model = vcv.VcvHmms(vcv.Phones(("a", "i"), ("p", "t")), states)
    frames = Sequences.of([np.repeat([19.0, 41, 11], 4)[:, None].repeat(13, axis=1)])
    heard = vcv.Vcvs(frames, np.array([["ɪ", "d", "æ"]], object))
    adapted, _ = vcv.adapt(model, heard, Recipe(tau=1e9))
    assert adapted.phones == vcv.Phones(("a", "i", "æ", "ɪ"), ("p", "t", "d"))
    close(adapted.states.means[1::3, 0, 0], [10, 20, 10, 20, 30, 40, 40])


@both
def test_case_starved_component(backend):
    states = on_a_line([0, 1000], weights=(0.5, 0.5))
    chains = chains_of([[-1, 1]], [[0]])
    statistics = backend.accumulate(states, chains)
    close(statistics.occupancy, [[2, 0]])
    updated = maximum_likelihood(states, statistics)
    close(updated.weights, [[1, 0]])
    close(updated.means.flatten(), [0, 1000])
    expected = 2 * norm.logpdf(1) + math.log(0.25)
    close(backend.accumulate(updated, chains).log_likelihood, expected)


@both
def test_case_variance_floor(backend):
    states, chains = on_a_line([0]), chains_of([[2, 2, 2]], [[0]])
    updated = maximum_likelihood(states, backend.accumulate(states, chains))
    close([updated.means.item(), updated.variances.item()], [2, 0.01])
    close(backend.emissions(updated, chains.frames).sum(), 4.150940)


@both
def test_case_sequence_boundaries(backend):
    states = on_a_line([2, 12])
    statistics = backend.accumulate(states, chains_of([[0, 2, 10], [4, 12, 14]], [[0, 1]] * 2))
    close(maximum_likelihood(states, statistics).means.flatten(), [2, 12])
    close(statistics.visits, [2, 2])  # 0 to 1 twice, and two exits: never 1 to 0.
    close(statistics.occupancy[:, 0] - statistics.visits, [1, 1])


@both
def test_case_short_token(backend):
    statistics = backend.accumulate(on_a_line([0, 0, 0]), chains_of([[0, 0, 0]], [[0, 1, 2]]))
    close(statistics.log_likelihood, -4.836257)
    with pytest.raises(ValueError, match=r"Tokens \[1\]"):
        chains_of([[0, 0, 0], [0, 0]], [[0, 1, 2]] * 2)


@both
def test_case_map_unseen(backend):
    prior = on_a_line([0, 0])
    statistics = backend.accumulate(prior, chains_of([[2] * 5], [[0]]))
    adapted = maximum_a_posteriori(prior, statistics, 10, ALL)
    close(adapted.means.flatten(), [0.666667, 0])
    close([adapted.variances[1].item(), adapted.weights[1].item()], [1, 1])
