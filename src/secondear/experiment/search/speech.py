"""The speech of a search: split as for a run, and then with every test speaker taken out."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd

from secondear.core.store import Step
from secondear.corpus.splits import Part, Role
from secondear.experiment.corpora import Corpus
from secondear.experiment.schema import Experiment
from secondear.experiment.speech import Speech


@dataclass(frozen=True)
class Tuning:
    """All that a trial is told of the speech. It is light, and so can be sent to any node.

    Its corpora hold no test speaker. So no frames are computed for one, none can be asked for,
    and none enters a normalisation.
    """

    corpora: dict[str, Corpus]
    # The role, language and corpus of each part, and whether its speakers are seen in training.
    parts: list[tuple[Role, str, str, bool]]
    ids: Step

    @classmethod
    def of(cls, speech: Speech) -> "Tuning":
        """A trial is one model, so it has each language's first training corpus."""
        first = {part.language: part for part in reversed(speech.parts) if part.role == "train"}
        parts = [p for p in speech.parts if p.role == "dev" or p is first.get(p.language)]
        ids = pd.concat([part.tokens[["id"]].assign(part=n) for n, part in enumerate(parts)])
        corpora = {
            name: speech.corpora[name].only(
                pd.concat([part.tokens["id"] for part in parts if part.corpus == name])
            )
            for name in dict.fromkeys(part.corpus for part in parts)
        }
        return cls(
            corpora,
            [(part.role, part.language, part.corpus, part.seen_speakers) for part in parts],
            Step.of("parts", ids, partial(_save, ids)).finished(),
        )

    def speech(self, experiment: Experiment) -> Speech:
        ids = pd.read_parquet(self.ids.result() / "ids.parquet")
        tokens = {name: corpus.tokens() for name, corpus in self.corpora.items()}
        parts = []
        for n, (role, language, corpus, seen) in enumerate(self.parts):
            own = tokens[corpus]["id"].isin(ids["id"][ids["part"] == n])
            parts.append(Part(role, language, corpus, tokens[corpus][own], seen))
        return Speech(experiment, self.corpora, parts, [])


def _save(ids: pd.DataFrame, folder: Path) -> None:
    ids.to_parquet(folder / "ids.parquet", index=False)
