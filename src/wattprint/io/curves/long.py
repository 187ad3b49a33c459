"""Tables with a row a reading: customer, time and value, or time and a column a customer."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from wattprint.errors import WattprintError
from wattprint.io.curves.days import may_change_clocks
from wattprint.io.curves.points import DATE, FEWEST_POINTS, names_customer
from wattprint.io.curves.wide import Part, as_labels
from wattprint.io.meters.roles import named
from wattprint.io.tables.clock import zone_named, zone_of_offsets
from wattprint.io.tables.columns import numeric_columns
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.slot_codes import find_code_column, seconds_of_codes
from wattprint.io.tables.stamps import drop_unstamped_rows, find_time_columns, read_stamps
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import POWER_WORDS, names_energy, stated_unit, words
from wattprint.timeseries.timeline import utc_index

CUSTOMER = "customer"
_DAY_S, _FINEST_S = 86_400, 300


@dataclass(frozen=True)
class _Roles:
    times: list[str]
    coded: bool
    customer: str | None
    values: list[str]
    others: list[str]


@dataclass(frozen=True)
class _Days:
    """Each customer-day's sum and number of readings in each slot."""

    about: pd.DataFrame
    sums: np.ndarray
    readings: np.ndarray


def read_long(
    tables: Iterable[Table],
    options: ReadingOptions,
    keys: Sequence[str],
    counts: Counter[str],
    notes: list[str],
) -> Part:
    """``keys`` are the label and the group, which are no readings even if they are numbers."""
    parts, roles, period_s, shift_s = [], None, 0, 0
    for table in tables:
        roles = roles or _roles_of(table, options, keys)
        table = drop_unstamped_rows(table, roles.times[0])
        seconds = _local_seconds(table, roles, options, notes)
        about = pd.DataFrame(
            {name: as_labels(table.columns[name]) for name in roles.others}, range(len(seconds))
        )
        for name in roles.values:
            about[CUSTOMER] = (
                as_labels(table.columns[roles.customer])
                if roles.customer
                else pd.Categorical.from_codes(
                    np.zeros(len(seconds), int), pd.Index([name], dtype=str)
                )
            )
            if not period_s:
                period_s, shift_s = _pace(
                    table, roles, about[CUSTOMER].cat.codes.to_numpy(), seconds, options, notes
                )
            parts.append(
                _by_day(about, seconds - shift_s, read_numbers(table, name)[0], period_s, counts)
            )
    assert roles
    days = _joined(parts)
    hour = max(3600 // period_s, 1)
    usual = int(np.median(days.readings[:1000].max(axis=1)))
    extra = np.maximum(days.readings, usual) - np.uint8(usual)
    repeats = extra.sum(axis=1, dtype=np.int32)
    long = (
        (repeats == hour * usual)
        & ~extra[:, 4 * hour :].any(axis=1)
        & may_change_clocks(days.about[DATE].to_numpy())
    )
    counts.update(long=int(long.sum()), repeated=int(repeats[~long].sum()))
    with np.errstate(invalid="ignore"):
        values = np.divide(days.sums, days.readings, out=days.sums)
    about = days.about.assign(
        **{DATE: days.about[DATE].to_numpy().astype("datetime64[D]").astype("datetime64[s]")}
    )
    if roles.customer and not roles.customer.startswith("column_"):
        about = about.rename(columns={CUSTOMER: roles.customer})
    names = [f"{at_s // 3600:02}:{at_s % 3600 // 60:02}" for at_s in range(0, _DAY_S, period_s)]
    return Part(about, values, names)


def _roles_of(table: Table, options: ReadingOptions, keys: Sequence[str]) -> _Roles:
    code = find_code_column(table)
    times = [code] if code else find_time_columns(table)
    rest = [name for name in table.columns if name not in times]
    wanted = [words(key) for key in keys]
    numbers = [n for n in numeric_columns(table, times) if words(n) not in wanted]
    measured = [
        n
        for n in numbers
        if names_energy(n) or stated_unit(n) or {"value", *POWER_WORDS} & set(words(n))
    ]
    ids = [name for name in rest if names_customer(name) and name not in measured]
    if len(ids) > 1 and all(name in numbers for name in ids):
        ids = []  # a column a customer: meter_1, meter_2
    unnamed = [name for name in rest if name == "column_1" and len(rest) == 2]
    texts = [
        name for name in rest if not is_numeric(table.columns[name]) and words(name) != wanted[0]
    ]
    grouped = [name for name in rest if words(name) in wanted[1:]]
    customer = next(iter([*ids, *unnamed, *texts, *grouped]), None)
    numbers = [name for name in numbers if name != customer]
    if options.column:
        values = named(table.path.name, numbers, options.column)
    else:
        values = numbers if customer is None or len(numbers) == 1 else measured
    if not values or (customer and len(values) > 1):
        raise WattprintError(
            f"{table.path.name} has neither a row of points for each curve nor one column of "
            "readings; name that column with --column."
        )
    others = [
        name for name in rest if name != customer and (name not in numbers or words(name) in wanted)
    ]
    return _Roles(times, bool(code), customer, values, others)


def _local_seconds(
    table: Table, roles: _Roles, options: ReadingOptions, notes: list[str]
) -> np.ndarray:
    """Seconds since 1970 on the customers' own clock."""
    if roles.coded:
        return seconds_of_codes(read_numbers(table, roles.times[0])[0])
    stamps = read_stamps(table, roles.times, options.date_order)
    if stamps.zone is None and stamps.offsets_s is None:
        return stamps.microseconds / 1e6
    instants = utc_index(stamps.microseconds)
    zone: object = stamps.zone
    if options.tz:
        zone = zone_named(options.tz)
    elif stamps.offsets_s is not None:
        zone = zone_of_offsets(instants, stamps.offsets_s)
    if not options.tz and str(zone) == "UTC":
        notes.append(
            "The stamps are in UTC, so days run from midnight UTC; --tz sets another clock."
        )
    return instants.tz_convert(zone).tz_localize(None).asi8 / 1e6


def _pace(
    table: Table,
    roles: _Roles,
    customers: np.ndarray,
    seconds: np.ndarray,
    options: ReadingOptions,
    notes: list[str],
) -> tuple[int, int]:
    """The length of a slot, and how far before its stamp a reading's interval starts."""
    order = np.lexsort((seconds, customers))
    steps = np.rint(np.diff(seconds[order])[np.diff(customers[order]) == 0])
    step_s = int(pd.Series(steps[steps > 0]).mode().min()) if (steps > 0).any() else _DAY_S
    period_s = step_s if step_s >= _FINEST_S else 900
    if _DAY_S % period_s or _DAY_S // period_s < FEWEST_POINTS:
        raise WattprintError(
            f"The readings in {table.path.name} are {step_s:,} s apart, "
            "which makes no daily curve; "
            f"give {FEWEST_POINTS} or more even slots a day."
        )
    # London's trial stamps the end, but an excerpt that starts at midnight cannot be doing so.
    london = words(roles.customer or "") == ["lclid"] and np.nanmin(seconds) % _DAY_S
    ends = options.stamp == "end" or (london and not options.stamp)
    if ends and not options.stamp:
        notes.append(
            "Each stamp was taken as the end of its half hour; --stamp start says otherwise."
        )
    return period_s, step_s if ends else 0


def _by_day(
    about: pd.DataFrame,
    seconds: np.ndarray,
    values: np.ndarray,
    period_s: int,
    counts: Counter[str],
) -> _Days:
    placed = ~np.isnan(seconds) & about[CUSTOMER].notna().to_numpy()
    counts["unplaced"] += int((~placed).sum())
    about, seconds, values, points = (
        about[placed],
        seconds[placed],
        values[placed],
        _DAY_S // period_s,
    )
    # A logger's stamp may fall a moment short of its slot.
    days, slots = np.divmod(((seconds + 2) // period_s).astype(np.int64), points)
    rows, firsts = _distinct_days(about[CUSTOMER], days)
    cells, known = rows * points + slots, np.isfinite(values)
    sums, readings = (
        np.bincount(cells[known], w, len(firsts) * points).reshape(-1, points)
        for w in (values[known], None)
    )
    if readings.max(initial=0) > 200:
        sums, readings = np.divide(sums, np.maximum(readings, 1)), np.minimum(readings, 1)
    return _Days(
        about.iloc[firsts].assign(**{DATE: days[firsts]}),
        sums.astype(np.float32),
        readings.astype(np.uint8),
    )


def _distinct_days(customers: pd.Series, days: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's customer-day, in order of customer and date, and each one's first row."""
    keys = (customers.cat.codes.to_numpy().astype(np.int64) << 32) + days
    _, firsts, rows = np.unique(keys, return_index=True, return_inverse=True)
    return rows, firsts


def _joined(parts: list[_Days]) -> _Days:
    about = stack_descriptions([part.about for part in parts])
    rows, firsts = _distinct_days(about[CUSTOMER], about[DATE].to_numpy())
    sums, readings = (
        np.zeros((len(firsts), parts[0].sums.shape[1]), kind) for kind in (np.float32, np.uint8)
    )
    for own in np.split(rows, np.cumsum([len(part.about) for part in parts])[:-1]):
        part = parts.pop(0)
        sums[own] += part.sums
        readings[own] += part.readings
    ordered = [CUSTOMER, *about.columns.drop(CUSTOMER)]
    return _Days(about.iloc[firsts][ordered].reset_index(drop=True), sums, readings)


def stack_descriptions(parts: list[pd.DataFrame]) -> pd.DataFrame:
    def stacked(name: str) -> object:
        columns = [part[name] for part in parts]
        return (
            union_categoricals(columns)
            if columns[0].dtype == "category"
            else np.concatenate(columns)
        )

    shared = [name for name in parts[0] if all(name in part for part in parts)]
    return pd.DataFrame({name: stacked(name) for name in shared}, range(sum(map(len, parts))))
