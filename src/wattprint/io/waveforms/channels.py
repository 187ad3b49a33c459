"""Telling the voltage from the current, and finding the mains frequency."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.io.tables.names import words
from wattprint.io.waveforms.probe import MAINS_HZ, Probe
from wattprint.io.waveforms.scales import AMPERES, LOWEST_MAINS_V
from wattprint.io.waveforms.source import Source

_LEAST_PURITY = 0.9


class Channels(NamedTuple):
    """The places of the voltage and the current among a file's channels, and what was assumed."""

    places: tuple[int, int]
    mains_hz: int
    notes: list[str]


def pick_channels(
    source: Source,
    probe: Probe,
    file_name: str,
    voltage_channel: str | None,
    current_channel: str | None,
) -> Channels:
    every_place = range(len(source.names))
    if current_channel:
        currents = [_place_of(source, file_name, current_channel)]
    else:
        currents = _places_called(source, {"current", "i"}, units=AMPERES)
    if voltage_channel:
        voltages = [_place_of(source, file_name, voltage_channel)]
    else:
        voltages = _places_called(source, {"voltage", "u", "v"})
    voltages = voltages or [place for place in every_place if place not in currents]

    purity_by_frequency = np.array([probe.purity(mains_hz) for mains_hz in MAINS_HZ])
    purity = purity_by_frequency.max(axis=0)
    voltages = [place for place in voltages if purity[place] >= _LEAST_PURITY]
    if not voltages:
        raise WattprintError(
            f"No channel of {file_name} is a 50 or 60 Hz mains voltage; check the recording, "
            f"{option('rate_hz')} and {option('voltage_channel')}."
        )

    notes = []
    if len(voltages) == len(currents) > 1:
        phase = int(np.argmax(probe.rms.max(axis=0)[currents]))
        voltage = voltages[phase]
        currents = [currents[phase]]
        notes.append(
            f"The phase with the most current was read: {source.names[voltage]} and "
            f"{source.names[currents[0]]}."
        )
    else:
        voltage, *equally_likely = _likeliest_voltages(source, probe, purity, voltages)
        if equally_likely:
            notes.append(
                f"Channel {source.names[voltage]} was taken as the voltage; "
                f"{option('voltage_channel')} sets it."
            )

    currents = [place for place in currents or every_place if place != voltage]
    if len(currents) != 1:
        listed = ", ".join(source.names[place] for place in currents) or "another channel"
        raise WattprintError(
            f"{file_name} does not show which is the current; "
            f"give {option('current_channel')} ({listed})."
        )
    mains_hz = MAINS_HZ[purity_by_frequency[:, voltage].argmax()]
    return Channels((voltage, currents[0]), mains_hz, notes)


def _place_of(source: Source, file_name: str, channel: str) -> int:
    names = [name.lower() for name in source.names]
    if str(channel).lower() not in names:
        raise WattprintError(
            f"{file_name} has no channel {channel!r}; give one of {', '.join(source.names)}."
        )
    return names.index(str(channel).lower())


def _places_called(source: Source, first_words: set[str], units: Collection[str] = ()) -> list[int]:
    return [
        place
        for place, (name, unit) in enumerate(zip(source.names, source.units, strict=True))
        if unit.strip().lower() in units or first_words & set(words(name)[:1])
    ]


def _likeliest_voltages(
    source: Source, probe: Probe, purity: np.ndarray, places: list[int]
) -> list[int]:
    """A heater's current is as clean a sine as the voltage, but not as steady or as large."""
    rms = probe.rms
    swing = np.ptp(rms, axis=0) / rms.max(axis=0).clip(1e-30)
    in_volts = (rms.mean(axis=0) > LOWEST_MAINS_V) & (np.array(source.units) != "counts")
    steady = swing < swing[places].min() + 0.2
    clean = 1 - purity < 2 * (1.0002 - purity[places].max())
    for likely in (in_volts, steady, clean):
        places = [place for place in places if likely[place]] or places
    return places
