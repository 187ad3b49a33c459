"""A few short stretches of a file, enough to tell what its channels are without reading it all."""

import math
from dataclasses import dataclass

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.io.waveforms.source import Source

MAINS_HZ = (50, 60)
_LOWEST_RATE_HZ = 1000
_HIGHEST_RATE_HZ = 1_000_000
_MOST_STRETCHES = 24
_STRETCH_S = 0.1


@dataclass(frozen=True)
class Probe:
    """Each channel over short stretches spread through the file: (stretches, samples, channels)."""

    samples: np.ndarray
    rate_hz: float

    @property
    def rms(self) -> np.ndarray:
        """Stretches by channels."""
        return self.samples.std(axis=1)

    def purity(self, frequency_hz: float) -> np.ndarray:
        """For each channel, the share of its variance that a sine of this frequency explains."""
        samples = self.samples[:, : round(2.5 * self.rate_hz / frequency_hz)]
        samples = samples - samples.mean(axis=1, keepdims=True)
        angle = 2 * np.pi * frequency_hz / self.rate_hz * np.arange(samples.shape[1])
        sines = np.column_stack([np.ones_like(angle), np.sin(angle), np.cos(angle)])
        basis, _ = np.linalg.qr(sines)
        explained = np.square(basis.T @ samples).sum(axis=(0, 1))
        return explained / (np.square(samples).sum(axis=(0, 1)) + 1e-30)

    def whole_cycles(self, mains_hz: int) -> np.ndarray:
        """The samples, cut so that a stretch's mean is the channel's offset."""
        cycle_length = self.rate_hz / mains_hz
        cycles = max(1, (self.samples.shape[1] + 1) // cycle_length)
        return self.samples[:, : round(cycles * cycle_length)]


def take_probe(source: Source, file_name: str, rate_hz: float | None) -> Probe:
    if len(source.names) < 2:
        raise WattprintError(
            f"{file_name} has one channel or none; record both the voltage and the current."
        )
    if rate_hz is None:
        raise WattprintError(
            f"{file_name} does not say how fast it was sampled; give {option('rate_hz')} in hertz."
        )
    check_holds_a_cycle(source, file_name, rate_hz, max(MAINS_HZ))
    if not _LOWEST_RATE_HZ <= rate_hz <= _HIGHEST_RATE_HZ:
        raise WattprintError(
            f"{file_name} is sampled at {rate_hz:g} Hz; record at 1 kHz to 1 MHz, "
            f"or check {option('rate_hz')}."
        )
    length = min(round(_STRETCH_S * rate_hz), source.length)
    stretches = min(_MOST_STRETCHES, source.length // length)
    starts = np.linspace(0, source.length - length, stretches).astype(int).tolist()
    samples = np.stack([source.read(start, start + length) for start in starts]).astype(float)
    unbroken = np.isfinite(samples).all(axis=(1, 2))
    if unbroken.any():
        return Probe(samples[unbroken], rate_hz)
    return Probe(np.nan_to_num(samples, posinf=0, neginf=0), rate_hz)


def check_holds_a_cycle(source: Source, file_name: str, rate_hz: float, mains_hz: int) -> None:
    if source.length < math.floor(rate_hz / mains_hz):
        raise WattprintError(f"{file_name} is shorter than one mains cycle; record at least 20 ms.")
