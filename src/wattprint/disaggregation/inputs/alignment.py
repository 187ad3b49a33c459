"""Laying a circuit's readings on those of the meter, whose clock and period may be others.

Whatever is subtracted a moment too early or too late leaves a spike that would pass for an
appliance. So of the ways to lay a circuit, the one is taken that leaves the smoothest rest.
"""

from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, minimum_filter1d

from wattprint.disaggregation.inputs.appliances import true_spans
from wattprint.timeseries.integrals import means_over
from wattprint.timeseries.timeline import COARSE_S, Grid, Timeline

_FINEST_LAG_S = 5
_LONGEST_LAG_S = 14 * 3600
_MOST_CELLS = 1 << 18
_LONGEST_DROPOUT_S = 1800
_LONGEST_SAMPLING_S = 330  # many plugs report every five minutes
_BISECTIONS = 20


def find_lag_s(own: Timeline, own_w: np.ndarray, meter: Timeline, meter_w: np.ndarray) -> int:
    """How much later the circuit's steps come than the same steps of the meter, if plainly so."""
    step_s = round(max(own.period_s, meter.period_s, _FINEST_LAG_S))
    first_s = max(own.start_s[0], meter.start_s[0])
    last_s = min(own.end_s, meter.end_s)
    if last_s - first_s < 10 * step_s:
        return 0
    grid = Grid.covering(first_s, last_s, step_s)
    grid = grid.part(0, min(grid.size, _MOST_CELLS))
    own_steps_w = np.nan_to_num(np.diff(own.mean(own_w, grid))).astype(float)
    largest_w = np.abs(own_steps_w).max()
    # Clipped, so that a larger appliance's steps count for no more than the circuit's own.
    steps_w = np.nan_to_num(np.diff(meter.mean(meter_w, grid))).clip(-largest_w, largest_w)
    reach = min(_LONGEST_LAG_S // step_s, grid.size // 4)
    size = 1 << (grid.size + reach).bit_length()
    spectrum = np.fft.rfft(own_steps_w, size) * np.fft.rfft(steps_w, size).conj()
    match = np.fft.irfft(spectrum)[np.arange(-reach, reach + 1)]
    best = int(match.argmax())
    perfect = own_steps_w @ own_steps_w
    others = np.delete(match, slice(max(best - 2, 0), best + 3))
    by_chance = np.sqrt(perfect * np.mean(steps_w**2))
    rivals = (match[reach], others.max(initial=0))
    is_plain = match[best] > max(0.5 * perfect, 1.5 * max(rivals), 5 * by_chance)
    return (best - reach) * step_s if is_plain else 0


def lay_on(
    own: Timeline, own_w: np.ndarray, meter: Timeline, meter_w: np.ndarray, lag_s: int
) -> np.ndarray:
    """The circuit's watts during each of the meter's readings; NaN where they are unknown."""
    own = replace(own, start_s=own.start_s - lag_s)
    plain_w = _bridged(means_over(own, own_w, meter), meter, meter_w)
    known = ~np.isnan(plain_w + meter_w)
    meter_w = meter_w[known]
    circuit_w = plain_w[known]
    is_coarser = own.period_s > 1.5 * meter.period_s
    if len(circuit_w) < 3 or not (is_coarser or _is_out_of_step(circuit_w, meter_w)):
        return plain_w
    duration_s = meter.duration_s[known].astype(float)
    ways_w = []
    if meter.period_s <= COARSE_S and own.period_s <= _LONGEST_SAMPLING_S:
        reach = int(np.ceil(own.period_s / meter.period_s)) + 1
        ways_w.append(_with_meters_edges(circuit_w, meter_w, reach))
    if is_coarser and own.period_s > 30:
        middle_s = meter.start_s[known] + duration_s / 2
        reading = own.start_s.searchsorted(middle_s, "right")
        ways_w += _in_meters_shape(circuit_w, meter_w, duration_s, reading)
    # Smoothness is not to be bought with other appliances' energy.
    energy_j = circuit_w @ duration_s
    ways_w = [way_w for way_w in ways_w if abs(way_w @ duration_s - energy_j) <= 0.1 * energy_j]
    plain_w[known] = min([circuit_w, *ways_w], key=lambda way_w: _roughness(meter_w - way_w))
    return plain_w


def _roughness(power_w: np.ndarray) -> float:
    return float(np.abs(np.diff(power_w)).sum())


def _is_out_of_step(circuit_w: np.ndarray, meter_w: np.ndarray) -> bool:
    """Whether the meter often shows the circuit's large steps a reading or two away.

    Another appliance that switches at the same time leaves a step in the rest, and no spike.
    """
    steps_w = np.diff(circuit_w)
    rows = np.flatnonzero(np.abs(steps_w) > 0.25 * np.quantile(np.abs(steps_w), 0.9999))
    shown = np.diff(meter_w)[rows] / steps_w[rows]
    rest_w = np.pad(meter_w - circuit_w, 2, "edge")
    is_spike = np.abs((rest_w[rows + 5] - rest_w[rows]) / steps_w[rows]) < 0.15
    less = np.count_nonzero(is_spike & (shown > -0.2) & (shown < 0.7))
    more = np.count_nonzero(is_spike & (shown > 1.3) & (shown < 2.2))
    return bool(less - more > max(0.1 * len(rows), 1.5 * np.sqrt(less + more)))


def _bridged(circuit_w: np.ndarray, meter: Timeline, meter_w: np.ndarray) -> np.ndarray:
    """Through a short dropout the circuit follows the meter, between its levels on either side."""
    spans = true_spans(np.isnan(circuit_w))
    spans = spans[(spans[:, 0] > 0) & (spans[:, 1] < len(circuit_w))]
    spans = spans[np.diff(meter.start_s[spans])[:, 0] <= _LONGEST_DROPOUT_S]
    lengths = spans[:, 1] - spans[:, 0]
    rows = np.arange(lengths.sum()) + np.repeat(spans[:, 1] - np.cumsum(lengths), lengths)
    sides = np.repeat(spans - [1, 0], lengths, axis=0)
    rest_w = (meter_w[sides] - circuit_w[sides]).mean(axis=1)
    circuit_w[rows] = np.clip(
        meter_w[rows] - rest_w, circuit_w[sides].min(axis=1), circuit_w[sides].max(axis=1)
    )
    return circuit_w


def _with_meters_edges(circuit_w: np.ndarray, meter_w: np.ndarray, reach: int) -> np.ndarray:
    """Each switching moved, by ``reach`` readings at most, to where the meter has it."""
    rest_w = median_filter(meter_w - circuit_w, 4 * reach + 1)
    lowest_w = minimum_filter1d(circuit_w, 2 * reach + 1)
    highest_w = maximum_filter1d(circuit_w, 2 * reach + 1)
    return np.clip(meter_w - rest_w, lowest_w, highest_w)


def _in_meters_shape(
    circuit_w: np.ndarray, meter_w: np.ndarray, duration_s: np.ndarray, reading: np.ndarray
) -> list[np.ndarray]:
    """Each coarse reading's energy taken off the meter's peaks within it.

    The circuit's own peak power is unknown, so there is an answer for each of several.
    """
    reading = np.unique(reading, return_inverse=True)[1]
    wanted_j = np.bincount(reading, circuit_w * duration_s)
    ways_w = []
    for most_w in circuit_w.max() * np.array([1, 1.5, 2.5, 5, 20]):
        low_w = np.full(len(wanted_j), meter_w.min() - most_w)
        high_w = np.full(len(wanted_j), meter_w.max())
        for _ in range(_BISECTIONS):
            level_w = (low_w + high_w) / 2
            taken_w = np.clip(meter_w - level_w[reading], 0, most_w)
            too_much = np.bincount(reading, taken_w * duration_s) > wanted_j
            low_w = np.where(too_much, level_w, low_w)
            high_w = np.where(too_much, high_w, level_w)
        ways_w.append(np.clip(meter_w - high_w[reading], 0, most_w))
    return ways_w
