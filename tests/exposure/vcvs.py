"""Tables of VCV tokens with no audio."""

from itertools import product

import pandas as pd

from secondear.core.tokens import COLUMNS


def table(rows, **shared):
    """Tokens from a few columns each; every other column has a plain value."""
    plain = dict.fromkeys(COLUMNS, "") | {
        "corpus": "c",
        "recording": "r",
        "speaker": "s",
        "channel": 0,
        "start": 0.0,
        "end": 0.5,
        "synthetic": True,
    }
    return pd.DataFrame([plain | {"id": f"t{n}"} | shared | row for n, row in enumerate(rows)])


def vcvs(consonants, talkers, vowels="aiu", stresses=("initial", "final"), corpus="c"):
    """Each talker says each VCV with each stress, in a file of its own."""
    rows = []
    for talker, v1, c, v2, stress in product(range(talkers), vowels, consonants, vowels, stresses):
        name = f"s{talker}/{v1}{c}{v2}-{stress}"
        rows.append(
            {
                "id": f"{corpus}/{name}/v0",
                "recording": name,
                "audio": f"/speech/{name}.wav",
                "speaker": f"s{talker}",
                "label": c,
                "pronunciation": f"{v1} {c} {v2}",
                "stress": stress,
            }
        )
    return table(rows, tier="vcv", corpus=corpus)
