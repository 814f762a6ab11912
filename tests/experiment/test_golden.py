"""A step whose output changes needs a new version, or stores would serve the old output.

When one of these fails on purpose, raise that version, and update both values here.
"""

import numpy as np
import pytest

import secondear
from secondear.core.keys import key_of
from secondear.core.listener import Context
from secondear.experiment import upbringing
from secondear.exposure.mixture import Mixture, mix
from secondear.exposure.sessions import native_exposure
from secondear.exposure.units import Pairs, units
from secondear.features import bank
from secondear.features.front_ends import HtkMfcc, KaldiMfcc
from secondear.listeners.cae import CaeListener
from secondear.listeners.hmm import HmmListener
from secondear.tasks.abx import AbxTask
from tests.experiment.tones import write_corpus


@pytest.fixture(scope="module")
def tokens(tmp_path_factory):
    folder = write_corpus(tmp_path_factory.mktemp("golden") / "tones", ["a", "b"], repeats=6)
    return secondear.read_corpus(folder).assign(language="xx")


@pytest.fixture(scope="module")
def words(tokens):
    return units(tokens, Pairs())


def exposed(words, **settings):
    return mix(Mixture(ratio="1", tokens=100, **settings), Pairs(count=100), {"xx": words}, 1)


def hearing(tokens, front_end, folder):
    bank.build_bank(tokens, front_end, folder)
    return bank.FeatureBank(folder).frames


def summary(values):
    """A few numbers that move if any value does."""
    weights = np.random.default_rng(0).normal(size=(2, values.size)) / np.sqrt(values.size)
    return [*(weights @ values.ravel()), values.std()]


def near(*values):
    return pytest.approx(values, rel=2e-3, abs=1e-3)


@pytest.mark.parametrize(
    ("front_end", "golden"),
    [(KaldiMfcc(), (-0.1574, -0.9343, 1.0)), (HtkMfcc(), (-2.6715, -5.0107, 6.6696))],
)
def test_features(tokens, words, tmp_path, front_end, golden):
    frames = hearing(tokens, front_end, tmp_path)(words)
    assert (bank.VERSION, summary(frames.data)) == (1, near(*golden))


@pytest.mark.parametrize(
    ("settings", "golden"), [({}, "fd0a7d95d652b210f32a"), ({"pool": 100}, "efacd5b07713a4ac15d0")]
)
def test_exposure(words, settings, golden):
    [stage] = exposed(words, **settings).stages
    assert (upbringing.VERSION, key_of(list(stage.tokens["id"]), stage.pairs)) == (3, golden)


def test_trials(tokens):
    trials = AbxTask(contrasts=[("ɹ", "l")]).trials(tokens)
    assert (AbxTask.version, key_of(list(trials.tokens["id"]))) == (2, "9b52dc6bd0db71a84319")


def test_cae(tokens, words, tmp_path):
    sizes = {"layers": 1, "hidden": 16, "embedding": 4, "autoencoder_epochs": 1, "pair_epochs": 1}
    listener = CaeListener(**sizes, batch=32, precision="fp32")
    context = Context(tmp_path, hearing(tokens, listener.front_end, tmp_path / "bank"), 1)
    listener.learn(exposed(words, pool=100), context, lambda *_: None)
    vectors = listener.perceive(words, context, 0).array
    assert (listener.version, summary(vectors)) == (1, near(0.1335, -0.0668, 0.2481))


def test_hmm(tokens, words, tmp_path):
    listener = HmmListener(components=1)
    context = Context(tmp_path, hearing(tokens, listener.front_end, tmp_path / "bank"), 1)
    listener.learn(native_exposure(words), context, lambda *_: None)
    scores = listener.perceive(words, context, 0).array
    assert (listener.version, summary(scores)) == (1, near(831.0456, 6642.8631, 1268.3824))
