import pandas as pd
import pytest

from secondear.core.errors import UserError
from secondear.corpus.read import read_corpus
from tests.corpus.corpora import problems, read, rows, write

HEADER = "audio,speaker,tier,label,start,end\n"


def listing(text):
    return {"al/a.wav": 1, "al/b.wav": (0.5, 2, 8000), "manifest.csv": text}


def test_a_list_of_files_and_spans(tmp_path):
    text = "File,Talker,Word,Onset (s),End (s)\nal\\a.wav,x,sil,,\nal/b.wav,x,pau,0.1,0.2"
    text = text.replace("Onset (s)", "Start (s)")
    assert rows(read(tmp_path, listing(text)), "word") == [("sil", 0, 1), ("pau", 0.1, 0.2)]


def test_a_workbook_under_any_name(tmp_path):
    table = pd.DataFrame({"audio": ["al/a.wav"], "label": [7], "start": [0.25], "duration": [0.5]})
    table.to_excel(write(tmp_path, {"al/a.wav": 1}) / "stimuli.xlsx")
    columns = ["speaker", "label", "start", "end"]
    assert rows(read_corpus(tmp_path), "word", columns) == [("al", "7", 0.25, 0.75)]


def test_keeps_what_the_manifest_knows(tmp_path):
    text = (
        "audio,speaker,tier,label,pronunciation,language,synthetic,channel,sex,id,vowel\n"
        "al/a.wav,al,vcv,p,a p a,es,TRUE,,Male,7,a\n"
        "al/b.wav,al,vcv,t,i t i,es,false,2,,8,i\n"
    )
    tokens = read(tmp_path, listing(text) | {"speakers.csv": "speaker,sex\nal,m"}, name="c")
    columns = ["id", "pronunciation", "language", "synthetic", "channel", "sex", "manifest_id"]
    assert rows(tokens, "vcv", [*columns, "vowel"]) == [
        ("c/al/a/v0", "a p a", "es", True, 0, "m", "7", "a"),
        ("c/al/b/v0", "i t i", "es", False, 2, "m", "8", "i"),
    ]


def test_every_bad_row_is_named(tmp_path):
    bad = {
        "al/a.wav,al,syllable,x,0,1": "tier must be",
        "al/a.wav,al,word,x,soon,1": "not a number",
        "al/a.wav,al,word,x,0.1,": "both times",
        ",al,word,x,0,1": "audio is blank",
        "al/c.wav,al,word,x,0,1": "no audio file",
        "al/a.wav,,word,x,0,1": "speaker is blank",
        "al/a.wav,al,word,x,100,300": "runs outside",
        "al/a.wav,al,word,x\x1b,0,0.5": "control characters",
    }
    found = problems(tmp_path, listing(HEADER + "\n".join(bad)))
    errors = [problem for problem in found if problem.startswith("error")]
    for line, (error, part) in enumerate(zip(errors, bad.values(), strict=True), 2):
        assert f"line {line}:" in error and part in error


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("audio,label,start_ms,end_ms\nal/a.wav,x,100,200", "times need `start` and `end`"),
        ("audio,label,tBeg,tEnd\nal/a.wav,x,0.1,0.2", "times need `start` and `end`"),
        ("audio,label,start\nal/a.wav,x,0.1", "no `end`"),
        ("audio,label,synthetic\nal/a.wav,x,maybe", "true or false"),
        ("audio,label,channel\nal/a.wav,x,2", "1 channel"),
        ("audio,label\nal/a.wav,x\nal/../al/a.wav,x", "twice"),
        (HEADER + "al/a.wav,al,word,x,0,1\nal/a.wav,Al,phone,x,0,1", "one speaker"),
        (HEADER + "al/a.wav,al,word,x,0,0.0001", "unit of time"),
    ],
)
def test_refuses_what_would_be_misread(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, listing(text))


def test_words_that_all_overlap_are_past_the_limit(tmp_path):
    words = "".join(f"al/a.wav,al,word,w{n},0,1\n" for n in range(11))
    with pytest.raises(UserError, match="limit of 10"):
        read(tmp_path, listing(HEADER + words + "al/a.wav,al,phone,a,0,1"))
