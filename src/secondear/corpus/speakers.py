"""What is known of the speakers: `speakers.csv`, and one spelling for sex and for synthetic."""

from pathlib import Path

import pandas as pd

from secondear.core.errors import some
from secondear.core.tables import read_table
from secondear.core.tokens import COLUMNS, Tokens
from secondear.corpus.source import Source

TABLES = ("speakers.csv", "speakers.tsv", "speakers.xlsx")
ALIASES = {"gender": "sex", "talker": "speaker"}
SEXES = {"female": "f", "woman": "f", "w": "f", "male": "m", "man": "m"}
SEXES |= dict.fromkeys(("na", "n/a", "unknown", "?"), "")
TRUTHS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True)
TRUTHS |= dict.fromkeys(("false", "f", "no", "n", "0", "0.0", ""), False)


def with_speakers(tokens: Tokens, source: Source) -> Tokens:
    """Tokens with the columns of the speakers' table, where the annotation left them empty."""
    if path := _table(source, set(tokens.speaker.unique())):
        with source.problems.caught(path):
            tokens = _joined(tokens, path, source)
    if "sex" in tokens:
        tokens["sex"] = tokens.sex.str.lower().replace(SEXES)
        if other := sorted(set(tokens.sex.unique()) - {"f", "m", ""}):
            message = f"sex is kept as written where it is not f or m: {some(other)}."
            source.problems.warn(path or source.path, 0, message)
    written = tokens.synthetic.str.lower()
    if unclear := sorted(set(written.unique()) - set(TRUTHS)):
        message = f"synthetic must be true or false, not {some(unclear)}."
        source.problems.error(source.path, 0, message)
    return tokens.assign(synthetic=written.isin([text for text, true in TRUTHS.items() if true]))


def _table(source: Source, speakers: set[str]) -> Path | None:
    # One speaker's folder takes its facts from the corpus that it is in.
    folders = [source.root, *([source.root.parent] if speakers == {source.root.name} else [])]
    names = [spelling for name in TABLES for spelling in (name, name.title(), name.upper())]
    return next((f / name for f in folders for name in names if (f / name).is_file()), None)


def _joined(tokens: Tokens, path: Path, source: Source) -> Tokens:
    optional = ["sex", "language", "synthetic"]
    table = read_table(path, ["speaker"], optional=optional, aliases=ALIASES).drop_duplicates()
    for line, speaker in table.speaker[table.speaker.duplicated()].items():
        source.problems.error(path, line, f"the speaker '{speaker}' has two rows that differ.")
    table = table.drop_duplicates("speaker").set_index("speaker")
    codes, speakers = pd.factorize(tokens.speaker)
    if absent := sorted(set(speakers) - set(table.index)):
        source.problems.warn(path, 0, f"has no row for {some(absent)}.")
    for name, column in table.reindex(speakers, fill_value="").items():
        if name in COLUMNS and name not in optional:
            source.problems.warn(path, 0, f"the column '{name}' is ignored: tokens have their own.")
        elif name:
            known = pd.Series(column.array.take(codes))
            tokens[name] = tokens[name].mask(tokens[name] == "", known) if name in tokens else known
    return tokens
