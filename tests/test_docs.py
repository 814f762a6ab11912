"""The manual's links lead somewhere, and its commands and settings are accepted. Nothing is run."""

import re
import shlex
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt
from typer.main import get_command

from secondear.cli.main import app
from secondear.core.settings import CONF, parse_yaml
from secondear.experiment import config
from secondear.experiment.grid import conditions
from secondear.experiment.search import settings as searches

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXPERIMENTS = [path.stem for path in CONF.glob("experiments/*.yaml")]
# A form to fill in, or the example listener, which has to be installed first.
NOT_ALONE = re.compile(r"\[--|\blda\b")


@cache
def parts(page):
    blocks = MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))
    return [part for block in blocks for part in (block, *(block.children or []))]


def anchors(page):
    """As GitHub makes them."""
    found = parts(page)
    titles = [found[n + 1].content for n, part in enumerate(found) if part.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def leads_somewhere(page, link):
    target = page.parent / unquote(link.path) if link.path else page
    return target.exists() and (not link.fragment or unquote(link.fragment) in anchors(target))


def examples():
    """The YAML blocks, and the commands: all in blocks, and those in the text with settings."""
    blocks, commands = [], []
    for page, part in [(each, part) for each in PAGES for part in parts(each)]:
        if part.info == "yaml":
            blocks.append(pytest.param(part.content, id=f"{page.name}:{part.map[0] + 1}"))
        elif part.type == "fence" or (part.type == "code_inline" and "--" in part.content):
            lines = part.content.replace("\\\n", "").splitlines()
            starts = ("secondear ", *(f"make {name}" for name in ("search", *EXPERIMENTS)))
            commands += [
                line
                for line in lines
                if line.startswith(starts)
                and not NOT_ALONE.search(line)
                and (part.type == "fence" or line.startswith("make") or "--set" in line)
            ]
    assert blocks and commands
    return blocks, commands


BLOCKS, COMMANDS = examples()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_and_their_anchors_exist(page):
    targets = [part.attrs.get("href") or part.attrs.get("src") for part in parts(page)]
    links = [link for link in map(urlsplit, filter(None, targets)) if not link.scheme]
    assert [link.geturl() for link in links if not leads_somewhere(page, link)] == []


@pytest.mark.parametrize("text", BLOCKS)
def test_yaml_blocks_load(text, tmp_path):
    values, file = parse_yaml(text, "The block"), tmp_path / "mine.yaml"
    file.write_text(text, encoding="utf-8")
    if "space" in values:
        assert searches.load(file).one_run().tasks
    elif "slurm" in values:
        assert config.load("sim2", overrides=config.on_machine(file)).machine.slurm
    else:
        if not values.keys() & {"extends", "languages"}:
            file.write_text(f"extends: sim2\n{text}", encoding="utf-8")
        assert conditions(config.load(file))


@pytest.mark.parametrize("line", COMMANDS)
def test_commands_parse_and_their_settings_load(line, tmp_path, monkeypatch):
    program, name, *words = shlex.split(line.partition(" > ")[0], comments=True)
    if program == "make":
        words = shlex.split(words[0].removeprefix("ARGS=")) if words else []
        name, words = ("run", [name, *words]) if name in EXPERIMENTS else (name, words)
    command = get_command(app).commands[name]
    if hasattr(command, "commands"):
        command = command.commands[words.pop(0)]
    given = command.make_context(name, words.copy()).params
    if name not in ("run", "search"):
        return
    # The reader's own files.
    monkeypatch.chdir(tmp_path)
    for file in (Path(word) for word in words if word.endswith(".yaml")):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("workers: 1" if str(file) == given["machine"] else "extends: sim2")
    corpora = {role: given[role] or [] for role in ("train", "dev", "test")}
    overrides = config.parse_overrides(given["set_"] or [], corpora, given.get("seeds"))
    overrides |= config.on_machine(given["machine"])
    if name == "run":
        assert conditions(config.load(given["experiment"], given["profile"], overrides))
    else:
        assert searches.load(given["name"], given["profile"], overrides).one_run().tasks
