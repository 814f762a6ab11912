# ruff: noqa: SIM905 (an inventory reads best as one string)
from itertools import combinations

import pytest

from secondear.core.errors import NoTrialsError, UserError
from secondear.core.tokens import join
from secondear.corpus.phones import canonical, find_phone, in_ipa, is_vowel, recognise
from tests.corpus.corpora import grid, read, rows

CMU = "AA1 AH0 AH1 IY0 IY1 ER0 R L Y JH NG".split()
TIMIT = "aa ax iy dx r l y jh tcl t q".split()
XSAMPA = r'A: @ { "i r\ 4 r l l_j t_S t_h N'.split()
PINYIN = "a1 a4 ǎ ang2 ü3 b p r l x sh zh".split()


@pytest.mark.parametrize(
    "spellings",
    [
        "ɡ g [g] /ɡ/",
        "tʃ ʧ t͡ʃ t͜ʃ",
        "a ˈa á ǎ a˥˩ a⁵¹ a1",
        "aː a: ˌàː",
        "aɪ aɪ̯ a͡ɪ",
        "ã a\u0303",
        "ɚ ə˞",
    ],
)
def test_spellings_of_one_phone(spellings):
    usual, *others = spellings.split()
    assert {canonical(other) for other in [usual, *others]} == {usual}


def test_phones_that_contrast_stay_apart():
    phones = "ɹ r ɾ ɻ l lʲ ɫ l̩ a aː aˑ ā ã i i̯ t tʰ tː t̪ tʼ c ç s š ś u ü n n̥ ʔ".split()
    assert all(canonical(a) != canonical(b) for a, b in combinations(phones, 2))


@pytest.mark.parametrize(
    ("phone", "inventory", "labels"),
    [
        ("ɹ", CMU, "R"),
        ("i", CMU, "IY0 IY1"),
        ("ə", CMU, "AH0"),
        ("ʌ", CMU, "AH1"),
        ("j", TIMIT, "y"),
        ("ɾ", TIMIT, "dx"),
        ("ʤ", TIMIT, "jh"),
        ("ɹ", XSAMPA, "r\\"),
        ("r", XSAMPA, "r"),
        ("lʲ", XSAMPA, "l_j"),
        ("tʃ", XSAMPA, "t_S"),
        ("i", XSAMPA, '"i'),
        ("p", PINYIN, "b"),
        ("ɕ", PINYIN, "x"),
        ("a", PINYIN, "a1 a4 ǎ"),
        ("y", PINYIN, "ü3"),
        ("ɡ", ["g", "ʃ", "ˈg", "gʲ"], "g ˈg"),
        ("p", ["p", "b", "a", "g"], "p"),
    ],
)
def test_finds_a_phone_in_any_set(phone, inventory, labels):
    assert find_phone(phone, inventory) == labels.split()


def test_a_missing_phone_lists_the_nearest():
    with pytest.raises(NoTrialsError, match="nearest labels are ɾ, l, "):
        find_phone("ɹ", ["a", "b", "l", "ɾ", "ɕ", "k", "m"])
    with pytest.raises(NoTrialsError, match=r"nearest labels are R \[ɹ\]"):
        find_phone("r", CMU)


@pytest.mark.parametrize("inventory", ["S T N", "sh ch m p"])
def test_does_not_guess_between_sets(inventory):
    with pytest.raises(UserError, match="could be arpabet or"):
        find_phone("s", inventory.split())


def test_a_few_slips_do_not_hide_the_set_but_another_set_is_unknown():
    assert recognise(dict.fromkeys(TIMIT, 100) | {"id": 1}) == "arpabet"
    assert recognise(dict.fromkeys("a i u N ky sh cl r".split(), 100)) is None


def spoken(folder, labels):
    phones = [(label, n / 10, (n + 1) / 10) for n, label in enumerate(labels.split())]
    tiers = {"words": [("R", 0, phones[-1][2])], "phones": phones}
    return read(folder, {"al/a.wav": 1, "al/a.TextGrid": grid(tiers)})


def test_in_ipa_rewrites_every_mention_of_a_phone(tmp_path):
    tokens = join([spoken(tmp_path / "b", "R AA1 K"), spoken(tmp_path / "a", "ʧ ˈa g")])
    ipa = in_ipa(tokens)
    around = rows(ipa, "phone", ["previous", "label", "next"])
    assert around[:4] == [("#", "ɹ", "ɑ"), ("ɹ", "ɑ", "k"), ("ɑ", "k", "#"), ("#", "tʃ", "a")]
    assert rows(ipa, "word", ["label", "pronunciation"]) == [("R", "ɹ ɑ k"), ("R", "tʃ a ɡ")]
    assert in_ipa(ipa).equals(ipa)


def test_a_users_own_table(tmp_path):
    tokens, table = spoken(tmp_path / "c", "M_r M_sh a"), tmp_path / "phones.csv"
    table.write_text("label,IPA\nM_r,ɾ\nM_sh,ɕ\n", encoding="utf-8")
    assert list(in_ipa(tokens, str(table)).label) == ["ɾ", "ɕ", "a", "R"]
    table.write_text("label,ipa\nM_r,r\nM_r,l\n")
    with pytest.raises(UserError, match="line 3"):
        in_ipa(tokens, str(table))
    with pytest.raises(UserError, match="Did you mean 'xsampa'"):
        in_ipa(tokens, "X-SAMPA")


def test_vowels():
    assert all(map(is_vowel, "a ˈaɪ ɝ ɯː ã wei aŋ y".split()))
    assert not any(map(is_vowel, [*"j w ɹ n̩ i̯ tʃ kʷ #".split(), ""]))
