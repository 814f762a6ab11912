"""What makes MLflow's pages readable: a saved view of the run table, and descriptions.

MLflow does not document saved views, or what it keeps in the browser. `make ui-test` checks them.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from html import escape
from textwrap import dedent, shorten
from urllib.parse import quote, urlencode

from secondear.analysis.display import Summary, as_text

# An experiment's tag, which ends in the id of the view. Ours are told apart from the user's.
VIEW_TAG = "mlflow.sharedViewState."
OUR_VIEW = "run-"
# A child's tag: its levels of all factors, or its name if it is a baseline.
CONDITION = "condition"
PARENT_CONDITION = "report and figures"
# The tag that a parent shares with its children.
FAMILY = "family"
# The run table loads this many, and takes the means of its groups over those alone.
LOADED_RUNS = 100
# Without this, the UI opens on its pages for language models.
_TRAINING = {"workflowType": "machine_learning"}
_COLOURS = ("#0077BB", "#EE7733", "#009988", "#CC3311", "#33BBEE", "#EE3377", "#332288", "#999933")
_RUN_NAME = "attributes.`Run Name`"
_SCORES = "Scores"
_MOST_SCORES = 12
_LONGEST_TEXT = 1200
_LONGEST_NOTE = 8000
_LONGEST_VIEW = 20_000


@dataclass(frozen=True)
class View:
    """A table of one parent's children, best first by the first of `scores`."""

    parameters: Sequence[str]
    # Each name, and whether the score has several steps.
    scores: Mapping[str, bool]
    lowest_first: bool
    # The runs are folded into a row of means for each of these, if there are any.
    conditions: Sequence[str] = ()


def saved_view(view: View, name: str, key: str, began: int) -> str:
    """The value of the view's tag, for the runs of the family `key`. `began` is in milliseconds."""
    scores = list(view.scores)[:_MOST_SCORES]
    metrics = [f"metrics.`{score}`" for score in scores]
    columns = [*(f"params.`{parameter}`" for parameter in view.parameters), *metrics]
    state = {
        "searchFilter": f"tags.{FAMILY} = '{key}'",
        # Ordered by time, the table would fold the children under their parent.
        "orderByKey": (metrics or columns)[0],
        "orderByAsc": view.lowest_first,
        "selectedColumns": columns,
        "columnOrder": [_RUN_NAME, *columns],
        "columnWidths": {_RUN_NAME: 340} | {column: 7 * len(column) for column in columns},
        "runsHiddenMode": "SHOW_ALL" if view.conditions else "FIRST_10_RUNS",
        # Else the charts come in the order of the alphabet, each in a section of its own.
        "isAccordionReordered": True,
        "compareRunSections": [
            {"uuid": _SCORES, "name": _SCORES, "display": True, "isReordered": True, "columns": 2}
        ],
        "compareRunCharts": [_chart(score, view.scores[score]) for score in scores],
    }
    if view.conditions:
        by = {"mode": "tag", "groupByData": CONDITION}
        state["groupBy"] = {"aggregateFunction": "average", "groupByKeys": [by]}
        state["groupsExpanded"] = {f"tag.{CONDITION}.{own}": False for own in view.conditions}
    saved = json.dumps({"name": name, "createdAt": began, "state": json.dumps(state)})
    if len(saved) > _LONGEST_VIEW and view.conditions:
        return saved_view(replace(view, conditions=()), name, key, began)
    return saved


def _chart(score: str, stepped: bool) -> dict[str, object]:
    chart = {"uuid": score, "metricKey": score, "displayName": score, "metricSectionId": _SCORES}
    if not stepped:
        return {**chart, "type": "BAR"}
    scales = {"scaleType": "linear", "xAxisScaleType": "linear", "lineSmoothness": 0}
    return {**chart, **scales, "type": "LINE", "xAxisKey": "step", "yAxisKey": "metric"}


def first_visit(landing: str, saved: Iterable[str]) -> str:
    """A script for the UI's page, which sets what MLflow keeps only in the browser.

    An address without a page leads to `landing`. Whatever the user has chosen stays.
    """
    defaults = {
        "mlflow.workflowType_v1": _TRAINING["workflowType"],
        "mlflow.assistant.fab.autoOpenedOnFirstLoad_v1": True,
        "runs_page.page_size_v0": 500,
    }
    values = json.dumps([landing, defaults, _colours(saved)]).replace("<", "\\u003c")
    return f"""<script>{{
  const [landing, defaults, colours] = {values};
  for (const key in defaults) localStorage[key] ??= JSON.stringify(defaults[key]);
  const chosen = JSON.parse(localStorage.experimentRunColors ?? "{{}}");
  localStorage.experimentRunColors = JSON.stringify({{...colours, ...chosen}});
  if (!location.hash) location.replace(landing);
}}</script>"""


def _colours(saved: Iterable[str]) -> dict[str, str]:
    """For each group. MLflow's own come from a hash, and often give two conditions the same."""
    colours: dict[str, str] = {}
    for view in sorted(map(json.loads, saved), key=lambda view: view["createdAt"]):
        groups = json.loads(view["state"]).get("groupsExpanded", {})
        for group in groups:
            used = [colours.get(other) for other in groups]
            colours.setdefault(group, min(_COLOURS, key=used.count))
    return colours


def table_link(experiment: str, parent: str, charts: bool = False) -> str:
    query = {**_TRAINING, "viewStateShareKey": OUR_VIEW + parent}
    query |= {"compareRunsMode": "CHART"} if charts else {}
    return f"#/experiments/{experiment}/runs?{urlencode(query)}"


def run_link(experiment: str, run: str, artifact: str = "") -> str:
    page = artifact and f"/artifacts/{quote(artifact)}"
    return f"#/experiments/{experiment}/runs/{run}{page}"


def parent_note(
    experiment: str,
    parent: str,
    about: Sequence[str],
    files: Sequence[str],
    summary: Summary | None,
    command: str,
) -> str:
    """A parent's description. `about` is a title and paragraphs; `files` are its artifacts."""
    links = {
        "Table of runs": table_link(experiment, parent),
        "Charts": table_link(experiment, parent, charts=True),
    }
    links |= {file: run_link(experiment, parent, file) for file in files[:1]}
    anchors = [f'<a href="{escape(to)}">{escape(text)}</a>' for text, to in links.items()]
    figures = [
        f'<p><img src="get-artifact?{escape(urlencode({"run_uuid": parent, "path": file}))}"></p>'
        for file in sorted(files)
        if file.endswith(".svg")
    ]
    return _note(
        _element("h3", about[0]),
        f"<p>{' · '.join(anchors)}</p>",
        _table(summary) if summary else "",
        *(_element("p", text) for text in about[1:] if text),
        _element("code", command) if command else "",
        *figures,
    )


def plain_note(text: str) -> str:
    return text and _note(_element("p", text))


def _note(*blocks: str) -> str:
    """Those blocks of HTML that fit. Inside a div, MLflow reads nothing as Markdown."""
    text = ""
    for block in blocks:
        text += block if len(f"<div>{text}{block}</div>") <= _LONGEST_NOTE else ""
    return f"<div>{text}</div>"


def _element(tag: str, text: str) -> str:
    return f"<{tag}>{escape(shorten(text, _LONGEST_TEXT))}</{tag}>"


def _table(summary: Summary) -> str:
    """As on the terminal: MLflow leaves no space between the cells of an HTML table."""
    text = as_text(summary.table).map(" {}".format).to_string(index=False)
    lines = "&#10;".join(escape(line) for line in dedent(text).splitlines())
    return f"<pre>{lines}</pre>{_element('p', summary.caption)}"
