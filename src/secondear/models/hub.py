"""The files of a pretrained speech model, from the Hugging Face hub or a folder. Needs no torch."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from secondear.core.errors import UserError, some
from secondear.core.keys import file_digest, key_of
from secondear.core.text import read_text

# By `model_type`: the stem of its classes in transformers, and the setting that counts its layers.
FAMILIES = {
    "wav2vec2": ("Wav2Vec2", "num_hidden_layers"),
    "hubert": ("Hubert", "num_hidden_layers"),
    "wavlm": ("WavLM", "num_hidden_layers"),
    "whisper": ("Whisper", "encoder_layers"),
}
_CONFIG = "config.json"
_PREPROCESSING = ("preprocessor_config.json", "processor_config.json")
_WEIGHTS = ("model.safetensors", "model-*-of-*.safetensors")
# No other file is downloaded or read: a pickle or a module could run code.
_FILES = (_CONFIG, *_PREPROCESSING, *_WEIGHTS)


@dataclass(frozen=True)
class ModelFiles:
    """`revision` is the hub's commit, or a digest of a folder's content."""

    name: str
    folder: Path
    revision: str

    @property
    def config(self) -> dict[str, Any]:
        return _read(self.folder / _CONFIG)

    @property
    def preprocessing(self) -> dict[str, Any]:
        for path in _matching(self.folder, _PREPROCESSING):
            settings = _read(path)
            if "feature_extractor_type" in settings or path.name == _PREPROCESSING[0]:
                return settings
            if isinstance(settings.get("feature_extractor"), dict):
                return dict(settings["feature_extractor"])
        raise UserError(
            f"{self.name} has no {_PREPROCESSING[0]}, which says how it hears samples. Save its "
            "feature extractor beside it."
        )

    @property
    def weights(self) -> list[Path]:
        if whole_or_shards := _matching(self.folder, _WEIGHTS[:1]) or _matching(
            self.folder, _WEIGHTS[1:]
        ):
            return whole_or_shards
        raise UserError(
            f"{self.name} has no {_WEIGHTS[0]}, and other formats can run code as they load. If "
            "you trust it, load it with transformers, and give a folder that save_pretrained wrote."
        )

    def check(self, layer: int) -> None:
        """Refuse a model that cannot give `layer`, without loading it."""
        config = self.config
        if (family := str(config.get("model_type"))) not in FAMILIES:
            raise UserError(
                f"{self.name} is a model of type '{family}'. The types that can listen are "
                f"{some(list(FAMILIES))}."
            )
        if config.get("quantization_config"):
            raise UserError(f"{self.name} is quantised. Use the model that it was made from.")
        if not isinstance(layers := config.get(FAMILIES[family][1]), int):
            raise UserError(f"{self.name}: its {_CONFIG} lacks {FAMILIES[family][1]}.")
        if layer > layers:
            raise UserError(f"{self.name} has the layers 0 to {layers}. Set `layer`, now {layer}.")
        _ = self.weights, self.preprocessing


def find_model(name: str, revision: str | None) -> ModelFiles:
    """A folder's files, or the hub's, which is asked only for a model that was never downloaded."""
    if not (folder := Path(name)).is_dir():
        folder = _snapshot(name, revision)
        return ModelFiles(name, folder, folder.name)
    content = key_of([(path.name, file_digest(path)) for path in _matching(folder, _FILES)])
    if revision not in (None, content):
        raise UserError(f"The files of {name} are now revision {content}, and not {revision}.")
    return ModelFiles(name, folder, content)


def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import constants, snapshot_download

    if Path(name).is_absolute() or name.startswith("."):
        raise UserError(f"There is no folder {name}, which should hold a speech model.")
    constants.HF_HUB_DISABLE_TELEMETRY = True

    def download(offline: bool) -> Path:
        found = snapshot_download(
            name, revision=revision, allow_patterns=list(_FILES), local_files_only=offline
        )
        return Path(str(found))

    with suppress(OSError, ValueError, UserError):
        kept = ModelFiles(name, download(offline=True), "")
        kept.check(0)  # Another program may have fetched only some of the files.
        return kept.folder
    try:
        return download(offline=False)
    except Exception as error:  # The client's errors have no common base.
        raise UserError(
            f"'{name}' is no folder, and could not be downloaded from the Hugging Face hub: "
            f"{str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__}"
        ) from None


def _matching(folder: Path, patterns: tuple[str, ...]) -> list[Path]:
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def _read(path: Path) -> dict[str, Any]:
    try:
        return {**json.loads(read_text(path))}
    except (ValueError, TypeError, RecursionError):
        raise UserError(f"{path} does not hold a JSON object.") from None
