"""A listener that learns from the CAE-RNN's pairs by telling words apart: the ContrastiveRNN."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure
from secondear.core.listener import Cost, Workload
from secondear.listeners.rnn import RnnListener

if TYPE_CHECKING:
    from secondear.training.lessons import Lesson, Material


class ContrastiveListener(RnnListener):
    """An encoder alone, trained on each stage's pairs with the NT-Xent loss."""

    has_decoder = False

    kind: Literal["contrastive"] = "contrastive"
    # A pair alone has nothing to be told apart from.
    batch: int = Field(default=300, ge=2, le=4096)
    pair_epochs: int = Field(default=3, ge=0)
    temperature: float = Field(default=0.1, gt=0)

    def lessons(self, material: "Material") -> list["Lesson"]:
        from secondear.training.lessons import Contrasting

        return [Contrasting(material, self.pair_epochs, self.temperature)]

    def check(self, exposure: Exposure) -> None:
        super().check(exposure)
        paired = (stage.tokens["label"].iloc[stage.pairs[:, 0]] for stage in exposure.stages)
        if self.pair_epochs and all(labels.nunique() < 2 for labels in paired):
            raise UserError(
                "The ContrastiveRNN learns by telling types apart, but no stage of the exposure "
                "has pairs of two types. Give it more tokens (exposure.tokens) and pairs."
            )

    def cost(self, workload: Workload) -> Cost:
        return self._cost(self.pair_epochs * sum(workload.pairs), len(workload.tokens))

    def describe(self) -> str:
        course = (
            f"{self.pair_epochs} epoch(s) on pairs, with the NT-Xent loss at a temperature of "
            f"{self.temperature:g} and the batch's tokens of other types as negatives"
        )
        return self._described("a ContrastiveRNN", course)
