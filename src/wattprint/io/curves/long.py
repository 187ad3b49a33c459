"""A long table's readings as daily curves."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.curves.counter_days import counter_days, rising_customers
from wattprint.io.curves.customer_days import CustomerDays, cut_into_days, join_days
from wattprint.io.curves.days import may_change_clocks
from wattprint.io.curves.long_rows import (
    CUSTOMER,
    LongTable,
    Rows,
    find_long_table,
    local_starts_s,
    read_rows,
)
from wattprint.io.curves.parts import Part
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.slots import DATE, FEWEST_POINTS
from wattprint.io.tables.table import Table

_DAY_S = 86_400
_FINEST_SLOT_S = 300
_AVERAGED_SLOT_S = 900


def read_long(
    tables: Iterator[Table],
    read_again: Callable[[], Iterable[Table]],
    options: ReadingOptions,
    keys: Sequence[str],
    counts: Counter[str],
    notes: list[str],
) -> Part:
    """A row for each customer's day.

    Readings are cut into days as they come, so a large table is never in memory. Only a counter
    needs all its readings at once, and for those the table is read again.
    """
    first = next(tables)
    long = find_long_table(first, options, keys, notes)
    days, period_s = _days_as_written(read_rows(chain([first], tables), long), long, counts, notes)
    suspects = (
        days.about[CUSTOMER].cat.categories if long.kind == "counter" else rising_customers(days)
    )
    if long.kind != "intervals" and len(suspects):
        counted = list(
            counter_days(read_rows(read_again(), long), long, suspects, period_s, counts)
        )
        days = _with_customers_replaced(days, counted)
    _count_repeats(days, period_s, counts)

    dates = days.about[DATE].to_numpy().astype("datetime64[D]").astype("datetime64[s]")
    about = days.about.assign(**{DATE: dates})
    if long.customer and not long.customer.startswith("column_"):
        about = about.rename(columns={CUSTOMER: long.customer})
    names = [f"{at_s // 3600:02}:{at_s % 3600 // 60:02}" for at_s in range(0, _DAY_S, period_s)]
    return Part(about, days.means, names)


def _days_as_written(
    runs: Iterator[Rows], long: LongTable, counts: Counter[str], notes: list[str]
) -> tuple[CustomerDays, int]:
    """Each reading in the slot in which its interval starts, and the slots' length."""
    parts = []
    step_s = 0
    for rows in runs:
        if not step_s:
            step_s = _sampling_period_s(rows)
            period_s = _slot_length_s(step_s, long.source)
        local_s = local_starts_s(rows, long, step_s if long.timing.stamp == "end" else 0, notes)
        placed = ~np.isnan(local_s) & (rows.customers >= 0)
        counts["unplaced"] += int((~placed).sum())
        kept = slice(None) if placed.all() else placed
        parts.append(cut_into_days(rows.about[kept], local_s[kept], rows.values[kept], period_s))
    return join_days(parts), period_s


def _sampling_period_s(rows: Rows) -> int:
    """The commonest time from one of a customer's readings to the next."""
    seconds = rows.stamps.microseconds / 1e6
    order = np.lexsort((seconds, rows.customers))
    steps_s = np.rint(np.diff(seconds[order])[np.diff(rows.customers[order]) == 0])
    steps_s = steps_s[steps_s > 0]
    return int(pd.Series(steps_s).mode().min()) if len(steps_s) else _DAY_S


def _slot_length_s(step_s: int, source: str) -> int:
    period_s = step_s if step_s >= _FINEST_SLOT_S else _AVERAGED_SLOT_S
    if _DAY_S % period_s or _DAY_S // period_s < FEWEST_POINTS:
        raise WattprintError(
            f"The readings in {source} are {step_s:,} s apart, which makes no daily curve; "
            f"give {FEWEST_POINTS} or more even slots a day."
        )
    return period_s


def _with_customers_replaced(days: CustomerDays, replacements: list[CustomerDays]) -> CustomerDays:
    customers = [name for part in replacements for name in part.about[CUSTOMER].iloc[:1]]
    return join_days([days.keep(~days.about[CUSTOMER].isin(customers).to_numpy()), *replacements])


def _count_repeats(days: CustomerDays, period_s: int, counts: Counter[str]) -> None:
    """Tell autumn's repeated hour from readings that were written twice."""
    slots_an_hour = max(3600 // period_s, 1)
    usual = int(np.median(days.readings[:1000].max(axis=1)))
    extra = np.maximum(days.readings, usual) - np.uint8(usual)
    repeats = extra.sum(axis=1, dtype=np.int32)
    is_long = (
        (repeats == slots_an_hour * usual)
        & ~extra[:, 4 * slots_an_hour :].any(axis=1)
        & may_change_clocks(days.about[DATE].to_numpy())
    )
    counts.update(long=int(is_long.sum()), repeated=int(repeats[~is_long].sum()))
