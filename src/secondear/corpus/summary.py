"""What a corpus holds, for someone deciding whether it will do."""

import pandas as pd

from secondear.core.errors import UserError, some
from secondear.core.tokens import Tokens
from secondear.corpus.phones import inventory_of, recognise
from secondear.corpus.read import Reading

PHONES_SHOWN = 200


def by_speaker(tokens: Tokens) -> pd.DataFrame:
    """A row to each speaker: sex if known, recordings, tokens on each tier, minutes of speech."""
    tiers = (tokens.end - tokens.start).groupby([tokens.speaker, tokens.tier])
    speakers = tokens.groupby("speaker")
    table = tiers.size().unstack(fill_value=0).add_suffix("s")
    table.insert(0, "recordings", speakers.recording.nunique())
    if "sex" in tokens:
        table.insert(0, "sex", speakers.sex.first())
    minutes = tiers.sum().groupby("speaker").max() / 60
    return table.assign(minutes=minutes).rename_axis(columns=None).reset_index()


def describe(reading: Reading, phone_set: str = "auto") -> dict[str, str]:
    """Headings and their texts."""
    tokens, speakers = reading.tokens, by_speaker(reading.tokens)
    minutes, sexes = speakers.minutes.sum(), speakers.get("sex", pd.Series(dtype="str"))
    known = [f"{count} {sex}" for sex, count in sexes.value_counts().items() if sex]
    facts = {
        "Speakers": f"{len(speakers):,}" + (f" ({', '.join(known)})" if known else ""),
        "Recordings": f"{tokens.recording.nunique():,}",
        "Speech": f"{minutes / 60:,.2f} hours ({minutes:,.1f} minutes)",
    }
    if share := tokens.synthetic.mean():
        facts["Synthetic"] = f"{share:.0%} of tokens"
    for tier, labels in sorted(tokens.label.groupby(tokens.tier), reverse=True):
        facts[f"{tier}s".capitalize()] = f"{len(labels):,} tokens of {labels.nunique():,} types"

    words = tokens.loc[tokens.tier == "word", ["label", "speaker"]]
    pairs, within = _pairs(words.label.value_counts()), _pairs(words.value_counts())
    facts["Same-word pairs"] = f"{pairs:,} ({pairs - within:,} across speakers)"
    if inventory := inventory_of(tokens):
        phones = [f"{phone} {count:,}" for phone, count in inventory.most_common()]
        facts["Inventory"] = some(phones, PHONES_SHOWN)
        facts["Phone set"] = _phone_set(inventory) if phone_set == "auto" else phone_set
    for tier, rows in reading.left_out.sort_values("count", ascending=False).groupby("tier"):
        marks = [f"{k or '(blank)'} {n:,}" for k, n in zip(rows.label, rows["count"], strict=True)]
        facts[f"Left out of {tier}s"] = some(marks, 20)
    return facts


def _phone_set(inventory: dict[str, int]) -> str:
    try:
        return recognise(inventory) or "unknown, so give a table with the phone_set setting"
    except UserError:
        return "ambiguous, so name it with the phone_set setting"


def _pairs(counts: pd.Series) -> int:
    return int((counts * (counts - 1) // 2).sum())
