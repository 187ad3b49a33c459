"""Cutting readings into a row for each customer's day, a run of readings at a time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.io.curves.long_rows import CUSTOMER
from wattprint.io.curves.parts import join_descriptions
from wattprint.io.tables.slots import DATE

_DAY_S = 86_400
# A logger's stamp may fall a moment short of its slot.
_EARLY_S = 2
_MOST_COUNTED = 200


@dataclass(frozen=True, eq=False)
class CustomerDays:
    """By customer-day and slot, the mean of the readings and their number.

    ``about`` has the date as days since 1970.
    """

    about: pd.DataFrame
    means: np.ndarray
    readings: np.ndarray

    def keep(self, rows: np.ndarray) -> "CustomerDays":
        return CustomerDays(self.about[rows], self.means[rows], self.readings[rows])


def cut_into_days(
    about: pd.DataFrame, local_s: np.ndarray, values: np.ndarray, period_s: int
) -> CustomerDays:
    """Readings by their start on the local clock. A day is described as its first reading is."""
    points = _DAY_S // period_s
    days, slots = np.divmod(((local_s + _EARLY_S) // period_s).astype(np.int64), points)
    rows, firsts = _distinct_days(about[CUSTOMER], days)
    known = np.isfinite(values)
    cells = rows * points + slots
    if not known.all():
        cells = cells[known]
        values = values[known]
    sums = np.bincount(cells, values, len(firsts) * points).reshape(-1, points)
    readings = np.bincount(cells, minlength=sums.size).reshape(-1, points)
    means = (sums / np.maximum(readings, 1)).astype(np.float32)
    if readings.max(initial=0) > _MOST_COUNTED:
        readings = np.minimum(readings, 1)
    about = about.iloc[firsts].assign(**{DATE: days[firsts]})
    return CustomerDays(about, means, readings.astype(np.uint8))


def join_days(parts: list[CustomerDays]) -> CustomerDays:
    """One row for each customer-day, in that order. ``parts`` is emptied as it is copied."""
    about = join_descriptions([part.about for part in parts])
    rows, firsts = _distinct_days(about[CUSTOMER], about[DATE].to_numpy())
    shape = (len(firsts), parts[0].means.shape[1])
    sums = np.zeros(shape, np.float32)
    readings = np.zeros(shape, np.uint8)
    for own in np.split(rows, np.cumsum([len(part.about) for part in parts])[:-1]):
        part = parts.pop(0)
        sums[own] += np.where(part.readings > 0, part.means, 0) * part.readings
        readings[own] += part.readings
    with np.errstate(invalid="ignore"):
        means = np.divide(sums, readings, out=sums)
    ordered = [CUSTOMER, *about.columns.drop(CUSTOMER)]
    return CustomerDays(about.iloc[firsts][ordered].reset_index(drop=True), means, readings)


def _distinct_days(customers: pd.Series, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's customer-day, in order of customer and date, and each one's first row."""
    keys = (customers.cat.codes.to_numpy().astype(np.int64) << 32) + days
    _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
    return rows, firsts
