"""`secondear abx`: the ABX error of anyone's features."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def abx(
    items: Annotated[Path, Argument(help="A ZeroSpeech .item file, or a CSV, TSV or xlsx table.")],
    feature_dir: Annotated[Path, Argument(help="Holds <file>.npy: frames, or one embedding.")],
    on: Annotated[str, Option(metavar="COL", help="The same in A and X, and different in B.")],
    by: Annotated[list[str] | None, Option(metavar="COL", help="The same in A, B and X.")] = None,
    across: Annotated[
        list[str] | None, Option(metavar="COL", help="The same in A and B, and different in X.")
    ] = None,
    distance: Annotated[
        str, Option(help="angular (or cosine), euclidean, kl_symmetric or identical.")
    ] = "angular",
    pooling: Annotated[str, Option(help="dtw aligns frames; mean or hamming pools them.")] = "dtw",
    frequency: Annotated[float, Option(help="Frames per second.")] = 100,
    first_centre: Annotated[
        float | None, Option(help="The time of frame 0, in s.", show_default="half a frame")
    ] = None,
    max_group: Annotated[int | None, Option(help="Sample A, B and X down to this many.")] = None,
    x_speakers: Annotated[int | None, Option(help="Take X from this many ACROSS values.")] = None,
    order: Annotated[
        str, Option(help="Of averaging: speakers-first, or contexts-first as in ZeroSpeech.")
    ] = "speakers-first",
    speaker: Annotated[
        str | None, Option(metavar="COL", help="The column of speakers.", show_default="speaker")
    ] = None,
    bootstrap: Annotated[int, Option(help="Samples for a 95% interval.")] = 0,
    resample: Annotated[str, Option(help="For the interval: speakers or contexts.")] = "speakers",
    seed: Annotated[int, Option(help="For subsampling and the bootstrap.")] = 0,
    cells: Annotated[Path | None, Option(help="Write each cell's error to this CSV.")] = None,
    contrasts: Annotated[Path | None, Option(help="Write each contrast's to this CSV.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
) -> None:
    """Score frames or embeddings by ABX discrimination."""
    from secondear.core.errors import UserError
    from secondear.core.tables import read_table, write_table
    from secondear.corpus.items import read_items
    from secondear.tasks.own_features import score_abx

    for target in (cells, contrasts):
        if target and (not target.parent.is_dir() or target.resolve() == items.resolve()):
            raise UserError(f"Cannot write {target}: its folder is missing, or it is the items.")
    if items.suffix.lower() in (".csv", ".tsv", ".xlsx"):
        table = read_table(items, ["file"], ["onset", "offset"], aliases={"#file": "file"})
    else:
        table = read_items(items)
    found = score_abx(
        table,
        feature_dir,
        on,
        by or (),
        across or (),
        distance="angular" if distance == "cosine" else distance,
        pooling=pooling,
        frequency=frequency,
        first_centre=first_centre,
        max_group=max_group,
        x_speakers=x_speakers,
        order=order,
        bootstrap=bootstrap,
        resample=resample,
        seed=seed,
        **({"speaker": speaker} if speaker else {}),
    )
    for note in found.notes:
        print(f"note: {note}", file=sys.stderr)
    if cells:
        write_table(found.cells, cells)
    if contrasts:
        write_table(found.contrasts, contrasts)
    method = f"{distance} distance, {pooling}, averaged {order}"
    if as_json:
        answer = {"error": found.error, "cells": len(found.cells), "triplets": found.triplets}
        print(json.dumps(answer | ({"interval": found.interval} if found.interval else {})))
        print(method, file=sys.stderr)
        return
    print(f"ABX error {found.error:.2f}%")
    if found.interval:
        print(f"95% interval {found.interval[0]:.2f} to {found.interval[1]:.2f}, over {resample}")
    print(f"{len(found.cells):,} cells, {found.triplets:,} triplets; {method}")
