"""Consonant identification: hear a VCV, and choose one of the listener's categories."""

from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from secondear.core.errors import NoTrialsError
from secondear.core.keys import generator
from secondear.core.percepts import PerceptKind, Percepts
from secondear.core.task import Responses, Task, Trials
from secondear.core.tokens import Tokens
from secondear.exposure.vcv import balanced, counted


class IdentificationTask(Task):
    takes: ClassVar[tuple[PerceptKind, ...]] = ("scores",)

    kind: Literal["identification"] = "identification"
    # Tokens of each consonant, balanced for stress, vowel context and talker. None takes all.
    per_consonant: int | None = Field(None, ge=1)

    def describe(self) -> str:
        tokens = "each session's tokens" if self.source == "next_stage" else f"{self.source} tokens"
        count = f" ({self.per_consonant} of each consonant)" if self.per_consonant else ""
        return f"listeners named the consonant of {tokens}{count}; consonants weigh the same."

    def trials(self, tokens: Tokens) -> Trials:
        vcvs = tokens[tokens["tier"] == "vcv"].reset_index(drop=True)
        if vcvs.empty:
            raise NoTrialsError("Identification needs VCV tokens, and the test speech has none.")
        notes = []
        if size := self.per_consonant:
            counts = vcvs["label"].value_counts()
            if len(few := counts[counts < size]):
                notes.append(f"Consonants with fewer than {size} test tokens: {counted(few)}.")
            chosen = [
                pool.iloc[balanced(pool, 1, min(size, len(pool)), generator("test", label))[0]]
                for label, pool in vcvs.groupby("label")
            ]
            vcvs = pd.concat(chosen).sort_index().reset_index(drop=True)
        counts = vcvs.groupby("label").agg(trials=("id", "size"), talkers=("speaker", "nunique"))
        return Trials(vcvs, counts.reset_index(names="consonant"), notes=notes)

    def respond(self, trials: Trials, percepts: Percepts) -> Responses:
        tokens, scores = trials.tokens, percepts.array
        percepts.require_finite(tokens)
        # A tie is a guess, the same for every listener, and not a win for the first category.
        guesses = generator("ties").random(scores.shape)
        choice = np.where(scores == scores.max(axis=1, keepdims=True), guesses, -1).argmax(axis=1)
        answers = pd.DataFrame(
            {
                "token": tokens["id"],
                "talker": tokens["speaker"],
                "pronunciation": tokens["pronunciation"],
                "stimulus": tokens["label"],
                "response": np.array(percepts.categories)[choice],
            }
        )
        answers["correct"] = answers["stimulus"] == answers["response"]
        accuracy = 100 * answers.groupby("stimulus")["correct"].mean().mean()
        confusions = answers.groupby(["stimulus", "response"]).size().reset_index(name="count")
        summary = pd.DataFrame({"metric": ["accuracy"], "value": [accuracy], "n": [len(answers)]})
        return Responses(summary, answers, {"confusions": confusions})
