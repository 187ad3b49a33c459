"""The Fisher-PCA paper's cleaning of a meter's consecutive readings."""

import pandas as pd

from wattprint.identification.signal.columns import quantity_of

_VOLTAGE_TOLERANCE = 0.15


def clean(rows: pd.DataFrame, *, rated_w: float | None = None) -> pd.DataFrame:
    """Fill each missing value with the one before it, and drop the rows that cannot be right.

    Those are the rows whose power is above ``rated_w``, or whose voltage is over 15% from the
    median.
    """
    measured = [name for name in rows.select_dtypes("number") if quantity_of(str(name))]
    column_of = {quantity_of(str(name)): name for name in measured}
    rows = rows.copy()
    rows[measured] = rows[measured].ffill()
    dropped = pd.Series(False, rows.index)
    if "vrms" in column_of:
        voltage_v = rows[column_of["vrms"]]
        dropped |= (voltage_v / voltage_v.median() - 1).abs() > _VOLTAGE_TOLERANCE
    if rated_w and "p" in column_of:
        dropped |= rows[column_of["p"]] > rated_w
    return rows[~dropped]
