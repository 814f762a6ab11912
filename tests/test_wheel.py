"""A wheel, built from the source distribution, is enough to use the product."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hatchling.build import build_sdist, build_wheel

ROOT = Path(__file__).parents[1]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(ROOT)
        sdist = build_sdist(str(folder))
        shutil.unpack_archive(folder / sdist, folder, filter="data")
        patch.chdir(folder / sdist.removesuffix(".tar.gz"))
        shutil.unpack_archive(folder / build_wheel(str(folder)), folder / "site", "zip")
    return folder / "site"


def files(folder):
    found = [path.relative_to(folder) for path in folder.rglob("*") if path.is_file()]
    return {path for path in found if "__pycache__" not in path.parts}


def test_it_holds_the_package_and_its_settings_and_nothing_else(installed):
    expected = files(ROOT / "src/secondear") | {"conf" / path for path in files(ROOT / "conf")}
    assert files(installed / "secondear") == expected
    assert sorted(path.suffix for path in installed.iterdir()) == ["", ".dist-info"]


def test_it_finds_its_own_settings_from_an_empty_folder(installed, tmp_path):
    code = (
        "from secondear.experiment import config; "
        "print(config.CONF, config.load('sim2', 'paper').listener.hidden)"
    )
    environment = os.environ | {"PYTHONPATH": str(installed)}
    shown = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=environment)
    assert shown.decode().strip() == f"{installed / 'secondear/conf'} 400"
