"""Synthetic corpora from espeak-ng: a folder of audio, and its manifest.csv."""

import subprocess
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from secondear.core.errors import UserError
from secondear.corpus.synthesis.languages import Language, read_language
from secondear.corpus.synthesis.specs import Spec, SyntheticVcvs, SyntheticWords

__all__ = [
    "VERSION",
    "Language",
    "Spec",
    "SyntheticVcvs",
    "SyntheticWords",
    "engine_version",
    "identity",
    "read_language",
    "synthesise",
]

# Raised whenever the same spec, language file and libraries would give another corpus.
VERSION = 1
REFUSED = 3  # The child's exit status for a UserError, whose message is then its output.


def synthesise(spec: Spec, folder: Path) -> Path:
    """Write the corpus in `folder`, and return the path of its manifest.

    espeak-ng carries state from word to word, so each corpus is spoken by a fresh process.
    """
    _child("-m", __name__, str(folder), given=spec.model_dump_json())
    return folder / "manifest.csv"


@cache
def engine_version() -> str:
    """The versions of everything that chooses or speaks the words."""
    espeak = _child(str(Path(__file__).with_name("espeak.py")))
    others = (f"{name} {version(name)}" for name in ("wordfreq", "pykakasi", "pypinyin"))
    return ", ".join([f"synthesis {VERSION}", f"espeak-ng {espeak}", *others])


def identity(spec: Spec) -> tuple[Spec, Language, str]:
    """All that shapes a corpus, for a cache key."""
    return spec, spec.facts(), engine_version()


def _child(*arguments: str, given: str = "") -> str:
    # -P keeps the user's own files from being imported in place of libraries.
    command = [sys.executable, "-P", "-X", "utf8", *arguments]
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8")
    if done.returncode == REFUSED:
        raise UserError(done.stdout.strip())
    if done.returncode:
        raise RuntimeError(f"The synthesiser stopped with status {done.returncode}:\n{done.stderr}")
    return done.stdout.strip()
