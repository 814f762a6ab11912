"""A copy of a built-in experiment is the same experiment, in one file that can be edited."""

import re
import shutil

import pytest
from typer.testing import CliRunner

from secondear.cli.main import app
from secondear.core.errors import UserError
from secondear.core.settings import CONF, read_yaml
from secondear.experiment import config, copying

NAMES = sorted(path.stem for path in (CONF / "experiments").glob("*.yaml"))


def assert_same(name, copy):
    """Gives the profiles that were compared."""
    given = config.read_chain(config.find(name, "experiments"))
    sizes = read_yaml(config.find(given["sizes"], "profiles")) if "sizes" in given else {}
    profiles = {"quick", *sizes, *given.get("profiles", {})}
    for profile in profiles:
        original, copied = (config.load(source, profile) for source in (name, copy))
        assert copied.model_dump() == original.model_dump(), profile
        for part in ("grid", "tasks", "baselines"):
            assert list(getattr(copied, part)) == list(getattr(original, part))
        assert list(map(list, copied.grid.values())) == list(map(list, original.grid.values()))
    return profiles


@pytest.mark.parametrize("name", NAMES)
def test_a_copy_has_the_same_settings_at_every_profile(name, tmp_path):
    copying.write_copy(name, copy := tmp_path / f"{name}.yaml")
    assert "smoke" in assert_same(name, copy)
    text, values = copy.read_text(encoding="utf-8"), read_yaml(copy)
    assert "extends" not in values
    assert all(isinstance(values[key], dict) for key in ("sizes", "analysis"))
    assert str(CONF) not in text
    original = (CONF / "experiments" / f"{name}.yaml").read_text(encoding="utf-8")
    original = re.sub(r"(?m)(^#.*\n)*^sizes:", "", original)
    for comment in re.findall(r"(?m)(?:^| )(# .*)", original):
        assert comment in text


def test_a_chain_of_files_is_flattened(tmp_path, monkeypatch):
    conf = shutil.copytree(CONF, tmp_path / "conf")
    for module in (config, copying):
        monkeypatch.setattr(module, "CONF", conf)
    (conf / "experiments/child.yaml").write_text("""\
# About the whole file.
extends: sim3
seeds: 2  # Beside a value.
grid:
  # Inside a block.
  ratio: [100:0, 0:100]
tasks: {probe: null}
analysis: {tested: [target]}
profiles:
  # About a profile.
  other:
    listener: {kind: downsample}
    baselines: null
""")
    copying.write_copy("child", copy := tmp_path / "child.yaml")
    assert assert_same("child", copy) == {"smoke", "quick", "paper", "other"}
    for comment in ("About the whole file", "Beside a value", "Inside a block", "About a profile"):
        assert copy.read_text(encoding="utf-8").count(comment) == 1


def test_the_hints_and_sizes_can_be_edited(tmp_path):
    copying.write_copy("sim2", copy := tmp_path / "mine.yaml")
    text = re.sub(r"(?m)^# (train:|test:|  \w+: corpora)", r"\1", copy.read_text(encoding="utf-8"))
    copy.write_text(text.replace("hidden: 128", "hidden: 77"), encoding="utf-8")
    edited = config.load(copy)
    assert (edited.name, edited.listener.hidden) == ("mine", 77)
    assert edited.train["ja"][0].path == tmp_path / "corpora/ja"
    assert edited.test["en"][0].path == tmp_path / "corpora/en-test"


def test_the_command_lists_copies_and_never_overwrites(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def copy(*arguments):
        return CliRunner().invoke(app, ["copy", *arguments], catch_exceptions=False)

    assert [line.split()[0] for line in copy().stdout.splitlines()] == NAMES
    assert "secondear run my-sim2.yaml" in copy("sim2").stderr
    (tmp_path / "my-sim2.yaml").write_text("edited")
    with pytest.raises(UserError, match="exists"):
        copy("sim2")
    with pytest.raises(UserError, match="Did you mean 'consonants'"):
        copy("consonant")
    with pytest.raises(UserError, match="Cannot write"):
        copy("sim2", "absent/mine.yaml")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["edited"]
