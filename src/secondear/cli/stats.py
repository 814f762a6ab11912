"""`secondear stats`: a mixed model of any table."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

_HEADINGS = {
    "anova": "Type III tests (Satterthwaite)",
    "coefficients": "Coefficients, with 95% intervals",
    "variances": "Variances and covariances",
    "pairwise": "Pairwise differences (first minus second); only p_holm is corrected",
    "likelihood_ratio": "Likelihood ratio (both models by ML)",
}


def stats(
    table: Annotated[Path, typer.Argument(help="A CSV, TSV or xlsx file, a row per observation.")],
    formula: Annotated[str, typer.Argument(help="Such as 'error ~ ratio + (1|seed)'.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
    ml: Annotated[bool, typer.Option("--ml", help="Fit by maximum likelihood, not REML.")] = False,
    pairwise: Annotated[
        list[str] | None, typer.Option(metavar="FACTOR", help="Compare all its levels (Holm).")
    ] = None,
    against: Annotated[
        str | None, typer.Option(metavar="FORMULA", help="Likelihood ratio to a simpler model.")
    ] = None,
    where: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN=VALUE", help="Use only these rows.")
    ] = None,
) -> None:
    """Fit a linear mixed model, with type III Satterthwaite tests."""
    from secondear.analysis.display import as_text
    from secondear.analysis.formula import parse_formula
    from secondear.analysis.selection import select_rows
    from secondear.analysis.statistics import mixed_model
    from secondear.core.tables import read_table

    rows = read_table(table, required=parse_formula(formula).columns)
    rows = select_rows(rows, where or (), str(table))
    found = mixed_model(rows, formula, not ml, pairwise or (), against, str(table))
    for note in found.notes:
        print(f"note: {note}", file=sys.stderr)
    if as_json:
        answer = {key: value for key, value in vars(found).items() if key != "tables"}
        for name, part in found.tables.items():
            part = part.astype(object).where(part.notna(), None)
            keyed = "term" in part
            answer[name] = (
                part.set_index("term").to_dict("index") if keyed else part.to_dict("records")
            )
        print(json.dumps(answer, indent=2))
        return
    singular = ", singular" if found.singular else ""
    print(
        f"{found.formula}\n{found.method}, {found.n:,} rows ({found.dropped:,} dropped){singular}"
    )
    for name, part in found.tables.items():
        if len(part):
            print(f"\n{_HEADINGS[name]}\n{as_text(part, digits=5).to_string(index=False)}")
