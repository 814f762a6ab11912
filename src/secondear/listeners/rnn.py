"""What the recurrent listeners share: an encoder, and a course of lessons that trains it."""

from abc import abstractmethod
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure
from secondear.core.listener import Context, Cost, Listener, Observer
from secondear.core.percepts import Percepts
from secondear.core.tokens import Tokens
from secondear.features.front_ends import KaldiMfcc
from secondear.listeners.hearing import hear_frames
from secondear.models.packing import in_steps
from secondear.training.rnn_settings import RnnSettings, snapshot_path

if TYPE_CHECKING:
    from secondear.training.lessons import Lesson, Material

# Fitted to training times at the quick and paper sizes, on one core with bf16.
_SECONDS_A_FRAME = 1.5e-6
_SECONDS_A_WEIGHT = 1.8e-11


class RnnListener(RnnSettings, Listener):
    """Its percept is the encoder's embedding. Subclasses say what each stage teaches."""

    learns_from = "pairs"
    gives = "vectors"
    has_decoder: ClassVar[bool] = True

    front_end: KaldiMfcc = KaldiMfcc()

    @abstractmethod
    def lessons(self, material: "Material") -> list["Lesson"]:
        """What is learnt from one stage, in order."""

    def check(self, exposure: Exposure) -> None:
        """Refuse an exposure that would teach nothing."""
        if not exposure.stages or any(stage.tokens.empty for stage in exposure.stages):
            raise UserError("A stage of the exposure has no tokens. Give it more training speech.")

    def learning_key(self, device: str) -> dict[str, Any]:
        return super().learning_key(device) | self.resolved(device)

    def learn(self, exposure: Exposure, context: Context, observer: Observer) -> None:
        from secondear.models.cae import CaeRnn
        from secondear.models.encoder import Encoder
        from secondear.training.course import Course
        from secondear.training.lessons import Material

        self.check(exposure)
        stages, cut = [], 0
        for number, stage in enumerate(exposure.stages):
            whole = hear_frames(stage.tokens, context)
            cut += (whole.lengths > self.max_frames).sum()
            heard = in_steps(
                whole.take(np.arange(len(whole)), self.max_frames), self.frames_per_step
            )
            stages.append(self.lessons(Material(number, stage, heard, self.batch, context.seed)))
        observer(0, {"tokens_cut": float(cut)}, 0.0)
        Course(self, CaeRnn if self.has_decoder else Encoder, stages, context, observer).run()

    def perceive(self, tokens: Tokens, context: Context, stage: int) -> Percepts:
        from secondear.models.checkpoints import load_checkpoint
        from secondear.models.encoder import Encoder

        model = Encoder.restore(load_checkpoint(snapshot_path(context.folder, stage)))
        heard = in_steps(hear_frames(tokens, context), self.frames_per_step)
        return Percepts(model.to(context.device).embed(heard))

    def _cost(self, seconds: float, stages: int) -> Cost:
        """Of training on so many seconds of input."""
        # The products of one frame through one side; the decoder's first input is projected once.
        weights, sides = 3 * self.hidden**2 * (2 * self.layers - 1), 1 + self.has_decoder
        slowness = 1 if self.resolved("cpu")["precision"] == "bf16" else 1.7
        per_frame = _SECONDS_A_FRAME + _SECONDS_A_WEIGHT * weights * slowness / self.frames_per_step
        frames = seconds * self.front_end.rate
        return Cost(sides * frames * per_frame, sides * 4 * weights * stages)

    def _described(self, name: str, course: str) -> str:
        frames = f", {self.frames_per_step} frames at a step" if self.frames_per_step > 1 else ""
        mean = f" Its weights were a running mean (averaging: {self.averaging:g})."
        return (
            f"The listener was {name} with {self.layers} x {self.hidden} GRUs"
            f"{' on each side' if self.has_decoder else ''} and a {self.embedding}-dimensional "
            f"embedding, over 13 Kaldi MFCCs (normalisation: {self.front_end.normalisation})"
            f"{frames}. It was trained with Adam ({self.learning_rate:g}, betas {self.adam_betas}) "
            f"in batches of {self.batch}: {course}.{mean if self.averaging else ''}"
        )
