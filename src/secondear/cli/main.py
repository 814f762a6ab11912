"""The `secondear` command."""

import sys

import typer

from secondear.cli import abx, copy, corpus, embed, features, fit, run, search, stats
from secondear.core.errors import UserError

app = typer.Typer(
    help="Predict how people hear a second language.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(run.run)
app.command()(copy.copy)
app.add_typer(corpus.app, name="corpus")
app.command()(features.features)
app.command()(embed.embed)
app.command()(abx.abx)
app.command()(stats.stats)
app.command()(fit.fit)
app.command()(search.search)
app.command()(run.status)
app.command()(run.ui)


def main() -> None:
    try:
        app()
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1)
