"""Events, signatures and identifiers: ``python -m benchmarks.identification PART``."""

import itertools
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import soundfile
from scipy.ndimage import median_filter
from scipy.signal import find_peaks

import wattprint
from benchmarks.common import best_seconds, main, print_table, run_process
from benchmarks.waveform_sets import RECORDINGS, SCALES, laid_over
from recipes import plaid_identifier
from recipes.shared_data import DATA
from wattprint.identification.signal.signatures import find_signatures
from wattprint.metrics.labels import LabelEvaluation
from wattprint.timeseries.timeline import epoch_seconds

BLOND_TUNED_UNTIL = pd.Timestamp("2016-11-09", tz="UTC")


def count_matches(found_s: np.ndarray, true_s: np.ndarray, within_s: float) -> int:
    """The most pairs, one to one, of two sorted lists of times."""
    matches = place = 0
    for time_s in true_s:
        while place < len(found_s) and found_s[place] < time_s - within_s:
            place += 1
        if place < len(found_s) and found_s[place] <= time_s + within_s:
            matches += 1
            place += 1
    return matches


def median_filter_events(power_w: pd.Series) -> pd.DatetimeIndex:
    """The plain baseline: steps of 20 W in a running median of two minutes."""
    level_w = median_filter(power_w.to_numpy(), 121)
    peaks, _ = find_peaks(np.abs(level_w[2:] - level_w[:-2]), height=20, distance=2)
    return power_w.index[peaks + 1]


def events() -> None:
    power = pd.read_parquet(DATA / "events" / "blond_power.parquet").set_index("timestamp")
    truth = pd.read_parquet(DATA / "events" / "blond_events.parquet").sort_values("timestamp")
    detectors = {
        "median filter": median_filter_events,
        "wattprint": lambda w: pd.DatetimeIndex(wattprint.detect_events(w)["timestamp"]),
    }

    def row(name: str, since: pd.Timestamp) -> list[str]:
        counts = np.zeros(3)
        for phase, listed in truth[truth["timestamp"] >= since].groupby("phase"):
            found = detectors[name](power[f"p{phase}_w"])
            found_s = epoch_seconds(found[found >= since])
            true_s = epoch_seconds(pd.DatetimeIndex(listed["timestamp"]))
            counts += count_matches(found_s, true_s, 3), len(found_s), len(true_s)
        hits, found_count, true_count = counts
        scores = (hits / found_count, hits / true_count, 2 * hits / (found_count + true_count))
        return [name, f"{since:%d %b}", *(f"{score:.3f}" for score in scores)]

    rows = (row(name, since) for since in (power.index[0], BLOND_TUNED_UNTIL) for name in detectors)
    print_table(["BLOND", "from", "precision", "recall", "F1"], rows)


def plaid() -> None:
    """The shipped identifier's whole recipe, run again without each house in turn."""
    rows = plaid_identifier.read_plaid()
    always = []
    guarded = []
    for house, own in rows.groupby("house"):
        model = plaid_identifier.build(rows[rows["house"] != house])
        always.append(wattprint.evaluate_identifier(own, model, min_confidence=0).answers)
        guarded.append(wattprint.evaluate_identifier(own, model).answers)
    answers = pd.concat(always)
    right = answers["true"] == answers["label"]
    surest = answers["confidence"] >= answers["confidence"].quantile(0.2)
    print("Always answering:", LabelEvaluation(answers, []).scores)
    print("By default:", LabelEvaluation(pd.concat(guarded), []).scores)
    print(f"Right on the surest 80%: {right[surest].mean():.3f}")
    bins = pd.cut(answers["confidence"], [0, 0.5, 0.7, 0.9, 1])
    print(
        pd.DataFrame({"stated": answers["confidence"], "right": right})
        .groupby(bins)
        .mean()
        .round(2)
    )


def other_supply() -> None:
    """What the shipped identifier calls the 230 V recordings' events."""
    named = [
        wattprint.identify(wattprint.read_capture(path, **SCALES)).assign(
            device=path.stem.rstrip("123")
        )
        for path in sorted(RECORDINGS.glob("*/*.flac"))
    ]
    by_device = pd.concat(named).groupby("device")["label"]
    print_table(
        ["device", "answers"],
        ([device, labels.value_counts().to_dict()] for device, labels in by_device),
    )


