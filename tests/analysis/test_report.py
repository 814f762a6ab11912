import re
from dataclasses import replace

import pandas as pd
import pytest

from secondear.analysis.checks import check_analysis
from secondear.analysis.report import write_report
from secondear.analysis.settings import Analysis
from secondear.core.errors import UserError
from secondear.core.settings import CONF
from secondear.experiment.config import load
from secondear.experiment.grid import conditions
from tests.analysis import made_up

# A letter that the font lacks is only a warning in matplotlib.
pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


RANKING = {"tasks": ["target"], "factor": "ratio", "non_native": "100:0", "native": "0:100"}


def page(out):
    return (out / "report.html").read_text("utf-8")


def test_a_whole_report(tmp_path):
    findings = made_up.mixtures(
        title="<b>bold</b>", languages=["$\\ɹ$", "ʈʂʰ tɕʰ"], missing=["90:10 · seed 9: it broke"]
    )
    main = write_report(findings, made_up.analysis("sim2"), tmp_path).table.set_index("task")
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
    assert list(write_report(bare, Analysis(), tmp_path).table)[2:] == ["learner", "no-learning"]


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
    experiment = load(path.stem)
    factors = pd.DataFrame([condition.factors for condition in conditions(experiment)])
    levels = {name: list(own.unique()) for name, own in factors.items()}
    assert check_analysis(made_up.analysis(path.stem), levels, experiment.tasks) is None


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"formula": "error ~ ratoi + (1|replicate)"}, "Did you mean 'ratio'"),
        ({"formula": "eror ~ ratio"}, "Did you mean 'error'"),
        ({"formula": "error ~ ratio +"}, "Cannot read"),
        ({"formula": "error ~ ratio", "tested": ["tagret"]}, "Did you mean 'target'"),
        ({"formula": "error ~ ratio", "tested": []}, "formula is unused"),
        ({"ranking": RANKING | {"tasks": ["tagret"]}}, "Did you mean 'target'"),
        ({"ranking": RANKING | {"factor": "ratoi"}}, "Did you mean 'ratio'"),
        ({"ranking": RANKING | {"native": "1:99"}}, "no ratio 1:99"),
        ({"ranking": RANKING | {"native": "100:0"}}, "different levels"),
        ({"comparison": {"tasks": ["tagret"]}}, "Did you mean 'target'"),
        ({"learning": {"weight": {"factor": "ratio"}}}, "all numbers"),
        ({"published": "nobody"}, "no 'nobody'"),
        ({"listeners": "people.csv"}, "sessions"),
        ({"listeners": "absent.csv", "learning": {}}, "absent.csv"),
    ],
)
def test_faults_are_found_before_training(changes, message):
    with pytest.raises(UserError, match=message):
        check_analysis(made_up.analysis("sim2", **changes), {"ratio": made_up.RATIOS}, ["target"])


@pytest.mark.parametrize(("seeds", "begins"), [(1, "Each score is"), (2, "Means ± 1 SE")])
def test_the_caption_says_what_the_table_holds(tmp_path, texts, seeds, begins):
    findings = made_up.mixtures(["100:0", "0:100"], seeds=seeds, samples=1)
    caption = write_report(findings, Analysis(tested=[]), tmp_path).caption
    assert caption.startswith(begins) and caption.endswith("Ratios are First:Second.")


def test_the_contrast_map_leads_its_report(tmp_path, texts):
    findings = made_up.contrast_map()
    main, caption = write_report(findings, made_up.analysis("contrast-map"), tmp_path)
    assert "95% interval" in caption and "SE" not in caption
    assert main["contrast"][0] == "l-ɹ" and len(main) == 26
    assert main["contrast"][25].startswith("mean of")
    assert len(pd.read_csv(tmp_path / "contrast-map.csv")) == 55
    assert "1. l-ɹ" in texts["contrast-ranking-1"] and "ʃ" in texts["contrast-matrix-1"]
    assert "l-ɹ ranks 1" in page(tmp_path) and "no contrasts for task &#39;phones" in page(tmp_path)


def test_a_contrast_map_with_nothing_to_rank(tmp_path, texts):
    findings = made_up.contrast_map("pt", seeds=1)
    main = write_report(findings, made_up.analysis("contrast-map"), tmp_path).table
    assert list(main["contrast"]) == ["none ranked"]
    assert list(pd.read_csv(tmp_path / "contrast-map.csv")["contrast"]) == ["p-t"]


def test_listeners_are_compared_and_ranked_by_their_fit(tmp_path, texts):
    consonants, people = list("ptkθ"), tmp_path / "made-up.csv"
    made_up.listeners(consonants, last=6, people=20, pace=0.3).to_csv(people, index=False)
    findings = made_up.sessions(["slow", "human", *"abc", "fast"], consonants, last=6, seeds=6)
    findings = made_up.renamed(findings, strategy="listener")
    abx = findings.results.query("task == 'identification' and session == 0")
    abx = abx.assign(task="abx_after", metric="abx_error", session=None)
    abx["value"] = abx["seed"] + 10.0 * (abx["listener"] != "slow")
    findings = replace(findings, results=pd.concat([findings.results, abx]))
    main = write_report(findings, made_up.analysis("compare", listeners=people), tmp_path).table
    sessions = [f"identification accuracy, session {session}" for session in (0, 1, 6)]
    training = [f"training accuracy, session {session}" for session in (1, 6)]
    assert list(main) == ["listener", *sessions, *training, "abx_after error"]
    assert list(main["abx_after error"][:2]) == ["* 3.5 ± 0.8", "13.5 ± 0.8"]
    means = findings.results.query("task == 'identification' and session == 1").groupby("listener")
    best = [means["value"].mean().idxmax()]
    assert list(main["listener"][main[sessions[1]].str.startswith("*")]) == best
    saved = pd.read_csv(tmp_path / "comparison.csv")
    assert list(saved["listener"][saved[f"{sessions[1]}: rank"] == 1]) == best
    assert pd.read_csv(tmp_path / "fit-curves.csv")["listener"][0] == "human"
    assert "fast" in texts["figure-2-pre-test"] - {"Initial model"}


def test_each_condition_keeps_its_own_last_stage(tmp_path, texts):
    findings = made_up.renamed(made_up.mixtures(distances=range(1, 10)), distance="stage")
    short = (findings.results["ratio"] == "100:0") & (findings.results["stage"] > 7)
    results = findings.results[~short]
    results.loc[results["listener"] == "no-learning", "stage"] = None
    findings = replace(findings, results=results)
    main = write_report(findings, Analysis(tested=["target"]), tmp_path).table.query(
        "task == 'target'"
    )
    assert list(main["stage"]) == [
        "1",
        "2",
        "3",
        "5",
        "7",
        "9",
        "",
    ]  # The last row is the baseline.
    assert list(main["100:0"] != "") == [True] * 5 + [False] * 2
    assert "(1|replicate:stage)" in page(tmp_path)
    main = write_report(findings, Analysis(tested=[], comparison={}), tmp_path).table
    last = findings.results.query("ratio == '100:0' and stage == 7")["value"]
    assert main["target error, stage last"][0] == f"{last.mean():.1f} ± {last.sem():.1f}"
    assert main.set_index("ratio").loc["no-learning"].all()
    assert not (tmp_path / "statistics-anova.csv").exists()
