import pandas as pd
import pytest

from secondear.core.errors import UserError
from secondear.exposure.sessions import Sessions, native_exposure, session_exposure, session_notes
from tests.exposure.vcvs import vcvs

FIRST = vcvs(["s", "ʂ", "ɕ", "l"], talkers=10, stresses=[""], corpus="first")
SECOND = vcvs("sr", talkers=10, corpus="second")
MATRIX = pd.DataFrame(
    [("s", "s", 0.53), ("s", "ʂ", 0.41), ("s", "ɕ", 0.06), ("r", "l", 1.0)],
    columns=["stimulus", "response", "proportion"],
)


def expose(seed=0, second=SECOND, **settings):
    return session_exposure(Sessions(**settings), FIRST, second, MATRIX, seed)


def ids(exposure):
    return [stage.tokens["id"].tolist() for stage in exposure.stages]


@pytest.mark.parametrize("seed", range(3))
def test_sessions_are_balanced_and_repeat_no_token(seed):
    stages = expose(seed).stages[1:]
    heard = pd.concat(stage.tokens.assign(session=n) for n, stage in enumerate(stages))
    assert len(heard) == 16 * 2 * 10
    assert heard["id"].is_unique
    assert heard["category"].equals(heard["label"])
    assert set(heard.groupby(["session", "label", "stress"]).size()) == {5}
    blocks = heard.groupby(["session", "label"])
    assert set(blocks["pronunciation"].nunique()) == {9}
    assert blocks["speaker"].nunique().mean() > 9.5


def test_the_draw_follows_the_seed_and_not_the_order_of_rows():
    drawn = ids(expose(sessions=2))
    assert drawn == ids(expose(sessions=2, second=SECOND.sample(frac=1, random_state=0)))
    assert all(a != b for a, b in zip(drawn, ids(expose(1, sessions=2)), strict=True))


def test_the_initial_tokens_follow_the_assimilation():
    exposure = expose(sessions=1)
    tokens = exposure.stages[0].tokens
    counts = tokens.groupby(["category", "label"]).size().to_dict()
    assert counts == {("r", "l"): 120, ("s", "s"): 64, ("s", "ʂ"): 49, ("s", "ɕ"): 7}
    uses = tokens.groupby(["category", "id"]).size()
    assert set(uses["s"]) == {1}
    assert uses["r"].value_counts().to_dict() == {1: 60, 2: 30}
    assert "30 of the initial model's 240 are repeats (r 30)" in session_notes(exposure)[0]


def test_nearest_takes_only_the_most_frequent_response():
    exposure = expose(sessions=1, initial="nearest", initial_tokens=50)
    counts = exposure.stages[0].tokens.groupby(["category", "label"]).size().to_dict()
    assert counts == {("r", "l"): 50, ("s", "s"): 50}
    assert session_notes(exposure) == []


def test_native_tokens_are_taught_as_themselves():
    [stage] = native_exposure(FIRST).stages
    assert stage.tokens["category"].tolist() == FIRST["label"].tolist()


def test_too_few_tokens_are_counted():
    with pytest.raises(UserError, match=r"need 160 .* 1 have fewer: r 18\."):
        expose(second=SECOND[(SECOND["label"] == "s") | (SECOND["speaker"] == "s0")])


def heard(tmp_path, lines, sessions=2):
    path = tmp_path / "heard.csv"
    path.write_text("\n".join(["session,token", *lines]), encoding="utf-8")
    return expose(heard=path, sessions=sessions)


def test_the_list_that_listeners_heard_is_kept_in_order(tmp_path):
    lines = ["2,s1/ara-final", "1,second/s3/usu-final/v0", "1,s0/asi-initial.wav", "2,s1/ara-final"]
    assert ids(heard(tmp_path, lines))[1:] == [
        ["second/s3/usu-final/v0", "second/s0/asi-initial/v0"],
        ["second/s1/ara-final/v0"] * 2,
    ]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["1,s1/ara-final", "3,s1/ara-final"], "should list sessions 1 to 2, but lists 1, 3"),
        (["1,s1/ara-final", "2,nothing"], r"name no VCV.*'nothing' \(line 3\)"),
        (["1,s1/ara-final", "2,ara-final.wav"], "name more than one VCV"),
    ],
)
def test_faults_in_that_list_are_named(tmp_path, lines, message):
    with pytest.raises(UserError, match=message):
        heard(tmp_path, lines)


def taught(seed=0, **settings):
    return expose(seed, sessions=4, per_consonant=4, **settings).tokens.query("stage > 0")


def test_one_talker_gives_as_many_tokens_and_differs_between_seeds():
    drawn = [taught(seed, talkers=1) for seed in range(4)]
    assert {(len(tokens), tokens["speaker"].nunique()) for tokens in drawn} == {(32, 1)}
    assert len({tokens["speaker"].iloc[0] for tokens in drawn}) > 1
    with pytest.raises(UserError, match=r"each needs 160 .* 0 of the 10 .* s0 18"):
        expose(talkers=1)


@pytest.mark.parametrize(("order", "column"), [("by_talker", "speaker"), ("by_consonant", "label")])
def test_blocks_change_only_the_order(order, column):
    mixed, blocked = taught(talkers=2), taught(talkers=2, order=order)
    assert sorted(mixed["id"]) == sorted(blocked["id"])
    assert set(mixed.groupby("stage")[column].nunique()) == {2}
    assert set(blocked.groupby("stage").size()) == {8}
    turns = blocked.groupby(column)["stage"].agg(["min", "max"]).sort_values("min")
    assert turns["max"].iloc[0] <= turns["min"].iloc[1]
