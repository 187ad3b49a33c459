"""A recording of mains voltage and current."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError, check_positive, option
from wattprint.io.tables.options import PathLike, as_paths
from wattprint.io.waveforms.channels import pick_channels
from wattprint.io.waveforms.clipping import is_clipped
from wattprint.io.waveforms.formats import open_source
from wattprint.io.waveforms.probe import check_holds_a_cycle, take_probe
from wattprint.io.waveforms.scales import pick_scales
from wattprint.io.waveforms.source import Source, explaining_parser_errors

# Less negative power than this may be an idle clamp's noise.
_LEAST_REVERSED_W = 1.5


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """Volts and amperes without offsets, read from the file only when they are asked for.

    :func:`read_capture` and :func:`simulate_capture` return one. ``len(capture)`` is its number
    of samples.

    Attributes
    ----------
    source : str
        The file's name.
    rate_hz : float
        Samples a second.
    mains_hz : int
        The nominal mains frequency, 50 or 60.
    duration_s : float
        The length of the recording.
    assumptions : list of str
        What the file left open and how it was settled, in sentences.

    Examples
    --------
    >>> import wattprint
    >>> capture, truth = wattprint.simulate_capture(["kettle"], runs=1)
    >>> capture.rate_hz, capture.mains_hz
    (6400, 50)
    >>> voltage_v, current_a = capture.read(0, 128)
    >>> voltage_v.shape
    (128,)
    >>> list(capture.to_frame())
    ['voltage_v', 'current_a']
    """

    source: str
    rate_hz: float
    mains_hz: int
    assumptions: list[str]
    stored: Source
    # Each of these is the voltage's, then the current's.
    places: tuple[int, int]
    scales: tuple[float, float]
    offsets: tuple[float, float]

    def __len__(self) -> int:
        return self.stored.length

    def __repr__(self) -> str:
        return (
            f"<Capture {self.source!r}: {self.duration_s:.6g} s at {self.rate_hz:g} Hz, "
            f"{self.mains_hz} Hz mains>"
        )

    def _repr_html_(self) -> str:
        facts = {
            "Capture": self.source,
            "Length": f"{self.duration_s:.6g} s",
            "Sampling rate": f"{self.rate_hz:g} Hz",
            "Mains": f"{self.mains_hz} Hz",
            "Assumed": " ".join(self.assumptions) or "Nothing",
        }
        return pd.Series(facts).to_frame().to_html(header=False, escape=True)

    @property
    def duration_s(self) -> float:
        return len(self) / self.rate_hz

    def read(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """Voltage and current from sample ``start`` up to ``stop``; zero where lost."""
        samples = self._stored_samples(start, stop)
        waves = []
        for place, scale, offset in zip(self.places, self.scales, self.offsets, strict=True):
            wave = samples[:, place].astype(np.float32)
            wave -= offset
            wave *= scale
            waves.append(wave)
        voltage_v, current_a = waves
        # One dot product is the quickest way to learn that nothing is lost.
        if samples.dtype.kind == "f" and not np.isfinite(np.dot(voltage_v, current_a)):
            lost = ~np.isfinite(voltage_v + current_a)
            voltage_v[lost] = 0
            current_a[lost] = 0
        return voltage_v, current_a

    def is_clipped(self, start: int, stop: int) -> bool:
        """Whether either wave hits the converter's limit, or has peaks too flat to be real."""
        samples = self._stored_samples(start, stop)
        cycle_length = self.rate_hz / self.mains_hz
        return any(
            is_clipped(samples[:, place], self.stored.full_scale, cycle_length)
            for place in self.places
        )

    def to_frame(self) -> pd.DataFrame:
        """All of ``voltage_v`` and ``current_a``, by ``time_s``."""
        voltage_v, current_a = self.read(0, len(self))
        time_s = pd.Index(np.arange(len(self)) / self.rate_hz, name="time_s")
        return pd.DataFrame({"voltage_v": voltage_v, "current_a": current_a}, time_s)

    def _stored_samples(self, start: int, stop: int) -> np.ndarray:
        with explaining_parser_errors(self.source):
            return self.stored.read(max(start, 0), min(stop, len(self)))


def read_capture(
    path: PathLike | Sequence[PathLike],
    *,
    voltage_scale: float | None = None,
    current_scale: float | None = None,
    rate_hz: float | None = None,
    voltage_channel: str | None = None,
    current_channel: str | None = None,
) -> Capture:
    """Open a WAV, FLAC, COMTRADE, TDMS, NumPy, oscilloscope CSV or PLAID file.

    Parameters
    ----------
    path
        One file, or the files of an oscilloscope that saves each channel by itself.
    voltage_scale, current_scale
        Volts and amperes for one stored unit: a count, or a probe's volt.
    rate_hz
        Samples a second, where the file does not say.
    voltage_channel, current_channel
        A channel's name, or its number from 0 where the file has no names.

    Returns
    -------
    Capture
        The voltage and current. A current whose power comes out negative is flipped, with a note
        in ``assumptions``.

    Examples
    --------
    >>> import numpy as np
    >>> import wattprint
    >>> wave = np.sin(2 * np.pi * 50 * np.arange(20_000) / 10_000)
    >>> np.savez("heater.npz", voltage=325 * wave, current=6 * wave)
    >>> wattprint.read_capture("heater.npz", rate_hz=10_000)
    <Capture 'heater.npz': 2 s at 10000 Hz, 50 Hz mains>
    """
    paths = as_paths(path)
    file_name = paths[0].name
    check_positive(rate_hz=rate_hz)
    _check_scale("voltage_scale", voltage_scale)
    _check_scale("current_scale", current_scale)
    with explaining_parser_errors(file_name):
        stored = open_source(paths)
        probe = take_probe(stored, file_name, rate_hz or stored.rate_hz)
    channels = pick_channels(stored, probe, file_name, voltage_channel, current_channel)
    scales, scale_notes = pick_scales(
        stored, probe, file_name, channels.places, voltage_scale, current_scale
    )
    check_holds_a_cycle(stored, file_name, probe.rate_hz, channels.mains_hz)

    waves = probe.whole_cycles(channels.mains_hz)[..., list(channels.places)]
    offsets = np.median(waves.mean(axis=1), axis=0)
    capture = Capture(
        source=file_name,
        rate_hz=probe.rate_hz,
        mains_hz=channels.mains_hz,
        assumptions=channels.notes + scale_notes,
        stored=stored,
        places=channels.places,
        scales=scales,
        offsets=tuple(offsets.tolist()),
    )
    power_w = ((waves - offsets) * scales).prod(axis=2).mean(axis=1)
    if -power_w.min() > max(2 * power_w.max(), _LEAST_REVERSED_W):
        return reverse_clamp(capture)
    return capture


def reverse_clamp(capture: Capture) -> Capture:
    """The capture with its current's sign flipped, and a note that says so."""
    note = (
        "The power came out negative, so the current clamp was taken as reversed and its sign "
        "flipped."
    )
    volts, amperes = capture.scales
    return replace(capture, scales=(volts, -amperes), assumptions=[*capture.assumptions, note])


def _check_scale(name: str, scale: float | None) -> None:
    if scale is not None and not 0 < abs(scale) < math.inf:
        raise WattprintError(f"{option(name)} cannot be {scale}; give a number other than zero.")
