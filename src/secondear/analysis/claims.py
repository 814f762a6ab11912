"""A paper's claims, as contrasts with intervals and verdicts."""

from typing import Any

import numpy as np
import pandas as pd

from secondear.analysis.inference import PAIRED, Inference
from secondear.analysis.mixed import Estimate, Weights
from secondear.analysis.scores import Scores, select, shares
from secondear.analysis.settings import Claim, Effect
from secondear.analysis.variables import UntestableError

NOT_TESTABLE = "not testable"


def verdict(estimate: Estimate, expect: str, bound: float = 0) -> str:
    """Whether the interval lies wholly where the claim expects, wholly elsewhere, or neither."""
    if np.isnan(estimate.low):
        return NOT_TESTABLE
    ranges = {"above": (bound, np.inf), "below": (-np.inf, bound), "within": (-bound, bound)}
    low, high = ranges[expect]
    if low < estimate.low and estimate.high < high:
        return "held"
    return "not held" if estimate.high < low or high < estimate.low else "undecided"


def outcome(text: str, expect: str, bound: float, estimate: Estimate, note: str) -> dict[str, Any]:
    """A row of claims.csv."""
    values = {name: value for name, value in estimate._asdict().items() if name != "p"}
    expected = f"{expect} {'±' if expect == 'within' else ''}{bound:g}"
    judged = verdict(estimate, expect, bound)
    return {"claim": text, "verdict": judged, "expected": expected, **values, "note": note}


def by_listener(claim: Claim, scores: Scores) -> list[Claim]:
    """A claim for each listener: their mean would be a claim about none of them."""
    listeners = scores.factors.get("listener", [])
    if len(listeners) < 2 or "listener" in [*claim.only, *(own.factor for own in claim.effects)]:
        return [claim]
    return [
        claim.model_copy(
            update={"text": f"{claim.text} ({name})", "only": claim.only | {"listener": (name,)}}
        )
        for name in listeners
    ]


def judge(claim: Claim, inference: Inference) -> dict[str, Any]:
    estimate, about = _estimate(claim, inference, paired=False)
    row = outcome(claim.text, claim.expect, claim.bound, estimate, about["note"])
    row |= {"task": claim.task, **about}
    if claim.task in inference.analysis.controls and not claim.bound:
        less, about = _estimate(claim, inference, paired=True)
        row |= {f"less_control_{name}": getattr(less, name) for name in ("estimate", "low", "high")}
        row |= {
            "less_control_verdict": verdict(less, claim.expect),
            "less_control_singular": about.get("singular"),
        }
    return row


def weights(effect: Effect, present: list[str]) -> dict[str, float]:
    """The weight of each level's mean."""
    if effect.of:
        signed = [(1, effect.of), (-1, effect.minus)] if effect.minus else [(1, effect.of)]
        found: dict[str, float] = {}
        for sign, wanted in signed:
            levels = select(effect.factor, wanted, present)
            if set(levels) & set(found):
                raise UntestableError(f"Too few levels of {effect.factor} are there to compare.")
            found |= dict.fromkeys(levels, sign / len(levels))
        return found
    levels = select(effect.factor, effect.among, present)
    try:
        places = np.array(
            [shares(v)[effect.share - 1] / 10 if effect.share else float(v) for v in levels]
        )
    except (ValueError, IndexError):
        kind = f"a ratio of {effect.share} parts or more" if effect.share else "a number"
        raise UntestableError(f"A slope needs every {effect.factor} to be {kind}.") from None
    places -= places.mean()
    if not places.any():
        raise UntestableError(f"A slope needs two levels of {effect.factor} or more.")
    return dict(zip(levels, places / (places @ places), strict=True))


def _estimate(claim: Claim, inference: Inference, paired: bool) -> tuple[Estimate, dict[str, Any]]:
    scores = inference.scores
    try:
        rows = scores.task(claim.task)
        for factor, wanted in claim.only.items():
            levels = select(factor, wanted, scores.levels(rows, factor))
            rows = rows[rows[factor].isin(levels)]
        if paired:
            rows = inference.less_control(claim.task, rows)
        cells = {e.factor: weights(e, scores.levels(rows, e.factor)) for e in claim.effects}
    except UntestableError as error:
        return Estimate(np.nan), {"note": str(error)}
    others = [name for name in scores.varying(rows) if name not in cells]
    note = f"Averaged over {' and '.join(others)}." if others else ""
    if "listener" in cells and inference.by_pairing(claim.task, rows):
        try:
            estimate = inference.paired(rows, cells)
        except UntestableError as error:
            return Estimate(np.nan), {"note": str(error)}
        if np.isnan(estimate.low):
            note = "An interval needs two replicates or more that differ."
        return estimate, {"note": note, "formula": PAIRED, "singular": False}
    test = inference.test(claim.task, rows)
    try:
        model = test.fitted()
        about = {"note": note, "formula": test.formula, "singular": model.singular}
        return model.contrast(cells), about
    except UntestableError as error:
        return Estimate(_of_means(rows, cells)), {"note": str(error), "formula": test.formula}


def _of_means(rows: pd.DataFrame, cells: Weights) -> float:
    """The contrast of the plain means, for a design that gives no interval."""
    means = rows.groupby(list(cells))["value"].mean()
    wanted = pd.MultiIndex.from_product([list(own) for own in cells.values()])
    products = np.prod(np.meshgrid(*(list(w.values()) for w in cells.values()), indexing="ij"), 0)
    means.index = pd.MultiIndex.from_frame(means.index.to_frame())
    return float(means.reindex(wanted).to_numpy() @ products.ravel())
