"""A sensor's power through time: its states where they are kept, and before that its statistics."""

import numpy as np
import pandas as pd

from wattprint.io.meters.counters import RISES_A_FALL, counter_power
from wattprint.io.meters.home_assistant.recorder import (
    ENERGY_UNITS,
    POWER_UNITS,
    STATISTICS_PERIODS_S,
    Recorder,
    Sensor,
)
from wattprint.timeseries.changes import holding_times_s, outages
from wattprint.timeseries.grid import utc_index
from wattprint.timeseries.intervals import IntervalSeries, aligned

_HOUR_S = 3600
_SHORTEST_STUCK_S = 3 * _HOUR_S
_TOLERANCE = 0.1
_TOLERANCE_WH = 200


def power_history(
    recorder: Recorder, sensor: Sensor, unit: str, notes: list[str]
) -> list[IntervalSeries]:
    """A power sensor's hourly means, its five-minute means and its states: those that it has."""
    tiers = []
    is_silent = False
    for table, period_s in STATISTICS_PERIODS_S.items():
        rows = recorder.statistics(sensor, table).dropna(subset="mean")
        if len(rows):
            is_stuck = _is_stuck(rows, period_s)
            is_silent |= bool(is_stuck.any())
            means_w = rows["mean"].mask(is_stuck).to_numpy() * POWER_UNITS[unit]
            lengths_s = np.full(len(rows), float(period_s))
            tiers.append(IntervalSeries(_index(rows["start_s"].to_numpy()), means_w, lengths_s))
    states_w = recorder.states(sensor, POWER_UNITS, unit)
    if states_w.notna().any():
        # No state holds while Home Assistant is stopped.
        states_w = _with_stops(states_w, recorder)
        time_s = states_w.index.to_numpy(float)
        is_outage = outages(time_s, states_w.to_numpy())
        is_silent |= bool(is_outage.any())
        lengths_s = holding_times_s(time_s, is_outage)
        tiers.append(IntervalSeries(_index(time_s), states_w.to_numpy(), lengths_s, on_change=True))
    if is_silent:
        notes.append(f"{sensor.name} was silent for longer than is its habit; that time is a gap.")
    return tiers


def counter_history(
    recorder: Recorder, sensor: Sensor, unit: str, notes: list[str]
) -> list[IntervalSeries]:
    """The same for a sensor of energy. Its statistics hold a sum that runs on through resets."""
    tiers = []
    is_signed = False
    for table, period_s in STATISTICS_PERIODS_S.items():
        rows = recorder.statistics(sensor, table).dropna(subset="sum")
        if len(rows) < 2:
            continue
        start_s = rows["start_s"].to_numpy()
        total_wh = rows["sum"].to_numpy() * ENERGY_UNITS[unit]
        steps_wh = np.diff(total_wh)
        is_signed |= 4 * RISES_A_FALL * (steps_wh < 0).sum() > max((steps_wh > 0).sum(), 40)
        if sensor.is_imported:
            # A utility's rows may be days or months, each under its start, and some are missing.
            wait_s = np.diff(start_s)
            lengths_s = np.r_[wait_s[1:], wait_s[-1]]
            lengths_s[wait_s == period_s] = period_s
            power_w = steps_wh * _HOUR_S / lengths_s
            tiers.append(IntervalSeries(_index(start_s[1:]), power_w, lengths_s))
        elif is_signed:
            lengths_s = np.diff(start_s)
            power_w = steps_wh * _HOUR_S / lengths_s
            tiers.append(IntervalSeries(_index(start_s[:-1] + period_s), power_w, lengths_s))
        else:
            tiers.append(_rises(start_s + period_s, total_wh, sensor, notes))
    states_wh = recorder.states(sensor, ENERGY_UNITS, unit)
    if states_wh.count() > 1 and not is_signed:
        # What is counted while Home Assistant is stopped belongs to that time.
        states_wh = states_wh.reindex(_with_stops(states_wh, recorder).index, method="ffill")
        detail = _rises(states_wh.index.to_numpy(), states_wh.to_numpy(), sensor, notes)
        if not tiers or agree(tiers[0], detail):
            tiers.append(detail)
        else:
            notes.append(f"The states of {sensor.name} belie its statistics, and were left out.")
    return tiers


