"""Tiny models with random weights, against plain calls of transformers."""

import json
import shutil
import sys

import huggingface_hub
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from safetensors.torch import load_file, save_file

import secondear
from secondear.core.errors import UserError
from secondear.core.settings import validate
from secondear.listeners.huggingface import HuggingFaceListener
from secondear.models import pretrained
from tests.experiment.tones import write_corpus
from tests.listeners.toy_words import context

LAYERS = 3
SMALL = {
    "hidden_size": 16,
    "num_hidden_layers": LAYERS,
    "num_attention_heads": 2,
    "intermediate_size": 24,
    "conv_dim": [8] * 7,
    "num_conv_pos_embeddings": 16,
    "num_conv_pos_embedding_groups": 2,
    "initializer_range": 0.3,
}
STABLE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
WHISPER = {
    "d_model": 16,
    "encoder_layers": LAYERS,
    "decoder_layers": 1,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 24,
    "decoder_ffn_dim": 24,
    "max_source_positions": 100,
    "init_std": 0.3,
}
# The class that is saved, its sizes, and its preprocessing.
MODELS = {
    "recogniser": ("Wav2Vec2ForCTC", SMALL, {}),
    "stable": ("Wav2Vec2ForPreTraining", SMALL | STABLE, {}),
    "hubert": ("HubertModel", SMALL | STABLE, {"do_normalize": False}),
    "wavlm": ("WavLMModel", SMALL, {"do_normalize": False}),
    "whisper": ("WhisperForConditionalGeneration", WHISPER, {"chunk_length": 2}),
}


def save(folder, name="recogniser", seed=0, **options):
    kind, sizes, hearing = MODELS[name]
    model = getattr(transformers, kind)
    torch.manual_seed(seed)
    model(model.config_class(**sizes)).save_pretrained(folder, **options)
    stem = "Whisper" if name == "whisper" else "Wav2Vec2"
    getattr(transformers, f"{stem}FeatureExtractor")(**hearing).save_pretrained(folder)
    return folder


def sounds(*lengths):
    return [np.random.default_rng(n).normal(0.02, 0.1, n).astype(np.float32) for n in lengths]


def perceive(model, heard, **settings):
    frames = {str(n): samples[:, None] for n, samples in enumerate(heard)}
    listener = HuggingFaceListener(**{"model": str(model), "layer": 2} | settings)
    ends = [len(samples) / 16000 for samples in heard]
    tokens = pd.DataFrame({"id": [*frames], "start": 0.0, "end": ends})
    percepts = listener.perceive(tokens, context(None, frames=frames), 0)
    assert percepts.kind == listener.gives
    return percepts.values


def oracle(folder, samples):
    """Every layer's frames."""
    model = transformers.AutoModel.from_pretrained(folder)
    model = model.encoder if model.config.model_type == "whisper" else model
    extractor = transformers.AutoFeatureExtractor.from_pretrained(folder)
    with torch.no_grad():
        heard = extractor(samples, sampling_rate=16000, return_tensors="pt")
        found = model(**heard, output_hidden_states=True)
    return [state[0].numpy() for state in (*found.hidden_states[:-1], found.last_hidden_state)]


