"""Recognising rows that a model was trained on."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

# The key under which a card's record of training data stores them.
_FINGERPRINTS = "row_marks"
_MOST_STORED = 500


def row_fingerprints(values: Mapping[Any, np.ndarray]) -> list[str]:
    """Hashes of about one row in sixteen, picked by content, to recognise training data by."""
    table = pd.DataFrame(values).astype(np.float32)
    hashed = pd.util.hash_pandas_object(table, index=False).to_numpy()
    picked = np.unique(hashed[hashed % 16 == 0])
    return [hashlib.sha256(one.tobytes()).hexdigest()[:12] for one in picked]


def training_record(name: str, rows: int, fingerprints: Sequence[str]) -> dict[str, Any]:
    """What a card says of one table that the model learnt from."""
    return {"name": name, "rows": rows, _FINGERPRINTS: list(fingerprints[:_MOST_STORED])}


def warn_if_seen(
    fingerprints: Sequence[str], training_data: Sequence[Mapping[str, Any]]
) -> list[str]:
    """Warn of each record that shares rows with these, and give the warnings."""
    notes = [
        f"Some of these rows were in the training data ({record['name']}), "
        "so the scores say nothing of unseen loads."
        for record in training_data
        if set(fingerprints).intersection(record.get(_FINGERPRINTS, ()))
    ]
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return notes
