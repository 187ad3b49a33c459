"""Volts and amperes for one stored unit. Amperes are never guessed from counts or volts."""

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.io.waveforms.probe import Probe
from wattprint.io.waveforms.source import Source

LOWEST_MAINS_V = 60
_HIGHEST_MAINS_V = 500
_VOLTS = {"v": 1.0, "volt": 1.0, "volts": 1.0, "kv": 1e3, "mv": 1e-3}
AMPERES = {"a": 1.0, "amp": 1.0, "amps": 1.0, "amperes": 1.0, "ka": 1e3, "ma": 1e-3}


def pick_scales(
    source: Source,
    probe: Probe,
    file_name: str,
    places: tuple[int, int],
    voltage_scale: float | None,
    current_scale: float | None,
) -> tuple[tuple[float, float], list[str]]:
    """The scales of the voltage and the current at ``places``, and what was assumed."""
    voltage_unit, current_unit = (source.units[place].strip().lower() for place in places)
    voltage, current = (probe.samples[..., place] for place in places)
    stored_rms = float(np.median(probe.rms[:, places[0]]))

    volts = _voltage_scale(file_name, stored_rms, voltage_unit, voltage_scale)
    amperes = current_scale or AMPERES.get(current_unit)
    if amperes:
        return (volts, amperes), []

    # Whole numbers, or waves that do not swing about zero, are a converter's raw output.
    is_raw = (current == current.round()).all() or abs(voltage.mean()) > stored_rms / 2
    if current_unit or voltage_scale or is_raw:
        raise WattprintError(
            f"The current in {file_name} is stored in {current_unit or 'no stated unit'}; "
            f"give {option('current_scale')}, the amperes for each stored unit."
        )
    note = "The file states no units; its voltage is in volts, so its current is read as amperes."
    return (volts, 1.0), [note]


def _voltage_scale(file_name: str, stored_rms: float, unit: str, given: float | None) -> float:
    remedy = (
        f"give {option('voltage_scale')} and {option('current_scale')}, "
        "the volts and amperes for each stored unit"
    )
    volts = given or _VOLTS.get(unit or "v")
    if not volts:
        raise WattprintError(f"{file_name} holds uncalibrated counts; {remedy}.")
    rms_v = stored_rms * abs(volts)
    # Only a file that says so may hold a transmission voltage.
    if rms_v < LOWEST_MAINS_V or (rms_v > _HIGHEST_MAINS_V and unit not in _VOLTS):
        raise WattprintError(f"{file_name} gives {rms_v:.3g} V, which is not mains; {remedy}.")
    return volts
