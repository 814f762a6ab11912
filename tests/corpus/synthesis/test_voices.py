from itertools import product

import pandas as pd
import pytest

from secondear.core.errors import UserError
from secondear.core.settings import validate
from secondear.corpus.synthesis import SyntheticVcvs, SyntheticWords, read_language
from secondear.corpus.synthesis.voices import voices


def test_no_two_corpora_share_a_voice_and_all_share_a_population():
    corpora = []
    for language, role, sample in product(["en", "ja"], ["train", "dev", "test"], [1, 2]):
        which = {"language": language, "role": role, "sample": sample, "speakers": 16}
        corpora.append(pd.DataFrame(voices(SyntheticWords(words=1, **which))))
        assert corpora[-1]["sex"].value_counts().tolist() == [8, 8]
    means = pd.DataFrame([corpus.mean(numeric_only=True) for corpus in corpora])
    everyone = pd.concat([*corpora, pd.DataFrame(voices(SyntheticVcvs(**which)))])
    assert all(everyone[trait].is_unique for trait in everyone.columns.drop("sex"))
    assert (means.std() < 0.1 * everyone.std(numeric_only=True)).all()


def test_a_training_corpus_takes_no_test_setting():
    given = {"language": "en", "role": "train", "words": 9, "contrasts": ["ɹ-l"]}
    with pytest.raises(UserError, match="only a test corpus"):
        validate(SyntheticWords, given, "synthesis")


def test_an_unknown_language_lists_the_known():
    with pytest.raises(UserError, match="en, es"):
        read_language("tlh")
