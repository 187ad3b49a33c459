"""Some curves with the columns that describe them, and joining several such parts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.types import union_categoricals


@dataclass(frozen=True)
class Part:
    """Some curves: their describing columns, their points, and the points' names."""

    about: pd.DataFrame
    values: np.ndarray
    names: list[str]


def as_labels(column: pa.ChunkedArray) -> pd.Categorical:
    """Cells verbatim, each distinct one stored once."""
    coded = column.combine_chunks().dictionary_encode()
    return pd.Categorical.from_codes(
        coded.indices.fill_null(-1).to_numpy(),
        pd.Index(coded.dictionary.cast(pa.string()).to_pylist(), dtype=str),
    )


def join_descriptions(parts: list[pd.DataFrame]) -> pd.DataFrame:
    """The columns that all parts have, end to end, with labels still stored once."""
    joined = {}
    for name in parts[0]:
        if all(name in part for part in parts):
            columns = [part[name] for part in parts]
            are_labels = columns[0].dtype == "category"
            joined[name] = union_categoricals(columns) if are_labels else np.concatenate(columns)
    return pd.DataFrame(joined, range(sum(map(len, parts))))
