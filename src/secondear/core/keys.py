"""Keys and seeds that follow from content alone."""

import hashlib
import json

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
