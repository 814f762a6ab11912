import pytest

from secondear.core.errors import NoTrialsError
from secondear.core.tokens import join
from secondear.tasks.probe import ProbeTask
from tests.tasks.spoken import perfect, scores, spoken


def corpus(speakers=5, **sizes):
    return join(
        [
            spoken([(f"{code}{n % speakers}", f"{code}{n % 31}", "") for n in range(size)], code)
            for code, size in sizes.items()
        ]
    )


@pytest.mark.parametrize(("cue", "unseen"), [("language", 100), ("speaker", 50), ("label", 50)])
def test_only_a_cue_to_language_survives_the_unseen_split(cue, unseen, tmp_path):
    task = ProbeTask(words=500, projected=30)
    trials = task.trials(corpus(en=900, ru=700))
    responses = task.respond(trials, perfect(trials.tokens, cue))
    responses.save(tmp_path)
    assert scores(responses)[""] == 100
    assert scores(responses)["unseen"] == unseen
    assert responses.scores["n"].iloc[0] == 200
    projection = responses.details["projection"]
    assert projection["language"].value_counts().to_dict() == {"en": 30, "ru": 30}


def test_splits_are_balanced_and_disjoint():
    tokens = corpus(en=900, ru=400)
    bilinguals = tokens.assign(speaker=tokens["speaker"].str[2:])
    for given in (tokens, bilinguals):
        trials = ProbeTask().trials(given)
        assert "400 words per language" in trials.notes[0]
        assert (trials.counts.groupby(["split", "role"])["words"].nunique() == 1).all()
        words = trials.tables["words"].join(trials.tokens[["speaker", "label"]], on="token")
        assert not words.duplicated(["split", "token"]).any()
        for column in ("speaker", "label"):
            assert (words.query("split == 'unseen'").groupby(column)["role"].nunique() == 1).all()


def test_one_speaker_gives_no_unseen_score():
    task = ProbeTask(words=50)
    trials = task.trials(corpus(1, en=60, ru=60))
    assert "unseen" in trials.notes[0]
    assert scores(task.respond(trials, perfect(trials.tokens, "language"))) == {"": 100}


def test_a_missing_language_is_named():
    with pytest.raises(NoTrialsError, match="0 in 'ru'"):
        ProbeTask(languages=("en", "ru")).trials(corpus(en=50))
