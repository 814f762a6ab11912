"""Made-up token tables, for logic that never opens the audio."""

import pandas as pd


def spoken(words, corpus="c", language="xx", sex=None, recordings=1, phone_seconds=0.1):
    """Tokens from {speaker: [word, ...]}. Each letter is a phone."""
    rows = []
    for speaker, said in words.items():
        for n, word in enumerate(said):
            recording = f"{speaker}/{n * recordings // len(said)}"
            shared = {
                "corpus": corpus,
                "recording": recording,
                "audio": f"/{corpus}/{recording}.wav",
                "digest": f"{corpus}/{recording}",
                "channel": 0,
                "speaker": speaker,
                "language": language,
                "previous": "#",
                "next": "#",
                "synthetic": False,
                "sex": (sex or {}).get(speaker, ""),
            }
            name, start = f"{corpus}/{recording}/w{n}", 2.0 * n
            edges = [start + phone_seconds * k for k in range(len(word) + 1)]
            rows.append(
                shared
                | {"id": name, "tier": "word", "label": word, "start": start, "end": edges[-1]}
                | {"word": "", "pronunciation": " ".join(word)}
            )
            rows += [
                shared
                | {"id": f"{name}p{k}", "tier": "phone", "label": phone, "word": name}
                | {"start": edges[k], "end": edges[k + 1], "pronunciation": ""}
                for k, phone in enumerate(word)
            ]
    return pd.DataFrame(rows)
