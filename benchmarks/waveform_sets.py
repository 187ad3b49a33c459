"""Labelled events from the real recordings and the simulator, as the networks take them."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import wattprint
from recipes.shared_data import DATA
from wattprint.identification.events import measure_events
from wattprint.identification.signal.signatures import Signatures, find_signatures
from wattprint.io.waveforms.capture import Capture
from wattprint.io.waveforms.source import Source
from wattprint.simulation.designs import DESIGNS

SCALES = {"voltage_scale": 0.0556396, "current_scale": -0.00104037}
RECORDINGS = DATA / "waveforms" / "tabanelli"
BRANDS = 10


def capture_of(voltage: np.ndarray, current: np.ndarray, rate_hz: float, mains_hz: int) -> Capture:
    stored = Source.of_columns({"voltage": voltage, "current": current}, ["V", "A"], rate_hz)
    offsets = (float(voltage.mean()), float(current.mean()))
    return Capture("capture", rate_hz, mains_hz, [], stored, (0, 1), (1, 1), offsets)


def rows_of(capture: Capture, **notes: object) -> pd.DataFrame:
    return measure_events(capture).assign(**notes)


def _recordings() -> Iterator[tuple[Path, str]]:
    """Each fan speed is a label of its own; the three microwave programmes are one."""
    for path in sorted(RECORDINGS.glob("*/*.flac")):
        if not path.stem.startswith("Nothing"):
            yield path, "Microwave" if path.stem.startswith("Microwave") else path.stem


@cache
def tabanelli() -> pd.DataFrame:
    parts = (
        rows_of(wattprint.read_capture(path, **SCALES), label=label, session=path.parent.name)
        for path, label in _recordings()
    )
    return pd.concat(parts, ignore_index=True)


def laid_over(alone: Signatures, other: Signatures, before: int, cycles: int) -> Capture:
    """Cycles from ``before`` a recording's first event, with another's last cycles added."""
    first = (
        int(alone.trace.begins.searchsorted(alone.events["time_s"][0] * alone.capture.rate_hz))
        - before
    )
    edges = alone.trace.begins[first : first + cycles + 1]
    samples = np.arange(int(edges[0]) + 1, int(edges[-1]))
    voltage, current = (wave[samples] for wave in alone.capture.read(0, len(alone.capture)))
    # The two were recorded at different times, so the background is laid cycle on cycle.
    other_current = other.capture.read(0, len(other.capture))[1]
    places = np.interp(samples, edges, other.trace.begins[-len(edges) :])
    added = np.interp(places, np.arange(len(other_current)), other_current)
    return capture_of(voltage, current + added, alone.capture.rate_hz, alone.capture.mains_hz)


@cache
def tabanelli_mixtures() -> pd.DataFrame:
    """Each recording's first event over each other device of its session, already running.

    ``attrs["sums"]`` counts them all; those whose event is not found have no row.
    """
    found = [
        (find_signatures(wattprint.read_capture(p, **SCALES)), p, label)
        for p, label in _recordings()
    ]
    parts = []
    for alone, path, label in found:
        for other, other_path, beneath in found:
            # The microwave's programmes change state in their last seconds, and one fan is enough.
            steady = beneath not in ("Microwave", "Fan1", "Fan2") or other_path.stem == "Microwave2"
            if other_path.parent == path.parent and beneath[:3] != label[:3] and steady:
                notes = {"label": label, "session": path.parent.name, "beneath": beneath}
                rows = rows_of(laid_over(alone, other, 100, 300), **notes)
                parts.append(rows[(rows["time_s"] - 2).abs() < 0.5].head(1))
    mixtures = pd.concat(parts, ignore_index=True)
    mixtures.attrs = {"sums": len(parts)}
    return mixtures


@cache
def simulated() -> pd.DataFrame:
    """Twelve types, ten brands of each, and two captures of two runs from each brand."""
    parts = (
        rows_of(
            wattprint.simulate_capture([kind], brand=brand, seed=seed)[0], label=kind, brand=brand
        )
        for kind in DESIGNS
        for brand in range(BRANDS)
        for seed in range(2)
    )
    return pd.concat(parts, ignore_index=True)


@cache
def steady_records(name: str) -> pd.DataFrame:
    """``hfhad_c``, or the near-steady cycles of ``plaid_cycles``: a row a record."""
    listed = pd.read_csv(DATA / "waveforms" / f"{name}.csv")
    with np.load(DATA / "waveforms" / f"{name}.npz") as stored:
        voltage, current = (
            stored[part] * stored.get(f"{part}_scale", 1.0) for part in ("voltage", "current")
        )
    listed = listed[listed["event"] == "off"] if "event" in listed else listed
    parts = (
        rows_of(
            capture_of(voltage[place], current[place], row.sample_rate_hz, row.mains_hz),
            label=row.label,
        ).head(1)
        for place, row in listed.iterrows()
    )
    records = pd.concat(parts, ignore_index=True)
    records.attrs = {"records": len(listed)}
    return records
