import numpy as np
import pandas as pd
import pytest

from secondear.core.errors import NoTrialsError, UserError
from secondear.core.percepts import Percepts
from secondear.core.sequences import Sequences
from secondear.tasks import kernels
from secondear.tasks.averaging import average, interval
from secondear.tasks.cells import Groups, cells_across, cells_within, list_triplets
from secondear.tasks.own_features import score_abx
from secondear.tasks.space import DISTANCES, Space
from tests.tasks import reference

DESIGNS = [
    ([], []),
    (["context", "speaker"], []),
    (["context"], ["speaker"]),
    ([], ["speaker", "context"]),
    (["speaker"], ["context"]),
]


def random_items(rng, count):
    choices = {"phone": "abc", "context": "pq", "speaker": "stu"}
    return pd.DataFrame({name: rng.choice(list(values), count) for name, values in choices.items()})


def random_frames(rng, count, distance, longest):
    lengths = rng.integers(1, longest + 1, count)
    if distance == "kl_symmetric":
        return [rng.dirichlet(np.ones(3), n).astype("f4") for n in lengths]
    if distance == "identical" or longest == 1:  # Small whole numbers give many ties, and zeros.
        return [rng.integers(-1, 3, (n, 2)).astype("f4") for n in lengths]
    return [rng.normal(size=(n, 3)).astype("f4") for n in lengths]


def space_of(frames, distance):
    names = pd.DataFrame({"id": range(len(frames))})
    return Space.of(Percepts(Sequences.of(frames)), names, distance)


