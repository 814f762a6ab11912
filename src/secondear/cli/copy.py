"""`secondear copy`."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer


def copy(
    experiment: Annotated[
        str | None, typer.Argument(help="A built-in name. Without one, they are listed.")
    ] = None,
    file: Annotated[Path | None, typer.Argument(help="A new file; else my-NAME.yaml.")] = None,
) -> None:
    """Write a built-in experiment out as a commented file to edit, or list them all."""
    from secondear.experiment.copying import built_ins, write_copy

    if experiment is None:
        titles = built_ins()
        for name, title in titles.items():
            print(f"{name:{max(map(len, titles))}}  {title}")
        return
    file = file or Path(f"my-{experiment}.yaml")
    write_copy(experiment, file)
    # A bare name would be taken for the built-in one.
    path = shlex.quote(str(file) if file.suffix else str(file.absolute()))
    print(f"Wrote {file}. Edit it, then: secondear run {path}", file=sys.stderr)
