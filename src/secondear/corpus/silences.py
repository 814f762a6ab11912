"""Which labels mark pauses, noises and unknown words instead of speech."""

import re
from typing import Literal

from secondear.corpus.settings import ReadSettings

# No word or phone is spelled like these.
_MARKER = re.compile(
    r"|<.*>|\[.*\]|\{.*\}|\+.+\+|!(sil|enter|exit|null|sent_\w+)|sent-(start|end)|h?#\d*|_+|\*+",
    re.IGNORECASE | re.DOTALL,
)
# Aligners' names for what is not speech, which some language may use as a word.
_ABBREVIATION = re.compile(
    r"s?sil[be]?|sp|nsn|spn|pau|epi|unk|oov|brth|vocnoise|iver([- ].+)?", re.IGNORECASE
)
_WORD = re.compile(r"silence|pause|noise|laugh(ter)?|unknown|breath|garbage", re.IGNORECASE)

Kind = Literal["speech", "marker", "abbreviation", "word"]


def kind_of(label: str, settings: ReadSettings) -> Kind:
    """Speech, a sure marker, or one of two kinds that only a label's place can settle."""
    if label in settings.keep:
        return "speech"
    if label in settings.silences or _MARKER.fullmatch(label):
        return "marker"
    if _ABBREVIATION.fullmatch(label):
        return "abbreviation"
    return "word" if _WORD.fullmatch(label) else "speech"
