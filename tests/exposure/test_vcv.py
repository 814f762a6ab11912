import pytest

from secondear.core.errors import NoTrialsError, UserError
from secondear.core.tokens import join
from secondear.exposure.vcv import Inventory, vcv_tokens
from tests.exposure.vcvs import table, vcvs


def phones(text, seconds=0.05, **shared):
    """Aligned phones, in which `#` is a pause and `|` begins a word."""
    rows, time, word, previous = [], 0.0, 0, "#"
    for label in text.split():
        if label == "|":
            word += 1
            continue
        if label != "#":
            span = {"start": time, "end": time + seconds}
            rows.append({"label": label, "word": f"w{word}", "previous": previous} | span)
        time, previous = time + seconds, label
    return table(rows, tier="phone", **shared)


def words(*labels, **shared):
    return table([{"label": label} for label in labels], tier="word", **shared)


def spoken(tokens, **inventory):
    return vcv_tokens(tokens, Inventory(**inventory))[0]["pronunciation"].tolist()


def test_own_rows_pass_through_in_the_inventorys_spelling():
    tokens = vcvs(["ɡ", "p", "t"], talkers=1)
    found, notes = vcv_tokens(tokens, Inventory(consonants=("g", "p"), vowels=("a", "i")))
    assert found["label"].value_counts().to_dict() == {"g": 8, "p": 8}
    assert found[["pronunciation", "stress"]].iloc[0].tolist() == ["a g a", "initial"]
    assert list(found) == list(tokens)
    assert notes == ["c: left out 38 VCVs with a phone outside the inventory."]


def test_cutting_takes_adjacent_phones_only():
    tokens = phones("a p i t | u s t a # m a k # o")
    found, _ = vcv_tokens(tokens, Inventory())
    assert found["pronunciation"].tolist() == ["a p i", "i t u"]
    assert found[["start", "end"]].to_numpy().ravel() == pytest.approx([0, 0.15, 0.1, 0.25])
    assert found["id"].is_unique
    assert set(found["tier"]) == {"vcv"}
    assert spoken(tokens, across_words=False) == ["a p i"]


@pytest.mark.parametrize("column", ["recording", "speaker"])
def test_cutting_never_joins_recordings_or_speakers(column):
    tokens = phones("a p i t u")
    tokens.loc[4, column] = "other"
    assert spoken(tokens) == ["a p i"]


def test_short_cut_tokens_are_counted_and_short_listed_ones_refused():
    tokens = join([phones("a p i"), phones("a t i t u", seconds=0.03, recording="quick")])
    found, notes = vcv_tokens(tokens, Inventory())
    assert found["label"].tolist() == ["p"]
    assert "left out 2 VCVs shorter than the 0.11 s" in notes[0]
    assert "(t 2)" in notes[0]
    with pytest.raises(UserError, match=r"2 VCV\(s\) are shorter.*t0, t1"):
        vcv_tokens(words("apa", "ata", end=0.05), Inventory())


@pytest.mark.parametrize(
    ("label", "columns", "expected"),
    [
        ("api", {}, "a p i"),
        ("a p i", {}, "a p i"),
        ("/ˈat͡ʃu/", {}, "a tʃ u"),
        ("aːˈtɕʰu", {}, "aː tɕʰ u"),
        ("aju", {}, "a j u"),
        ("p", {"pronunciation": "u p a"}, "u p a"),
        ("tʃ", {"vowel1": "i", "vowel2": "u"}, "i tʃ u"),
        ("p", {}, "V p V"),
    ],
)
def test_a_list_of_labelled_files(label, columns, expected):
    assert spoken(words(label, **columns)) == [expected]


def test_unnamed_vowels_are_kept_and_noted():
    found, notes = vcv_tokens(words("p", "ata"), Inventory(vowels=("a",)))
    assert len(found) == 2
    assert "1 VCVs name no vowels" in notes[0]


def test_a_word_that_is_no_vcv_is_named():
    with pytest.raises(UserError, match=r"2 token\(s\).*t1 \(banana\), t2 \(a\)"):
        vcv_tokens(words("apa", "banana", "a"), Inventory())


def test_a_consonant_with_no_tokens_is_named_beside_the_counts():
    with pytest.raises(NoTrialsError, match=r"no VCV for θ, x\. It has: p 18, t 18"):
        vcv_tokens(vcvs("pt", talkers=1), Inventory(consonants=("p", "θ", "x")))
    with pytest.raises(NoTrialsError, match="no VCV for any consonant"):
        vcv_tokens(phones("s t a"), Inventory())


def test_a_vowel_with_no_tokens_is_noted():
    _, notes = vcv_tokens(vcvs("p", talkers=1), Inventory(vowels=("a", "i", "u", "y")))
    assert notes == ["c: no VCV has the vowel y."]
