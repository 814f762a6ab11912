"""Made-up tokens for the tasks' tests."""

import numpy as np
import pandas as pd

from secondear.core.percepts import Percepts
from secondear.core.tokens import COLUMNS


def spoken(words, language="en"):
    """Words and their phones from (speaker, label, pronunciation[, seconds]), pauses between."""
    rows = []
    for n, (speaker, label, pronunciation, *rest) in enumerate(words):
        seconds, phones = rest[0] if rest else 0.5, ["#", *pronunciation.split(), "#"]
        word = {
            "id": f"{language}{n}",
            "speaker": speaker,
            "start": 2.0 * n,
            "end": 2 * n + seconds,
        }
        word |= {"recording": speaker, "audio": f"/speech/{speaker}/{label}{n}.wav"}
        rows.append(word | {"tier": "word", "label": label, "pronunciation": pronunciation})
        for k in range(1, len(phones) - 1):
            phone = {
                "id": f"{word['id']}.{k}",
                "tier": "phone",
                "label": phones[k],
                "word": word["id"],
            }
            rows.append(word | phone | {"previous": phones[k - 1], "next": phones[k + 1]})
    tokens = pd.DataFrame(rows).reindex(columns=COLUMNS, fill_value="").fillna("")
    return tokens.assign(corpus=language, language=language, channel=0, synthetic=True)


def noise(tokens, dimensions=4):
    return Percepts(np.random.default_rng(0).normal(size=(len(tokens), dimensions)).astype("f4"))


def perfect(tokens, column="label"):
    code, names = pd.factorize(tokens[column])
    return Percepts(np.eye(len(names), dtype="f4")[code])


def scores(responses):
    return responses.scores.set_index("variant")["value"].to_dict()
