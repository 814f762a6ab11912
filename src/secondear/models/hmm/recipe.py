"""The settings that shape what a set of HMMs learns."""

from typing import Literal, TypeAlias

from pydantic import Field

from secondear.core.settings import Settings

PHONE_STATES = 3
LEAST_FRAMES = 3 * PHONE_STATES  # Of a VCV.

Learning: TypeAlias = Literal["BLEND", "ADAPT", "SEPARATE"]
Parameter: TypeAlias = Literal["means", "variances", "weights"]
Scoring: TypeAlias = Literal["viterbi", "forward"]


class Recipe(Settings):
    # A state gets a Gaussian for each `frames_per_component` frames it holds, up to `components`.
    components: int = Field(10, ge=1, le=256)
    frames_per_component: float = Field(50, gt=0)
    # Baum-Welch passes after the flat start, and after each doubling of the Gaussians.
    flat_iterations: int = Field(6, ge=1, le=1000)
    split_iterations: int = Field(4, ge=1, le=1000)
    # As a share of the variance of all training frames.
    variance_floor: float = Field(0.01, ge=1e-4, le=1)
    # In MAP, the number of frames that the earlier model counts for, and what is adapted.
    tau: float = Field(20, ge=0, le=1e12)
    adapt: tuple[Parameter, ...] = Field(("means", "variances", "weights"), min_length=1)
