"""Telling whether a wave's peaks were cut off by the instrument."""

import numpy as np

# Depths below the peak, as shares of the wave's whole swing.
_AT_PEAK = 0.015
_NEAR_PEAK = 0.1


def is_clipped(wave: np.ndarray, full_scale: float | None, cycle_length: float) -> bool:
    """Whether a stored wave hits the converter's limit, or has peaks too flat to be real."""
    if full_scale and (np.nanmax(wave) >= full_scale or np.nanmin(wave) <= -full_scale):
        return True
    wave = wave[np.isfinite(wave)].astype(np.float32)
    return _is_flat_topped(wave, cycle_length) or _is_flat_topped(-wave, cycle_length)


def _is_flat_topped(wave: np.ndarray, cycle_length: float) -> bool:
    """Whether far more samples lie at the peak than just under it, which no rounded peak shows."""
    depth = (wave.max() - wave) / (np.ptp(wave) or 1)
    share_at_peak = (depth < _AT_PEAK).mean()
    share_just_under = ((depth >= _AT_PEAK) & (depth < _NEAR_PEAK)).mean()
    if share_at_peak <= max(2.5 * share_just_under, 4 / cycle_length):
        return False
    # A rectified current rests at one extreme, and a coarse converter has few values at all.
    return bool(np.median(depth) > 0.25) and len(np.unique(wave)) > 24
