"""Predict how people hear a second language. The functions of `secondear.api` are found here."""

from importlib import import_module
from typing import Any

__all__ = [
    "UserError",
    "abx",
    "check_corpus",
    "embed",
    "fit",
    "mfcc",
    "read_corpus",
    "run",
    "score_trials",
    "stats",
    "write_table",
]


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts at once."""
    if name not in __all__:
        raise AttributeError(f"module 'secondear' has no attribute '{name}'")
    return getattr(import_module("secondear.api"), name)


def __dir__() -> list[str]:
    return __all__