def edit(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def folder(tmp_path):
    return save(tmp_path / "model")


@pytest.mark.parametrize("name", MODELS)
def test_every_layer_is_that_of_transformers_whatever_else_is_heard(name, tmp_path):
    folder, heard = save(tmp_path / name, name), sounds(8000, 1234, 4801)
    heard.append(3 * heard[0][::-1])  # It shares a batch with the first.
    expected = [oracle(folder, samples) for samples in heard]
    counts = [25, 4, 16, 25] if name == "whisper" else [24, 3, 14, 24]
    for layer in range(LAYERS + 1):
        frames = perceive(folder, heard, layer=layer, pooling="none")
        vectors = perceive(folder, heard, layer=layer)
        assert frames.lengths.tolist() == counts
        for n, count in enumerate(counts):
            np.testing.assert_allclose(frames[n], expected[n][layer][:count], atol=1e-4)
            np.testing.assert_allclose(vectors[n], frames[n].mean(0), atol=1e-6)
        np.testing.assert_array_equal(perceive(folder, heard[1:2], layer=layer)[0], vectors[1])


def test_tokens_keep_their_order_however_many_there_are(folder):
    heard = sounds(*range(400, 470))
    np.testing.assert_array_equal(perceive(folder, heard)[::-1], perceive(folder, heard[::-1]))


def test_a_short_token_is_centred_in_silence(tmp_path):
    folder, heard = save(tmp_path / "model", "hubert"), sounds(100, 1, 399, 400)
    frames = perceive(folder, heard, pooling="none")
    assert frames.lengths.tolist() == [1, 1, 1, 1] and np.isfinite(frames.data).all()
    np.testing.assert_allclose(frames[0], oracle(folder, np.pad(heard[0], 150))[2], atol=1e-4)


@pytest.mark.parametrize(("name", "seconds"), [("recogniser", 31), ("whisper", 3)])
def test_a_long_token_is_heard_whole_in_equal_parts(name, seconds, tmp_path):
    folder, [samples] = save(tmp_path / name, name), sounds(16000 * seconds)
    whole = perceive(folder, [samples], pooling="none")
    assert 50 * seconds - 2 <= len(whole.data) <= 50 * seconds
    halves = perceive(folder, np.split(samples, 2), pooling="none")
    np.testing.assert_array_equal(whole.data, halves.data)


def test_the_model_is_loaded_once_and_stops_at_the_layer(folder):
    listener = HuggingFaceListener(model=str(folder), layer=1)
    computed = []
    for n, layer in enumerate(pretrained.load_model(listener._files(), "cpu").layers):
        layer.register_forward_hook(lambda *_, n=n: computed.append(n))
    for layer in (1, 3, 0, 2):
        perceive(folder, sounds(800), layer=layer)
    assert computed == [0, 0, 1, 2, 0, 1]


def test_the_key_follows_the_weights_and_not_their_place(folder, tmp_path):
    def key(model):
        return HuggingFaceListener(model=str(model), layer=1).learning_key("cpu")

    before, heard = key(folder), perceive(folder, sounds(800))
    pinned = HuggingFaceListener(model=str(folder), layer=1).pinned()
    assert key(shutil.copytree(folder, tmp_path / "copy")) == before
    save(folder, seed=1)
    assert key(folder) != before and not np.allclose(perceive(folder, sounds(800)), heard)
    with pytest.raises(UserError, match="are now revision"):
        pinned.learning_key("cpu")


def test_a_downloaded_model_needs_no_network_and_is_keyed_by_its_commit(folder, tmp_path):
    kept, listener = tmp_path / "hub/models--lab--tiny", HuggingFaceListener(model="lab/tiny")
    with pytest.raises(UserError, match="could not be downloaded"):
        listener.learning_key("cpu")
    (kept / "refs").mkdir(parents=True)
    for seed, commit in enumerate(["a" * 40, "b" * 40]):
        save(kept / "snapshots" / commit, seed=seed)
        (kept / "refs/main").write_text(commit)
        assert listener.model_copy(update={"layer": 1}).learning_key("cpu") == {"revision": commit}
    heard = sounds(800)
    assert (perceive("lab/tiny", heard, revision="a" * 40) == perceive(folder, heard)).all()
    assert (perceive("lab/tiny", heard) != perceive(folder, heard)).all()


def test_shards_and_a_processors_settings_are_read(folder, tmp_path):
    sharded = save(tmp_path / "sharded", max_shard_size="10KB")
    assert not (sharded / "model.safetensors").exists()
    settings = json.loads((sharded / "preprocessor_config.json").read_text())
    (sharded / "preprocessor_config.json").unlink()
    (sharded / "processor_config.json").write_text(json.dumps({"feature_extractor": settings}))
    np.testing.assert_array_equal(perceive(sharded, sounds(800)), perceive(folder, sounds(800)))


def test_code_that_a_model_names_is_not_run(folder, tmp_path):
    expected = perceive(folder, sounds(800))
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = dict.fromkeys(["AutoConfig", "AutoModel", "AutoFeatureExtractor"], "own.Own")
    edit(folder / "config.json", auto_map=classes, _attn_implementation="lab/kernel")
    edit(folder / "preprocessor_config.json", auto_map=classes)
    np.testing.assert_array_equal(perceive(folder, sounds(800)), expected)
    assert not (tmp_path / "ran").exists()


def without_a_layer(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: value.clone() for name, value in weights.items() if "layers.1.att" not in name}
    save_file(kept, folder / "model.safetensors")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: (f / "model.safetensors").rename(f / "pytorch_model.bin"), "can run code"),
        (lambda f: (f / "model.safetensors").write_text("torn"), "cannot be loaded"),
        (without_a_layer, "lack encoder.layers.1"),
        (lambda f: edit(f / "config.json", hidden_size=32), "cannot be loaded"),
        (lambda f: edit(f / "config.json", model_type="bert"), "of type 'bert'"),
        (lambda f: edit(f / "config.json", num_hidden_layers=1), "layers 0 to 1"),
        (lambda f: edit(f / "config.json", quantization_config={"bits": 4}), "quantised"),
        (lambda f: (f / "config.json").write_text("[1"), "JSON object"),
        (lambda f: (f / "preprocessor_config.json").unlink(), "how it hears"),
        (lambda f: edit(f / "preprocessor_config.json", sampling_rate=8000), "at 8000 Hz"),
        (shutil.rmtree, "no folder"),
    ],
)
def test_a_model_that_cannot_listen_is_explained(spoil, message, folder):
    spoil(folder)
    with pytest.raises(UserError, match=message):
        perceive(folder, sounds(800))


def test_the_missing_extra_is_named_when_the_settings_are_read(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(UserError, match=r"pip install 'secondear\[huggingface\]'"):
        validate(HuggingFaceListener, {}, "listener")


def test_it_embeds_the_samples_of_a_corpus(folder, tmp_path):
    speech = write_corpus(tmp_path / "speech", ["s1"], repeats=1)
    words = secondear.embed({"kind": "huggingface", "model": str(folder), "layer": 2}, speech)
    samples = secondear.Waveform().of_file(words["audio"][3])[:, 0]
    word = samples[round(16000 * words["start"][3]) : round(16000 * words["end"][3])]
    vector = words.filter(regex=r"^d\d").iloc[3]
    np.testing.assert_allclose(vector, oracle(folder, word)[2].mean(0), atol=1e-4)
