"""Write an experiment's report, figures and tables."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import matplotlib.style
import pandas as pd

from secondear.analysis import learning_report, score_figures
from secondear.analysis.agreement import judge_fit
from secondear.analysis.claims import by_listener, judge
from secondear.analysis.comparison import add_comparison
from secondear.analysis.contrast_map import add_ranking
from secondear.analysis.display import Summary, plus_minus, with_interval
from secondear.analysis.drawing import STYLE
from secondear.analysis.findings import Findings
from secondear.analysis.inference import Inference
from secondear.analysis.page import Page
from secondear.analysis.published import Published, read_published
from secondear.analysis.scores import LABELS, Scores, with_text
from secondear.analysis.settings import Analysis
from secondear.analysis.study import Study
from secondear.analysis.variables import UntestableError
from secondear.analysis.weight_report import add_weight
from secondear.core.errors import UserError

_TITLES = {
    "corpora": "The speech that was used",
    "exposure": "What the models heard (means over replicates)",
    "trials": "Trials",
}


def write_report(
    findings: Findings,
    analysis: Analysis,
    out: Path,
    exports: Iterable[tuple[str, pd.DataFrame]] = (),
) -> Summary:
    """Write the report into `out`, and return its main table. `exports` are saved, not shown."""
    (out / "figures").mkdir(parents=True, exist_ok=True)
    page = Page(out, findings.synthetic, analysis.listeners)
    results = page.csv("results", findings.results)
    scores, published = Scores.of(findings), read_published(analysis)
    if not published.suits(findings.settings):
        note = f"The values of {published.paper} are for another design, and are not shown."
        findings, published = replace(findings, notes=[note, *findings.notes]), Published()
    if not scores.tasks:
        raise UserError("No task gave a score, so there is nothing to report.")
    inference = Inference(scores, analysis)
    main = Summary(scores.main_table(), scores.caption)
    # Whatever the user's matplotlibrc says, figures come out the same.
    with matplotlib.style.context(["default", STYLE]):
        # What the experiment was run for comes first, and its table is the one returned.
        leading = []
        if analysis.ranking:
            leading.append(add_ranking(page, findings, scores, analysis.ranking, analysis.titles))
        study = _study(page, findings, scores, analysis)
        if study and study.settings.weight:
            leading.append(add_weight(page, study, study.settings.weight))
        if analysis.comparison:
            leading.append(add_comparison(page, scores, analysis.comparison))
        if study and not study.settings.weight:
            learning_report.add_figures(page, study, findings, published)
        _add_scores(page, findings, scores, analysis, published, study)
    page.table(
        "Results", "Scores", main.table, [main.caption], results, folded=bool(analysis.comparison)
    )
    if study and not study.settings.weight:
        learning_report.add_fit(page, study, published)
    _add_statistics(page, inference)
    _add_published(page, published)
    _add_tables(page, findings, scores)
    claims = [
        judge(own, inference) for claim in analysis.claims for own in by_listener(claim, scores)
    ]
    claims += [judge_fit(c, study) for c in (analysis.learning.claims if analysis.learning else ())]
    page.csv("claims", pd.DataFrame(claims))
    for name, table in exports:
        page.csv(name, table)
    page.write(
        findings=findings,
        claims=claims,
        interval=with_interval,
        settings=json.dumps(findings.settings, indent=2, ensure_ascii=False, default=str),
        lost=int(findings.results["value"].isna().sum()),
    )
    table, caption = next(filter(None, leading), main)
    if "ratio" in scores.factors and findings.languages:
        caption += f" Ratios are {':'.join(findings.languages)}."
    return Summary(table, caption)


def _study(page: Page, findings: Findings, scores: Scores, analysis: Analysis) -> Study | None:
    if analysis.learning is None:
        return None
    try:
        study = Study.of(findings.tables.get("confusions"), scores, analysis.learning)
    except UntestableError as error:
        page.add("Results", "Learning over sessions", str(error))
        return None
    return study.with_listeners(analysis.listeners) if analysis.listeners else study


def _add_scores(
    page: Page,
    findings: Findings,
    scores: Scores,
    analysis: Analysis,
    published: Published,
    study: Study | None,
) -> None:
    shown = {task for wanted in (*analysis.figures, *analysis.tables) for task in wanted.tasks}
    shown |= {study.settings.test, study.settings.training} if study else set()
    rest = score_figures.remaining_panels(scores, shown)
    for wanted in (*analysis.figures, *analysis.tables, *rest):
        try:
            if wanted not in analysis.tables:
                picture = score_figures.score_figure(wanted, scores, findings, analysis, published)
                page.picture("Results", picture)
                continue
            table, absent = score_figures.score_table(wanted, scores)
        except UntestableError as error:
            page.add("Results", wanted.title, f"Not shown. {error}")
            continue
        cells: dict[str, dict[str, str]] = {}
        for task, level, mean, sd, _ in table.itertuples(index=False):
            cells.setdefault(analysis.titles.get(task, task), {})[level] = plus_minus(mean, sd)
        if quantity := published.quantities.get(wanted.published or ""):
            stated = {point.level: plus_minus(point.value, point.sd) for point in quantity.points}
            cells[f"Published ({published.paper}, {quantity.source})"] = stated
        rows = pd.DataFrame(cells).T.reset_index(names="")
        file = page.csv(wanted.name, table)
        page.table("Results", wanted.title, rows, ["Means ± 1 SD.", *absent], file)
    if len(projection := findings.tables.get("projection", pd.DataFrame())):
        page.picture("Results", score_figures.projection_figure(projection, scores))


def _add_statistics(page: Page, inference: Inference) -> None:
    found = {task: inference.tables(task) for task in inference.tested}
    files = {}
    for name in ("anova", "pairwise", "variances"):
        parts = {task: tables[name] for task, (_, tables, _) in found.items() if name in tables}
        joined = pd.concat(parts, names=["task"]).reset_index("task") if parts else pd.DataFrame()
        files[name] = page.csv(f"statistics-{name}", joined)
    for task, (test, labelled, notes) in found.items():
        tables = {name: table.drop(columns=list(test.labels)) for name, table in labelled.items()}
        title = inference.analysis.titles.get(task, task)
        if test.model is None:
            page.add("Statistics", title, test.reason, *notes, code=test.formula)
        elif tables["anova"].empty:
            page.add("Statistics", title, "There is no factor to test.", *notes, code=test.formula)
        else:
            text = [f"Type III Satterthwaite tests; REML fit to {len(test.model.frame):,} scores."]
            text += [*notes, *test.model.notes]
            anova = tables["anova"]
            page.table("Statistics", title, anova, text, files["anova"], code=test.formula)
        for name, about in (
            ("pairwise", "Pairwise differences (first minus second; p holm is corrected)"),
            ("variances", "Variances"),
        ):
            if name in tables:
                page.table("Statistics", about, tables[name], file=files[name], folded=True)


def _add_published(page: Page, published: Published) -> None:
    if published.paper:
        section = "What the paper states"
        page.add(section, published.paper, *published.statements, published.withheld)
        for quantity in published.quantities.values():
            points = pd.DataFrame([point.model_dump() for point in quantity.points])
            points = points[["series", "level", "value", "sd", "note"]].replace("", None)
            title = f"{quantity.title}: {quantity.unit}, {quantity.source}"
            page.table(section, title, points.dropna(axis=1, how="all"), folded=True)


def _add_tables(page: Page, findings: Findings, scores: Scores) -> None:
    for name in sorted(findings.tables, key=lambda name: name not in _TITLES):
        if (table := findings.tables[name]).empty:
            continue
        shown = table.drop(columns="synthetic", errors="ignore")
        if name == "exposure" and "language" in table:
            by = [*(factor for factor in scores.factors if factor in table), "language"]
            rows = with_text(shown, by).drop(columns=[*{*LABELS} - {*by}], errors="ignore")
            shown = rows.groupby(by, sort=False).mean(numeric_only=True).reset_index()
        file = page.csv(name, table)
        page.table("Data", _TITLES.get(name, name), shown, file=file, folded=name not in _TITLES)
