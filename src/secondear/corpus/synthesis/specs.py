"""What a synthetic corpus should hold."""

from pathlib import Path
from typing import Annotated, Literal, Self, TypeAlias

from pydantic import BeforeValidator, Field, model_validator

from secondear.core.settings import Settings
from secondear.corpus.synthesis.languages import Language, Stress, read_language

MAX_TOKENS = 1_000_000

# Two IPA phones, as [a, b] or "a-b".
Contrast: TypeAlias = Annotated[
    tuple[str, str], BeforeValidator(lambda x: x.split("-") if isinstance(x, str) else x)
]
Count: TypeAlias = Annotated[int, Field(ge=0, le=MAX_TOKENS)]
Positive: TypeAlias = Annotated[int, Field(ge=1, le=MAX_TOKENS)]


class _Synthetic(Settings):
    kind: str
    language: str = Field(pattern=r"^[\w-]{1,40}$")
    # A language that is not shipped, or another description of one that is.
    language_file: Path | None = None
    role: Literal["train", "dev", "test"]
    # Each kind, language, role and sample has voices of its own.
    sample: Count = 0
    speakers: int = Field(8, ge=1, le=1000)
    # The range, in dB, over which speakers' signal-to-noise ratios are spread.
    snr: tuple[float, float] = (25, 45)

    def facts(self) -> Language:
        """The contents of the language's file."""
        return read_language(self.language, self.language_file)


class SyntheticWords(_Synthetic):
    """Isolated words, with word and phone times. A test corpus joins all that is asked for."""

    kind: Literal["words"] = "words"
    # For training, the most frequent words. For development, the rarest of those reserved for
    # training; for a test, the most frequent of the held-out ones.
    words: Count = 0
    # Each of `words` has this many tokens in all, shared out among the speakers. Each word chosen
    # by the settings below has this many from every speaker.
    tokens_per_word: Positive = 1

    # Minimal pairs: so many before a vowel, and a quarter as many elsewhere.
    contrasts: tuple[Contrast, ...] = ()
    pairs_per_contrast: Positive = 24
    # Words that put both phones of a contrast between the same two neighbours.
    phones: tuple[Contrast, ...] = ()
    contexts_per_contrast: Positive = 10
    words_per_context: Positive = 2
    # Pairs of unrelated words of 4-10 phones, one edit apart. Greater distances arise among them.
    neighbours: Count = 0

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        chosen = self.contrasts or self.phones or self.neighbours
        if chosen and self.role != "test":
            raise ValueError("only a test corpus takes `contrasts`, `phones` or `neighbours`")
        if not (chosen or self.words):
            raise ValueError("there is nothing to say: set `words`")
        return self


class SyntheticVcvs(_Synthetic):
    """Each male speaker says each consonant between each two vowels, with each stress."""

    kind: Literal["vcvs"] = "vcvs"
    # With three vowels and two stresses, enough for the default sessions.
    speakers: int = Field(10, ge=1, le=1000)
    # In IPA. Left empty, each is taken from the language's file.
    consonants: tuple[str, ...] = ()
    vowels: tuple[str, ...] = ()
    stresses: tuple[Stress, ...] = ()
    repeats: Positive = 1


Spec: TypeAlias = Annotated[SyntheticWords | SyntheticVcvs, Field(discriminator="kind")]
