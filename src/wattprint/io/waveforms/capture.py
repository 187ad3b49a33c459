"""A recording of mains voltage and current."""

import math
import struct
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.tables.options import PathLike, as_paths
from wattprint.io.waveforms import binary, plaid, text
from wattprint.io.waveforms.channels import MAINS_HZ, Probe, pick_channels, pick_scales
from wattprint.io.waveforms.source import Source

RATES_HZ = (1000, 1_000_000)
BINARY_FORMATS: dict[str, Callable[[Path], Source]] = {
    **dict.fromkeys((".wav", ".flac"), binary.open_sound),
    **dict.fromkeys((".npy", ".npz"), binary.open_numpy),
    **dict.fromkeys((".cfg", ".cff", ".dat"), binary.open_comtrade),
    ".tdms": binary.open_tdms,
}
_PROBES, _PROBE_S = 24, 0.1
# The libraries have no common error, and each raises what its parser happens to hit.
_DAMAGE = (
    ValueError,
    LookupError,
    RuntimeError,
    EOFError,
    TypeError,
    ArithmeticError,
    struct.error,
    zipfile.BadZipFile,
)


@dataclass(frozen=True, eq=False)
class Capture:
    """Volts and amperes without offsets, read from the file only when they are asked for.

    ``mains_hz`` is the nominal 50 or 60. ``assumptions`` says in sentences what the file left open.
    """

    source: str
    rate_hz: float
    mains_hz: int
    assumptions: list[str]
    stored: Source
    places: tuple[int, int]
    scales: tuple[float, float]
    offsets: tuple[float, float]

    def __len__(self) -> int:
        return self.stored.length

    @property
    def duration_s(self) -> float:
        return len(self) / self.rate_hz

    def read(self, start: int, stop: int) -> tuple[np.ndarray, np.ndarray]:
        """Voltage and current from sample ``start`` up to ``stop``; zero where lost."""
        samples = self._samples(start, stop)
        waves = []
        for place, scale, offset in zip(self.places, self.scales, self.offsets, strict=True):
            wave = samples[:, place].astype(np.float32)
            wave -= offset
            wave *= scale
            waves.append(wave)
        if samples.dtype.kind == "f" and not np.isfinite(np.dot(*waves)):
            lost = ~np.isfinite(waves[0] + waves[1])
            waves[0][lost] = waves[1][lost] = 0
        return waves[0], waves[1]

    def is_clipped(self, start: int, stop: int) -> bool:
        """Whether either wave hits the converter's limit, or has peaks too flat to be real."""
        for wave in self._samples(start, stop)[:, list(self.places)].T:
            top, bottom = np.nanmax(wave), np.nanmin(wave)
            if self.stored.full_scale and (
                top >= self.stored.full_scale or bottom <= -self.stored.full_scale
            ):
                return True
            if _is_flat_topped(wave, self.rate_hz / self.mains_hz):
                return True
        return False

    def to_frame(self) -> pd.DataFrame:
        """All of ``voltage_v`` and ``current_a``, by ``time_s``."""
        time_s = pd.Index(np.arange(len(self)) / self.rate_hz, name="time_s")
        return pd.DataFrame(
            dict(zip(("voltage_v", "current_a"), self.read(0, len(self)), strict=True)), time_s
        )

    def _samples(self, start: int, stop: int) -> np.ndarray:
        with _explained(self.source):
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
    """
    paths = as_paths(path)
    name = paths[0].name
    for option, value in (("--voltage-scale", voltage_scale), ("--current-scale", current_scale)):
        if value is not None and not 0 < abs(value) < math.inf:
            raise WattprintError(f"{option} cannot be {value}; give a number other than zero.")
    with _explained(name):
        stored = _open(paths)
        probe = _probe(stored, name, rate_hz or stored.rate_hz)
    *places, mains_hz, notes = pick_channels(stored, probe, name, voltage_channel, current_channel)
    *scales, more_notes = pick_scales(stored, probe, name, places, (voltage_scale, current_scale))

    cycle = probe.rate_hz / mains_hz
    if stored.length < math.floor(cycle):
        raise _too_short(name)
    waves = probe.samples[:, : round(max(1, (probe.samples.shape[1] + 1) // cycle) * cycle), places]
    offsets = np.median(waves.mean(axis=1), axis=0)
    capture = Capture(
        name,
        probe.rate_hz,
        mains_hz,
        notes + more_notes,
        stored,
        (places[0], places[1]),
        (scales[0], scales[1]),
        tuple(offsets.tolist()),
    )
    power_w = ((waves - offsets) * scales).prod(axis=2).mean(axis=1)
    return reverse_clamp(capture) if -power_w.min() > max(2 * power_w.max(), 1.5) else capture


def reverse_clamp(capture: Capture) -> Capture:
    note = (
        "The power came out negative, so the current clamp was taken as reversed and its sign "
        "flipped."
    )
    volts, amperes = capture.scales
    return replace(capture, scales=(volts, -amperes), assumptions=[*capture.assumptions, note])


def _open(paths: Sequence[Path]) -> Source:
    path = paths[0]
    path.open("rb").close()
    if path.suffix.lower() in BINARY_FORMATS:
        if len(paths) > 1:
            raise WattprintError(f"{path.name} is a whole capture; give one such file at a time.")
        return BINARY_FORMATS[path.suffix.lower()](path)
    meta = plaid.describe_record(path)
    return plaid.open_record(path, meta) if meta else text.open_text(paths)


def _probe(stored: Source, name: str, rate_hz: float | None) -> Probe:
    if len(stored.names) < 2:
        raise WattprintError(
            f"{name} has one channel or none; record both the voltage and the current."
        )
    if rate_hz is None:
        raise WattprintError(f"{name} does not say how fast it was sampled; give --rate in hertz.")
    if stored.length < math.floor(rate_hz / max(MAINS_HZ)):
        raise _too_short(name)
    if not RATES_HZ[0] <= rate_hz <= RATES_HZ[1]:
        raise WattprintError(
            f"{name} is sampled at {rate_hz:g} Hz; record at 1 kHz to 1 MHz, or check --rate."
        )
    length = min(round(_PROBE_S * rate_hz), stored.length)
    starts = np.linspace(0, stored.length - length, min(_PROBES, stored.length // length)).astype(
        int
    )
    samples = np.stack([stored.read(start, start + length) for start in starts.tolist()]).astype(
        float
    )
    whole = np.isfinite(samples).all(axis=(1, 2))
    return Probe(
        samples[whole] if whole.any() else np.nan_to_num(samples, posinf=0, neginf=0), rate_hz
    )


def _is_flat_topped(wave: np.ndarray, cycle: float) -> bool:
    """Whether far more samples lie at a peak than just under it, which no rounded peak shows."""
    wave = wave[np.isfinite(wave)].astype(np.float32)
    for side in (wave, -wave):
        depth = (side.max() - side) / (np.ptp(side) or 1)
        at_peak, under = (depth < 0.015).mean(), ((depth >= 0.015) & (depth < 0.1)).mean()
        # A rectified current rests at one extreme, and a coarse converter has few values at all.
        if (
            at_peak > max(2.5 * under, 4 / cycle)
            and np.median(depth) > 0.25
            and len(np.unique(side)) > 24
        ):
            return True
    return False


def _too_short(name: str) -> WattprintError:
    return WattprintError(f"{name} is shorter than one mains cycle; record at least 20 ms.")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except WattprintError:
        raise
    except OSError as error:
        raise WattprintError(
            f"Cannot read {error.filename or name} ({error.strerror}); check the file."
        ) from error
    except _DAMAGE as error:
        raise WattprintError(
            f"{name} is cut short, damaged or not a capture; export it again."
        ) from error
