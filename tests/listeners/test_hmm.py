"""The six strategies, on VCVs made of tones and noise."""

import subprocess
import sys
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
import torch
from scipy.signal import butter, lfilter

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure, Stage
from secondear.core.keys import generator
from secondear.core.listener import Context
from secondear.core.sequences import Sequences
from secondear.core.tokens import join
from secondear.corpus.audio import read_audio
from secondear.corpus.read import read_corpus
from secondear.corpus.synthesis import SyntheticVcvs, synthesise
from secondear.features.front_ends import HtkMfcc
from secondear.listeners.hmm import HmmListener
from secondear.models.hmm import background
from secondear.models.hmm.snapshots import load_snapshot, snapshot_path
from tests.exposure.vcvs import vcvs

RATE = 16000
FORMANTS = {"a": (750, 1200), "i": (300, 2300), "ɛ": (550, 1800), "ɪ": (380, 2100)}
# The band of each consonant's noise in Hz, and its level.
NOISES = {"s": (5000, 7500, 0.03), "ʃ": (2200, 4000, 0.03), "x": (50, 900, 0.004)}
NOISES["θ"] = (1000, 7500, 0.004)


@cache
def analysed(name, pronunciation, room):
    random = generator(name)
    first, consonant, second = pronunciation.split()

    def vowel(label):
        time = np.arange(random.integers(1600, 2400)) / RATE
        tones = np.sin(2 * np.pi * np.outer(time, FORMANTS[label]) * random.uniform(0.93, 1.07))
        return 0.1 * tones.sum(1) + random.normal(0, 0.002, len(time))

    *band, level = NOISES[consonant]
    noise = lfilter(*butter(2, band, "band", fs=RATE), random.normal(size=1500))
    speech = [vowel(first), level * noise / noise.std(), vowel(second)]
    before, after = lfilter([0.001], [1, -0.9], random.normal(size=(2, round(room * RATE) + 1)))
    return HtkMfcc().analyse(np.concatenate([before, *speech, after]))


def ears(room=0.0):
    def hear(tokens):
        rows = tokens[["id", "pronunciation"]].to_numpy()
        return HtkMfcc().finish(Sequences.of(analysed(*row, room) for row in rows))

    return hear


def taught(tokens, **categories):
    return Stage(tokens.assign(category=tokens["label"].replace(categories)))


# The first language lacks θ, which it takes for x, and has other vowels.
FIRST = vcvs("sʃx", talkers=2, vowels="ai", corpus="first")
SESSIONS = [vcvs("sʃxθ", talkers=1, vowels="ɛɪ", corpus=f"session{n}") for n in range(2)]
EXPOSURE = Exposure([taught(FIRST), *map(taught, SESSIONS)])
TEST = vcvs("sʃxθ", talkers=2, vowels="ɛɪ", corpus="test")
LEARNINGS = ["BLEND", "ADAPT", "SEPARATE"]


def ignore(*_):
    pass


def accuracy(percepts, tokens=TEST):
    return np.mean(np.array(percepts.categories)[percepts.array.argmax(1)] == tokens["label"])


def same(one, other):
    return one.phones == other.phones and torch.equal(one.states.means, other.states.means)


@pytest.fixture(scope="module")
def learnt(tmp_path_factory):
    contexts = {name: Context(tmp_path_factory.mktemp(name), ears()) for name in LEARNINGS}
    for name, context in contexts.items():
        HmmListener(strategy=name).learn(EXPOSURE, context, ignore)
    return contexts


@pytest.mark.parametrize("scoring", ["viterbi", "forward"])
@pytest.mark.parametrize("strategy", LEARNINGS)
def test_each_strategy_learns_a_new_consonant_between_new_vowels(learnt, strategy, scoring):
    listener = HmmListener(strategy=strategy, scoring=scoring)
    before, after = (listener.perceive(TEST, learnt[strategy], stage) for stage in (0, 2))
    assert before.categories == ("s", "x", "ʃ")
    assert accuracy(after) > 0.95


def test_every_strategy_starts_from_one_model(learnt):
    first, *others = (load_snapshot(context.folder, 0) for context in learnt.values())
    assert all(same(first, other) for other in others)


@pytest.mark.parametrize(("strategy", "since"), [("BLEND", 0), ("SEPARATE", 1)])
def test_retraining_takes_in_all_that_the_strategy_has_heard(learnt, tmp_path, strategy, since):
    at_once = Stage(join([stage.tokens for stage in EXPOSURE.stages[since:]]))
    HmmListener().learn(Exposure([at_once]), Context(tmp_path, ears()), ignore)
    assert same(load_snapshot(tmp_path, 0), load_snapshot(learnt[strategy].folder, 2))


def test_the_category_is_learnt_and_not_the_label(tmp_path):
    context, listener = Context(tmp_path, ears()), HmmListener()
    listener.learn(Exposure([taught(FIRST, s="ʃ", ʃ="s")]), context, ignore)
    assert accuracy(listener.perceive(FIRST, context, 0), FIRST) == pytest.approx(1 / 3)


def test_a_parallel_form_adds_the_initial_models_scores(learnt):
    context, plain = learnt["ADAPT"], HmmListener(strategy="ADAPT")
    initial, trained = (plain.perceive(TEST, context, stage).array for stage in (0, 2))
    parallel = HmmListener(strategy="PAR-ADAPT", first_language_weight=0.5)
    added = (parallel.perceive(TEST, context, 2).array - trained) / 0.5
    np.testing.assert_allclose(added[:, :3], initial)
    assert np.all((initial.min(1) < added[:, 3]) & (added[:, 3] < initial.max(1)))


