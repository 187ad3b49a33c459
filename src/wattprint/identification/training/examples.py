"""The rows of a table that can be learnt from."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.identification.signal.columns import Quantities, default_columns, select
from wattprint.io.tables.examples import find_column


@dataclass(frozen=True, eq=False)
class Examples:
    """The rows that have a label, a group if one is named, and every feature."""

    rows: pd.DataFrame
    columns: list[str]
    features: Quantities
    labels: np.ndarray
    groups: np.ndarray | None

    @classmethod
    def of(
        cls, rows: pd.DataFrame, label: str, group: str | None, columns: Sequence[str] | None
    ) -> "Examples":
        rows = rows.rename(columns=str)
        label = find_column(rows, label, option("label"))
        group = find_column(rows, group, option("group")) if group else None
        keys = [label, group] if group else [label]
        if columns:
            columns = [find_column(rows, name, option("columns")) for name in columns]
        else:
            columns = default_columns(rows, keys)
        if not columns or set(columns) & set(keys):
            raise WattprintError(
                "The table needs columns of numbers besides the label and group; "
                f"name them with {option('columns')}."
            )

        features = select(rows, columns)
        complete = np.isfinite(list(features.values())).all(axis=0)
        complete &= rows[keys].notna().all(axis=1).to_numpy()
        if not complete.all():
            warnings.warn(
                f"{(~complete).sum():,} rows lack a label, a group or a feature and are left out.",
                stacklevel=2,
            )
        rows = rows[complete]
        return cls(
            rows=rows,
            columns=columns,
            features={name: column[complete] for name, column in features.items()},
            labels=rows[label].astype(str).to_numpy(str),
            groups=rows[group].astype(str).to_numpy(str) if group else None,
        )
