"""The language probe: can a linear classifier tell a word's language from its vector?"""

from typing import ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic import Field

from secondear.core.errors import NoTrialsError
from secondear.core.keys import generator
from secondear.core.percepts import PerceptKind, Percepts
from secondear.core.task import Responses, Task, Trials
from secondear.core.tokens import Tokens
from secondear.tasks.contrasts import tier
from secondear.tasks.triplets import keep_used

_FEWEST_WORDS = 10


class ProbeTask(Task):
    """Logistic regression on equal numbers of words from each of `languages`.

    A random split can succeed by recognising voices or words, so the variant `unseen` tests on
    speakers and word types that the classifier has not met.
    """

    takes: ClassVar[tuple[PerceptKind, ...]] = ("vectors",)

    kind: Literal["probe"] = "probe"
    # Per language.
    words: int = Field(5000, ge=_FEWEST_WORDS)
    test_share: float = Field(0.2, ge=0.1, le=0.9)
    # How many words of each language the details place on the first two principal components.
    projected: int = Field(200, ge=1)
    seed: int = 0

    def describe(self) -> str:
        return (
            f"logistic regression told the language of up to {self.words:,} words each, of which "
            f"{self.test_share:.0%} were held out to score it."
        )

    def trials(self, tokens: Tokens) -> Trials:
        rng = generator("probe", self.seed)
        words = tier(tokens, "word").sample(frac=1, random_state=rng)
        sizes = words["language"].value_counts()
        sizes = sizes.reindex(sorted({*self.languages, *sizes.index}), fill_value=0)
        if len(sizes) < 2 or sizes.min() < _FEWEST_WORDS:
            held = ", ".join(f"{n:,} in '{language}'" for language, n in sizes.items())
            raise NoTrialsError(
                f"The probe needs {_FEWEST_WORDS} words in each of two or more languages, and has "
                f"{held}. Name them in `languages`, and give speech for each."
            )
        count = min(self.words, sizes.min())
        tested = round(count * self.test_share)
        notes = [f"The probe uses {count:,} words per language: '{sizes.idxmin()}' has no more."]
        notes = notes if count < self.words else []

        # A token of every type before a second of any, or a few common words would stand for all.
        repeats = words.groupby(["language", "label"]).cumcount().sort_values(kind="stable")
        sample = words[
            words.index.isin(words.loc[repeats.index].groupby("language").head(count).index)
        ]
        held_out = sample.groupby("language").cumcount() < tested
        parts = {("random", "train"): sample[~held_out], ("random", "test"): sample[held_out]}
        spelling = words["label"].str.lower()
        new_voice, new_word = (self._new(words, of, rng) for of in (words["speaker"], spelling))
        train = _balanced(words[~new_voice & ~new_word], len(sizes), count - tested)
        test = _balanced(words[new_voice & new_word], len(sizes), tested)
        if len(train) and len(test):
            parts |= {("unseen", "train"): train, ("unseen", "test"): test}
        else:
            voices = words.groupby("language")["speaker"].nunique()
            notes.append(
                "No score on unseen speakers and words: each language needs two or more of both. "
                f"Speakers: {', '.join(f'{name} {n:,}' for name, n in voices.items())}."
            )

        table = pd.concat(parts, names=["split", "role", "token"])[["language", "speaker"]]
        table = table.reset_index()
        counts = table.groupby(["split", "role", "language"])["speaker"]
        counts = counts.agg(words="size", speakers="nunique").reset_index()
        kept, row = keep_used(tokens, table["token"].to_numpy())
        table = table.drop(columns="speaker").assign(token=row[table["token"]])
        return Trials(kept, counts, {"words": table}, notes)

    def respond(self, trials: Trials, percepts: Percepts) -> Responses:
        from sklearn.decomposition import PCA
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler

        percepts.require_finite(trials.tokens)
        vectors, words = np.asarray(percepts.array, float), trials.tables["words"]
        tested = []
        for _, own in words.groupby("split"):
            train, test = (own[own["role"] == role] for role in ("train", "test"))
            # Standardised, so that the penalty does not favour a listener with larger numbers.
            model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
            model.fit(vectors[train["token"]], train["language"].to_numpy())
            tested.append(test.assign(response=model.predict(vectors[test["token"]])))
        answers = pd.concat(tested, ignore_index=True).drop(columns="role")
        answers["correct"] = (answers["response"] == answers["language"]).astype(float)
        answers["token"] = trials.tokens["id"].array[answers["token"].to_numpy()]
        scores = pd.DataFrame(
            {
                "metric": "accuracy",
                "value": 100 * own["correct"].mean(),
                "n": len(own),
                "variant": "" if split == "random" else split,
            }
            for split, own in answers.groupby("split")
        )

        sample = words[words["split"] == "random"]
        shown = sample.groupby("language").head(self.projected)
        if vectors.shape[1] == 1:
            vectors = np.pad(vectors, ((0, 0), (0, 1)))
        axes = PCA(2, random_state=0).fit(vectors[sample["token"]])
        x, y = axes.transform(vectors[shown["token"]]).T
        projection = pd.DataFrame({"language": shown["language"].array, "x": x, "y": y})
        return Responses(scores, answers, {"projection": projection})

    def _new(self, words: Tokens, names: pd.Series, rng: np.random.Generator) -> pd.Series:
        """Hold out a share of each language's `names`. One that languages share is new in all."""
        code, known = pd.factorize(names)
        lots = pd.Series(rng.permutation(len(known))[code], words.index)
        held: list[int] = []
        for _, own in lots.groupby(words["language"]):
            ordered = np.unique(own)
            held.extend(
                ordered[: np.clip(round(len(ordered) * self.test_share), 1, len(ordered) - 1)]
            )
        return lots.isin(held)


def _balanced(words: Tokens, languages: int, most: int) -> Tokens:
    """Equally many words of each language, which is none if a language is missing."""
    sizes = words["language"].value_counts()
    return words.groupby("language").head(min(most, sizes.min()) if len(sizes) == languages else 0)
