"""The current that simple circuits draw over one mains cycle, to any scale."""

import numpy as np

POINTS = 512
ANGLE = 2 * np.pi * np.arange(POINTS) / POINTS


def resistive(voltage: np.ndarray) -> np.ndarray:
    return voltage


def half_wave(voltage: np.ndarray) -> np.ndarray:
    """A diode in series, as on a hair dryer's low setting."""
    return np.maximum(voltage, 0)


def phase_cut(current: np.ndarray, firing: float) -> np.ndarray:
    """A triac that fires ``firing`` radians into each half cycle, behind a small choke."""
    return current * (1 - np.exp(-np.maximum(ANGLE % np.pi - firing, 0) / 0.04))


def induction_motor(voltage: np.ndarray, lag: float, saturation: float) -> np.ndarray:
    """A resistance beside a magnetising branch whose iron begins to saturate."""
    flux = np.cumsum(voltage) - voltage / 2
    flux = (flux - flux.mean()) / np.ptp(flux) * 2
    return voltage + np.tan(lag) * (flux + saturation * flux**5) / (1 + 0.625 * saturation)


def universal_motor(voltage: np.ndarray, lag: float, saturation: float) -> np.ndarray:
    """A series resistance and inductance; a saturating field sharpens the current's peaks."""
    spectrum = np.fft.rfft(voltage)
    current = np.fft.irfft(spectrum / (1 + 1j * np.tan(lag) * np.arange(len(spectrum))))
    current /= np.abs(current).max()
    return current + saturation * current**3


def half_wave_with_motor(voltage: np.ndarray, motor_share: float) -> np.ndarray:
    """A hair dryer's heater on its low setting, beside its fan."""
    return half_wave(voltage) + motor_share * universal_motor(voltage, 0.2, 0.2)


def phase_cut_motor(voltage: np.ndarray, firing: float, lag: float) -> np.ndarray:
    """A universal motor whose speed a triac sets."""
    return phase_cut(universal_motor(voltage, lag, 0.3), firing)


def rectifier(voltage: np.ndarray, hold_cycles: float, source_share: float) -> np.ndarray:
    """A bridge that tops up a capacitor near each peak.

    ``hold_cycles`` is the capacitor's time constant into its load, and ``source_share`` the
    resistance before it as a share of that load.
    """
    level = 0.9
    current = np.zeros(POINTS)
    step = 1 / (POINTS * hold_cycles)
    for _ in range(6):
        for place, volts in enumerate(np.abs(voltage).tolist()):
            level -= step * level
            charge = max(volts - level, 0) * (1 - np.exp(-step / source_share))
            current[place] = charge
            level += charge
    return np.sign(voltage) * current


def corrected_rectifier(voltage: np.ndarray, dead_band: float, filter_lead: float) -> np.ndarray:
    """A boost stage that follows the voltage except near zero, behind a filter capacitor."""
    slope = np.gradient(voltage) * POINTS / (2 * np.pi)
    return np.sign(voltage) * np.maximum(np.abs(voltage) - dead_band, 0) + filter_lead * slope
