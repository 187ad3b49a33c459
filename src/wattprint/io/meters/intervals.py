"""What a column's numbers stand for in time: samples, changes, energy per interval or a counter."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.ndimage import median_filter

from wattprint.errors import WattprintError
from wattprint.io.meters.counters import climbs, energy_between
from wattprint.io.meters.tracks import Track
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.stamps import Stamps, find_end_columns, read_stamps
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import POWER_UNITS, UNITS, words
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.timeline import Timeline, epoch_seconds, hourly_statistics, utc_index

_HOUR_S = 3600
# A sensor may rest for days, but a logger that is silent for longer has stopped.
_LONGEST_SILENCE_S = 7 * 86_400
_SECONDS = {"s": 1, "sec": 1, "seconds": 1, "min": 60, "mins": 60, "minutes": 60}

Made = tuple[str, Track, int, pd.DatetimeIndex | None]
"""A column's kind, its power, its number of readings, and their span if they are instants."""


@dataclass(frozen=True)
class Column:
    name: str
    role: str
    unit: str
    values: np.ndarray


def stated_lengths(
    table: Table, times: list[str], starts: Stamps, date_order: str | None
) -> tuple[np.ndarray | None, list[str]]:
    """Each row's seconds by its end or its duration, if the table has one, and those columns."""
    if ends := find_end_columns(table, times):
        if any(table.columns[name].null_count for name in ends):
            return None, ends
        lengths_s = (read_stamps(table, ends, date_order).microseconds - starts.microseconds) / 1e6
        lengths_s[lengths_s < -2 * _HOUR_S] += 86_400  # an end at midnight, under the start's date
        # An interval in which the clocks change seems an hour longer or shorter.
        usual_s = median_filter(lengths_s, 9, mode="mirror")
        lengths_s = np.where(
            (np.abs(lengths_s - usual_s) == _HOUR_S) & (usual_s <= _HOUR_S), usual_s, lengths_s
        )
        # An end may be the last minute or second inside: 0:00 to 0:59.
        lengths_s += 60 * (lengths_s % 300 == 240) + (lengths_s % 60 == 59)
        return np.where(lengths_s > 0, lengths_s, np.nan), ends
    for name, column in table.columns.items():
        if "duration" in words(name) and words(name)[-1] in _SECONDS and is_numeric(column):
            return read_numbers(table, name)[0] * _SECONDS[words(name)[-1]], [name]
    return None, []


def as_tracks(
    index: pd.DatetimeIndex,
    columns: list[Column],
    lengths_s: np.ndarray | None,
    kind: str | None,
    stamp: str,
    source: str,
    notes: list[str],
) -> list[Made]:
    """Columns that share their rows, as power."""
    table = pd.DataFrame(
        {place: column.values for place, column in enumerate(columns)}, index, copy=False
    )
    table = table if lengths_s is None else table.assign(lengths_s=lengths_s)
    table = table[index.notna()] if index.hasnans else table
    count, table = len(table), in_order(table, source, fewest=1 if lengths_s is not None else 2)
    if len(table) < count:
        notes.append(
            f"{count - len(table):,} rows repeat a stamp; each stamp counts once, by its mean."
        )
    columns = [
        replace(column, values=table[place].to_numpy()) for place, column in enumerate(columns)
    ]
    energies = [
        column.values
        for column in columns
        if column.unit not in POWER_UNITS and column.role != "circuit"
    ]
    counts = kind in ("counter", "changes") or (kind is None and climbs(energies))
    first = columns[0]
    if first.unit in POWER_UNITS and (
        kind == "counter"
        or ((kind is None or kind == "changes") and len(table) > 30 and _only_climbs(first.values))
    ):
        raise WattprintError(
            f"Column {first.name!r} of {source} only climbs, like an energy counter; "
            "give --unit kWh or Wh."
        )
    if (
        kind is None
        and lengths_s is None
        and first.unit in POWER_UNITS
        and _is_written_on_change(table.index, first.values)
    ):
        kind = "changes"
        notes.append(
            "Rows come only when the power changes, so each holds until the next; "
            "--kind intervals says otherwise."
        )

    spans = _spans(table, kind == "changes", stamp)
    made: list[Made] = []
    for column in columns:
        known = int(np.count_nonzero(~np.isnan(column.values)))
        factor, instants = UNITS[column.unit], table.index[[0, -1]]
        if column.unit in POWER_UNITS:
            track = spans.with_power(column.values if factor == 1 else column.values * factor)
            made.append(
                ("changes", track, known, instants)
                if kind == "changes"
                else ("power", track, known, None)
            )
        elif counts:
            track = _from_counter(
                table.index, column.values * factor / 1000, kind == "changes", source, notes
            )
            made.append(("counter", track, known, instants))
        else:
            track = replace(
                spans,
                power_w=column.values * factor * _HOUR_S / spans.duration_s,
                stated_s=spans.duration_s,
            )
            made.append(("energy", track, known, None))
    return made


