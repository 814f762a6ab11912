import re
from dataclasses import replace

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text

from secondear.analysis.report import check_analysis, write_report
from secondear.analysis.settings import Analysis
from secondear.core.errors import UserError
from secondear.core.settings import CONF
from tests.analysis import made_up

# A letter that the font lacks is only a warning in matplotlib.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.fixture
def texts(monkeypatch):
    """Each figure's words by its name. Nothing is drawn, which is most of a report's time."""
    found = {}

    def save(figure, path, **_):
        found[path.stem] = {text.get_text() for text in figure.findobj(Text)}
        path.write_bytes(b"")

    monkeypatch.setattr(Figure, "savefig", save)
    return found


def page(out):
    return (out / "report.html").read_text("utf-8")


def test_a_whole_report(tmp_path):
    findings = made_up.mixtures(
        title="<b>bold</b>", languages=["$\\ɹ$", "ʈʂʰ tɕʰ"], missing=["90:10 · seed 9: it broke"]
    )
    main = write_report(findings, made_up.analysis("sim2"), tmp_path).set_index("task")
    values = findings.results.query("task == 'target' and ratio == '90:10'")["value"]
    assert main.loc["target", "90:10"] == f"{values.mean():.1f} ± {values.sem():.1f}"
    assert list(main) == ["metric", *made_up.RATIOS, "no-learning"]
    html = page(tmp_path)
    assert "not a replication" in html and "part of the grid" in html and "<b>" not in html
    assert all(source.startswith("data:") for source in re.findall(r'src="([^"]*)', html))
    assert all((tmp_path / link).exists() for link in re.findall(r'href="([^"#]+)', html))
    assert all(pd.read_csv(path)["synthetic"].all() for path in tmp_path.glob("*.csv"))
    vector = (tmp_path / "figures" / "figure-3.svg").read_text("utf-8")
    assert all(text in vector for text in ("Synthetic speech", "25.5", "$\\ɹ$:ʈʂʰ tɕʰ"))


def test_natural_speech_is_not_called_synthetic(tmp_path, texts):
    write_report(made_up.mixtures(synthetic=False), Analysis(), tmp_path)
    assert "ynthetic" not in page(tmp_path)
    assert texts and not any("Synthetic speech" in words for words in texts.values())


def test_a_smaller_rerun_leaves_no_old_p_values(tmp_path, texts):
    write_report(made_up.mixtures(), made_up.analysis("sim1"), tmp_path)
    assert (tmp_path / "statistics-anova.csv").exists()
    write_report(made_up.mixtures(["60:40"], 1, 1), made_up.analysis("sim1"), tmp_path)
    assert not (tmp_path / "statistics-anova.csv").exists()
    assert set(pd.read_csv(tmp_path / "claims.csv")["verdict"]) == {"not testable"}


def test_table_2_has_the_bilingual_ratios(tmp_path, texts):
    write_report(made_up.mixtures(distances=(1, 2)), made_up.analysis("sim3"), tmp_path)
    assert list(pd.read_csv(tmp_path / "table-2.csv")["level"]) == ["90:10", "75:25", "50:50"]
    assert "84.6 ± 1.0" in page(tmp_path) and "no task probe_unseen" in page(tmp_path)
    assert {"figure-5", "embeddings"} <= set(texts)


@pytest.mark.parametrize("name", ["sim2", "sim3", "consonants"])
def test_any_analysis_survives_another_grid(tmp_path, texts, name):
    findings = made_up.mixtures(["1:1", "1:2"], seeds=2)
    results = findings.results.rename(columns={"ratio": "size"})
    results["size"] = results["size"].map({"1:1": "small", "1:2": "large"})
    results.loc[0, "value"] = None
    changed = replace(findings, results=results, factors={"size": ["small", "large"]})
    write_report(changed, made_up.analysis(name), tmp_path)
    assert set(pd.read_csv(tmp_path / "claims.csv")["verdict"]) == {"not testable"}
    assert any("large" in words for words in texts.values())
    assert "1 score(s) in results.csv have no value" in page(tmp_path)


def test_no_grid_at_all(tmp_path, texts):
    findings = made_up.mixtures(["50:50"])
    bare = replace(findings, results=findings.results.drop(columns="ratio"), factors={})
    assert list(write_report(bare, Analysis(), tmp_path))[2:] == ["learner", "no-learning"]


def test_seven_figures_with_made_up_listeners(tmp_path):
    consonants, people = ["θ", "ɲ", "ɾ", "tʃ"], tmp_path / "made-up.csv"
    made_up.listeners(consonants, last=6).to_csv(people, index=False)
    findings = made_up.sessions(consonants=consonants, last=6, seeds=2)
    write_report(findings, made_up.analysis("consonants", listeners=people), tmp_path)
    assert len(list((tmp_path / "figures").glob("figure-[1-7]-*.png"))) == 7
    assert len(list(tmp_path.glob("fit-*.csv"))) == 4
    assert "not testable" not in set(pd.read_csv(tmp_path / "claims.csv")["verdict"])


@pytest.mark.parametrize(("name", "last"), [("consonants", 2), ("consonants-natural", 1)])
def test_without_listeners_none_are_drawn(tmp_path, texts, name, last):
    findings = made_up.sessions(["BLEND"], ["p", "t"], last, seeds=1)
    write_report(findings, made_up.analysis(name), tmp_path)
    assert len(texts) == 7 and "No listeners&#39; answers were given" in page(tmp_path)
    drawn = [figure for figure, words in texts.items() if "Listeners" in words]
    assert drawn == (["figure-4-curves"] if name == "consonants" else [])  # The published points.
    assert ("Published" in page(tmp_path)) == (name == "consonants")


def test_the_listeners_file_is_never_written_over(tmp_path):
    (people := tmp_path / "results.csv").write_text("session,accuracy\npre,40\n")
    with pytest.raises(UserError, match="write over"):
        write_report(made_up.mixtures(), made_up.analysis("consonants", listeners=people), tmp_path)
    assert people.read_text().startswith("session")


@pytest.mark.parametrize("path", sorted((CONF / "analyses").glob("*.yaml")), ids=lambda p: p.stem)
def test_built_in_analyses_pass_the_check(path):
    assert check_analysis(made_up.analysis(path.stem), {}, []) is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"formula": "error ~ ratoi + (1|replicate)"}, "Did you mean 'ratio'"),
        ({"formula": "eror ~ ratio"}, "Did you mean 'error'"),
        ({"formula": "error ~ ratio +"}, "Cannot read"),
        ({"formula": "error ~ ratio", "tested": ["tagret"]}, "Did you mean 'target'"),
        ({"published": "nobody"}, "no 'nobody'"),
        ({"listeners": "people.csv"}, "sessions"),
        ({"listeners": "absent.csv", "learning": {}}, "absent.csv"),
    ],
)
def test_faults_are_found_before_training(changes, message):
    with pytest.raises(UserError, match=message):
        check_analysis(made_up.analysis("sim2", **changes), {"ratio": made_up.RATIOS}, ["target"])
