"""Liu and others' 25 long-term features. Those that a capture is too short for are NaN."""

import numpy as np

from wattprint.identification.signal.waveforms import POINTS, START_STEP_S, Waveforms

_SPIKE_W = 10
_STEADY_SHARE = 0.1
_STEADY_W = 3
_BIN_EDGES = (0.5, 0.8, 0.95)
# Each feature's unit, and the value from which it is taken on a logarithmic scale.
_SCALES: dict[str, tuple[str, float]] = {
    "start_peak": ("W", 1),
    "start_time": ("s", 0.2),
    "p_max": ("W", 1),
    "p_min": ("W", 1),
    "p_mean": ("W", 1),
    "p_variance": ("W²", 2),
    "q_max": ("var", 2),
    "q_min": ("var", 2),
    "q_mean": ("var", 2),
    "q_variance": ("var²", 2),
    "pf_max": ("", 1),
    "pf_min": ("", 1),
    "pf_mean": ("", 1),
    "pf_variance": ("", 0.003),
    "working_time": ("s", 1),
    "duty_cycle": ("", 1),
    "spikes": ("", 1),
    "energy_low": ("", 1),
    "energy_middle": ("", 1),
    "energy_high": ("", 1),
    "energy_top": ("", 1),
    "detail_energy": ("W²", 2),
    "detail_mean": ("W", 1),
    "detail_peak": ("W", 2),
    "detail_share": ("", 0.05),
}
NAMES = tuple(_SCALES)
UNITS = tuple(unit for unit, _ in _SCALES.values())
_KNEES = np.array([knee for _, knee in _SCALES.values()], np.float32)


def long_term_features(seen: Waveforms) -> np.ndarray:
    """(events, 25), in the order of ``NAMES``."""
    import pywt  # slow to import, and only networks need it

    power_w = seen.run[:, 0]
    has_run = ~np.isnan(power_w[:, 0])
    series = [power_w, seen.run[:, 1], _power_factor(seen.run)]
    levels = [*seen.level.T, _power_factor(seen.level)]
    statistics = []
    for values, level in zip(series, levels, strict=True):
        mean = np.where(has_run, values.mean(1), level)
        statistics += [values.max(1), values.min(1), mean, values.var(1)]
    height = power_w / np.maximum(power_w.max(1, keepdims=True), 1e-3)
    bins = np.digitize(height, _BIN_EDGES)
    energy = np.abs(power_w) + 1e-6
    detail = np.abs(pywt.dwt(power_w, "db3")[1])
    of_run = [
        (np.abs(np.diff(power_w)) > _SPIKE_W).sum(1),
        *((energy * (bins == number)).sum(1) / energy.sum(1) for number in range(4)),
        (detail**2).mean(1),
        detail.mean(1),
        detail.max(1),
        detail.mean(1) / (energy.mean(1) + 1),
    ]
    columns = [
        seen.start_w.max(1),
        _start_time(seen.start_w),
        *statistics,
        *seen.timing.T,
        *np.where(has_run, of_run, np.nan),
    ]
    return np.column_stack(columns).astype(np.float32)


def compress(features: np.ndarray) -> np.ndarray:
    """Features on scales where a charger differs from a lamp as much as a kettle from an oven."""
    return np.arcsinh(features / _KNEES)


def _power_factor(power: np.ndarray) -> np.ndarray:
    return power[:, 0] / (np.hypot(power[:, 0], power[:, 1]) + 1e-3)


def _start_time(start_w: np.ndarray) -> np.ndarray:
    """Seconds until the power stays near where it ends up."""
    last_w = start_w[:, -POINTS // 8 :].mean(1, keepdims=True)
    away = np.abs(start_w - last_w) > _STEADY_SHARE * np.abs(last_w) + _STEADY_W
    seconds = (away * np.arange(1, POINTS + 1)).max(1) * START_STEP_S
    return np.where(np.isnan(last_w[:, 0]), np.nan, seconds)
