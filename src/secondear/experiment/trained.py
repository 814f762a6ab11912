"""A listener outside its experiment: find it again, and let it hear new speech."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, TypeAlias

from pydantic import PositiveInt

from secondear.core.errors import UserError, suggest
from secondear.core.listener import Context, percepts_of
from secondear.core.percepts import Percepts
from secondear.core.settings import Settings, read_yaml, validate
from secondear.core.store import Step, store_root
from secondear.core.text import read_text
from secondear.core.tokens import Tokens
from secondear.experiment.board import posted_boards
from secondear.experiment.config import anchored
from secondear.experiment.ears import require_enough_speech
from secondear.experiment.schema import AnyListener
from secondear.experiment.steps import MODEL
from secondear.features.bank import FeatureBank, build_bank

CARD = "listener.json"

Model: TypeAlias = str | Path | Mapping[str, Any]


class Card(Settings):
    """What it takes to use a trained model. Listeners that share a model each have their own."""

    format: Literal[1] = 1
    listener: AnyListener
    # The key of the train step.
    train: str
    stages: PositiveInt
    seed: int
    # Whether it was raised on synthetic speech.
    synthetic: bool

    def step(self) -> Step:
        return Step.of("listener", self, self._write)

    def _write(self, folder: Path) -> None:
        (folder / CARD).write_text(self.model_dump_json(indent=1), encoding="utf-8")


@dataclass(frozen=True)
class Trained:
    card: Card
    folder: Path

    def perceive(self, tokens: Tokens, of: Tokens, pool: bool, stage: int | None) -> Percepts:
        """The percepts of `tokens`, normalised as in training by all the speech `of` the corpus."""
        listener, last = self.card.listener, self.card.stages - 1
        if listener.learns_from == "nothing":  # It is the same after every session.
            stage = None
        if stage is not None and not 0 <= stage <= last:
            raise UserError(f"This model has the snapshots 0 to {last}, and not {stage}.")
        front_end: Any = listener.front_end
        if pool and front_end.normalisation == "speaker":
            front_end = front_end.model_copy(update={"normalisation": "pooled"})
        with TemporaryDirectory(ignore_cleanup_errors=True) as frames:
            build_bank(of, front_end, Path(frames))
            bank = FeatureBank(Path(frames))
            require_enough_speech(bank, tokens, tokens["corpus"].iloc[0])
            context = Context(self.folder, bank.frames, self.card.seed)
            return percepts_of(listener, tokens, context, last if stage is None else stage)


def open_model(model: Model) -> Trained:
    """By its run's name in MLflow, its key in models.csv, or a downloaded `checkpoint` folder.

    A listener that learns nothing needs no run: its kind, its settings or a YAML file of them do.
    """
    if isinstance(model, Mapping):
        return _untrained(dict(model), "The model")
    if model in _kinds():
        return _untrained({"kind": model}, str(model))
    if (file := Path(model).expanduser()).suffix.lower() in (".yaml", ".yml"):
        return _untrained(anchored(read_yaml(file), file.parent), str(model))
    folder = _locate(str(model))
    try:
        card = validate(Card, json.loads(read_text(folder / CARD)), str(folder / CARD))
    except (ValueError, RecursionError):
        raise UserError(f"{folder / CARD} is damaged. Download it again.") from None
    if (folder / MODEL).is_dir() or card.listener.learns_from == "nothing":
        return Trained(card, folder / MODEL)
    return Trained(card, Step(store_root() / "train" / card.train).result() / MODEL)


def _kinds() -> set[str]:
    return entry_points(group="secondear.listeners").names


def _untrained(settings: dict[str, Any], where: str) -> Trained:
    given = {"listener": settings, "train": "", "stages": 1, "seed": 0, "synthetic": False}
    card = validate(Card, given, where)
    if card.listener.learns_from != "nothing":
        raise UserError(
            f"{where}: a listener of kind {card.listener.kind} has to learn first. Raise it with "
            "`secondear run`, and give the name of its run."
        )
    return Trained(card, store_root() / "train" / "nothing")


def _locate(model: str) -> Path:
    for folder in (Path(model).expanduser(), store_root() / "listener" / model):
        if (folder / CARD).is_file():
            return folder
    cards = {
        f"{board.name} · {entry.name}": entry.steps[1].folder
        for board in posted_boards()
        for entry in board.entries
        if entry.state == "done" and board.unit == "runs"
    }
    # The dots are awkward to type.
    plain = {tuple(name.replace("·", " ").split()): folder for name, folder in cards.items()}
    if found := plain.get(tuple(model.replace("·", " ").split())):
        return found
    empty = "" if cards else f" Nothing has been trained in {store_root()}."
    raise UserError(
        f"'{model}' is not a run's name, a model's key, a checkpoint folder, a kind of listener or "
        f"a .yaml file. {suggest(model, [*cards, *_kinds()])}{empty}"
    )