def test_the_learning_key_holds_what_shapes_learning_and_no_more():
    def key(**settings):
        return HmmListener(**settings).learning_key("cpu")

    for name in LEARNINGS:
        testing = {"scoring": "forward", "first_language_weight": 2}
        assert key(strategy=name) == key(strategy=f"PAR-{name}", **testing)
    assert key(tau=5) == key() != key(components=2)
    assert key(strategy="ADAPT", tau=5) != key(strategy="ADAPT") != key()


@pytest.mark.parametrize("strategy", LEARNINGS)
def test_learning_resumes_to_the_same_numbers(learnt, tmp_path, strategy):
    def interrupt(stage, *_):
        if stage == 2:
            raise InterruptedError

    listener, context, points = HmmListener(strategy=strategy), Context(tmp_path, ears()), []
    with pytest.raises(InterruptedError):
        listener.learn(EXPOSURE, context, interrupt)
    for _ in range(2):
        listener.learn(EXPOSURE, context, lambda *point: points.append(point))
    [(stage, _, done, snapshot)] = points
    assert (stage, done) == (2, 1.0)
    assert np.array_equal(snapshot(TEST, ears()).array, listener.perceive(TEST, context, 1).array)
    assert same(load_snapshot(tmp_path, 2), load_snapshot(learnt[strategy].folder, 2))
    assert "format" in torch.load(snapshot_path(tmp_path, 2), weights_only=True)


def test_room_noise_at_each_end_barely_changes_accuracy(tmp_path, monkeypatch):
    spec = SyntheticVcvs(language="es", role="dev", speakers=5, vowels=("a", "i"))
    tokens = read_corpus(synthesise(spec, tmp_path))
    held_out = tokens["speaker"] == tokens["speaker"].iloc[0]

    def in_room(seconds):
        def hear(tokens):
            heard = []
            for token in tokens.itertuples():
                speech = read_audio(token.audio, token.start, token.end)
                white = generator(token.id).normal(size=(2, round(seconds * RATE) + 1))
                before, after = lfilter([0.02 * speech.std()], [1, -0.95], white)
                heard.append(HtkMfcc().analyse(np.concatenate([before, speech, after])))
            return HtkMfcc().finish(Sequences.of(heard))

        return Context(tmp_path / "model", hear)

    def score(seconds):
        test = tokens[held_out]
        return accuracy(HmmListener().perceive(test, in_room(seconds), 0), test)

    HmmListener().learn(Exposure([taught(tokens[~held_out])]), in_room(0), ignore)
    clean, noisy = score(0), score(0.3)
    assert clean > 0.6
    assert noisy > clean - 0.05
    # The noise is a fair test: it does mislead a model that has only its own silence.
    monkeypatch.setattr(background, "quiet", lambda frames: None)
    assert score(0.3) < clean - 0.1


@pytest.mark.parametrize("strategy", LEARNINGS)
def test_sessions_may_be_recorded_in_a_noisier_room(tmp_path, strategy):
    def hear(tokens):
        return ears(0.0 if tokens["corpus"].iloc[0] == "first" else 0.3)(tokens)

    listener, context = HmmListener(strategy=strategy), Context(tmp_path, hear)
    listener.learn(EXPOSURE, context, ignore)
    assert accuracy(listener.perceive(TEST, context, 2)) > 0.95


@pytest.mark.parametrize("strategy", LEARNINGS)
def test_one_token_of_digital_silence_gives_finite_scores(tmp_path, strategy):
    def hear(tokens):
        return Sequences.of([np.zeros((9, 39), np.float32)] * len(tokens))

    listener, context = HmmListener(strategy=strategy, tau=0), Context(tmp_path, hear)
    listener.learn(Exposure([taught(FIRST[:1]), taught(TEST[-1:])]), context, ignore)
    assert np.isfinite(listener.perceive(TEST, replace(context, hear=ears()), 1).array).all()


def test_bad_tokens_are_named(learnt, tmp_path):
    def clipped(tokens):
        return ears()(tokens).take(np.arange(len(tokens)), longest=8)

    listener, context = HmmListener(), Context(tmp_path, ears())
    with pytest.raises(UserError, match=r"48 token\(s\) have fewer frames than the 9 .*first/s0"):
        listener.learn(EXPOSURE, replace(context, hear=clipped), ignore)
    with pytest.raises(UserError, match=r"64 token\(s\) have fewer frames"):
        listener.perceive(TEST, replace(learnt["BLEND"], hear=clipped), 0)
    with pytest.raises(UserError, match=r"Stage 0 .* no tokens with a category"):
        listener.learn(Exposure([Stage(FIRST)]), context, ignore)
    with pytest.raises(UserError, match="do not have three phones"):
        listener.learn(Exposure([taught(FIRST.assign(pronunciation="a"))]), context, ignore)


def test_settings_load_no_heavy_library():
    code = (
        "import sys, secondear.listeners.hmm, secondear.exposure.sessions, "
        "secondear.tasks.identification;"
        "sys.exit(bool({'torch', 'numba', 'pytorch_lightning'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("strategy", LEARNINGS)
def test_a_gpu_scores_and_learns_as_a_processor_does(learnt, tmp_path, strategy):
    listener, context = HmmListener(strategy=strategy), Context(tmp_path, ears(), device="cuda")
    expected = listener.perceive(TEST, learnt[strategy], 2).array
    found = listener.perceive(TEST, replace(learnt[strategy], device="cuda"), 2).array
    np.testing.assert_allclose(found, expected, atol=0.1)
    listener.learn(EXPOSURE, context, ignore)
    assert accuracy(listener.perceive(TEST, context, 2)) > 0.95
