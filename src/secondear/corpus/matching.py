"""Cut training corpora to the same speakers, sexes and speech per speaker."""

import numpy as np
import pandas as pd

from secondear.core.keys import generator
from secondear.core.tokens import Tokens
from secondear.corpus.splits import speakers_of, whole_items, with_parts

SEXES = ("f", "m")


def match(corpora: dict[str, Tokens]) -> tuple[dict[str, Tokens], list[str]]:
    """Matched subsets, and notes on what was cut and on what could not be matched.

    Speakers are paired across corpora by sex, then by how much they say. Each keeps a random
    choice of words that lasts as long as the speech of the partner who says least.
    """
    speakers = {name: speakers_of(tokens) for name, tokens in corpora.items()}
    chosen, notes = _partners(speakers)
    budgets = np.min([table["seconds"].to_numpy() for table in chosen.values()], axis=0)
    matched = {}
    for name, tokens in corpora.items():
        matched[name] = _cut(tokens, pd.Series(budgets, chosen[name].index))
        before, after = speakers[name], speakers_of(matched[name])
        if len(matched[name]) < len(tokens):
            notes.append(
                f"Matching kept {len(after)} of the {len(before)} training speakers of {name}, and "
                f"{after['seconds'].sum() / 60:.1f} of {before['seconds'].sum() / 60:.1f} minutes."
            )
    return matched, notes


def _partners(speakers: dict[str, pd.DataFrame]) -> tuple[dict[str, pd.DataFrame], list[str]]:
    """Equally many speakers from each corpus, in an order that lines partners up."""
    ranked = {
        name: table.sort_values("seconds", ascending=False, kind="stable")
        for name, table in speakers.items()
    }
    fewest = min(map(len, ranked.values()))
    shared = {sex: min((table["sex"] == sex).sum() for table in ranked.values()) for sex in SEXES}
    unknown = [name for name, table in ranked.items() if not table["sex"].isin(SEXES).all()]
    # Matching sex is not worth more than half of the speakers.
    if 2 * sum(shared.values()) >= fewest:
        return {
            name: pd.concat([table[table["sex"] == sex].head(shared[sex]) for sex in SEXES])
            for name, table in ranked.items()
        }, []
    why = f"it is not recorded in {', '.join(unknown)}" if unknown else "they differ too much"
    note = f"{' and '.join(ranked)} could not be matched in the speakers' sex: {why}."
    return {name: table.head(fewest) for name, table in ranked.items()}, [note]


def _cut(tokens: Tokens, budgets: pd.Series) -> Tokens:
    items = whole_items(tokens)
    items = items.iloc[generator("match").permutation(len(items))]
    seconds = items["end"] - items["start"]
    said_before = seconds.groupby(items["speaker"]).cumsum() - seconds
    return with_parts(tokens, items[said_before < items["speaker"].map(budgets) - 1e-6])
