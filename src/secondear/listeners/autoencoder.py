"""The CAE-RNN without its pairs: what listening teaches when no two tokens are known alike."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from secondear.core.listener import Cost, Workload
from secondear.listeners.rnn import RnnListener

if TYPE_CHECKING:
    from secondear.training.lessons import Lesson, Material


class AutoencoderListener(RnnListener):
    """Learns to say each stage's tokens back. They are the very tokens that the CAE-RNN hears."""

    learns_from = "tokens"

    kind: Literal["autoencoder"] = "autoencoder"
    autoencoder_epochs: int = Field(default=15, ge=0)

    def lessons(self, material: "Material") -> list["Lesson"]:
        from secondear.training.lessons import Autoencoding

        return [Autoencoding(material, self.autoencoder_epochs)]

    def cost(self, workload: Workload) -> Cost:
        return self._cost(self.autoencoder_epochs * sum(workload.tokens), len(workload.tokens))

    def describe(self) -> str:
        course = f"{self.autoencoder_epochs} epoch(s) on single tokens, with no pairs"
        return self._described("a recurrent autoencoder", course)
