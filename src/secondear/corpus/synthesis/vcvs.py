"""Vowel-consonant-vowel tokens, spoken from phoneme codes and checked against what was said."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import product

from secondear.core.errors import UserError
from secondear.corpus.synthesis.languages import Language, Stress
from secondear.corpus.synthesis.lexicon import Lexicon
from secondear.corpus.synthesis.specs import SyntheticVcvs
from secondear.corpus.synthesis.studio import Label, Prompt, check_size


@dataclass(frozen=True)
class _VcvPrompt:
    text: str
    phones: tuple[str, str, str]
    stress: Stress
    language: Language

    def labels(self, names: list[str], bounds: list[int], margins: tuple[int, int]) -> list[Label]:
        said, _ = self.language.phones(self.language.bare(" ".join(names)))
        allowed = [(phone, *self.language.vcv.realisations.get(phone, ())) for phone in self.phones]
        pronunciation = " ".join(self.phones)
        if said not in product(*allowed):
            raise UserError(
                f"espeak-ng says [{' '.join(said)}] for /{pronunciation}/, given {self.text}. "
                "In the language's file, mend `vcv.codes`, or list it in `vcv.realisations`."
            )
        return [Label("vcv", self.phones[1], *margins, pronunciation, self.stress)]


def vcv_scripts(spec: SyntheticVcvs, lexicon: Lexicon) -> list[list[Prompt]]:
    """For each speaker, the VCVs to say."""
    facts = lexicon.language.vcv
    consonants = dict.fromkeys(spec.consonants or facts.consonants)
    vowels = dict.fromkeys(spec.vowels or facts.vowels)
    stresses = dict.fromkeys(spec.stresses or facts.stresses)
    if not (consonants and vowels and stresses):
        raise UserError("there is nothing to say: set `consonants`, `vowels` and `stresses`.")
    check_size(len(consonants) * len(vowels) ** 2 * len(stresses) * spec.repeats * spec.speakers)
    own = {phone: lexicon.label(phone) for phone in (*consonants, *vowels)}
    codes = _codes(list(own.values()), lexicon)
    script: list[Prompt] = []
    for first, consonant, last, stress in product(vowels, consonants, vowels, stresses):
        phones = own[first], own[consonant], own[last]
        marks = "'" * (stress == "initial"), "", "'" * (stress == "final")
        # A bar keeps two codes from being read as one.
        text = "|".join(mark + codes[phone] for mark, phone in zip(marks, phones, strict=True))
        script.append(_VcvPrompt(f"[[{text}]]", phones, stress, lexicon.language))
    return [script * spec.repeats] * spec.speakers


def _codes(phones: list[str], lexicon: Lexicon) -> dict[str, str]:
    """Each phone's code: the one in the language's file, or its commonest in frequent words."""
    language = lexicon.language
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for word in lexicon.reserved():
        names = language.bare(word.transcription)
        written = lexicon.engine.transcribe(word.text, ipa=False).split()
        written = [code.lstrip("',%=") for code in written if not code.startswith("_")]
        if len(written) == len(names):
            for name, code in zip(names, written, strict=True):
                counts[language.labels.get(name, name)][code] += 1
    known = {phone: seen.most_common(1)[0][0] for phone, seen in counts.items()}
    known |= language.vcv.codes
    owners: dict[str, str] = {}
    for phone in phones:
        if phone not in known:
            raise UserError(f"no code is known for {phone}. Add one to `vcv.codes` in its file.")
        if known[phone] in owners:
            raise UserError(f"{owners[known[phone]]} and {phone} would sound the same. Drop one.")
        owners[known[phone]] = phone
    return known
