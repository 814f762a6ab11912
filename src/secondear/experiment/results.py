"""The tables of finished runs, joined and labelled by their factors."""

from collections import defaultdict
from collections.abc import Iterator

import pandas as pd
from pyarrow.parquet import ParquetFile

from secondear.experiment.battery import labelled
from secondear.experiment.plan import Run, Scoring

_OWN_FILES = ("scores", "trials")


def scores(run: Run) -> pd.DataFrame:
    """One run's rows of results.csv."""
    return stacked([_read(run, scoring, "scores") for scoring in run.scorings])


def results(runs: list[Run], factors: list[str], synthetic: bool) -> pd.DataFrame:
    table = stacked([_read(run, s, "scores") for run in runs for s in run.scorings]).assign(
        synthetic=synthetic
    )
    first = list(dict.fromkeys(["task", "metric", "value", "n", "seed", *factors]))
    return table.reindex(columns=[*first, *(name for name in table if name not in first)])


def details(runs: list[Run]) -> dict[str, pd.DataFrame]:
    """Every further table that a task or an exposure gives, such as `contrasts`."""
    tables = defaultdict(list)
    for run in runs:
        for name, rows in (table for own in run.upbringings for table in own.tables.items()):
            tables[name].append(labelled(pd.DataFrame(rows), **run.labels))
        for scoring in run.scorings:
            for path in sorted(scoring.responses.folder.glob("*.parquet")):
                if path.stem not in _OWN_FILES:
                    tables[path.stem].append(_read(run, scoring, path.stem))
    return {name: stacked(parts) for name, parts in tables.items()}


def responses(runs: list[Run]) -> Iterator[tuple[str, pd.DataFrame]]:
    """Trial-level responses, and the name of their file, one task at a time."""
    for task in dict.fromkeys(scoring.task for run in runs for scoring in run.scorings):
        sat = [(run, scoring) for run in runs for scoring in run.scorings if scoring.task == task]
        yield f"responses-{task}", stacked([_read(run, scoring, "trials") for run, scoring in sat])


def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Tables end to end. Whole numbers stay whole, although some tables lack their column."""
    whole = {name for table in tables for name, kind in table.dtypes.items() if kind.kind in "iu"}
    whole -= {
        name for table in tables for name, kind in table.dtypes.items() if kind.kind not in "iu"
    }
    joined = pd.concat(tables, ignore_index=True)
    return joined.astype({name: "Int64" for name in whole if joined[name].hasnans})


def _read(run: Run, scoring: Scoring, name: str) -> pd.DataFrame:
    # A grid has thousands of these small files, and pandas.read_parquet is slow to start.
    with ParquetFile(scoring.responses.folder / f"{name}.parquet") as file:
        stored = file.read(use_threads=False)
    task: str | list[str] = scoring.task
    if "variant" in stored.column_names:
        task = [f"{task}_{own or ''}".removesuffix("_") for own in stored["variant"].to_pylist()]
        stored = stored.drop_columns("variant")
    table = stored.to_pandas(use_threads=False)
    return labelled(table, task=task, **run.labels, test_sample=scoring.sample, **scoring.labels)