def unknown_types() -> None:
    """What it calls single steady cycles from another PLAID site, some of other types."""
    cycles = np.load(DATA / "waveforms" / "plaid_cycles.npz")
    listed = pd.read_csv(DATA / "waveforms" / "plaid_cycles.csv")
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cycle.npz"
        for place, record in listed[listed["event"] == "off"].iterrows():
            np.savez(
                path,
                voltage=cycles["voltage"][place],
                current=cycles["current"][place],
                rate=record["sample_rate_hz"],
            )
            rows.append(
                find_signatures(wattprint.read_capture(path))
                .features()
                .assign(true=record["label"])
            )
    table = pd.concat(rows, ignore_index=True)
    by_type = wattprint.identify(table)["label"].groupby(table["true"])
    print_table(
        ["type", "answers"], ([kind, labels.value_counts().to_dict()] for kind, labels in by_type)
    )


def sessions() -> None:
    """The default method, its choice included, with each recording session left out in turn."""
    for name in ("tabanelli_states", "dinar_appliances"):
        rows = wattprint.read_examples(DATA / "states" / f"{name}.parquet", group="session")
        print(name, wattprint.leave_one_group_out(rows, "session").scores)


def extraction() -> None:
    """Each load over 40 W switched on beneath each other running load, in every session."""
    loads = ("ElectricMoka", "Fan3", "Microwave3")
    backgrounds = ("ElectricMoka", "Fan1", "Laptop", "LightBulb", "Monitor", "Microwave2")
    errors = []
    for session, load, background in itertools.product(
        sorted(RECORDINGS.iterdir()), loads, backgrounds
    ):
        if load[:5] != background[:5]:
            error = _extraction_error(session / f"{load}.flac", session / f"{background}.flac")
            errors.append((load, background, error))
    table = pd.DataFrame(errors, columns=["load", "beneath", "error"])
    print(table.pivot_table("error", "load", "beneath", "max").round(3).to_string())
    print(
        f"{len(table)} sums: median {table['error'].median():.3f}, "
        f"{(table['error'] <= 0.05).sum()} within 5%"
    )


def _extraction_error(load: Path, background: Path) -> float:
    """Six seconds around the load's first event, over the background's last six."""
    alone, other = (
        find_signatures(wattprint.read_capture(file, **SCALES)) for file in (load, background)
    )
    mixed = find_signatures(laid_over(alone, other, 150, 300))
    near = np.flatnonzero((mixed.events["time_s"] - 3).abs() < 0.5)
    if not len(near):
        return 1.0
    return float(
        np.linalg.norm(mixed.current[near[0]] - alone.current[0]) / np.linalg.norm(alone.current[0])
    )


def speed() -> None:
    """A real recording, repeated and played at 12 kHz, from WAV to named events."""
    samples, _ = soundfile.read(RECORDINGS / "0312_1000" / "Microwave1.flac", dtype="int16")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in SCALES.items()]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "long.wav"
        out = Path(folder) / "result"

        def row(minutes: float) -> list[str]:
            with soundfile.SoundFile(path, "w", 12_000, 2) as file:
                for _ in range(max(1, round(minutes * 60 * 12_000 / len(samples)))):
                    file.write(samples)
            length_s = soundfile.info(path).duration
            command = (sys.executable, "-m", "wattprint", "identify", path, "--out", out, *options)
            seconds, megabytes = min(run_process(*command) for _ in range(3))
            warm = best_seconds(partial(wattprint.identify, wattprint.read_capture(path, **SCALES)))
            count = len(pd.read_csv(out / "appliances.csv"))
            return [
                f"{length_s:.0f}",
                count,
                f"{seconds:.2f}",
                f"{length_s / seconds:,.0f}x",
                f"{warm:.2f}",
                f"{megabytes:.0f}",
            ]

        print_table(
            ["length (s)", "events", "command (s)", "real time", "warm API (s)", "peak MB"],
            map(row, (0.4, 60, 240)),
        )


if __name__ == "__main__":
    main(events, plaid, other_supply, unknown_types, sessions, extraction, speed)
