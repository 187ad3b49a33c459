"""Disturbed copies of waveforms, to train on and to test robustness with."""

import numpy as np

from wattprint.identification.signal.waveforms import POINTS, Waveforms

# Liu and others' levels of noise.
_WAVE_VARIANCE = 0.1
_POWER_VARIANCE = 1.0
_MOST_ADDED = 0.5
_JITTER = 0.1


def paper_noise(seen: Waveforms, classes: np.ndarray, rng: np.random.Generator) -> Waveforms:
    """Liu and others' test: each event gets Gaussian noise, another load, jitter or nothing.

    The other load is of another class, and has up to half the event's own current.
    """
    noisy = Waveforms(seen.packed.copy())
    kind = rng.integers(4, size=len(seen))
    gaussian = kind == 0
    _add_gaussian(noisy, gaussian * _WAVE_VARIANCE**0.5, gaussian * _POWER_VARIANCE**0.5, rng)

    drawn = rng.integers(len(seen), size=(len(seen), 16))
    first_unlike = (classes[drawn] != classes[:, None]).argmax(axis=1)
    others = seen[drawn[np.arange(len(seen)), first_unlike]]
    strength = (kind == 1) * rng.uniform(0, _MOST_ADDED, len(seen))
    _add_load(noisy, others, strength * _size(seen) / _size(others))

    jittered = kind == 2
    for part in (noisy.voltage, noisy.current, noisy.start_w, noisy.run, noisy.level):
        part[jittered] *= 1 + rng.uniform(-_JITTER, _JITTER, part[jittered].shape)
    return noisy


def vary(seen: Waveforms, rng: np.random.Generator) -> Waveforms:
    """The same loads on another day: another supply, other loads beside them, a shorter capture."""
    count = len(seen)
    varied = Waveforms(seen.packed.copy())

    def sometimes(share: float) -> np.ndarray:
        return rng.random(count) < share

    gain = rng.lognormal(0, np.where(sometimes(0.2), 0.12, 0.03)).astype(np.float32)
    varied.voltage[:] *= rng.lognormal(0, 0.015, (count, 1))
    lag = rng.normal(0, 0.015, count)
    spectrum = np.fft.rfft(varied.current)
    spectrum *= gain[:, None] * np.exp(-1j * lag[:, None] * np.arange(spectrum.shape[1]))
    spectrum[:, 2:] *= rng.lognormal(0, 0.08, (count, spectrum.shape[1] - 2))
    varied.current[:] = np.fft.irfft(spectrum, POINTS)
    varied.start_w[:] *= gain[:, None]
    for power in (varied.run, varied.level[:, :, None]):
        turned = (power[:, 0] + 1j * power[:, 1]) * (gain * np.exp(1j * lag))[:, None]
        power[:, 0] = turned.real
        power[:, 1] = turned.imag

    # A background that changes as the load switches leaves a little of itself, of either sign.
    others = seen[rng.permutation(count)]
    leak = sometimes(0.3) * rng.normal(0, 0.08, count) * np.minimum(_size(seen) / _size(others), 1)
    _add_load(varied, others, leak)
    wavering = np.nan_to_num(others.run - others.run.mean(axis=2, keepdims=True))
    drowning = np.minimum(np.abs(seen.level[:, 0]) / (np.abs(wavering).max(axis=(1, 2)) + 1e-3), 1)
    varied.run[:] += wavering * (sometimes(0.2) * rng.random(count) * drowning)[:, None, None]
    _add_gaussian(
        varied, rng.exponential(0.01, count) * _size(seen), rng.exponential(0.2, count), rng
    )

    varied.timing[:, 0] *= rng.lognormal(0, 0.2, count)
    varied.timing[sometimes(0.2), 1] = np.nan
    varied.timing[sometimes(0.2)] = np.nan
    varied.start_w[sometimes(0.25)] = np.nan
    varied.run[sometimes(0.25)] = np.nan
    return varied


def blend(one: Waveforms, other: Waveforms, rng: np.random.Generator) -> Waveforms:
    """Loads between two of one type. What either lacks stays as the first has it."""
    share = rng.beta(0.3, 1, (len(one), 1)).astype(np.float32) / 2
    return Waveforms(one.packed + share * np.nan_to_num(other.packed - one.packed))


def _size(seen: Waveforms) -> np.ndarray:
    return seen.current.std(axis=1) + 1e-9


def _add_gaussian(
    seen: Waveforms, amperes: np.ndarray, watts: np.ndarray, rng: np.random.Generator
) -> None:
    for part, spread in (
        (seen.voltage, amperes),
        (seen.current, amperes),
        (seen.start_w, watts),
        (seen.run, watts),
        (seen.level, watts),
    ):
        part += (rng.standard_normal(part.T.shape, np.float32) * spread).T


def _add_load(seen: Waveforms, others: Waveforms, strength: np.ndarray) -> None:
    seen.current[:] += strength[:, None] * others.current
    level = others.level[:, :, None]
    run = strength[:, None, None] * np.where(np.isnan(others.run), level, others.run)
    seen.run[:] += run
    seen.start_w[:] += run[:, 0]
    seen.level[:] += strength[:, None] * others.level
