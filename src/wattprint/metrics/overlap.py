"""Recognising rows that a model was trained on."""

import hashlib
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd


def row_marks(values: Mapping[Any, np.ndarray]) -> list[str]:
    """Hashes of about one row in sixteen, picked by content, to recognise training data by."""
    hashed = pd.util.hash_pandas_object(
        pd.DataFrame(values).astype(np.float32), index=False
    ).to_numpy()
    return [
        hashlib.sha256(one.tobytes()).hexdigest()[:12]
        for one in np.unique(hashed[hashed % 16 == 0])
    ]


def warn_if_seen(marks: Sequence[str], training_data: Sequence[Mapping[str, Any]]) -> list[str]:
    notes = [
        f"Some of these rows were in the training data ({record['name']}), "
        "so the scores say nothing of unseen loads."
        for record in training_data
        if set(marks).intersection(record.get("row_marks", ()))
    ]
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return notes
