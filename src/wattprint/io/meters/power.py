"""What a series' numbers stand for in time: samples, changes, energy per interval or a counter."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.io.meters.counters import (
    climbs,
    counter_power,
    is_net_register,
    is_register,
    net_register_power,
)
from wattprint.io.meters.timing import note_on_ends
from wattprint.io.meters.values import Values
from wattprint.io.tables.units import POWER_UNITS, UNITS
from wattprint.timeseries.changes import holding_times_s, is_written_on_change, outages
from wattprint.timeseries.grid import epoch_seconds, utc_index
from wattprint.timeseries.intervals import IntervalSeries
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.timeline import Timeline, has_closing_rows

_HOUR_S = 3600


@dataclass(frozen=True, eq=False)
class Channel:
    """One series as power. ``kind`` is power, changes, energy or counter, as it was written.

    ``readings`` counts the distinct ones. ``span`` is their first and last stamp, if they are
    instants and not intervals.
    """

    name: str
    role: str
    unit: str
    kind: str
    power: IntervalSeries
    readings: int
    span: pd.DatetimeIndex | None


def as_channels(
    index: pd.DatetimeIndex,
    columns: list[Values],
    notes: list[str],
    *,
    source: str,
    kind: str | None,
    stamp: str = "start",
    lengths_s: np.ndarray | None = None,
    seem_ends: bool = False,
    is_kind_given: bool = True,
) -> list[Channel]:
    """Series that share rising stamps, as power. A ``kind`` of None is told from the numbers.

    Stamps that ``seem_ends`` are taken so if the rows turn out to be intervals. Unless
    ``is_kind_given`` by the user, a register is a counter whatever its layout says.
    """
    in_order(pd.DataFrame(index=index), source, fewest=2 if lengths_s is None else 1)
    if lengths_s is not None:
        lengths_s = pd.Series(lengths_s).ffill().bfill().to_numpy()
    energies = [c.numbers for c in columns if c.unit not in POWER_UNITS and c.role != "circuit"]
    two_way = [
        c.name
        for c in columns
        if c.unit not in POWER_UNITS and is_net_register(c.numbers * UNITS[c.unit] / 1000)
    ]
    are_counters = kind in ("counter", "changes") or (
        kind is None and (bool(two_way) or climbs(energies))
    )
    if kind == "intervals" and not is_kind_given and energies and is_register(energies[0]):
        are_counters = True
        notes.append(
            f"The energy in {source} never falls, so it was read as a counter; "
            f"{option('kind', 'intervals')} says otherwise."
        )
    meter = columns[0]
    if meter.unit in POWER_UNITS:
        _refuse_counter(meter, kind, source)
        if kind is None and lengths_s is None and _holds_changes(index, meter.numbers):
            kind = "changes"
            notes.append(
                "Rows come only when the power changes, so each holds until the next; "
                f"{option('kind', 'intervals')} says otherwise."
            )

    on_change = kind == "changes"
    if seem_ends and not on_change and (meter.unit in POWER_UNITS or not are_counters):
        stamp = "end"
        notes.append(note_on_ends())
    duration_s: np.ndarray | None
    if on_change and any(column.unit in POWER_UNITS for column in columns):
        starts = index
        duration_s = _holding_times_s(index, meter, notes)
    else:
        starts, duration_s = _intervals(index, lengths_s, stamp)
    energy_duration_s: np.ndarray | None
    if duration_s is None and not are_counters and any(c.unit not in POWER_UNITS for c in columns):
        energy_duration_s = Timeline.of(starts).duration_s.astype(float)
    else:
        energy_duration_s = duration_s
    channels = []
    for column in columns:
        factor = UNITS[column.unit]
        numbers = column.numbers if factor == 1 else column.numbers * factor
        if column.unit in POWER_UNITS:
            own_kind = "changes" if on_change else "power"
            power = IntervalSeries(starts, numbers, duration_s, on_change)
        elif are_counters and column.name in two_way:
            own_kind = "counter"
            power = net_register_power(index, numbers / 1000)
            notes.append(f"{column.name!r} is a counter that runs backwards, which is export.")
        elif are_counters:
            own_kind = "counter"
            power = counter_power(index, numbers / 1000, source, notes, on_change=on_change)
        else:
            own_kind = "energy"
            assert energy_duration_s is not None
            power = IntervalSeries(starts, numbers * _HOUR_S / energy_duration_s, energy_duration_s)
        readings = int(np.count_nonzero(~np.isnan(numbers)))
        span = index[[0, -1]] if own_kind in ("changes", "counter") else None
        channels.append(
            Channel(column.name, column.role, column.unit, own_kind, power, readings, span)
        )
    return channels


def _refuse_counter(meter: Values, kind: str | None, source: str) -> None:
    """A counter that was given a unit of power would be read as a huge, growing load."""
    steps = np.diff(meter.numbers[:: len(meter.numbers) // 100_000 + 1])
    fewer, more = sorted([np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)])
    if kind == "counter" or (kind != "intervals" and more > 30 * (fewer + 1)):
        raise WattprintError(
            f"Column {meter.name!r} of {source} only climbs, like an energy counter; "
            f"give {option('unit', 'kWh')} or Wh."
        )


def _holds_changes(index: pd.DatetimeIndex, power_w: np.ndarray) -> bool:
    # Closing rows mark a series that was read once and saved, and that states its own intervals.
    return is_written_on_change(index, power_w) and not has_closing_rows(pd.Series(power_w, index))


def _holding_times_s(index: pd.DatetimeIndex, meter: Values, notes: list[str]) -> np.ndarray:
    start_s = epoch_seconds(index)
    is_outage = outages(start_s, meter.numbers * UNITS[meter.unit])
    if is_outage.any():
        hours = np.diff(start_s)[is_outage[:-1]].sum() / _HOUR_S
        notes.append(
            f"{meter.name!r} was silent for far longer than is its habit, for {hours:,.1f} hours "
            "in all; that time is a gap."
        )
    return holding_times_s(start_s, is_outage)


def _intervals(
    index: pd.DatetimeIndex, lengths_s: np.ndarray | None, stamp: str
) -> tuple[pd.DatetimeIndex, np.ndarray | None]:
    """When each row starts to hold and, unless the stamps tell that, for how long."""
    if lengths_s is None or np.isnan(lengths_s).all():
        if stamp == "start":
            return index, None
        # Each reading reaches back as far as it would reach forward if time ran the other way.
        lengths_s = Timeline.of(utc_index(-index.asi8[::-1])).duration_s[::-1].astype(float)
    if stamp == "start":
        return index, np.minimum(lengths_s, np.diff(epoch_seconds(index), append=np.inf))
    lengths_s = np.minimum(lengths_s, np.diff(epoch_seconds(index), prepend=-np.inf)).round(3)
    starts = index - (lengths_s * 1e3).round().astype("timedelta64[ms]")
    return starts.as_unit("us"), lengths_s
