"""Which columns of a table of trials hold what, and how intervals are found."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, field_validator

from secondear.core.settings import Settings

Unit = Literal["listeners", "items", "contrasts"]

# For a role that the user does not name, the first of these that the table has.
USUAL = {
    "listener": ("listener", "participant", "subject", "individual"),
    "correct": ("correct",),
    "response": ("response",),
    "contrast": ("contrast",),
    "item": ("item", "triplet"),
    "position": ("position",),
    "trial": ("trial",),
    "dataset": ("dataset",),
    "group": ("group",),
}


def _several(given: Any) -> Any:
    return [given] if isinstance(given, str | dict) else given


Several = BeforeValidator(_several)


class FitSettings(Settings):
    """A role left as None takes its USUAL column, if there is one; "" takes none."""

    # Columns of deltas; `*` stands for any text.
    models: Annotated[tuple[str, ...], Several] = ()
    flip: Annotated[tuple[str, ...], Several] = ()
    # Each maps two groups of listeners to the model that shares the group's first language.
    native: Annotated[tuple[dict[str, str], ...], Several] = ()
    where: Annotated[tuple[str, ...], Several] = ()

    listener: str | None = None
    correct: str | None = None
    response: str | None = None
    contrast: Annotated[tuple[str, ...], Several, Field(max_length=2)] | None = None
    item: Annotated[tuple[str, ...], Several] | None = None
    position: str | None = None
    trial: str | None = None
    dataset: str | None = None
    group: str | None = None

    binary: bool = False
    bootstrap: int = Field(default=1000, ge=0, le=100_000)
    resample: Annotated[tuple[Unit, ...], Several] = ()
    seed: int = Field(default=0, ge=0)

    @field_validator("bootstrap")
    @classmethod
    def _enough(cls, draws: int) -> int:
        if 0 < draws < 100:
            raise ValueError("an interval needs at least 100 samples; 0 asks for none")
        return draws

    def named(self, role: str) -> list[str] | None:
        """The columns that the user gave for a role, or None if they said nothing."""
        given = getattr(self, role)
        return None if given is None else [name for name in _several(given) if name]
