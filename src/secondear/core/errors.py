"""Errors that a user can mend."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


class UserError(Exception):
    """A fault in the input. The message says what, where, and how to mend it."""


class NoTrialsError(UserError):
    """The tokens give a task nothing to score."""


def cause_of(error: Exception) -> str:
    """One message for any error. Only one that nobody foresaw is named by its class."""
    foreseen = isinstance(error, UserError | OSError)
    return str(error) if foreseen else f"{type(error).__name__}: {error}"


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them if none is near."""
    names = sorted(known)
    if near := get_close_matches(name, names, n=1):
        return f"Did you mean '{near[0]}'?"
    return f"Choose from: {some(names, 20)}."


def some(names: Sequence[object], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    shown = ", ".join(str(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
