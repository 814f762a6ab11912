"""Keys and seeds that follow from content alone."""

import hashlib
import json
import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel


def key_of(*parts: object) -> str:
    """A short digest of plain values, settings, arrays and tables."""
    text = json.dumps(parts, sort_keys=True, default=_plain)
    return hashlib.sha256(text.encode()).hexdigest()[:20]


def generator(*parts: object) -> np.random.Generator:
    """Random numbers that depend on `parts`, and on nothing drawn before."""
    return np.random.default_rng(int(key_of(*parts), 16))


def file_digest(path: Path) -> str:
    """A digest of a file's bytes. A process reads them again only once the file has changed."""
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_mtime_ns, status.st_ctime_ns)


def foreign_code(cls: type) -> list[str]:
    """Digests of the source of a class from another package, whose author raises no `version`."""
    digests = []
    for owner in cls.__mro__:
        package = owner.__module__.partition(".")[0]
        if package in ("secondear", "pydantic"):
            continue
        # A namespace package has no file, and its other modules may be anybody's.
        files = (getattr(sys.modules.get(n), "__file__", None) for n in (package, owner.__module__))
        if file := next((Path(name) for name in files if name), None):
            sources = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
            digests += [file_digest(source) for source in sources if source.is_file()]
    return digests


@cache
def _file_digest(path: Path, *_stamp: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", serialize_as_any=True)
    if isinstance(value, pd.DataFrame):
        return [list(value.columns), pd.util.hash_pandas_object(value, index=False).to_numpy()]
    if isinstance(value, np.ndarray) and value.dtype != object:
        return hashlib.sha256(value.tobytes()).hexdigest()
    if isinstance(value, np.generic):
        return value.item()
    raise TypeError(f"A {type(value).__name__} has no key.")
