"""The base of every settings model, and the YAML files that fill them."""

from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator
from ruamel.yaml import YAML, YAMLError
from ruamel.yaml.events import AliasEvent, CollectionEndEvent, CollectionStartEvent

from secondear.core.errors import UserError, suggest

_PACKAGE = Path(__file__).parents[1]
# A wheel carries conf/ inside the package; a checkout keeps it at the top.
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"

MAX_YAML_BYTES = 256_000
MAX_YAML_DEPTH = 20
MAX_YAML_VALUES = 100_000


class Settings(BaseModel):
    """Frozen settings that refuse an unknown key and suggest the nearest known one."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            known = {field.alias or name for name, field in cls.model_fields.items()}
            for key, value in given.items():
                if key not in known:
                    raise ValueError(f"unknown setting '{key}'. {suggest(str(key), known)}")
                field = cls.model_fields.get(key)
                if isinstance(value, bool) and field and field.annotation in (int, float):
                    raise ValueError(f"'{key}' needs a number, not {str(value).lower()}")
        return given


S = TypeVar("S", bound=BaseModel)


def listed(given: Any) -> list[Any]:
    """A list that may have been written as its one member."""
    return list(given) if isinstance(given, list | tuple) else [given]


def validate(model: type[S], given: Any, where: str) -> S:
    """Settings from plain values; any fault becomes one message that starts with `where`."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        faults = []
        for fault in error.errors():
            key = ".".join(str(part) for part in fault["loc"])
            text = fault["msg"].removeprefix("Value error, ")
            if fault["type"] not in ("value_error", "missing"):
                text += f", not {fault['input']!r:.80}"
            faults.append(f"{key}: {text}" if key else text)
        raise UserError(f"{where}: " + "\n  ".join(dict.fromkeys(faults))) from None


def parse_yaml(source: str | bytes, where: str) -> Any:
    """Plain values from YAML 1.2, in which `90:10`, `on` and `no` are text."""
    if len(source) > MAX_YAML_BYTES:
        raise UserError(f"{where} is larger than the limit of {MAX_YAML_BYTES:,} bytes.")
    try:
        _check_extent(source, where)
        return YAML(typ="safe", pure=True).load(source)
    except (YAMLError, ValueError, TypeError) as error:
        raise UserError(f"{where} is not valid YAML in UTF-8: {error}") from None


def read_yaml(path: Path) -> dict[str, Any]:
    """The mapping that a YAML file holds."""
    try:
        with path.open("rb") as file:
            values = parse_yaml(file.read(MAX_YAML_BYTES + 1), str(path))
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    if not isinstance(values, dict):
        raise UserError(f"{path} should hold `key: value` settings.")
    return values


def _check_extent(source: str | bytes, where: str) -> None:
    """Refuse deep nesting, and aliases that multiply, before anything is built from them."""
    values = 0
    opened: list[tuple[str | None, int]] = []
    sizes: dict[str | None, int] = {}
    for event in YAML(typ="safe", pure=True).parse(source):
        values += sizes.get(event.anchor, 1) if isinstance(event, AliasEvent) else 1
        if isinstance(event, CollectionStartEvent):
            opened.append((event.anchor, values))
            sizes[event.anchor] = MAX_YAML_VALUES  # An alias to an open collection never ends.
        elif isinstance(event, CollectionEndEvent):
            anchor, first = opened.pop()
            sizes[anchor] = values - first
        if len(opened) > MAX_YAML_DEPTH:
            raise UserError(f"{where} is nested deeper than the limit of {MAX_YAML_DEPTH} levels.")
        if values > MAX_YAML_VALUES:
            raise UserError(f"{where} expands past the limit of {MAX_YAML_VALUES:,} values.")
