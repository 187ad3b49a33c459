"""Batches for the seasonal network: mixed years as some meter would have recorded them."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from wattprint.disaggregation.features.seasonal import PARTS, Hours, seasonal_inputs
from wattprint.disaggregation.inputs.place import Place
from wattprint.disaggregation.training_set.years import DAYS, Year, YearMixer
from wattprint.simulation.seasons.control import QUARTERS, wander
from wattprint.simulation.seasons.panels import with_battery
from wattprint.simulation.shapes import log_uniform

# Each divides the year, whose pieces then pass for separate recordings.
_WEEKS = (1, 2, 4, 4, 13, 13, 13, 26, 26, 52, 52, 52, 52, 52, 52)
_ACTIVE_KW = 0.06
_PRESENT_KW = 0.01


@dataclass(frozen=True)
class SeasonalWindows:
    mixer: YearMixer
    years: int = 4

    def batch(self, rng: Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Inputs, true kW by (part, quarter, hour), and presence; a row a piece of a year."""
        pieces = DAYS // 7 // rng.choice(_WEEKS)
        metered = [_metered(rng, self.mixer.year(rng)) for _ in range(self.years)]
        inputs = np.concatenate([_cut(one[0], pieces) for one in metered])
        truth_kw = np.concatenate([_cut(one[1], pieces) for one in metered])
        traits = np.repeat([one[2] for one in metered], pieces, axis=0)
        if pieces >= 26:  # short recordings seldom end with a whole week
            last = inputs.shape[-1] - rng.integers(160, size=(len(inputs), 1, 1))
            after = (np.arange(inputs.shape[-1]) >= last) & (rng.random(last.shape) < 0.5)
            inputs *= ~after
            truth_kw = np.where(after[:, None], np.nan, truth_kw)
        parts_kw = truth_kw[:, :-1]
        known = (~np.isnan(parts_kw)).sum(axis=(2, 3))
        active_kw = parts_kw.sum(axis=(2, 3), where=parts_kw > _ACTIVE_KW)
        present = np.where(known, active_kw > _PRESENT_KW * known, np.nan)
        present = np.hstack([present, traits]).astype(np.float32)
        return inputs, truth_kw, present


def _cut(values: np.ndarray, pieces: int) -> np.ndarray:
    """From (..., hours) to (pieces, ..., hours of a piece)."""
    return np.moveaxis(values.reshape(*values.shape[:-1], pieces, -1), -2, 0)


def _metered(rng: Generator, year: Year) -> tuple[np.ndarray, np.ndarray, list[float]]:
    """A year's inputs, its truth as far as its meter can show it, and its traits."""
    use_w = year.use_w
    truth_w = np.zeros((len(PARTS) + 1, DAYS, QUARTERS), np.float32)
    for name, part_w in year.parts_w.items():
        truth_w[PARTS.index(name)] = part_w
    net_w = use_w
    # Where generation is recorded, the network is given the home's use.
    behind_panels = year.solar_w is not None and rng.random() < 0.85
    if behind_panels:
        truth_w[-1] = year.solar_w
        net_w = use_w - truth_w[-1]
    battery = not year.business and rng.random() < (0.18 if behind_panels else 0.008)
    if battery:
        net_w = with_battery(rng, np.nan_to_num(net_w)) + 0 * net_w
    # Within a quarter hour the home both takes and gives, as clouds pass and heaters click.
    flicker_w = 0.25 * np.minimum(truth_w[-1], use_w) * (not battery)
    export_w = np.maximum(-net_w, 0) + 0.4 * flicker_w * np.exp(-np.abs(net_w) / (flicker_w + 1))
    hidden = behind_panels and rng.random() < (0.35 if battery else 0.14)
    if hidden:
        net_w = net_w + export_w
        export_w = 0 * export_w
        truth_w[:-1] *= np.minimum(net_w / (use_w + 1), 1)
        truth_w[-1] = 0
    if battery:
        truth_w[:] = np.nan

    period_s = max(year.period_s, rng.choice([900, 900, 900, 1800, 3600, 3600]))
    net_w = _read(rng, _means(net_w, period_s), period_s)
    export_w = _means(export_w, period_s)
    both_ways_w = np.maximum(export_w - np.maximum(-net_w, 0), 0).mean(axis=1)
    truth_kw = _means(truth_w, period_s).reshape(len(truth_w), -1, 4) / 1000
    truth_kw[:, np.isnan(net_w.sum(axis=1))] = np.nan
    site = year.site
    hours = Hours(
        net_w=net_w,
        both_ways_w=both_ways_w * (rng.random() < 0.5),
        period_s=np.full(len(net_w), period_s, np.float32),
        temperature_c=_thermometer(rng, year),
        clock_h=24 * site.day[0] + np.arange(len(net_w)),
        ahead_h=np.repeat(site.summer_time_h, 24),
    )
    inputs = seasonal_inputs(*_as_told(rng, hours, Place(site.latitude, site.longitude)))
    traits = [np.nan if battery else float(hidden), float(battery), float(year.business)]
    return inputs, truth_kw.transpose(0, 2, 1), traits


