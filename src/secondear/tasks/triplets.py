"""What the tasks share in handing over their trials."""

import numpy as np
import pandas as pd

from secondear.core.tokens import Tokens

# What X must be, for the notes that explain an absent score.
NEEDS = {
    "across": "a second speaker who says the same thing",
    "within": "a speaker who says the same thing twice",
}


def keep_used(tokens: Tokens, used: np.ndarray) -> tuple[Tokens, np.ndarray]:
    """The tokens at the row positions `used`, and the new position of each old one."""
    keep = np.zeros(len(tokens), bool)
    keep[used] = True
    return tokens[keep].reset_index(drop=True), np.cumsum(keep) - 1


def by_id(table: pd.DataFrame, tokens: Tokens, roles: str = "abx") -> pd.DataFrame:
    """`table` with the row positions in its columns `roles` replaced by token ids."""
    return table.assign(**{role: tokens["id"].array[table[role].to_numpy()] for role in roles})
