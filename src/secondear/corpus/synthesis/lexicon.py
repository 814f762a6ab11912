"""A language's words in order of frequency, pronounced only as far down as they are needed."""

import re
from collections.abc import Callable, Iterator
from copy import copy
from itertools import islice, tee
from typing import NamedTuple

import wordfreq

from secondear.core.errors import UserError
from secondear.corpus.phones import find_phone
from secondear.corpus.synthesis.espeak import Espeak
from secondear.corpus.synthesis.languages import Language

# Further down a frequency list, most entries are names and misspellings.
SEARCHED = 40_000


class Word(NamedTuple):
    spelling: str
    text: str  # What espeak-ng is given.
    transcription: str  # Its phoneme names, with stress and tone.
    phones: tuple[str, ...]


class Lexicon:
    def __init__(self, language: Language, engine: Espeak) -> None:
        self.language, self.engine = language, engine
        self._words = tee(self._pronounced(), 1)[0]  # Its copies share what has been read.

    def __iter__(self) -> Iterator[Word]:
        return copy(self._words)

    def reserved(self) -> Iterator[Word]:
        """The words that training and development corpora may say."""
        return islice(self, self.language.reserved)

    def held_out(self) -> Iterator[Word]:
        """The words whose phones, stress and tone aside, are those of no more frequent word."""
        heard = {word.phones for word in self.reserved()}
        for word in self:
            if word.phones not in heard:
                heard.add(word.phones)
                yield word

    def label(self, phone: str) -> str:
        """The language's own way of writing an IPA phone, such as ɡ for g."""
        listed = {*self.language.phonemes, *self.language.allophones}
        inventory = listed or {phone for word in self.reserved() for phone in word.phones}
        inventory |= set(self.language.vcv.codes)
        return find_phone(phone, inventory, "ipa")[0]

    def spelt(self, contrast: tuple[str, str]) -> tuple[str, str]:
        first, second = map(self.label, contrast)
        if first == second:
            raise UserError(f"{'-'.join(contrast)} names one phone twice.")
        return first, second

    def _pronounced(self) -> Iterator[Word]:
        language, seen = self.language, set()
        if language.wordlist not in wordfreq.available_languages():
            raise UserError(f"wordfreq has no list '{language.wordlist}'. Mend `wordlist`.")
        native = {*language.phonemes, *language.allophones}
        transliterate = _transliterator(language.transliteration)
        spellings = filter(language.spelling.fullmatch, wordfreq.iter_wordlist(language.wordlist))
        for spelling in islice(spellings, SEARCHED):
            text = transliterate(spelling)
            for pattern, replacement in language.respellings.items():
                text = re.sub(pattern, replacement, text)
            transcription = self.engine.transcribe(text)
            phones, _ = language.phones(language.bare(transcription))
            # "(en)" marks a switch to another language.
            foreign = "(" in transcription or (native and not native.issuperset(phones))
            if phones and not foreign and transcription not in seen:
                seen.add(transcription)
                yield Word(spelling, text, transcription, phones)


def _transliterator(kind: str | None) -> Callable[[str], str]:
    """espeak-ng cannot be trusted with Chinese characters."""
    if kind == "kana":
        from pykakasi import kakasi

        convert = kakasi().convert
        return lambda word: "".join(part["hira"] for part in convert(word))
    if kind == "pinyin":
        from pypinyin import Style, lazy_pinyin

        return lambda word: " ".join(lazy_pinyin(word, Style.TONE3, neutral_tone_with_five=True))
    return str
