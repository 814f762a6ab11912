"""One layer of a pretrained speech model. The only importer of transformers."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import groupby, islice
from typing import Any, NoReturn

import numpy as np
import torch
import transformers
from safetensors.torch import load_file

from secondear.core.errors import UserError, cause_of, some
from secondear.corpus.audio import RATE
from secondear.models.hub import FAMILIES, ModelFiles

# Samples heard at once. Attention costs the square of the length, and Whisper can take no more.
LONGEST = 30 * RATE
_SAMPLES_A_BATCH = 5 * RATE


class _Reached(Exception):
    """Carries a layer's output out of the model, so that no later layer is computed."""


class SpeechModel:
    def __init__(self, files: ModelFiles, device: str) -> None:
        self.whisper = files.config["model_type"] == "whisper"
        extractor = "WhisperFeatureExtractor" if self.whisper else "Wav2Vec2FeatureExtractor"
        # Dither would make a token's percept differ from one hearing to the next.
        self.extractor = getattr(transformers, extractor)(**files.preprocessing | {"dither": 0.0})
        if (rate := self.extractor.sampling_rate) != RATE:
            raise UserError(f"{files.name} hears speech at {rate} Hz, and not {RATE:,} Hz.")
        model = _restore(files)
        self.network = (model.encoder if self.whisper else model).to(device).eval()
        self.layers = model.encoder.layers
        self.device = device

    @torch.inference_mode()
    def frames(self, tokens: list[np.ndarray], layer: int) -> list[np.ndarray]:
        """float32 (frames, dimensions) of each token, from its samples at 16 kHz.

        Only neighbours of one length share a batch: padding would enter the group norm of the first
        convolution.
        """
        longest = self.extractor.n_samples if self.whisper else LONGEST
        found = []
        for length, alike in groupby(tokens, len):
            size = 1 if self.whisper else max(1, _SAMPLES_A_BATCH // length)
            while batch := list(islice(alike, size)):
                parts = np.array_split(np.stack(batch), math.ceil(length / longest), axis=1)
                found += list(np.concatenate([self._frames(part, layer) for part in parts], axis=1))
        return found

    def _frames(self, samples: np.ndarray, layer: int) -> np.ndarray:
        """(tokens, frames, dimensions) from (tokens, samples)."""
        prepared = self.extractor(list(samples), sampling_rate=RATE, return_tensors="pt")
        heard = prepared[self.network.main_input_name].to(self.device)
        if self.whisper:  # It hears a fixed length, of which the rest is padding.
            count = math.ceil(samples.shape[1] / (2 * self.extractor.hop_length))
            return self._output(heard, layer)[:, :count].cpu().numpy()
        lacking = max(0, self._receptive_field() - samples.shape[1])
        heard = torch.nn.functional.pad(heard, (lacking // 2, lacking - lacking // 2))
        return self._output(heard, layer).cpu().numpy()

    def _output(self, heard: torch.Tensor, layer: int) -> torch.Tensor:
        if layer == len(self.layers):
            return self.network(heard).last_hidden_state

        def stop(_: object, inputs: tuple[torch.Tensor, ...]) -> NoReturn:
            raise _Reached(inputs[0])

        with self.layers[layer].register_forward_pre_hook(stop):
            try:
                self.network(heard)
            except _Reached as reached:
                return reached.args[0]
        raise RuntimeError(f"The model skipped its layer {layer + 1}.")

    def _receptive_field(self) -> int:
        """The samples that give one frame."""
        config, samples = self.network.config, 1
        for kernel, stride in zip(config.conv_kernel[::-1], config.conv_stride[::-1], strict=True):
            samples = (samples - 1) * stride + kernel
        return samples


@lru_cache(maxsize=2)
def load_model(files: ModelFiles, device: str) -> SpeechModel:
    """Loaded once a process, whatever layers are asked of it."""
    try:
        return SpeechModel(files, device)
    except UserError:
        raise
    except Exception as error:  # Damaged weights and impossible settings raise all sorts.
        raise UserError(f"{files.name} cannot be loaded. {cause_of(error)}") from None


def _restore(files: ModelFiles) -> Any:
    """transformers gets tensors and sizes, and no path: some settings would have it fetch code."""
    stem = FAMILIES[files.config["model_type"]][0]
    config, model = (getattr(transformers, stem + part) for part in ("Config", "Model"))
    general = transformers.PretrainedConfig().to_dict()
    own = config().to_dict().keys() - general.keys() - {"add_adapter"}
    weights = {name: value for path in files.weights for name, value in load_file(path).items()}
    with _quiet():
        restored, report = model.from_pretrained(
            None,
            config=config(**{key: value for key, value in files.config.items() if key in own}),
            state_dict=weights,
            dtype=torch.float32,
            output_loading_info=True,
        )
    # The vector that masks frames is used only in training.
    missing = {name for name in report["missing_keys"] if not name.startswith("decoder.")}
    if missing := missing - {"masked_spec_embed"}:
        raise UserError(f"The weights of {files.name} lack {some(sorted(missing), 3)}.")
    return restored


@contextmanager
def _quiet() -> Iterator[None]:
    """Without a progress bar, or a warning that the head of a recogniser goes unused."""
    logging = transformers.logging
    level, bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if bars:
            logging.enable_progress_bar()