def finest(tiers: list[IntervalSeries]) -> IntervalSeries:
    """Each tier within its span. Statistics hold a value through an outage, so they fill no gap."""
    whole = tiers[0]
    for finer in tiers[1:]:
        is_outside = (whole.index.asi8 < finer.index.asi8[0]) | (whole.ends_us > finer.ends_us[-1])
        whole = _laid_over(whole, is_outside, finer)
    return whole


def refined(counted: IntervalSeries, detail: IntervalSeries) -> IntervalSeries:
    """The detail wherever it is whole. A counter also knows what was used in a gap."""
    covered_s, _ = _within(counted, detail)
    return _laid_over(counted, covered_s < counted.duration_s - 1, detail)


def agree(coarse: IntervalSeries, fine: IntervalSeries) -> bool:
    """Whether both come to the same energy, where both are whole."""
    covered_s, fine_wh = _within(coarse, fine)
    both = (covered_s >= coarse.duration_s - 1) & ~np.isnan(coarse.power_w)
    coarse_wh = coarse.power_w[both] @ coarse.duration_s[both] / _HOUR_S
    return bool(np.isclose(fine_wh[both].sum(), coarse_wh, _TOLERANCE, _TOLERANCE_WH))


def _with_stops(states: pd.Series, recorder: Recorder) -> pd.Series:
    stops_s = [stop_s for stop_s in recorder.stops_s if stop_s > states.index[0]]
    return states.reindex(states.index.union(stops_s).unique())


def _index(time_s: np.ndarray) -> pd.DatetimeIndex:
    return utc_index(np.rint(time_s * 1e3).astype(np.int64) * 1000)


def _rises(
    time_s: np.ndarray, total_wh: np.ndarray, sensor: Sensor, notes: list[str]
) -> IntervalSeries:
    own: list[str] = []
    power = counter_power(_index(time_s), total_wh / 1000, sensor.name, own, on_change=False)
    notes += [f"{sensor.name}: {note}" for note in own]
    return power


def _is_stuck(rows: pd.DataFrame, period_s: int) -> pd.Series:
    """The rows in which the recorder only held the last state of a sensor that is seldom still."""
    is_flat = (rows["min"] == rows["max"]) & (rows["mean"] != 0)
    spell = (~is_flat | (rows["min"] != rows["min"].shift())).cumsum()
    is_stuck = is_flat & (spell.map(spell.value_counts()) * period_s >= _SHORTEST_STUCK_S)
    # A sensor that rests, as an inverter does at night, does so again and again.
    spells_at_level = rows["min"].map(spell[is_stuck].groupby(rows["min"]).nunique())
    return is_stuck & (spells_at_level == 1) & (not is_flat.all())


def _within(coarse: IntervalSeries, fine: IntervalSeries) -> tuple[np.ndarray, np.ndarray]:
    """The seconds that ``fine`` has measured in each coarse interval, and its watt-hours there."""
    edges_us = np.column_stack([fine.index.asi8, fine.ends_us]).ravel()
    measured_s = np.where(np.isnan(fine.power_w), 0, (fine.ends_us - fine.index.asi8) / 1e6)

    def total(amounts: np.ndarray) -> np.ndarray:
        running = np.r_[0, np.repeat(np.cumsum(amounts), 2)[:-1]]
        before = np.interp(coarse.index.asi8, edges_us, running)
        return np.interp(coarse.ends_us, edges_us, running) - before

    return total(measured_s), total(np.nan_to_num(fine.power_w) * measured_s / _HOUR_S)


def _laid_over(coarse: IntervalSeries, kept: np.ndarray, fine: IntervalSeries) -> IntervalSeries:
    """The ``kept`` intervals whole, and ``fine`` everywhere else."""
    kept = kept & ~np.isnan(coarse.power_w)
    if not kept.any():
        return fine
    coarse = IntervalSeries(coarse.index[kept], coarse.power_w[kept], coarse.duration_s[kept])
    under, over = aligned([coarse, fine])
    free = np.isnan(under.power_w)
    starts_us = np.r_[coarse.index.asi8, over.index.asi8[free]]
    order = starts_us.argsort()
    return IntervalSeries(
        utc_index(starts_us[order]),
        np.r_[coarse.power_w, over.power_w[free]][order],
        np.r_[coarse.duration_s, over.duration_s[free]][order],
        fine.on_change,
    )
