"""Telling the voltage from the current, and finding the mains frequency and each one's scale."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from wattprint.errors import WattprintError
from wattprint.io.tables.units import words
from wattprint.io.waveforms.source import Source

MAINS_HZ = (50, 60)
_PLAUSIBLE_VOLTS = (60, 500)
_LEAST_PURITY = 0.9
_VOLTS = {"v": 1.0, "volt": 1.0, "volts": 1.0, "kv": 1e3, "mv": 1e-3}
_AMPERES = {"a": 1.0, "amp": 1.0, "amps": 1.0, "amperes": 1.0, "ka": 1e3, "ma": 1e-3}


@dataclass(frozen=True)
class Probe:
    """Each channel over short stretches spread through the file: (stretches, samples, channels)."""

    samples: np.ndarray
    rate_hz: float

    def purity(self, frequency_hz: float) -> np.ndarray:
        """For each channel, the share of its wavering that a sine of this frequency explains."""
        samples = self.samples[:, : round(2.5 * self.rate_hz / frequency_hz)]
        samples = samples - samples.mean(axis=1, keepdims=True)
        angle = 2 * np.pi * frequency_hz / self.rate_hz * np.arange(samples.shape[1])
        basis, _ = np.linalg.qr(
            np.column_stack([np.ones_like(angle), np.sin(angle), np.cos(angle)])
        )
        return np.square(basis.T @ samples).sum(axis=(0, 1)) / (
            np.square(samples).sum(axis=(0, 1)) + 1e-30
        )

    @property
    def rms(self) -> np.ndarray:
        """Stretches by channels."""
        return self.samples.std(axis=1)


def pick_channels(
    source: Source, probe: Probe, name: str, voltage: str | None, current: str | None
) -> tuple[int, int, int, list[str]]:
    """The voltage's and the current's channel, the mains frequency, and what was assumed."""
    places = range(len(source.names))
    currents = (
        [_place(source, name, current)] if current else _named(source, _AMPERES, {"current", "i"})
    )
    voltages = (
        [_place(source, name, voltage)] if voltage else _named(source, {}, {"voltage", "u", "v"})
    )
    voltages = voltages or [place for place in places if place not in currents]
    by_frequency = np.array([probe.purity(hz) for hz in MAINS_HZ])
    purity = by_frequency.max(axis=0)
    voltages = [place for place in voltages if purity[place] >= _LEAST_PURITY]
    if not voltages:
        raise WattprintError(
            f"No channel of {name} is a 50 or 60 Hz mains voltage; check the recording, "
            "--rate and --voltage-channel."
        )

    notes = []
    if len(voltages) == len(currents) > 1:
        phase = int(np.argmax(probe.rms.max(axis=0)[currents]))
        chosen, currents = voltages[phase], [currents[phase]]
        notes.append(
            f"The phase with the most current was read: {source.names[chosen]} and "
            f"{source.names[currents[0]]}."
        )
    else:
        chosen, sure = _likeliest_voltage(source, probe, purity, voltages)
        notes += (
            []
            if sure
            else [
                f"Channel {source.names[chosen]} was taken as the voltage; "
                "--voltage-channel sets it."
            ]
        )
    currents = [place for place in currents or places if place != chosen]
    if len(currents) != 1:
        listed = ", ".join(source.names[place] for place in currents) or "another channel"
        raise WattprintError(
            f"{name} does not show which is the current; give --current-channel {listed}."
        )
    return chosen, currents[0], MAINS_HZ[by_frequency[:, chosen].argmax()], notes


def pick_scales(
    source: Source, probe: Probe, name: str, places: Sequence[int], given: Sequence[float | None]
) -> tuple[float, float, list[str]]:
    """Volts and amperes for one stored unit. Amperes are never guessed from counts or volts."""
    voltage_unit, current_unit = (source.units[place].strip().lower() for place in places)
    stored_rms = float(np.median(probe.rms[:, places[0]]))
    low_v, high_v = _PLAUSIBLE_VOLTS
    volts = given[0] or _VOLTS.get(voltage_unit, None if voltage_unit else 1.0)
    # Only a file that says so may hold a transmission voltage.
    if (
        not volts
        or stored_rms * abs(volts) < low_v
        or (stored_rms * abs(volts) > high_v and voltage_unit not in _VOLTS)
    ):
        problem = (
            f"gives {stored_rms * abs(volts):.3g} V, which is not mains"
            if volts
            else "holds uncalibrated counts"
        )
        raise WattprintError(
            f"{name} {problem}; give --voltage-scale and --current-scale, "
            "the volts and amperes for each stored unit."
        )
    amperes = given[1] or _AMPERES.get(current_unit)
    if amperes:
        return volts, amperes, []
    # Whole numbers, or waves that do not swing about zero, are a converter's raw output.
    waves = probe.samples[:, :, list(places)]
    raw = (waves[..., 1] == waves[..., 1].round()).all() or abs(
        waves[..., 0].mean()
    ) > stored_rms / 2
    if not current_unit and not given[0] and not raw:
        return (
            volts,
            1.0,
            [
                "The file states no units; its voltage is in volts, "
                "so its current is read as amperes."
            ],
        )
    raise WattprintError(
        f"The current in {name} is stored in {current_unit or 'no stated unit'}; "
        "give --current-scale, "
        "the amperes for each stored unit."
    )


def _place(source: Source, name: str, wanted: str) -> int:
    names = [channel.lower() for channel in source.names]
    if str(wanted).lower() not in names:
        raise WattprintError(
            f"{name} has no channel {wanted!r}; give one of {', '.join(source.names)}."
        )
    return names.index(str(wanted).lower())


def _named(source: Source, units: dict[str, float], names: set[str]) -> list[int]:
    return [
        place
        for place, (name, unit) in enumerate(zip(source.names, source.units, strict=True))
        if unit.strip().lower() in units or names & set(words(name)[:1])
    ]


def _likeliest_voltage(
    source: Source, probe: Probe, purity: np.ndarray, places: list[int]
) -> tuple[int, bool]:
    """A heater's current is as clean a sine as the voltage, but not as steady or as large."""
    rms = probe.rms
    swing = np.ptp(rms, axis=0) / rms.max(axis=0).clip(1e-30)
    in_volts = (rms.mean(axis=0) > _PLAUSIBLE_VOLTS[0]) & (np.array(source.units) != "counts")
    for likely in (
        in_volts,
        swing < swing[places].min() + 0.2,
        1 - purity < 2 * (1.0002 - purity[places].max()),
    ):
        places = [place for place in places if likely[place]] or places
    return places[0], len(places) == 1
