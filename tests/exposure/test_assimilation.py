import pandas as pd
import pytest

from secondear.core.errors import UserError
from secondear.exposure.assimilation import from_confusions, read_assimilation

EXPECTED = {("g", "n"): 1.0, ("s", "s"): 0.75, ("s", "ʂ"): 0.25}


def read(tmp_path, text):
    path = tmp_path / "matrix.csv"
    path.write_text(text, encoding="utf-8")
    return read_assimilation(path, ["s", "g"], ["s", "ʂ", "n"])


def cells(matrix):
    assert list(matrix) == ["stimulus", "response", "proportion"]
    return {(stimulus, response): share for stimulus, response, share in matrix.to_numpy()}


def test_confusions_become_proportions():
    rows = [("s", "s", 2), ("s", "ʂ", 1), ("s", "s", 1), ("g", "n", 7), ("g", "s", 0)]
    confusions = pd.DataFrame(rows, columns=["stimulus", "response", "count"])
    assert cells(from_confusions(confusions)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "stimulus,s,ʂ,n\ns,30,10,0\ng,0,0,5\n",
        ",/s/,/ʂ/,/n/\n/s/,75%,25 %,\n/ɡ/,,,100%\n",
        "s,ʂ,n,stimulus\n3,1,NA,s\nNA,NA,2,g\n",
        "heard;s;ʂ;n\ns;0,75;0,25;0\ng;0;0;1\n",
        "Stimulus,Response,Count\ns,s,3\ns,ʂ,1\ng,n,9\n",
        "response,percent,stimulus\ns,75,s\nʂ,25,s\nn,100,g\n",
        "listener,stimulus,response,n\n1,s,s,2\n2,s,s,1\n2,s,ʂ,1\n1,g,n,1\n",
    ],
)
def test_wide_or_long_and_counts_or_percentages(tmp_path, text):
    assert cells(read(tmp_path, text)) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",s,n\ns,1,0\ng,0,\n", r"no responses for 1 consonant\(s\): g"),
        (",s,n\ns,1,0\n", r"no row for 1 consonant\(s\): g"),
        (",s,sh\ns,1,1\ng,1,1\n", r"unknown response label\(s\): 'sh'.*n, s, ʂ"),
        (",s,n\ns,1,1\ng,1,1\nθ,1,1\n", r"unknown stimulus label\(s\): 'θ'"),
        (",s,n\ns,1,1\ng,-1,2\n", "line 3: an amount must be"),
        (",s,n\ns,1,many\ng,1,2\n", "line 2"),
        ("stimulus,response,count\ns,s,\ng,n,1\n", "line 2: an amount must be"),
        ("stimulus,response,count\ns,s,1.530\ng,n,1\n", "line 2: write a count as a whole"),
        ("stimulus,response\ns,s\ng,n\n", "also needs `stimulus` and one of"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, text)
