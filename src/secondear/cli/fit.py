"""`secondear fit`: how well models predict people's answers to ABX trials."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from secondear.cli.corpus import Changes, read_settings
from secondear.cli.show import show_table
from secondear.core.errors import UserError

if TYPE_CHECKING:
    from secondear.analysis.fit.compare import Fit

# Past this many models, only the best one's differences are printed.
MOST_CROSSED = 4
_PLACES = {"accuracy": 1, "gain": 1, "spearman": 3, "native_effect": 3}


def _column(text: str, usual: str) -> Any:
    return Option(help=text, metavar="COLUMN", show_default=usual, rich_help_panel="Columns")


def _running(text: str, *names: str, **more: Any) -> Any:
    return Option(*names, help=text, rich_help_panel="Models to run", **more)


def fit(
    trials: Annotated[Path, Argument(help="A CSV, TSV or xlsx file, a row per answer.")],
    model: Annotated[
        list[str] | None, _column("A model's deltas; * is any text. Repeat it.", "*delta*")
    ] = None,
    listener: Annotated[str | None, _column("Who answered.", "listener")] = None,
    correct: Annotated[
        str | None, _column("1 or 0, or a grade that is negative if wrong.", "correct")
    ] = None,
    response: Annotated[
        str | None, _column("Or the choice, to be marked against correct_answer.", "response")
    ] = None,
    contrast: Annotated[
        list[str] | None, _column("The contrast or, given twice, its two phones.", "contrast")
    ] = None,
    item: Annotated[list[str] | None, _column("What names a triplet.", "item")] = None,
    position: Annotated[str | None, _column("Where the right answer came.", "position")] = None,
    trial: Annotated[str | None, _column("The trial's number.", "trial")] = None,
    dataset: Annotated[str | None, _column("The set of stimuli.", "dataset")] = None,
    group: Annotated[str | None, _column("The listener's first language.", "group")] = None,
    where: Annotated[
        list[str] | None,
        Option(metavar="COLUMN=VALUE", help="Use only these rows. Also != and *."),
    ] = None,
    native: Annotated[
        list[str] | None,
        Option(metavar="GROUP=MODEL,GROUP=MODEL", help="A pair for the native-language effect."),
    ] = None,
    flip: Annotated[
        list[str] | None, Option(metavar="MODEL", help="Its delta is negative when it is right.")
    ] = None,
    binary: Annotated[bool, Option("--binary", help="Take grades as right or wrong.")] = False,
    bootstrap: Annotated[int, Option(help="Samples for 95% intervals; 0 for none.")] = 1000,
    resample: Annotated[
        list[str] | None,
        Option(help="listeners, items or contrasts.", show_default="listeners and stimuli"),
    ] = None,
    seed: Annotated[int, Option(help="For the bootstrap and the noise ceiling.")] = 0,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    out: Annotated[Path | None, Option(help="A folder for the tables, as fit-*.csv.")] = None,
    run: Annotated[
        list[str] | None, _running("A trained model, as for embed.", metavar="[NAME=]MODEL")
    ] = None,
    speech: Annotated[Path | None, _running("The stimuli that columns a, b and x name.")] = None,
    tier: Annotated[str | None, _running("word or phone.", show_default="word")] = None,
    pool: Annotated[bool, _running("Normalise over all speakers together.", "--pool")] = False,
    stage: Annotated[int | None, _running("The snapshot.", show_default="the last")] = None,
    distance: Annotated[str, _running("angular or euclidean.")] = "angular",
    changes: Changes = None,
) -> None:
    """Rank models by how well they predict people's answers to ABX trials."""
    from secondear import api
    from secondear.corpus.stimuli import read_stimuli

    if out and out.exists() and not out.is_dir():
        raise UserError(f"--out takes a folder, and {out} is a file.")
    if out and any(trials.samefile(own) for own in out.glob("fit-*.csv")):
        raise UserError(f"--out could overwrite the input {trials}. Choose another folder.")
    found = api.fit(
        trials,
        run=_named(run or [], "--run"),
        speech=read_stimuli(speech, read_settings(changes)) if speech else None,
        hearing={"tier": tier, "pool": pool, "stage": stage, "distance": distance},
        models=model or (),
        listener=listener,
        correct=correct,
        response=response,
        contrast=contrast or None,
        item=item or None,
        position=position,
        trial=trial,
        dataset=dataset,
        group=group,
        where=where or (),
        native=[_named(pair.split(","), "--native") for pair in native or ()],
        flip=flip or (),
        binary=binary,
        bootstrap=bootstrap,
        resample=resample or (),
        seed=seed,
    )
    for note in found.notes:
        print(f"note: {note}", file=sys.stderr)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for name, table in found.tables.items():
            api.write_table(table, out / f"fit-{name}.csv")
    if as_json:
        _print_json(found)
    else:
        _print_tables(found)


