"""The inputs of the network for the large loads: a column of channels for each hour."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.place import Place
from wattprint.timeseries.sun import sun_direction, year_angle
from wattprint.timeseries.timeline import Grid

QUARTER_S = 900
WEEK_HOURS = 168
PARTS = ("heating", "cooling", "water_heater", "car_charger")
CLIMATE = ("heating", "cooling")
# What the network says of a recording as a whole, besides whether it has each part.
TRAITS = ("hidden_solar", "battery", "business")
CHANNELS = 18
MEASURED_CHANNEL = 4
EMBEDDING_CHANNELS = 32
# How many hours to either side the answer for one depends on, once the home is learnt.
REACH_HOURS = 10


class Hours(NamedTuple):
    """A meter in consecutive hours. NaN is unknown.

    ``net_w`` is import less export, (hours, 4) by quarter. ``both_ways_w`` is how much of each
    hour's export was offset by import within the same readings. ``clock_h`` counts hours from 1970
    on the home's clock, which is ``ahead_h`` ahead of UTC.
    """

    net_w: np.ndarray
    both_ways_w: np.ndarray
    period_s: np.ndarray
    temperature_c: np.ndarray
    clock_h: np.ndarray
    ahead_h: np.ndarray


def hours_of(meter: Meter, first_s: float, last_s: float, zone: str) -> tuple[Grid, Hours]:
    """The whole hours of the home's clock that cover a span, and the grid of their quarters."""
    offset_s = pd.Timestamp(int(first_s), unit="s", tz=zone).utcoffset().total_seconds()
    # In some zones the hours start at half past in UTC.
    lead_s = round(-offset_s) % 3600
    hourly = Grid.covering(first_s - lead_s, last_s - lead_s, 3600)
    hourly = Grid(hourly.start_s + lead_s, 3600, hourly.size)
    start_s = hourly.edges_s()[:-1]
    clock_s = hourly.index(zone).tz_localize(None).as_unit("s").asi8

    quarters = hourly.split(4)
    timeline = meter.timeline
    net_w = _patched(timeline.mean(meter.power_w, quarters).reshape(-1, 4))
    both_ways_w = np.zeros(hourly.size)
    if meter.is_net:
        export_w = timeline.mean(meter.flows["export_w"], hourly)
        both_ways_w = np.maximum(export_w - np.maximum(-net_w, 0).mean(axis=1), 0)
    holding = np.maximum(timeline.start_s.searchsorted(start_s + 1800.0, "right") - 1, 0)
    hours = Hours(
        net_w=net_w,
        both_ways_w=both_ways_w,
        period_s=timeline.spacing_s[holding],
        temperature_c=meter.temperature_on(hourly),
        clock_h=clock_s // 3600,
        ahead_h=(clock_s - start_s) / 3600,
    )
    return quarters, hours


def _patched(quarters_w: np.ndarray) -> np.ndarray:
    """A quarter that is missing from an hour with readings takes the mean of the others."""
    missing = np.isnan(quarters_w)
    partly = np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1))
    mean_w = np.nanmean(quarters_w[partly], axis=1, keepdims=True)
    quarters_w[partly] = np.where(missing[partly], mean_w, quarters_w[partly])
    return quarters_w


def seasonal_inputs(hours: Hours, place: Place | None) -> np.ndarray:
    """(channels, hours). Those of the meter are zero in an hour that is not wholly measured."""
    inputs = np.zeros((CHANNELS, len(hours.clock_h)), np.float32)
    measured = ~np.isnan(hours.net_w.sum(axis=1))
    inputs[:4] = hours.net_w.T / 1000
    inputs[MEASURED_CHANNEL] = 1
    inputs[5] = np.nan_to_num(hours.both_ways_w) / 1000
    inputs[6] = np.log2(np.clip(hours.period_s, QUARTER_S, 3600) / 1800)
    inputs[:7, ~measured] = 0
    inputs[7] = np.nan_to_num(hours.temperature_c - 15) / 10
    inputs[8] = ~np.isnan(hours.temperature_c)

    day, hour = np.divmod(hours.clock_h, 24)
    turn = (hour + 0.5).astype(np.float32) * np.float32(np.pi / 12)
    inputs[9] = np.sin(turn)
    inputs[10] = np.cos(turn)
    inputs[11] = (day + 3) % 7 >= 5
    # With no place, the network is shown the northern year and must tell if that is wrong.
    season = year_angle(day - 20 + 182.6 * (place is not None and place.latitude < 0))
    inputs[12] = -np.cos(season)
    inputs[13] = np.sin(season)
    if place:
        utc_hours = hour + 0.5 - hours.ahead_h
        sun = sun_direction(day, utc_hours, latitude=place.latitude, longitude=place.longitude)
        inputs[14] = 2 * np.maximum(sun.up, -0.2)
        inputs[15] = sun.east * (sun.up > -0.2)
        inputs[16] = (abs(place.latitude) - 40) / 15
        inputs[17] = 2 if place.exact else 1
    return inputs
