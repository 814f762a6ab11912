"""`secondear embed`: a listener hears new speech."""

import sys
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from secondear.cli.corpus import Changes, read_settings


def embed(
    model: Annotated[
        str,
        Argument(
            help="A run's name, a key from models.csv, or a checkpoint folder. For a listener "
            "that learns nothing, its kind (mfcc, downsample, huggingface) or a YAML file of it."
        ),
    ],
    speech: Annotated[Path, Argument(help="A corpus, a folder of audio files, or one file.")],
    out: Annotated[Path | None, Option(help="A CSV file.", show_default="stdout")] = None,
    trials: Annotated[
        Path | None, Option(help="Answer these ABX trials (columns a, b and x) instead.")
    ] = None,
    tier: Annotated[str | None, Option(help="word or phone.", show_default="word")] = None,
    pool: Annotated[bool, Option("--pool", help="Normalise over all speakers together.")] = False,
    stage: Annotated[int | None, Option(help="The snapshot.", show_default="the last")] = None,
    distance: Annotated[str, Option(help="For --trials: angular or euclidean.")] = "angular",
    changes: Changes = None,
) -> None:
    """Write each token's embedding, or the model's answers to trials that people heard."""
    from secondear import api
    from secondear.core.errors import UserError
    from secondear.corpus.stimuli import read_stimuli

    if out and out.exists() and any(out.samefile(own) for own in (speech, trials) if own):
        raise UserError(f"--out would overwrite the input {out}. Choose another name.")
    if out and out.suffix.lower() not in (".csv", ""):
        raise UserError(f"--out is written as CSV, so name it {out.with_suffix('.csv')}.")
    tokens = read_stimuli(speech, read_settings(changes))
    options: dict[str, Any] = {"tier": tier, "pool": pool, "stage": stage}
    if trials:
        options["distance"] = distance
        table = api.score_trials(model, tokens, trials, **options)
    else:
        table = api.embed(model, tokens, **options)
    api.write_table(table, out or sys.stdout)
