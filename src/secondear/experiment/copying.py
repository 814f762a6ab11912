"""A built-in experiment as one commented file, which names no other file of settings."""

import io
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path
from textwrap import indent
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from secondear.core.errors import UserError, suggest
from secondear.core.settings import CONF, read_yaml
from secondear.experiment import config
from secondear.experiment.config import Values

# Said of a setting, unless the built-in file has a comment of its own there.
_GUIDE = {
    "title": "In any text, {language1} names a language, and {NAME} an ABX task's contrasts.",
    "languages": "Codes of your choice, in the order of a ratio's shares.",
    "synthesis": "The synthetic speech that stands in where no corpus is given.",
    "inventory": "The sounds of each language's VCVs.",
    "exposure": "What each model hears.",
    "listener": "The model that learns.",
    "baselines": "Listeners that learn nothing. Each is scored once.",
    "categories": "How a listener without categories of its own identifies.",
    "grid": "Factors. Every combination of their levels is trained, for each seed.",
    "tasks": "What every listener is tested on, by names of your choice.",
}
_ANALYSIS = """\
# What the report shows and tests. If you change the design, see that the claims still suit it,
# or delete this block for a plain report.
"""
_SIZES = "# Sizes, chosen with --profile; quick is the default. The settings above win over them.\n"
_PROFILES = "# Changes for one profile, which win over all of the above.\n"


def built_ins() -> dict[str, str]:
    """The title of each built-in experiment, by its name."""
    return {name: config.load(name).title for name in _names()}


def _names() -> list[str]:
    return sorted(path.stem for path in (CONF / "experiments").glob("*.yaml"))


def write_copy(experiment: str, target: Path) -> None:
    """Write a file that loads to the same settings as the built-in one, at every profile."""
    if experiment not in (names := _names()):
        raise UserError(
            f"'{experiment}' is not a built-in experiment. {suggest(experiment, names)}"
        )
    text = _copy(config.find(experiment, "experiments"))
    try:
        with target.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise UserError(f"{target} exists, and was left as it is. Give another name.") from None
    except OSError as error:
        raise UserError(f"Cannot write {target}: {error.strerror}.") from None


def _copy(path: Path) -> str:
    values = dict(config.with_analysis(config.read_chain(path)))
    sizes = _Written.of(config.find(values.pop("sizes"), "profiles"))
    profiles = values.pop("profiles", None)
    values.pop("name", None)  # A copy is named by its file, so that its results lie apart.
    analysis = values.pop("analysis", None)

    files = [_Written.of(path)]
    while base := files[-1].settings.get("extends"):
        files.append(_Written.of(config.find(base, "experiments")))
    blocks = []
    for key, value in values.items():
        blocks.append(_entry(files, key, value, f"# {_GUIDE[key]}\n" if key in _GUIDE else ""))
        if key == "test_language":
            blocks.append(_corpus_hints(values))
    if analysis:
        names = [name for file in files if isinstance(name := file.settings.get("analysis"), str)]
        named = [_Written.of(config.find(name, "analyses")) for name in names[:1]]
        head = _ANALYSIS + "".join(file.header for file in named)
        blocks.append(head + _entry(files, "analysis", analysis, further=named))
    blocks.append(_SIZES + _entry([], "sizes", read_yaml(sizes.path), further=[sizes]))
    if profiles:
        blocks.append(_PROFILES + _entry(files, "profiles", profiles))

    # Comments that have no setting to stay with, such as those on the file as a whole.
    body, untrue = "\n".join(blocks), files[0].comment_above("sizes")
    comments = [line.lstrip() for line in files[0].lines if line.lstrip().startswith("#")]
    head = f"# A copy of the built-in experiment {path.stem}. Edit it, then: secondear run FILE\n"
    return "".join([head, *(line for line in comments if line not in body + untrue), "\n", body])


def _corpus_hints(values: Values) -> str:
    lines = [
        "To use your own aligned speech, uncomment these. Paths start from this file's folder.",
        "Without `test`, some of the training speakers are held out.",
        "train:",
        *(f"  {language}: corpora/{language}" for language in values["languages"]),
        "test:",
        f"  {values['test_language']}: corpora/{values['test_language']}-test",
    ]
    return "".join(f"# {line}\n" for line in lines)


@dataclass(frozen=True)
class _Written:
    """A mapping as it stands in a YAML file."""

    path: Path
    lines: list[str]
    settings: CommentedMap

    @classmethod
    def of(cls, path: Path) -> "_Written":
        text = path.read_text(encoding="utf-8")
        return cls(path, text.splitlines(keepends=True), YAML().load(text))

    @property
    def header(self) -> str:
        return "".join(takewhile(lambda line: line.startswith("#"), self.lines))

    def comment_above(self, key: str) -> str:
        """By its lines, since ruamel.yaml keeps a comment with the setting before it."""
        if key not in (self.settings.lc.data or {}) or self.settings.fa.flow_style():
            return ""
        before = self.lines[self.header.count("\n") : self.settings.lc.key(key)[0]]
        above = takewhile(lambda line: line.startswith("#"), map(str.lstrip, reversed(before)))
        return "".join(reversed([*above]))


def _entry(
    files: list[_Written], key: str, value: Any, guide: str = "", further: Sequence[_Written] = ()
) -> str:
    """`key: value`, laid out and commented as in the first of `files` that can say how.

    Each of `further` is a whole file of settings for `value`.
    """
    having = [file for file in files if key in file.settings]
    comment = next(filter(None, (file.comment_above(key) for file in having)), guide)
    inner = [replace(file, settings=file.settings[key]) for file in having]
    inner = [file for file in [*inner, *further] if isinstance(file.settings, CommentedMap)]
    if value and isinstance(value, dict) and not all(f.settings.fa.flow_style() for f in inner):
        entries = "".join(_entry(inner, name, own) for name, own in value.items())
        return f"{comment}{_dump(CommentedMap({key: None}))}{indent(entries, '  ')}"
    entry = CommentedMap({key: value})
    # As JSON, since the order of factors and levels counts.
    same = (f.settings for f in having if json.dumps(f.settings[key]) == json.dumps(value))
    if written := next(same, None):
        beside = written.ca.items.get(key, [None] * 4)[2]
        entry[key], entry.ca.items[key] = written[key], [None, None, beside, None]
    return comment + _dump(entry)


def _dump(entry: CommentedMap) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width, yaml.default_flow_style = 1000, None
    yaml.indent(mapping=2, sequence=4, offset=2)
    entry.fa.set_block_style()
    yaml.dump(entry, text)
    # A comment on the lines after the value speaks of the next setting.
    return re.sub(r"(\n *(#.*)?)+\Z", "\n", text.getvalue())
