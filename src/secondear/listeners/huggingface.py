"""A listener that was raised elsewhere: one layer of a Hugging Face speech model."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from secondear.core.listener import Context, Listener
from secondear.core.percepts import PerceptKind, Percepts
from secondear.core.sequences import Sequences
from secondear.core.tokens import Tokens
from secondear.features.front_ends import Waveform
from secondear.listeners.hearing import hear_frames
from secondear.models.hub import ModelFiles, find_model

_TOKENS_AT_ONCE = 64  # Samples are 160 times as many as frames, so a corpus's are never all held.


class HuggingFaceListener(Listener):
    """Each token is played to the model alone. It learns nothing from an exposure."""

    learns_from = "nothing"

    kind: Literal["huggingface"] = "huggingface"
    front_end: Waveform = Waveform()
    # A name on the hub, or a folder.
    model: str = Field("facebook/wav2vec2-base-960h", min_length=1)
    # A branch, tag or commit on the hub, or the digest of a folder.
    revision: str | None = None
    # The output of the nth transformer block; 0 is the input of the first. Millet and Dunbar
    # (2022) compare the fifth of wav2vec 2.0 with people.
    layer: int = Field(5, ge=0)
    pooling: Literal["mean", "none"] = "mean"

    @property
    def gives(self) -> PerceptKind:  # type: ignore[override]
        return "vectors" if self.pooling == "mean" else "frames"

    @field_validator("model")
    @classmethod
    def _found_from_anywhere(cls, name: str) -> str:
        folder = Path(name).expanduser()
        return str(folder.resolve()) if folder.is_dir() else name

    @model_validator(mode="after")
    def _is_installed(self) -> Self:
        if not find_spec("transformers"):
            raise ValueError(
                "the listener huggingface needs an extra: pip install 'secondear[huggingface]'"
            )
        return self

    def pinned(self) -> Self:
        return self.model_copy(update={"revision": self._files().revision})

    def learning_key(self, device: str) -> dict[str, Any]:
        return {"revision": self._files().revision}

    def describe(self) -> str:
        pooled = "averaged over its frames" if self.pooling == "mean" else "kept as frames"
        return (
            f"The listener was layer {self.layer} of the pretrained model {self.model} (revision "
            f"{self._files().revision[:12]}). Each token was heard alone, and {pooled}."
        )

    def perceive(self, tokens: Tokens, context: Context, stage: int) -> Percepts:
        # Aligners cut at whole frames, so many tokens are as long as each other, and share a batch.
        order = np.argsort((tokens["end"] - tokens["start"]).to_numpy(), kind="stable")
        heard = self._frames(tokens.iloc[order], context)
        if self.pooling == "none":
            return Percepts(Sequences.of(heard).take(order.argsort()))
        return Percepts(np.stack([frames.mean(axis=0) for frames in heard])[order.argsort()])

    def _frames(self, tokens: Tokens, context: Context) -> Iterator[np.ndarray]:
        from secondear.models.pretrained import load_model

        model = load_model(self._files(), context.device)
        for first in range(0, len(tokens), _TOKENS_AT_ONCE):
            samples = hear_frames(tokens.iloc[first : first + _TOKENS_AT_ONCE], context)
            yield from model.frames([samples[n][:, 0] for n in range(len(samples))], self.layer)

    def _files(self) -> ModelFiles:
        files = find_model(self.model, self.revision)
        files.check(self.layer)
        return files