def _means(power_w: np.ndarray, period_s: int) -> np.ndarray:
    """(hours, 4), in which each reading's mean fills its quarters."""
    quarters = period_s // 900
    means_w = power_w.reshape(-1, quarters) @ np.full(quarters, 1 / quarters, np.float32)
    return np.repeat(means_w, quarters).reshape(-1, 4)


def _read(rng: Generator, net_w: np.ndarray, period_s: int) -> np.ndarray:
    """With a register's rounding, and gaps."""
    if rng.random() < 0.3:
        step_w = rng.choice([10, 10, 10, 50, 100]) * 3600 / period_s
        readings_w = np.nan_to_num(net_w.ravel()[:: period_s // 900])
        counted_w = (
            np.diff(np.round(np.cumsum(readings_w, dtype=float) / step_w), prepend=0) * step_w
        )
        net_w = np.repeat(counted_w, period_s // 900).reshape(-1, 4).astype(np.float32) + 0 * net_w
    for _ in range(rng.poisson(rng.choice([0, 1, 6, 25]))):
        start = rng.integers(len(net_w))
        net_w[start : start + int(log_uniform(rng, 1, 500))] = np.nan
    if rng.random() < 0.25:  # any length of recording
        net_w[: rng.integers(len(net_w) // 2)] = np.nan
    return net_w


def _thermometer(rng: Generator, year: Year) -> np.ndarray:
    """A weather station some way off, by the hour or by the day, with gaps; or none."""
    temperature_c = year.site.temperature_c[:, 2::4]
    if not year.true_weather or rng.random() < 0.6:
        return np.full(temperature_c.size, np.nan, np.float32)
    if rng.random() < 0.15:
        temperature_c = np.repeat(temperature_c.mean(axis=1), 24)
    temperature_c = np.roll(temperature_c.ravel(), rng.choice([0, 0, 0, int(rng.integers(-8, 9))]))
    temperature_c = (
        temperature_c + rng.normal(0, 1) + rng.uniform(0.3, 1.5) * wander(rng, 24 * DAYS, 8)
    )
    for _ in range(rng.poisson(0.7)):
        start = rng.integers(24 * DAYS)
        temperature_c[start : start + int(log_uniform(rng, 5, 4000))] = np.nan
    return temperature_c


def _as_told(rng: Generator, hours: Hours, place: Place) -> tuple[Hours, Place | None]:
    """The user gives a place, or a zone, or neither; and then the clock may be another's."""
    told = rng.random()
    if told < 0.25:
        return hours, place
    if told < 0.78:
        spread = rng.choice([2.5, 6])
        latitude = place.latitude + spread * rng.normal()
        return hours, Place(latitude, place.longitude + 1.3 * spread * rng.normal(), exact=False)
    shift_h = rng.choice([0, 0, 0, -1, -2, int(rng.integers(-11, 10))])
    return hours._replace(clock_h=hours.clock_h + shift_h), None
