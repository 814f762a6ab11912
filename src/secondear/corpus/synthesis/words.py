"""Who says which words."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice

import numpy as np

from secondear.core.errors import UserError
from secondear.core.keys import generator
from secondear.corpus.synthesis import selection
from secondear.corpus.synthesis.languages import Language
from secondear.corpus.synthesis.lexicon import Lexicon, Word
from secondear.corpus.synthesis.specs import SyntheticWords
from secondear.corpus.synthesis.studio import Label, Prompt, check_size

_SHORTEST_PHONE = 110  # Samples: about 5 ms.


@dataclass(frozen=True)
class _WordPrompt:
    text: str
    word: Word
    language: Language

    @cached_property
    def _written(self) -> tuple[list[str], tuple[str, ...], tuple[float, ...]]:
        """The word's phoneme names, its phones, and where among the names each phone begins."""
        names = self.language.bare(self.word.transcription)
        return names, *self.language.phones(names)

    def labels(self, names: list[str], bounds: list[int], margins: tuple[int, int]) -> list[Label]:
        # The events give the times, but only the transcription marks long sounds.
        written, phones, places = self._written
        if len(written) != len(names):
            raise UserError(
                f"espeak-ng writes '{self.word.spelling}' as {written} but says {names}. "
                "Leave such words out with `spelling` in the language's file."
            )
        times = np.interp([*places, len(names)], range(len(bounds)), bounds).tolist()
        for n in range(1, len(phones)):
            # espeak-ng can voice a liquid as the end of its vowel, and give it no time of its own.
            if times[n + 1] - times[n] < _SHORTEST_PHONE:
                times[n] -= (times[n] - times[n - 1]) / 3
        spans = zip(phones, times, times[1:], strict=False)
        word = Label("word", self.word.spelling, bounds[0], bounds[-1])
        return [word, *(Label("phone", *span) for span in spans)]


def word_scripts(spec: SyntheticWords, lexicon: Lexicon) -> list[list[Prompt]]:
    """For each speaker, the words to say."""
    chosen = dict.fromkeys(_chosen(spec, lexicon))
    frequent = [word for word in _frequent(spec, lexicon) if word not in chosen]
    check_size((len(frequent) + len(chosen) * spec.speakers) * spec.tokens_per_word)
    scripts = [list(chosen) * spec.tokens_per_word for _ in range(spec.speakers)]
    # Dealt like cards, so that speakers say as much as each other and a word has many speakers.
    rng = generator("deal", spec.language, spec.role, spec.sample)
    dealt = np.zeros(spec.speakers)
    for word in frequent:
        turns = np.argsort(dealt + rng.random(spec.speakers))
        for speaker in np.resize(turns, spec.tokens_per_word):
            scripts[speaker].append(word)
            dealt[speaker] += 1
    prompts = {w: _WordPrompt(w.text, w, lexicon.language) for w in (*chosen, *frequent)}
    return [[prompts[word] for word in script] for script in scripts]


def _frequent(spec: SyntheticWords, lexicon: Lexicon) -> list[Word]:
    allowed = lexicon.held_out() if spec.role == "test" else lexicon.reserved()
    if spec.role == "dev":
        # The rarest of the reserved words, so that they are new to a model, as test words are.
        allowed = reversed(list(allowed))
    words = list(islice(allowed, spec.words))
    if len(words) < spec.words:
        raise UserError(
            f"`words` is {spec.words:,}, but only {len(words):,} are set aside for that role. "
            "Lower it, or change `reserved` in the language's file."
        )
    return words


def _chosen(spec: SyntheticWords, lexicon: Lexicon) -> list[Word]:
    """The words that every speaker says."""
    language, found = lexicon.language, {}
    for contrast in map(lexicon.spelt, spec.contrasts):
        pairs = selection.minimal_pairs(
            lexicon.held_out(), contrast, spec.pairs_per_contrast, language
        )
        found[f"minimal pair for {'-'.join(contrast)}"] = list(chain(*pairs))
    for contrast in map(lexicon.spelt, spec.phones):
        found[f"context shared by {'-'.join(contrast)}"] = selection.shared_contexts(
            lexicon.held_out(), contrast, spec.contexts_per_contrast, spec.words_per_context
        )
    if spec.neighbours:
        neighbours = selection.neighbour_pairs(lexicon.held_out(), language.stemmer)
        found["neighbours"] = list(chain(*islice(neighbours, spec.neighbours)))
    for what, words in found.items():
        if not words:
            raise UserError(f"the held-out words of {language.name} have no {what}.")
    return list(chain(*found.values()))
