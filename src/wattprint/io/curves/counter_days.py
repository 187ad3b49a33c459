"""The days of those customers in a long table whose readings are a cumulative counter."""

from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd

from wattprint.io.curves.customer_days import CustomerDays, cut_into_days
from wattprint.io.curves.days import MOST_MISSING
from wattprint.io.curves.long_rows import CUSTOMER, LongTable, Rows, instants_of
from wattprint.io.curves.parts import join_descriptions
from wattprint.io.meters.counters import RISES_A_FALL, climbs, counter_power
from wattprint.io.tables.units import POWER_UNITS
from wattprint.timeseries.grid import Grid, epoch_seconds, utc_index
from wattprint.timeseries.intervals import IntervalSeries
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.timeline import Timeline

_DAY_S = 86_400
_HOUR_S = 3600


def rising_customers(days: CustomerDays) -> pd.Index:
    """Those whose points mostly rise: a quick look that spares all others a closer one."""
    customers = days.about[CUSTOMER].cat

    def count(cells: np.ndarray) -> np.ndarray:
        return np.bincount(customers.codes, cells.sum(axis=1), len(customers.categories))

    rises = count(days.means[:, 1:] > days.means[:, :-1])
    falls = count(days.means[:, 1:] < days.means[:, :-1])
    return customers.categories[rises > RISES_A_FALL * falls + 1]


def counter_days(
    runs: Iterable[Rows], long: LongTable, suspects: pd.Index, period_s: int, counts: Counter[str]
) -> Iterator[CustomerDays]:
    """For each suspect that is a counter, the energy in each slot, in the counter's own unit."""
    about, readings = _gathered(runs, long, suspects)
    for rows in about.groupby(CUSTOMER, observed=True).indices.values():
        instants, firsts = np.unique(readings.index.asi8[rows], return_index=True)
        if len(instants) < 2:
            continue
        own = in_order(readings.iloc[rows].groupby(level=0).last(), long.source)
        if long.kind != "counter" and not climbs([own["total"].to_numpy()]):
            continue
        kwh_a_unit = own["kwh_a_unit"].iloc[0]
        mended: list[str] = []
        total_kwh = own["total"].to_numpy() * kwh_a_unit
        power = counter_power(own.index, total_kwh, long.source, mended, on_change=False)
        counts.update(counter=1, mended_counter=int(bool(mended)))

        offsets_s = own["offset_s"].to_numpy()
        starts_s, power_w = _slot_means(power, period_s, int(offsets_s[0]))
        # A slot has the clock and the description of the latest reading before it.
        latest = np.maximum(epoch_seconds(own.index).searchsorted(starts_s, "right") - 1, 0)
        described = about.iloc[rows[firsts[latest]]]
        energy = power_w * (period_s / _HOUR_S / 1000 / kwh_a_unit)
        yield cut_into_days(described, starts_s + offsets_s[latest], energy, period_s)


def _gathered(
    runs: Iterable[Rows], long: LongTable, suspects: pd.Index
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The suspects' rows: their descriptions, and their readings by instant."""
    descriptions = []
    readings = []
    for rows in runs:
        is_power = rows.unit in POWER_UNITS and long.kind != "counter"
        kept = rows.about[CUSTOMER].isin(suspects).to_numpy() & ~np.isnan(rows.values)
        if is_power or not kept.any():
            continue
        instants = instants_of(rows, long, [])
        kept = kept & instants.notna()
        instants = instants[kept]
        columns = {
            "total": rows.values[kept],
            "offset_s": (instants.tz_localize(None).asi8 - instants.asi8) / 1e6,
            "kwh_a_unit": 1e-3 if rows.unit == "wh" else 1.0,
        }
        descriptions.append(rows.about[kept])
        readings.append(pd.DataFrame(columns, utc_index(instants.asi8)))
    if not readings:
        return pd.DataFrame({CUSTOMER: []}), pd.DataFrame()
    return join_descriptions(descriptions), pd.concat(readings)


def _slot_means(
    power: IntervalSeries, period_s: int, offset_s: int
) -> tuple[np.ndarray, np.ndarray]:
    """The start and the mean power of each slot of the local clock that the counter covers."""
    # Spread over a long silence, the energy would give a day a shape that nobody measured.
    is_long = power.duration_s > max(MOST_MISSING * _DAY_S, period_s)
    timeline = Timeline(epoch_seconds(power.index), power.duration_s, power.duration_s)
    local = Grid.covering(timeline.start_s[0] + offset_s, timeline.end_s + offset_s, period_s)
    grid = Grid(local.start_s - offset_s, period_s, local.size)
    means_w = timeline.mean(np.where(is_long, np.nan, power.power_w), grid)
    known = ~np.isnan(means_w)
    return grid.edges_s()[:-1][known], means_w[known]
