"""Time secondear and its peers on the same work, and write benchmarks/results.json.

    make bench ARGS="[ROW]... [--speech CORPUS]"

Rows that are named replace only their own results. Without --speech, the speech is synthetic.
"""

import argparse
import json
import os
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from abx import abx_dtw, abx_vectors
from cae import cae_step
from hmm import hmm_em
from mfcc import mfcc
from quality import cae_to_quality

from secondear.corpus.synthesis import SyntheticWords, synthesise

RESULTS = Path(__file__).with_name("results.json")
ROWS = ("cae_step", "cae_to_quality", "hmm_em", "abx_vectors", "abx_dtw", "mfcc")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=f"Any of {', '.join(ROWS)}; by default, all.")
    parser.add_argument("--speech", type=Path, help="An aligned English corpus.")
    parser.add_argument("--peers", type=Path, default=Path(".peers"), help="Made by peers.sh.")
    given = parser.parse_args()
    if unknown := set(given.rows) - set(ROWS):
        parser.error(f"no such row: {', '.join(unknown)}")
    python, kaldi = given.peers.absolute() / "python/bin/python", given.peers / "kaldi/bin"
    if not kaldi.exists():
        print(f"Kaldi is not in {kaldi}, so its rows are left out.", file=sys.stderr)
        kaldi = None

    with TemporaryDirectory() as scratch:
        os.environ["SECONDEAR_HOME"] = scratch

        @cache
        def speech() -> Path:
            spec = SyntheticWords(language="en", role="train", words=500, tokens_per_word=8)
            return given.speech or synthesise(spec, Path(scratch, "speech")).parent

        work = {
            "cae_step": lambda: cae_step(corpus=speech()),
            "cae_to_quality": lambda: cae_to_quality(given.speech),
            "hmm_em": lambda: hmm_em(python, kaldi),
            "abx_vectors": lambda: abx_vectors(python),
            "abx_dtw": lambda: abx_dtw(speech(), python),
            "mfcc": lambda: mfcc(speech(), kaldi),
        }
        rows = json.loads(RESULTS.read_text()) if given.rows and RESULTS.exists() else []
        for name in given.rows or ROWS:
            print(f"Timing {name}", file=sys.stderr)
            timed = work[name]()
            rows = [row for row in rows if row["name"] != name] + timed
            rows.sort(key=lambda row: ROWS.index(row["name"]))
            RESULTS.write_text(json.dumps(rows, indent=1) + "\n")
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
