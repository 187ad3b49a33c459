"""The Irish smart-meter trial's times: a day's number, then two digits for its half hour."""

import numpy as np

from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.table import Table

_DAY_0 = np.datetime64("2008-12-31").astype(int)


def find_code_column(table: Table) -> str | None:
    """The middle one of meter, code and kWh, if the table has that shape."""
    if len(table.columns) < 3:
        return None
    name = list(table.columns)[1]
    if not is_numeric(table.columns[name]):
        return None
    codes = read_numbers(table, name)[0][:100_000]
    codes = codes[~np.isnan(codes)]
    slots = codes % 100
    fits = (codes % 1 == 0) & (codes > 100) & (codes < 1e6) & (slots >= 1) & (slots <= 50)
    return name if fits.mean() > 0.99 and len(np.unique(slots)) >= 46 else None


def seconds_of_codes(codes: np.ndarray) -> np.ndarray:
    """Each half hour's start on the local clock, in seconds since 1970; NaN if there is none."""
    days, slots = np.divmod(codes, 100)
    days += _DAY_0
    dates = np.nan_to_num(days).astype("datetime64[D]")
    # The last Sunday of October has 50 slots in a row: 01:00 and 01:30 come twice.
    in_october = dates.astype("datetime64[M]").astype(int) % 12 == 9
    week_before_november = (dates + 7).astype("datetime64[M]").astype(int) % 12 == 10
    autumn = in_october & week_before_november & ((days + 3) % 7 == 6)
    slots -= 2 * (autumn & (slots > 4))
    return np.where((slots >= 1) & (slots <= 48), 86_400 * days + 1800 * (slots - 1), np.nan)
