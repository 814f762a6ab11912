"""The part of a report that ranks contrasts by the gap between two models."""

import pandas as pd

from secondear.analysis.display import Summary, with_interval
from secondear.analysis.findings import Findings
from secondear.analysis.gap_figures import matrix_figure, ranked_figure
from secondear.analysis.gaps import Gaps, rank_contrasts
from secondear.analysis.page import Page
from secondear.analysis.scores import Scores
from secondear.analysis.settings import Ranking
from secondear.analysis.variables import UntestableError

SECTION = "Contrast map"
_CAPTION = (
    "The gap is the non-native less the native error, in percent, with its 95% interval. Shrunken, "
    "it is drawn towards a weighted mean as far as it is uncertain, and is the gap to expect on "
    "new words. The excess is the gap less the mean gap. p fdr is adjusted for the false discovery "
    "rate among the ranked contrasts."
)


def add_ranking(
    page: Page, findings: Findings, scores: Scores, settings: Ranking, titles: dict[str, str]
) -> Summary | None:
    """Add each task's blocks, and return the top of the rankings if there are any."""
    found = {}
    for task in settings.tasks:
        try:
            found[task] = rank_contrasts(task, findings, scores, settings)
        except UntestableError as error:
            page.add(SECTION, titles.get(task, task), f"Not shown. {error}")
    if not found:
        return None
    file = page.csv("contrast-map", _joined({task: gaps.table for task, gaps in found.items()}))
    for n, (task, gaps) in enumerate(found.items(), 1):
        title = titles.get(task, task)
        page.add(SECTION, title, _summary(gaps, settings), *gaps.notes)
        if len(gaps.ranked):
            page.picture(SECTION, ranked_figure(f"contrast-ranking-{n}", title, gaps, settings))
            page.picture(SECTION, matrix_figure(f"contrast-matrix-{n}", title, gaps))
        shown = _shown(gaps, settings.top)
        page.table(SECTION, f"{title}: the top of the ranking", shown, [_CAPTION], file)
    tops = {task: _shown(gaps, settings.top) for task, gaps in found.items()}
    return Summary(_joined(tops), _CAPTION)


def _joined(tables: dict[str, pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(tables, names=["task"]).reset_index("task").reset_index(drop=True)


def _summary(gaps: Gaps, settings: Ranking) -> str:
    count, mean = len(gaps.ranked), gaps.mean
    text = (
        f"The gap is the error at {settings.factor} {settings.non_native} less that at "
        f"{settings.native}, {settings.speakers} speakers. Of {len(gaps.table):,} contrasts, "
        f"{count:,} have {settings.fewest_pairs} pairs or more and are ranked."
    )
    if count:
        text += f" Their mean gap is {with_interval(mean.estimate, mean.low, mean.high, 1)} points."
    for row in gaps.table[gaps.table["marked"]].itertuples():
        place = "has too few pairs to rank" if pd.isna(row.rank) else f"ranks {row.rank}"
        text += (
            f" {row.contrast} {place}, with a gap of {with_interval(row.gap, row.low, row.high, 1)}"
            f" on {row.pairs:,} pair(s)."
        )
    if gaps.replicates < 2:
        return f"{text} With one replicate there are no intervals."
    return f"{text} The 95% intervals cover replicates ({gaps.replicates}) and pairs."


def _shown(gaps: Gaps, count: int) -> pd.DataFrame:
    """The top of the ranking as people read it, and a last row for the mean."""
    mean = {
        "contrast": f"mean of {len(gaps.ranked):,}" if len(gaps.ranked) else "none ranked",
        "gap": gaps.mean.estimate,
        "low": gaps.mean.low,
        "high": gaps.mean.high,
        **gaps.ranked[["non_native_error", "native_error"]].mean(),
    }
    top = gaps.top(count).astype(dict.fromkeys(["pairs", "triplets"], "Int64"))
    rows = pd.concat([top, pd.DataFrame([mean])], ignore_index=True)
    for name, ends in (("gap", ["low", "high"]), ("excess", ["excess_low", "excess_high"])):
        rows[name] = [with_interval(a, b, c, 1) for a, b, c in rows[[name, *ends]].to_numpy()]
    errors = ["non_native_error", "native_error"]
    plain = ["shrunken_gap", *errors]
    rows[plain] = rows[plain].map("{:.1f}".format, na_action="ignore")
    first = ["rank", "contrast", "gap", "shrunken_gap", "p_fdr", "excess"]
    return rows[[*first, *errors, "pairs", "triplets"]]
