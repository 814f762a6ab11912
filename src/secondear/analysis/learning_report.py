"""The part of a report that follows learning over sessions."""

import pandas as pd

from secondear.analysis import agreement, learning_figures
from secondear.analysis.display import with_interval
from secondear.analysis.findings import Findings
from secondear.analysis.page import Page
from secondear.analysis.published import Published
from secondear.analysis.study import Study

SECTION = "Fit to listeners"


def add_figures(page: Page, study: Study, findings: Findings, published: Published) -> None:
    stated = {k: published.quantities.get(name) for k, name in study.settings.published.items()}
    matrix = findings.tables.get("assimilation")
    if matrix is None or matrix.empty:
        page.add("Results", "Figure 1. Assimilation", "The results have no assimilation matrix.")
    else:
        quantity = stated.get("assimilation")
        picture = learning_figures.assimilation(matrix, study, findings.languages, quantity)
        page.picture("Results", picture)
    for picture in (
        learning_figures.pre_test(study),
        learning_figures.confusions(study, before=True),
        learning_figures.curves(study, stated.get("curves")),
        learning_figures.later_tests(study),
        learning_figures.confusions(study, before=False),
        learning_figures.by_day(study),
    ):
        page.picture("Results", picture)


def add_fit(page: Page, study: Study, published: Published) -> None:
    if study.listeners is None:
        page.add(
            SECTION,
            "",
            "No listeners' answers were given, so the distance between learning curves, the "
            "correlations over consonants, the similarity of confusions and the best model for "
            "each consonant are missing. To compute them, add:",
            code="--set analysis.listeners=listeners.csv",
        )
    else:
        page.add(SECTION, "", " ".join([*study.notes, "Brackets hold 95% intervals."]))
    for measure, name, title, across, text, needs in (
        (
            agreement.curve_fit,
            "curves",
            "Table 2. Distance between learning curves",
            ["measure", "models_on"],
            "RMS and shape (the SD of the gaps) in points, against listeners' training trials. "
            "With models on training trials, like is compared with like. The nearest comes first.",
            "scores in the training sessions",
        ),
        (
            agreement.correlations,
            "correlations",
            "Correlation over consonants",
            ["test"],
            "Pearson's r between the models' and the listeners' scores, with Fisher's interval.",
            "test scores that vary over three consonants or more",
        ),
        (
            agreement.confusion_similarity,
            "confusions",
            "Similarity of confusions",
            ["test"],
            "Pearson's r between the two confusion matrices, without their diagonals.",
            "responses in the tests",
        ),
        (
            agreement.best_strategies,
            "best",
            f"The best {study.heading} for each consonant",
            [],
            "The model nearest the listeners, in points, and its lead over the next. A lead "
            "whose interval includes 0 does not separate the two.",
            "scores by consonant after the pre-test",
        ),
    ):
        table = measure(study, study.listeners) if study.listeners else pd.DataFrame()
        named = {"strategy": study.heading}
        if file := page.csv(f"fit-{name}", table.rename(columns=named)):
            shown = _by_strategy(table, across) if across else _with_intervals(table)
            shown = shown.rename(columns=named)
            page.table(SECTION, title, shown, [text], file)
        elif study.listeners:
            page.add(SECTION, title, f"Missing: this needs the listeners' {needs}.")
    if quantity := published.quantities.get(study.settings.published.get("fit", "")):
        points = pd.DataFrame([point.model_dump() for point in quantity.points])
        stated = points.pivot_table("value", "level", "series", sort=False).map("{:.1f}".format)
        text = f"From {published.paper}, {quantity.source}, in {quantity.unit}."
        title = f"Published: {quantity.title}"
        page.table(SECTION, title, stated.reset_index(names="strategy"), [text])


def _with_intervals(table: pd.DataFrame) -> pd.DataFrame:
    shown = table.copy()
    for prefix in ("", "lead_"):
        if f"{prefix}low" in shown:
            ends = [shown.pop(prefix + end) for end in ("low", "high")]
            shown[f"{prefix}estimate"] = list(map(with_interval, shown[f"{prefix}estimate"], *ends))
    return shown.rename(columns={"lead_estimate": "lead"})


def _by_strategy(table: pd.DataFrame, across: list[str]) -> pd.DataFrame:
    shown = _with_intervals(table).assign(column=table[across].agg(", ".join, axis=1))
    cells = shown.pivot_table("estimate", "strategy", "column", aggfunc="first", sort=False)
    return cells.reset_index()
