"""Cutting a capture into mains cycles and measuring each."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import uniform_filter1d

from wattprint.io.waveforms.capture import Capture

HIGHEST_HARMONIC = 25
_BLOCK_SAMPLES = 1 << 18
_COARSE_POINTS = 32
_MOST_POINTS = 1024


class Block(NamedTuple):
    """Samples from ``start`` on, and where in them each whole cycle begins and ends."""

    start: int
    voltage: np.ndarray
    current: np.ndarray
    begins: np.ndarray
    ends: np.ndarray


class Trace(NamedTuple):
    """For each sound cycle: its span in samples, its RMS voltage and its mean power."""

    begins: np.ndarray
    ends: np.ndarray
    voltage_v: np.ndarray
    power_w: np.ndarray


def measure_cycles(capture: Capture) -> pd.DataFrame:
    """Measure each mains cycle of a capture.

    Parameters
    ----------
    capture
        As from :func:`wattprint.read_capture`.

    Returns
    -------
    pandas.DataFrame
        A row a cycle, by the ``time_s`` at which its voltage rises through zero. The columns are
        ``frequency_hz``, ``vrms``, ``irms``, ``p`` (mean power, W), ``q`` (the fundamental's
        reactive power, var, positive if the current lags), ``s`` (VA), ``pf``, and ``i_h1`` to
        ``i_h25`` (RMS amperes), or as many as the sampling rate allows. Cycles that a dropout
        touches are left out.

    Examples
    --------
    >>> import wattprint
    >>> capture, _ = wattprint.simulate_capture(["kettle"], runs=1)
    >>> cycles = wattprint.measure_cycles(capture)
    >>> round(cycles["frequency_hz"].median())
    50
    """
    parts = []
    for block in blocks(capture):
        voltage = spectra(capture, block.voltage, block.begins, block.ends)
        current = spectra(capture, block.current, block.begins, block.ends)
        volts = np.sqrt(cycle_means(block, block.voltage * block.voltage))
        amperes = np.sqrt(cycle_means(block, block.current * block.current))
        power_w = cycle_means(block, block.voltage * block.current)
        harmonics = np.abs(current[:, 1 : HIGHEST_HARMONIC + 1]) / math.sqrt(2)
        columns = {
            "frequency_hz": capture.rate_hz / (block.ends - block.begins),
            "vrms": volts,
            "irms": amperes,
            "p": power_w,
            "q": (voltage[:, 1] * current[:, 1].conj()).imag / 2,
            "s": volts * amperes,
            "pf": power_w / np.maximum(volts * amperes, 1e-12),
            **{f"i_h{order}": column for order, column in enumerate(harmonics.T, 1)},
        }
        time_s = pd.Index((block.start + block.begins) / capture.rate_hz, name="time_s")
        parts.append(pd.DataFrame(columns, time_s))
    cycles = pd.concat(parts)
    return cycles[_is_live(cycles["vrms"].to_numpy())]


def trace_power(capture: Capture) -> Trace:
    """The little that finding events needs of each cycle, at a fraction of the cost."""
    parts = [
        Trace(
            block.start + block.begins,
            block.start + block.ends,
            np.sqrt(cycle_means(block, block.voltage * block.voltage)),
            cycle_means(block, block.voltage * block.current),
        )
        for block in blocks(capture)
    ]
    trace = Trace(*map(np.concatenate, zip(*parts, strict=True)))
    live = _is_live(trace.voltage_v)
    return Trace(*(part[live] for part in trace))


def reactive_power(capture: Capture) -> np.ndarray:
    """Vars in each cycle of :func:`trace_power`: the current against the voltage of 90° before."""
    whole, part = divmod(capture.rate_hz / capture.mains_hz / 4, 1)
    parts = []
    for block in blocks(capture):
        earlier = np.roll(block.voltage, int(whole))
        earlier += part * (np.roll(earlier, 1) - earlier)
        squared_v = cycle_means(block, block.voltage**2)
        parts.append([squared_v, cycle_means(block, earlier * block.current)])
    squared_v, power_var = np.hstack(parts)
    return power_var[_is_live(np.sqrt(squared_v))]


def blocks(capture: Capture) -> Iterator[Block]:
    """The capture in pieces of bounded size, each cycle in exactly one of them."""
    cycle = capture.rate_hz / capture.mains_hz
    if len(capture) < 3 * cycle:
        # Too short to be sure of two crossings. Phases are taken against the voltage anyway.
        voltage, current = capture.read(0, len(capture))
        yield Block(0, voltage, current, np.zeros(1), np.array([min(cycle, len(capture))]))
        return
    step = max(1, int(cycle // _COARSE_POINTS))
    margin = step * math.ceil(2 * cycle / step)
    size = step * (_BLOCK_SAMPLES // step)
    for first in range(0, len(capture), size):
        start = max(first - margin, 0)
        voltage, current = capture.read(start, first + size + margin)
        crossings = _rising_crossings(voltage, cycle, step)
        begins = crossings[:-1]
        ends = crossings[1:]
        own = (begins >= first - start) & (begins < first + size - start)
        kept = own & (np.abs((ends - begins) / cycle - 1) < 0.07)
        yield Block(start, voltage, current, begins[kept], ends[kept])


def cycle_means(block: Block, values: np.ndarray) -> np.ndarray:
    """Means over each cycle, counting a part of the samples that its ends fall in."""
    if not len(block.begins):
        return np.zeros(0)
    edges = np.column_stack([block.begins, block.ends]).ravel() + 0.5
    whole = np.minimum(edges.astype(np.intp), len(values) - 1)
    parts = (edges - whole) * values[whole]
    sums = np.add.reduceat(values, whole)[::2]
    return (sums + parts[1::2] - parts[::2]) / (block.ends - block.begins)


def spectra(capture: Capture, wave: np.ndarray, begins: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Each cycle's harmonics from the 0th as complex peak values, as far as the rate allows."""
    cycle = capture.rate_hz / capture.mains_hz
    points = min(1 << math.ceil(math.log2(2 * cycle)), _MOST_POINTS)
    orders = np.arange(min(int(0.45 * cycle), 127) + 1)
    # Interpolating and smoothing each dull the higher harmonics by a known amount, undone here.
    gain = np.sinc(orders / cycle) ** 2
    width = 2 * int(cycle / points / 2 + 0.49) + 1
    if width > 1:
        wave = uniform_filter1d(wave, width)
        gain *= np.sinc(orders * width / cycle) / np.sinc(orders / cycle)
    places = begins[:, None] + (ends - begins)[:, None] * (np.arange(points) / points)
    whole = places.astype(np.intp)
    # Past the end of a capture of one cycle lies its beginning.
    here = wave.take(whole, mode="wrap")
    following = wave.take(whole + 1, mode="wrap")
    resampled = here + (places - whole).astype(np.float32) * (following - here)
    return np.fft.rfft(resampled)[:, orders] * (2 / points / gain)


def _rising_crossings(voltage: np.ndarray, cycle: float, step: int) -> np.ndarray:
    """Where the smoothed voltage rises through zero, in samples. Smoothing stops noise counting."""
    coarse = voltage[: len(voltage) // step * step].reshape(-1, step) @ np.ones(step, np.float32)
    reach = max(1, int(cycle / step / 8))
    smooth = np.convolve(coarse, np.ones(2 * reach + 1, np.float32), "valid")
    at = np.flatnonzero((smooth[:-1] < 0) & (smooth[1:] >= 0))
    fraction = smooth[at] / (smooth[at] - smooth[at + 1]).astype(float)
    return (at + reach + fraction) * step + (step - 1) / 2


def _is_live(voltage_v: np.ndarray) -> np.ndarray:
    """False for a cycle whose voltage a dropout has dented, and for its two neighbours."""
    if not len(voltage_v):
        return np.zeros(0, bool)
    dented = voltage_v < 0.8 * np.median(voltage_v)
    return ~(dented | np.r_[dented[1:], False] | np.r_[False, dented[:-1]])
