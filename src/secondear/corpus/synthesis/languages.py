"""What the synthesiser knows of a language: one YAML file in conf/languages."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, TypeAlias

from pydantic import Field, PositiveInt

from secondear.core.errors import UserError, suggest
from secondear.core.settings import CONF, Settings, read_yaml, validate

Stress: TypeAlias = Literal["initial", "final", ""]


class VcvFacts(Settings):
    # What is said unless an experiment asks for something else.
    consonants: tuple[str, ...] = ()
    vowels: tuple[str, ...] = ("a", "i", "u")
    stresses: tuple[Stress, ...] = ("",)
    # espeak-ng's code for a phone. Any other phone gets the code that it has in frequent words.
    codes: dict[str, str] = Field(default_factory=dict)
    # What else a phone may rightly come out as between vowels.
    realisations: dict[str, tuple[str, ...]] = Field(default_factory=dict)


class Language(Settings):
    name: str
    stemmer: str | None = None  # A Snowball algorithm.
    # In IPA. If there are any, a word with a phone in neither list is left out as foreign.
    phonemes: tuple[str, ...] = ()
    allophones: tuple[str, ...] = ()

    voice: str  # espeak-ng's name for the language.
    wordlist: str  # wordfreq's name for it.
    spelling: re.Pattern[str] = re.compile(r"[^\W\d_]+")  # What counts as a word.
    transliteration: Literal["kana", "pinyin"] | None = None
    respellings: dict[re.Pattern[str], str] = Field(default_factory=dict)
    # Training corpora draw on this many of the most frequent words, and test corpora on none.
    reserved: PositiveInt = 3000
    tone_marks: str = ""  # Dropped from labels, as are digits and stress marks.
    # One or two of espeak-ng's phoneme names, and the IPA phones that they stand for.
    labels: dict[str, str] = Field(default_factory=dict)
    vcv: VcvFacts = VcvFacts()

    def bare(self, names: str) -> list[str]:
        """Phoneme names, given with spaces between them, without their stress and tone."""
        return re.sub(f"[ˈˌ0-9{re.escape(self.tone_marks)}]", "", names).split()

    def phones(self, names: Sequence[str]) -> tuple[tuple[str, ...], tuple[float, ...]]:
        """The IPA phones of bare names, and where each begins, counted in names.

        Where one name gives two phones, the second begins halfway through it.
        """
        phones: list[str] = []
        places: list[float] = []
        at = 0
        while at < len(names):
            taken = 2 if at + 1 < len(names) and " ".join(names[at : at + 2]) in self.labels else 1
            name = " ".join(names[at : at + taken])
            parts = self.labels.get(name, name).split()
            phones += parts
            places += [at + n * taken / len(parts) for n in range(len(parts))]
            at += taken
        return tuple(phones), tuple(places)


def read_language(code: str, file: Path | None = None) -> Language:
    """The language in `file`, or else the shipped one with this code."""
    if file is None:
        shipped = {path.stem: path for path in (CONF / "languages").glob("*.yaml")}
        if code not in shipped:
            raise UserError(
                f"There is no synthetic speech for the language '{code}'. {suggest(code, shipped)} "
                "Otherwise give a corpus, or describe the language in a `language_file`."
            )
        file = shipped[code]
    return validate(Language, read_yaml(file), str(file))
