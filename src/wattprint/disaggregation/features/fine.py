"""The default network's inputs. Each depends on a finite stretch of the meter only."""

import math
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from wattprint.disaggregation.inputs.meter import SLOT_S, Meter
from wattprint.timeseries.timeline import COARSE_S, Grid, Timeline

# Answers are given for 30 s slots, and each slot is described by its five 6 s samples.
SAMPLES_PER_SLOT = 5
SAMPLE_S = SLOT_S // SAMPLES_PER_SLOT
METER_CHANNELS = 16
# A network for large loads also gets, in kW, the floor and the power above it.
LARGE_METER_CHANNELS = 18
_CHANNELS_AN_APPLIANCE = 3
# How many slots to either side an input can depend on: half of the longest floor's window.
REACH_SLOTS = 360


class Slots(NamedTuple):
    """A meter on the 30 s grid, NaN in gaps. All arrays have the shape (..., slots)."""

    mean_w: np.ndarray
    low_w: np.ndarray
    high_w: np.ndarray
    period_s: np.ndarray

    @classmethod
    def of_samples(cls, samples_w: np.ndarray, period_s: np.ndarray) -> "Slots":
        samples = [samples_w[..., place::SAMPLES_PER_SLOT] for place in range(SAMPLES_PER_SLOT)]
        low_w = np.fmin.reduce(samples)
        high_w = np.fmax.reduce(samples)
        return cls(slot_means(samples_w), low_w, high_w, period_s)

    @classmethod
    def of_meter(
        cls, meter: Meter, grid: Grid, periods_s: tuple[float, float] = (-1, COARSE_S)
    ) -> "Slots":
        """The meter on a grid, with the stretches whose readings have another period as gaps."""
        slots = cls.of_readings(meter.timeline, meter.power_w, grid)
        slots.mean_w[(slots.period_s <= periods_s[0]) | (slots.period_s > periods_s[1])] = np.nan
        return slots

    @classmethod
    def of_readings(cls, timeline: Timeline, power_w: np.ndarray, grid: Grid) -> "Slots":
        samples_w = timeline.mean(power_w, grid.split(SAMPLES_PER_SLOT))
        middles_s = grid.edges_s()[:-1] + grid.step_s / 2
        holding = np.maximum(timeline.start_s.searchsorted(middles_s, "right") - 1, 0)
        slots = cls.of_samples(samples_w, timeline.spacing_s[holding])
        # A slot at the edge of a gap counts if most of it is measured.
        edges = np.flatnonzero(np.isnan(slots.mean_w) & ~np.isnan(slots.high_w))
        partial_w = samples_w.reshape(-1, SAMPLES_PER_SLOT)[edges]
        mostly = np.isnan(partial_w).mean(axis=1) < 0.5
        slots.mean_w[edges[mostly]] = np.nanmean(partial_w[mostly], axis=1)
        return slots

    def watts(self) -> np.ndarray:
        """A new array of the means, the lows and the highs: (3, ..., slots)."""
        return np.array([self.mean_w, self.low_w, self.high_w])


def slot_means(samples_w: np.ndarray) -> np.ndarray:
    """Means of each five 6 s samples along the last axis."""
    samples = samples_w.reshape(*samples_w.shape[:-1], -1, SAMPLES_PER_SLOT)
    return samples @ np.full(SAMPLES_PER_SLOT, 1 / SAMPLES_PER_SLOT, np.float32)


def rolling_floor(power_w: np.ndarray, reach: int) -> np.ndarray:
    """The least measured power within ``reach`` samples to either side; infinite if none is."""
    return minimum_filter1d(np.fmin(power_w, np.inf), 2 * reach + 1, mode="nearest")


def channel_count(appliances: int, meter_channels: int = METER_CHANNELS) -> int:
    """Rounded up to a multiple of 16, which the runtime's quickest kernels need."""
    return 16 * math.ceil((meter_channels + _CHANNELS_AN_APPLIANCE * appliances) / 16)


def working_level(power_w: np.ndarray, on_w: float) -> float:
    """The power of an appliance's main element: 70% of its energy is drawn at or below it."""
    running_w = power_w[power_w >= on_w].astype(float)
    if not len(running_w):
        return np.nan
    return float(np.quantile(running_w, 0.7, weights=running_w, method="inverted_cdf"))


def network_inputs(
    slots: Slots, level_w: np.ndarray, meter_channels: int = METER_CHANNELS
) -> np.ndarray:
    """Inputs of shape (..., channels, slots), all zero in gaps.

    Levels are taken above rolling floors so that a home's base load does not matter. Most come
    both linear, for heaters, and compressed, so that a fridge's step shows beside a shower's.
    ``level_w``, of shape (..., appliances), is each appliance's working level in this home, or
    NaN where that is not known. Indicator channels show the steps and pulses of just that size.
    """
    power = slots.mean_w
    floor = rolling_floor(power, REACH_SLOTS)
    above_floor = power - floor
    above_hour = power - rolling_floor(power, 60)
    pulse = power - maximum_filter1d(rolling_floor(power, 10), 21, mode="nearest")
    step = np.diff(power, prepend=np.float32("nan"))
    # A switch in mid-slot is split over two steps; their sum is its true size.
    wide_step = step + np.roll(step, -1, axis=-1)
    rise = slots.high_w - power
    dip = power - slots.low_w

    level_w = level_w.astype(np.float32)[..., None]
    shape = (*power.shape[:-1], channel_count(level_w.shape[-2], meter_channels), power.shape[-1])
    inputs = np.zeros(shape, np.float32)
    np.stack(
        [
            *(np.clip(x / 1000, -6, 6) for x in (above_hour, pulse, step, rise, dip)),
            *(np.arcsinh(x / 15) / 3 for x in (above_hour, above_floor, step, wide_step)),
            *(np.arcsinh(x / 15) / 3 for x in (rise, dip)),
            np.minimum(above_floor / 200, 3),
            np.clip(wide_step / 100, -3, 3),
            np.arcsinh(floor / 100) / 2,
            np.clip(np.log2(slots.period_s / SLOT_S), -1.5, 2) / 2,
            np.ones_like(power),
        ],
        axis=-2,
        out=inputs[..., :METER_CHANNELS, :],
    )
    if meter_channels == LARGE_METER_CHANNELS:
        inputs[..., METER_CHANNELS, :] = np.minimum(above_floor / 1000, 25)
        inputs[..., METER_CHANNELS + 1, :] = np.minimum(floor / 1000, 25)

    def likeness(size_w: np.ndarray) -> np.ndarray:
        return 1 / (1 + np.square(size_w[..., None, :] * (10 / level_w) - 10.3))

    used_channels = meter_channels + _CHANNELS_AN_APPLIANCE * level_w.shape[-2]
    indicators = inputs[..., meter_channels:used_channels, :]
    indicators[..., 0::3, :] = np.arcsinh(level_w / 1000)
    indicators[..., 1::3, :] = 2 * np.sign(wide_step)[..., None, :] * likeness(np.abs(wide_step))
    indicators[..., 2::3, :] = 2 * likeness(pulse + rise)
    np.copyto(inputs, 0, where=np.isnan(inputs) | np.isnan(power)[..., None, :])
    return inputs
