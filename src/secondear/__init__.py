"""Predict how people hear a second language. Every public name is found here."""

from importlib import import_module
from typing import Any

_EXPORTS = {
    "api": (
        "abx",
        "check_corpus",
        "embed",
        "fit",
        "fit_learners",
        "mfcc",
        "read_corpus",
        "run",
        "score_trials",
        "search",
        "stats",
        "write_table",
    ),
    "experiment.tracking": ("tracking_uri",),
    "core.errors": ("UserError",),
    # For writing a listener: see docs/listeners.md.
    "core.exposure": ("Exposure", "Stage"),
    "core.listener": ("Context", "Listener", "Observer"),
    "core.percepts": ("Percepts",),
    "core.sequences": ("Sequences",),
    "features.front_ends": ("HtkMfcc", "KaldiMfcc", "Waveform"),
}
_MODULES = {name: module for module, names in _EXPORTS.items() for name in names}

__all__ = sorted(_MODULES)


def __getattr__(name: str) -> Any:
    """Imported on first use, so that the command line starts at once."""
    if name not in _MODULES:
        raise AttributeError(f"module 'secondear' has no attribute '{name}'")
    return getattr(import_module(f"secondear.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