def _only_climbs(values: np.ndarray) -> bool:
    steps = np.diff(values[:: len(values) // 100_000 + 1])
    fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    return bool(more > 30 * (fewer + 1))


def _is_written_on_change(index: pd.DatetimeIndex, values: np.ndarray) -> bool:
    """No beat, no value twice in a row, and silences too many to be outages."""
    wait_s = np.diff(epoch_seconds(index[:20_000]))
    if len(wait_s) < 10 or np.mean(values[1:20_000] == values[: len(wait_s)]) > 0.005:
        return False
    usual_s = np.median(wait_s)
    long = wait_s > max(4 * usual_s, 120) if usual_s < 120 else np.abs(wait_s / usual_s - 1) > 0.2
    beat = np.mean(np.abs(np.diff(wait_s)) <= 0.3 * wait_s[1:])
    # On a beat, a meter with few distinct values would give one twice now and then.
    few = len(np.unique(values[:20_000])) < len(wait_s) / 4
    return bool((beat < 0.6 or few) and long.sum() >= 5 and long.mean() > 0.005)


def _spans(table: pd.DataFrame, changes: bool, stamp: str) -> Track:
    """When each row holds, as a track without power."""
    index, nothing = table.index, np.zeros(0)
    if changes:
        start_s = epoch_seconds(index)
        wait_s = np.diff(start_s, append=start_s[-1])
        longest_s = np.where(
            hourly_statistics(start_s), _HOUR_S, np.where(wait_s > _LONGEST_SILENCE_S, 60, np.inf)
        )
        return Track(index, nothing, np.minimum(wait_s, longest_s), changes=True)
    if "lengths_s" in table and table["lengths_s"].notna().any():
        lengths_s = table["lengths_s"].ffill().bfill().to_numpy()
    elif stamp == "end":
        # Each reading reaches back as far as it would reach forward if time ran the other way.
        lengths_s = Timeline.of(utc_index(-index.asi8[::-1])).duration_s[::-1].astype(float)
    else:
        return Track(index, nothing)
    if stamp == "end":
        lengths_s = np.minimum(lengths_s, np.diff(epoch_seconds(index), prepend=-np.inf)).round(3)
        return Track(
            (index - (lengths_s * 1e3).round().astype("timedelta64[ms]")).as_unit("us"),
            nothing,
            lengths_s,
        )
    return Track(
        index, nothing, np.minimum(lengths_s, np.diff(epoch_seconds(index), append=np.inf))
    )


def _from_counter(
    index: pd.DatetimeIndex,
    total_kwh: np.ndarray,
    home_assistant: bool,
    source: str,
    notes: list[str],
) -> Track:
    index, total_kwh = index[~np.isnan(total_kwh)], total_kwh[~np.isnan(total_kwh)]
    if len(index) < 2:
        raise WattprintError(
            f"{source} has fewer than two readings of its counter; give a longer recording."
        )
    time_s = epoch_seconds(index)
    seam = int(np.argmin(time_s % _HOUR_S == 0))
    if home_assistant and seam > 2 and total_kwh[seam] < total_kwh[seam - 1]:
        # The fall shows that the hourly rows hold each hour's closing value under its start.
        time_s[:seam] += _HOUR_S
        kept = (np.arange(len(index)) >= seam) | (time_s < time_s[seam])
        time_s, total_kwh = time_s[kept], total_kwh[kept]
        notes.append("The older rows are hourly statistics, and each was moved to its hour's end.")
    rows, energy_kwh, more = energy_between(time_s, total_kwh)
    if not len(energy_kwh):
        raise WattprintError(f"The counter in {source} never rises; check the column.")
    notes += more
    lengths_s = np.diff(time_s[rows])
    starts = utc_index(np.rint(time_s[rows[:-1]] * 1e6).astype(np.int64)).tz_convert(index.tz)
    return Track(starts, energy_kwh * 1000 * _HOUR_S / lengths_s, lengths_s)