def _named(given: list[str], option: str) -> dict[str, str]:
    """From NAME=MODEL, or from MODEL, which is then its own name."""
    named = {text.split("=", 1)[0].strip(): text.split("=", 1)[-1].strip() for text in given}
    if len(named) < len(given):
        raise UserError(f"{option} has the same name twice: {', '.join(given)}.")
    return named


def _print_json(found: "Fit") -> None:
    answer = {key: value for key, value in vars(found).items() if key != "tables"}
    for name in ("models", "differences", "ceiling", "dropped"):
        answer[name] = json.loads(found.tables[name].to_json(orient="records", double_precision=15))
    answer["models"] = {row.pop("model"): row for row in answer["models"]}
    print(json.dumps(answer, indent=2))


def _print_tables(found: "Fit") -> None:
    import pandas as pd

    from secondear.analysis.display import with_interval

    models, differences, ceiling = (
        found.tables[name].drop(columns="synthetic", errors="ignore")
        for name in ("models", "differences", "ceiling")
    )
    dropped = len(found.tables["dropped"])
    print(
        f"{found.n:,} {'graded ' * found.graded}answers ({dropped:,} dropped), "
        f"{found.listeners:,} listeners, {found.items:,} items, {found.contrasts:,} contrasts"
        f"{'; synthetic speech' * found.synthetic}"
    )
    print("Columns:", ", ".join(f"{role}={'+'.join(own)}" for role, own in found.columns.items()))
    terms = [role for role in ("listener", "position", "trial", "dataset") if role in found.columns]
    print(f"Probit on {', '.join(terms)}: log-likelihood {found.baseline_log_likelihood:z.1f}")
    if found.bootstrap:
        print(f"95% intervals from {found.bootstrap:,} samples of {' and '.join(found.resampled)}")

    shown = models[["model", "slope"]].assign(
        log_likelihood=[with_interval(v, pd.NA, pd.NA, 1) for v in models["log_likelihood"]]
    )
    for measure, places in _PLACES.items():
        if models[measure].notna().any():
            rows = models[[measure, f"{measure}_low", f"{measure}_high"]].to_numpy()
            shown[measure] = [with_interval(value, low, high, places) for value, low, high in rows]
    show_table(shown, "Fit to people, best first (gain: the log-likelihood that the delta adds)")

    best = models["model"].iloc[1:] if len(models) <= 1 + MOST_CROSSED else [models["model"][1]]
    rows = differences[differences["first"].isin(best) | differences["measure"].eq("native_effect")]
    if len(rows):
        sizes = [
            with_interval(r.estimate, r.low, r.high, _PLACES[r.measure]) for r in rows.itertuples()
        ]
        shown = rows[["measure", "first", "second"]].assign(difference=sizes, p_holm=rows["p_holm"])
        show_table(shown, "Differences (first minus second); only p_holm is corrected")
    if len(ceiling):
        show_table(ceiling, "Noise ceiling")
