"""From an experiment file, a profile and the command line to validated settings.

Later layers win: the profile's sizes, the file that is extended, the file itself, the file's own
`profiles:` entry, and then the command line.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

from secondear.core.errors import UserError, suggest
from secondear.core.settings import CONF, listed, parse_yaml, read_yaml, validate
from secondear.experiment.machine import Machine
from secondear.experiment.schema import ROLES, Experiment
from secondear.experiment.wording import worded

Values: TypeAlias = dict[str, Any]

MAX_EXTENDS = 10
# Settings that name a file, which is found from the YAML file that names it.
PATH_KEYS = ("path", "assimilation", "heard", "listeners", "phone_set", "language_file", "noise")


def load(
    experiment: str | Path, profile: str = "quick", overrides: Mapping[str, Any] | None = None
) -> Experiment:
    """A built-in experiment or a YAML file, at the size of `profile`, with dotted overrides."""
    path = find(experiment, "experiments")
    values = {"name": re.sub(r"[^\w.-]+", "-", path.stem).strip(".-")[:60], **read_chain(path)}
    if not isinstance(sizes := values.pop("sizes", None) or {}, dict):
        sizes = read_yaml(find(sizes, "profiles"))
    own = values.pop("profiles", None) or {}
    if profile not in (known := {"quick", *sizes, *own}):
        raise UserError(f"{path.stem} has no profile '{profile}'. {suggest(profile, known)}")
    values = merge(merge(merge({}, sizes.get(profile) or {}), values), own.get(profile, {}))
    for key, value in (overrides or {}).items():
        values = change(values, key, value)
    draft = build(values, path.name)
    for key, value in (overrides or {}).items():
        _refuse_if_varied(key, draft.grid)
        if key.partition(".")[0] == "listener" and "listener" in draft.grid:
            values = _for_every_listener(values, change({}, key, value)["listener"])
    if "profile" in values:
        raise UserError("The profile is no setting. Choose it with --profile.")
    values = with_analysis(values) | {"profile": profile}
    return build(worded(values, draft), path.name)


def _refuse_if_varied(key: str, grid: Mapping[str, Any]) -> None:
    """An override that the grid would overwrite must not pass for one that took effect."""
    for factor, levels in grid.items():
        if factor == "listener":
            varied = key == "listener.kind"
        elif isinstance(levels, dict):
            varied = all(key in level for level in levels.values())
        else:
            varied = factor in (key, key.partition(".")[2]) and not key.startswith("grid.")
        if varied:
            raise UserError(f"The grid varies {key}. Give its levels as grid.{factor} instead.")


def _for_every_listener(values: Values, changes: Values) -> Values:
    levels = values["grid"]["listener"]
    if not isinstance(levels, dict):
        levels = {str(kind): {"kind": kind} for kind in listed(levels)}
    if "kind" in changes:
        _refuse_if_varied("listener.kind", values["grid"])
    changed = {name: merge(level, changes) for name, level in levels.items()}
    return values | {"grid": values["grid"] | {"listener": changed}}


def build(values: Values, where: str) -> Experiment:
    """Validated settings, with every listener laid over the defaults for its kind."""
    values = with_analysis(values)

    def sized(listener: Any) -> Any:
        with suppress(AttributeError, KeyError, TypeError):  # Validation will name the fault.
            return merge(values["kinds"][listener["kind"]] or {}, listener)
        return listener

    own = {"listener": sized(values["listener"])} if "listener" in values else {}
    if isinstance(values.get("baselines"), dict):
        own["baselines"] = {name: sized(each) for name, each in values["baselines"].items()}
    return validate(Experiment, values | own, where)


def find(name: str | Path, folder: str, beside: Path = Path()) -> Path:
    """A file of conf/`folder` by its name, or the user's own by its path."""
    built_in = {path.stem: path for path in (CONF / folder).glob("*.yaml")}
    if str(name) in built_in:
        return built_in[str(name)]
    path = beside / Path(str(name)).expanduser()
    if not path.is_file():
        raise UserError(
            f"'{name}' is neither a file nor one of the built-in {folder}. "
            + suggest(str(name), built_in)
        )
    return path


def own_profile(experiment: str | Path, profile: str) -> Values:
    """The experiment's own `profiles:` entry of this name, if it has one."""
    return (read_chain(find(experiment, "experiments")).get("profiles") or {}).get(profile, {})


