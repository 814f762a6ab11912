"""A listener that learns word embeddings from pairs of tokens: the CAE-RNN."""

from typing import Any, Literal

import numpy as np

from secondear.core.errors import UserError
from secondear.core.exposure import Exposure
from secondear.core.listener import Context, Cost, Listener, Observer, Workload
from secondear.core.percepts import Percepts
from secondear.core.tokens import Tokens
from secondear.features.front_ends import KaldiMfcc
from secondear.listeners.hearing import hear_frames
from secondear.training.cae_settings import CaeSettings, snapshot_path

# Fitted to training times at the quick and paper sizes, on one core with bf16.
_SECONDS_A_FRAME = 3e-6
_SECONDS_A_WEIGHT = 3.6e-11


class CaeListener(CaeSettings, Listener):
    """Pretrained as an autoencoder on the first stage, then trained on each stage's pairs."""

    learns_from = "pairs"
    gives = "vectors"

    kind: Literal["cae"] = "cae"
    front_end: KaldiMfcc = KaldiMfcc()

    def learning_key(self, device: str) -> dict[str, Any]:
        return self.resolved(device)

    def cost(self, workload: Workload) -> Cost:
        # The products of one frame through one side; the decoder's first input is projected once.
        weights = 3 * self.hidden**2 * (2 * self.layers - 1)
        seconds = self.autoencoder_epochs * sum(workload.tokens[:1])
        # The tokens of a pair are each input and target, and targets can share a pass.
        seconds += self.pair_epochs * sum(workload.pairs) / self.targets_per_input**0.6
        frames = seconds * self.front_end.rate
        slowness = 1 if self.resolved("cpu")["precision"] == "bf16" else 1.7
        per_frame = _SECONDS_A_FRAME + _SECONDS_A_WEIGHT * weights * slowness
        return Cost(frames * per_frame, 2 * 4 * weights * len(workload.tokens))

    def describe(self) -> str:
        shared = f", up to {self.targets_per_input} targets sharing an input's pass"
        return (
            f"The listener was a CAE-RNN with {self.layers} x {self.hidden} GRUs on each side and "
            f"a {self.embedding}-dimensional embedding, over 13 Kaldi MFCCs (normalisation: "
            f"{self.front_end.normalisation}). It was trained with Adam ({self.learning_rate:g}) "
            f"in batches of {self.batch}: {self.autoencoder_epochs} epoch(s) as an autoencoder, "
            f"then {self.pair_epochs} on pairs in both directions"
            f"{shared if self.targets_per_input > 1 else ''}."
        )

    def learn(self, exposure: Exposure, context: Context, observer: Observer) -> None:
        from secondear.training.cae import Course

        stages = exposure.stages
        if not stages or any(stage.tokens.empty for stage in stages):
            raise UserError("A stage of the exposure has no tokens. Give it more training speech.")
        if self.pair_epochs and not any(len(stage.pairs) for stage in stages):
            raise UserError(
                "The exposure has no pairs for the CAE-RNN to learn from. Use an exposure that "
                "makes pairs, or set the listener's pair_epochs to 0 for an autoencoder alone."
            )
        whole = [hear_frames(stage.tokens, context) for stage in stages]
        cut = sum((frames.lengths > self.max_frames).sum() for frames in whole)
        observer(0, {"tokens_cut": float(cut)}, 0.0)
        heard = [frames.take(np.arange(len(frames)), self.max_frames) for frames in whole]
        Course(self, exposure, heard, context, observer).run()

    def perceive(self, tokens: Tokens, context: Context, stage: int) -> Percepts:
        from secondear.models.cae import CaeRnn
        from secondear.models.checkpoints import load_checkpoint

        model = CaeRnn.restore(load_checkpoint(snapshot_path(context.folder, stage)))
        percepts = Percepts(model.to(context.device).embed(hear_frames(tokens, context)))
        percepts.require_finite(tokens)
        return percepts
