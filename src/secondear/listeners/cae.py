"""A listener that learns word embeddings from pairs of tokens: the CAE-RNN."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure
from secondear.core.listener import Cost, Workload
from secondear.listeners.rnn import RnnListener

if TYPE_CHECKING:
    from secondear.training.lessons import Lesson, Material


class CaeListener(RnnListener):
    """Pretrained as an autoencoder on the first stage, then trained on each stage's pairs."""

    kind: Literal["cae"] = "cae"
    autoencoder_epochs: int = Field(default=15, ge=0)
    pair_epochs: int = Field(default=3, ge=0)
    # Above 1, pairs that have the same input share a batch and a pass: faster, but less varied.
    targets_per_input: int = Field(default=1, ge=1)

    def lessons(self, material: "Material") -> list["Lesson"]:
        from secondear.training.lessons import Autoencoding, Correspondence

        pretraining = [] if material.number else [Autoencoding(material, self.autoencoder_epochs)]
        return [*pretraining, Correspondence(material, self.pair_epochs, self.targets_per_input)]

    def check(self, exposure: Exposure) -> None:
        super().check(exposure)
        if self.pair_epochs and not any(len(stage.pairs) for stage in exposure.stages):
            raise UserError(
                "The exposure has no pairs for the CAE-RNN to learn from. Use an exposure that "
                "makes pairs, or a listener of kind autoencoder."
            )

    def cost(self, workload: Workload) -> Cost:
        seconds = self.autoencoder_epochs * sum(workload.tokens[:1])
        # The tokens of a pair are each input and target, and targets can share a pass.
        seconds += self.pair_epochs * sum(workload.pairs) / self.targets_per_input**0.6
        return self._cost(seconds, len(workload.tokens))

    def describe(self) -> str:
        shared = f", up to {self.targets_per_input} targets sharing an input's pass"
        return self._described(
            "a CAE-RNN",
            f"{self.autoencoder_epochs} epoch(s) as an autoencoder, then {self.pair_epochs} on "
            f"pairs in both directions{shared if self.targets_per_input > 1 else ''}",
        )