def parse_overrides(
    settings: Sequence[str], corpora: Mapping[str, Sequence[str]], seeds: int | None = None
) -> Values:
    """Dotted overrides from --set KEY=VALUE, --train LANG=PATH (and --dev, --test) and --seeds."""
    overrides: Values = {}
    for role, given in corpora.items():
        for language, path in _assignments(given, f"--{role}", "LANG=PATH"):
            overrides.setdefault(f"{role}.{language}", []).append(path)
    for key, value in _assignments(settings, "--set", "KEY=VALUE"):
        overrides[key] = parse_yaml(value, f"The value of --set {key}")
    return overrides if seeds is None else {**overrides, "seeds": seeds}


def on_machine(name: str | Path | None) -> Values:
    """Overrides from --machine: a file of conf/machines, or the user's own."""
    if name is None:
        return {}
    path = find(name, "machines")
    return {"machine": validate(Machine, read_yaml(path), str(path)).model_dump(exclude_unset=True)}


def merge(base: Values, over: Any) -> Values:
    """`over` laid on `base`. Null removes an entry, and a part of another `kind` starts afresh."""
    if not isinstance(over, dict):
        raise UserError(f"Expected `key: value` settings, not {over!r:.80}.")
    if "kind" in base and over.get("kind", base["kind"]) != base["kind"]:
        base = {}
    merged = dict(base)
    for key, value in over.items():
        if value is None and isinstance(merged.get(key), dict | list):
            del merged[key]
        elif isinstance(value, dict) and isinstance(merged.get(key), dict):
            merged[key] = merge(merged[key], value)
        else:
            merged[key] = value
    return merged


def change(values: Values, dotted: str, value: Any) -> Values:
    """`values` with one setting changed. The name of a factor may itself hold dots."""
    for key in reversed(dotted.split(".", 1 if dotted.startswith("grid.") else -1)):
        value = {key: value}
    return merge(with_analysis(values), value)


def _assignments(given: Sequence[str], option: str, form: str) -> Iterator[tuple[str, str]]:
    for text in given:
        key, _, value = (part.strip() for part in text.partition("="))
        if not key or not value:
            raise UserError(f"{option} takes {form}, not '{text}'.")
        yield key, value


def anchored(values: Values, folder: Path) -> Values:
    """`values` with every file that they name found from `folder`."""
    values = _anchored(values, folder)
    profiles = values["profiles"].values() if isinstance(values.get("profiles"), dict) else ()
    for layer, role in product([values, *profiles], ROLES):
        if isinstance(layer, dict) and isinstance(layer.get(role), dict):
            layer[role] = {
                language: sources and _anchored_corpora(sources, folder)
                for language, sources in layer[role].items()
            }
    return values


def read_chain(path: Path, depth: int = 0) -> Values:
    """A file's settings, laid over those of the files that it extends."""
    if depth > MAX_EXTENDS:
        raise UserError(f"{path}: `extends` goes in a circle, or past {MAX_EXTENDS} files.")
    values = anchored(read_yaml(path), path.parent)
    if not isinstance(values.get("profiles") or {}, dict):
        raise UserError(f"{path}: `profiles` should hold settings under each profile's name.")
    if "extends" not in values:
        return dict(values)
    base = read_chain(find(values.pop("extends"), "experiments", path.parent), depth + 1)
    base.pop("name", None)
    return merge(with_analysis(base), values)


def _anchored(values: Any, folder: Path, key: object = None) -> Any:
    if isinstance(values, dict):
        return {name: _anchored(value, folder, name) for name, value in values.items()}
    if isinstance(values, list):
        return [_anchored(value, folder, key) for value in values]
    key = str(key).rpartition(".")[2]
    # A phone set may be a built-in name, which has no suffix.
    if key in PATH_KEYS and isinstance(values, str) and (key == "path" or Path(values).suffix):
        return str(folder / Path(values).expanduser())
    # A pretrained model that is no folder is a name on the hub.
    if key == "model" and isinstance(values, str) and (folder / values).is_dir():
        return str(folder / values)
    return values


def _anchored_corpora(sources: Any, folder: Path) -> Any:
    return [_anchored(source, folder, "path") for source in listed(sources)]


def with_analysis(values: Values) -> Values:
    """With a built-in analysis written out in place of its name."""
    if isinstance(values.get("analysis"), str):
        return {**values, "analysis": read_yaml(find(values["analysis"], "analyses"))}
    return values