@pytest.mark.parametrize("distance", DISTANCES)
@pytest.mark.parametrize("longest", [1, 5])
@pytest.mark.parametrize("seed", range(len(DESIGNS)))
def test_every_cell_and_both_averages_match_the_plain_scorer(distance, longest, seed, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", str(1 + seed % 3))
    rng, (by, across) = np.random.default_rng([seed, longest]), DESIGNS[seed]
    items, frames = random_items(rng, 30), random_frames(rng, 30, distance, longest)
    expected = reference.cells(items, frames, "phone", by, across, distance)
    for order in ("speakers-first", "contexts-first"):
        found = score_abx(items, frames, "phone", by, across, distance=distance, order=order)
        assert found.error == pytest.approx(reference.average(expected, by, across, order))
    assert len(found.cells) == len(expected)
    for cell in found.cells.to_dict("records"):
        names = by, across, [f"{name}_x" for name in across]
        errors = expected[
            cell["phone_a"], cell["phone_b"], *(tuple(map(cell.get, n)) for n in names)
        ]
        assert (cell["error"], cell["triplets"]) == pytest.approx((np.mean(errors), len(errors)))
    assert (found.contrasts["phone_1"].astype(str) < found.contrasts["phone_2"].astype(str)).all()


@pytest.mark.parametrize("distance", DISTANCES)
def test_distances_match_the_plain_ones(distance):
    frames = random_frames(np.random.default_rng(1), 20, distance, 9)
    expected = [[reference.dtw(x, y, distance) for y in frames] for x in frames]
    found = space_of(frames, distance).matrix(np.arange(20), np.arange(20))
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_token_longer_than_the_working_matrix():
    rng = np.random.default_rng(0)
    frames = [rng.normal(size=(n, 2)).astype("f4") for n in [40, 33, *[30] * 3000]]
    assert max(kernels.FEWEST_ROWS, kernels.BUFFER // (30 * 3000)) < 33
    found = space_of(frames, "angular").matrix(np.arange(2), np.arange(len(frames)))
    expected = [[reference.dtw(x, y, "angular") for y in frames[:4]] for x in frames[:2]]
    np.testing.assert_allclose(found[:, :4], expected, atol=1e-6)


def test_angles_are_exact_to_single_precision_even_when_tiny():
    angles = np.concatenate([np.geomspace(1e-4, 0.1, 50), np.linspace(0.1, np.pi, 500)])
    frames = np.column_stack([np.cos([0, *angles]), np.sin([0, *angles])])[:, None]
    found = space_of(frames, "angular").matrix(np.array([0]), np.arange(1, len(frames)))[0]
    np.testing.assert_allclose(found, angles / np.pi, rtol=3e-7)


def test_huge_groups_are_ranked_by_sorting():
    rng, size = np.random.default_rng(0), 2 * kernels.SORT_ABOVE
    a, b = rng.integers(0, 30, size), rng.integers(10, 40, size)
    items = pd.DataFrame({"phone": ["a"] * size + ["b"] * size})
    found = score_abx(items, np.concatenate([a, b]), "phone", distance="euclidean")
    signs = [
        np.sign(abs(np.delete(a, n) - x).astype("i1")[:, None] - abs(b - x).astype("i1")).sum()
        for n, x in enumerate(a)
    ]
    expected = 50 + 50 * sum(signs) / (size * size * (size - 1))
    assert found.cells["error"].iloc[0] == pytest.approx(expected)


@pytest.mark.parametrize("distance", ["angular", "euclidean"])
def test_a_listener_who_hears_no_difference_is_exactly_at_chance(distance):
    rng = np.random.default_rng(0)
    items, vector = random_items(rng, 200), rng.normal(size=131)
    assert score_abx(items, np.tile(vector, (200, 1)), "phone", distance=distance).error == 50
    frames = [np.tile(vector, (n, 1)) for n in rng.integers(1, 6, 200)]
    assert score_abx(items, frames, "phone", distance=distance).error == 50


@pytest.mark.parametrize("seed", range(3))
def test_the_score_ignores_order_scale_and_offset(seed):
    rng = np.random.default_rng(seed)
    items, vectors = random_items(rng, 80), rng.integers(-50, 50, (80, 5)).astype("f4")

    def error(items, vectors, **options):
        return round(score_abx(items, vectors, "phone", "context", "speaker", **options).error, 9)

    shuffled, scales = rng.permutation(80), 2.0 ** rng.integers(-60, 60, (80, 1))
    assert error(items, vectors) == error(items.iloc[shuffled], (vectors * scales)[shuffled])
    plain = error(items, vectors, distance="euclidean")
    assert plain == error(items, vectors + 1e7, distance="euclidean")


@pytest.mark.parametrize("across", [[], ["speaker"]])
def test_listed_triplets_give_the_scores_of_their_cells(across):
    rng = np.random.default_rng(0)
    items, space = random_items(rng, 60), space_of(random_frames(rng, 60, "angular", 4), "angular")
    groups = Groups.of(items, "phone", ["context"], across, rng, largest=4)
    cells = cells_across(groups, rng) if across else cells_within(groups)
    listed = space.answer(list_triplets(groups, cells, 10**6, rng))
    assert (listed["a"] != listed["x"]).all()
    assert not listed.duplicated(["a", "b", "x"]).any()
    errors = 100 * (1 - listed.groupby("cell")["correct"].mean())
    np.testing.assert_allclose(errors, space.score(groups, cells)["error"], atol=1e-9)
    assert len(list_triplets(groups, cells, 7, rng)) == 7


@pytest.mark.parametrize("across", [["speaker"], ["speaker", "room"]])
def test_subsampling_caps_groups_and_x_speakers(across):
    rows = [(p, s, s % 3) for p in "ab" for s in range(9) for _ in range(6)]
    items = pd.DataFrame(rows, columns=["phone", "speaker", "room"])
    vectors = np.random.default_rng(0).normal(size=(len(items), 3))

    def cells(seed):
        options = {"max_group": 2, "x_speakers": 3, "seed": seed}
        return score_abx(items, vectors, "phone", across=across, **options).cells

    assert (cells(0)["triplets"] == 8).all()
    assert (cells(0).groupby(["phone_a", "speaker"])["speaker_x"].nunique() == 3).all()
    assert (cells(0).groupby(["speaker", "speaker_x"], observed=True).size() == 2).all()
    assert cells(0).equals(cells(0))
    assert not cells(0).equals(cells(1))


@pytest.mark.parametrize("order", ["speakers-first", "contexts-first"])
def test_the_interval_is_that_of_a_mean_over_speakers(order):
    rng = np.random.default_rng(0)
    errors = rng.normal(30, 5, 60)
    # Twenty contexts repeat each speaker's error: they must not narrow the interval.
    cells = pd.DataFrame({"speaker": np.arange(60).repeat(20), "context": np.tile(range(20), 60)})
    cells = cells.assign(
        error=errors.repeat(20), x_speaker=-1, x_context=-1, contrast=0, direction=0, triplets=1
    )
    half = 1.96 * errors.std() / np.sqrt(60)
    expected = average(cells, order) - half, average(cells, order) + half
    assert interval(cells, order, "speakers", 2000, rng) == pytest.approx(expected, abs=0.12)
    assert interval(cells, order, "contexts", 100, rng) == pytest.approx([errors.mean()] * 2)
    with pytest.raises(UserError, match="at least 3"):
        interval(cells[cells["speaker"] < 2], order, "speakers", 100, rng)


def test_a_design_past_the_limit_is_refused_before_it_is_built():
    items = pd.DataFrame({"word": np.arange(20_000) // 2})
    with pytest.raises(UserError, match="past the limit"):
        score_abx(items, np.ones((20_000, 2)), "word")


def test_faulty_input_is_refused_by_name():
    items, vectors = pd.DataFrame({"phone": list("aab"), "speaker": "s"}), np.eye(3)
    with pytest.raises(NoTrialsError, match="another speaker"):
        score_abx(items, vectors, "phone", across="speaker")
    with pytest.raises(UserError, match="2 of 3"):
        score_abx(items, vectors[:2], "phone")
    with pytest.raises(UserError, match=r"blank.*1"):
        score_abx(items.assign(phone=["a", None, "b"]), vectors, "phone")
    with pytest.raises(UserError, match=r"probabilities.*item 0"):
        score_abx(items, vectors * 2, "phone", distance="kl_symmetric")
    with pytest.raises(UserError, match="no frames: item 1"):
        score_abx(items, [vectors, vectors[:0], vectors], "phone", pooling="mean")
    with pytest.raises(UserError, match="equal dimensions"):
        score_abx(items, [np.ones(2), np.ones(2), np.ones(3)], "phone")
