"""Every feature as a command and through the API: ``python -m benchmarks.features PART [NAME...]``.

Each runs on a small input, a usual one, and ten times that.
"""

import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import soundfile

import wattprint as wp
from benchmarks.common import best_seconds, main, print_table, run_process
from recipes.shared_data import DATA, read_columns
from wattprint.disaggregation.methods.network import NetworkMethod
from wattprint.disaggregation.methods.table import METHODS
from wattprint.timeseries.timeline import resample

_COMMAND = (sys.executable, "-m", "wattprint")
_SCRATCH = tempfile.TemporaryDirectory()
IN, WAV, OUT, MODEL = (Path(_SCRATCH.name, name) for name in ("in.csv", "in.wav", "out", "model"))
_SCALES = {"voltage_scale": 0.02, "current_scale": 0.001}


class Feature(NamedTuple):
    """``write`` puts an input of some size at ``IN``. ``train`` gives the ``MODEL`` to run."""

    unit: str
    sizes: tuple[int, int]
    write: Callable[[int], None]
    command: str
    call: Callable[[], Any]
    train: Callable[[], wp.Model] | None = None


@cache
def _home() -> pd.Series:
    return read_columns("ukdale_1").loc["2013-04":, "aggregate"].dropna()


def _meter(days: int, period_s: int = 12) -> None:
    power_w = _home()[: _home().index[0] + pd.Timedelta(days=days)]
    resample(power_w, period_s).dropna().round().to_csv(IN)


def _simulated_home(days: int) -> None:
    wp.simulate_home(days=days, seed=77).iloc[::5].to_csv(IN)


def _capture(minutes: int) -> None:
    capture, _ = wp.simulate_capture(["fridge", "laptop"], brand=77)
    counts = np.column_stack(capture.read(0, len(capture))) / list(_SCALES.values())
    rows = np.arange(round(60 * minutes * capture.rate_hz)) % len(counts)
    soundfile.write(WAV, counts.astype(np.int16)[rows], round(capture.rate_hz))


def _listed_captures(count: int) -> None:
    rows = []
    for brand in range(count):
        label = ("fridge", "laptop", "kettle", "fan")[brand % 4]
        capture, _ = wp.simulate_capture([label], brand=brand)
        both = np.column_stack(capture.read(0, len(capture))) / list(_SCALES.values())
        soundfile.write(IN.with_name(f"{brand}.wav"), both.astype(np.int16), round(capture.rate_hz))
        rows.append((f"{brand}.wav", label))
    pd.DataFrame(rows, columns=["file", "label"]).to_csv(IN, index=False)


def _sampled(name: str, rows: int) -> None:
    table = pd.read_parquet(DATA / name)
    table.sample(rows, replace=rows > len(table), random_state=0).sort_index().to_csv(
        IN, index=False
    )


_states = partial(_sampled, "states/dinar_appliances.parquet")
_curves = partial(_sampled, "curves/bdg1_daily.parquet")


def _disaggregate(**options: Any) -> None:
    wp.write_results(wp.disaggregate(wp.read_meter(IN), **options), OUT)


def _trained(
    write: Callable[[int], None], size: int, train: Callable[[], wp.Model]
) -> Callable[[], wp.Model]:
    return lambda: write(size) or train()


def _identifier(**options: Any) -> wp.Model:
    return wp.train_identifier(
        wp.read_examples(IN, **_SCALES if "steps" in options else {}), **options
    )


def _classifier(**options: Any) -> wp.Model:
    return wp.train_classifier(wp.read_curves(IN), **options)


def _disaggregator(method: str) -> wp.Model:
    return wp.train_disaggregator(wp.read_homes(IN), method=method, steps=20, validate=False)


def _capture_of() -> wp.Capture:
    return wp.read_capture(WAV, **_SCALES)


_SCALED = "--voltage-scale 0.02 --current-scale 0.001"
_RUN = ("2013-04-01 08:00", "2013-04-01 09:00")
EVERYDAY = {
    "inspect": Feature("days", (1, 60), _meter, "inspect IN", lambda: wp.inspect_meter(IN)),
    "disaggregate": Feature("days", (1, 60), _meter, "disaggregate IN --out OUT", _disaggregate),
    "disaggregate, 30 min": Feature(
        "days", (7, 140), partial(_meter, period_s=1800), "disaggregate IN --out OUT", _disaggregate
    ),
    "disaggregate, hart": Feature(
        "days",
        (1, 60),
        _meter,
        "disaggregate IN --method hart --out OUT",
        partial(_disaggregate, method="hart"),
    ),
    "evaluate": Feature(
        "days",
        (2, 30),
        _simulated_home,
        "evaluate IN --out OUT",
        lambda: wp.write_evaluation(wp.evaluate(wp.read_homes(IN)), OUT),
    ),
    "teach": Feature(
        "days",
        (2, 7),
        _meter,
        "teach IN --name oven --ran RUN --out OUT",
        lambda: wp.teach(wp.read_meter(IN), "oven", runs=[_RUN]),
    ),
    "events, power": Feature(
        "days", (1, 60), _meter, "events IN --out OUT", lambda: wp.detect_events(wp.read_meter(IN))
    ),
    "events, capture": Feature(
        "minutes",
        (1, 10),
        _capture,
        f"events WAV --out OUT {_SCALED}",
        lambda: wp.detect_events(_capture_of()),
    ),
    "identify, capture": Feature(
        "minutes",
        (1, 10),
        _capture,
        f"identify WAV --out OUT {_SCALED}",
        lambda: wp.identify(_capture_of()),
    ),
    "identify, table": Feature(
        "rows",
        (100, 20_000),
        _states,
        "identify IN --model MODEL --out OUT",
        lambda: wp.identify(wp.read_examples(IN), model=MODEL),
        _trained(_states, 2000, _identifier),
    ),
    "train identifier": Feature(
        "rows", (300, 3000), _states, "train identifier IN --out OUT", _identifier
    ),
    "classify": Feature(
        "curves",
        (100, 20_000),
        _curves,
        "classify IN --model MODEL --out OUT",
        lambda: wp.classify(wp.read_curves(IN), MODEL),
        _trained(_curves, 3000, _classifier),
    ),
    "cluster": Feature(
        "curves",
        (100, 10_000),
        _curves,
        "cluster IN --out OUT",
        lambda: wp.cluster_curves(wp.read_curves(IN)),
    ),
    "train classifier": Feature(
        "curves", (300, 3000), _curves, "train classifier IN --out OUT", _classifier
    ),
}


def _by_method() -> Iterable[tuple[str, Feature]]:
    """Networks train for a few steps only, which changes neither a step's time nor an answer's."""
    for name in (one for one in METHODS if not one.endswith("-no-se")):
        train = partial(_disaggregator, name)
        words = f"train disaggregator IN --method {name} --steps 20 --no-validate --out OUT"
        yield f"{name}, training", Feature("days", (2, 7), _simulated_home, words, train)
        yield (
            name,
            Feature(
                "days",
                (1, 2 if isinstance(METHODS[name], NetworkMethod) else 7),
                _meter,
                "disaggregate IN --model MODEL --out OUT",
                lambda: _disaggregate(model=MODEL),
                _trained(_simulated_home, 3, train),
            ),
        )
    for name in ("kelm", "trees", "fpca-kelm"):
        train = partial(_identifier, method=name)
        yield (
            f"{name}, training",
            Feature(
                "rows",
                (300, 3000),
                _states,
                f"train identifier IN --method {name} --out OUT",
                train,
            ),
        )
        yield name, EVERYDAY["identify, table"]._replace(train=_trained(_states, 2000, train))
    for name in ("fusion", "vi-cnn", "vi-alexnet"):
        train = partial(_identifier, method=name, steps=5)
        words = f"train identifier IN --method {name} --steps 5 --out OUT {_SCALED}"
        yield f"{name}, training", Feature("captures", (8, 12), _listed_captures, words, train)
        yield (
            name,
            Feature(
                "minutes",
                (1, 3),
                _capture,
                f"identify WAV --model MODEL --out OUT {_SCALED}",
                lambda: wp.identify(_capture_of(), model=MODEL),
                _trained(_listed_captures, 8, train),
            ),
        )
    for name in ("rp-cnn", "cnn-1d", "svm", "xgboost"):
        train = partial(
            _classifier, method=name, balance="weights", **{"steps": 20} if "cnn" in name else {}
        )
        words = (
            f"train classifier IN --method {name} --balance weights --out OUT"
            + " --steps 20" * ("cnn" in name)
        )
        yield f"{name}, training", Feature("curves", (100, 500), _curves, words, train)
        yield (
            name,
            EVERYDAY["classify"]._replace(sizes=(100, 5000), train=_trained(_curves, 1000, train)),
        )


def _clear() -> None:
    shutil.rmtree(OUT) if OUT.is_dir() else OUT.unlink(missing_ok=True)


def _row(name: str, feature: Feature) -> list[str]:
    if feature.train:
        feature.train().save(MODEL)
    places = {"IN": IN, "WAV": WAV, "OUT": OUT, "MODEL": MODEL, "RUN": " to ".join(_RUN)}
    words = [places.get(word, word) for word in feature.command.split()]
    cells, warm = [], []
    for size in (*feature.sizes, 10 * feature.sizes[1]):
        feature.write(size)
        _clear()
        seconds, megabytes = run_process(*_COMMAND, *words)
        _clear()
        once = best_seconds(feature.call, 1)
        warm.append(min(once, best_seconds(feature.call, 2)) if once < 2 or not cells else once)
        cells.append(f"{seconds:.1f} / {warm[-1]:.2f}")
    return [
        name,
        f"{feature.sizes[0]:,}; {feature.sizes[1]:,} {feature.unit}",
        *cells,
        f"{warm[-1] / warm[-2]:.1f}",
        f"{megabytes:.0f}",
    ]


def _table(features: Iterable[tuple[str, Feature]], names: tuple[str, ...]) -> None:
    warnings.simplefilter("ignore")
    headings = ["Command / API (s)", "Sizes", "Small", "Usual", "Ten times", "Growth", "MB"]
    print_table(headings, (_row(name, one) for name, one in features if name in (names or [name])))


def everyday(*names: str) -> None:
    _table(EVERYDAY.items(), names)


def methods(*names: str) -> None:
    _table(_by_method(), names)


def start_up() -> None:
    bare, helped = (
        min(run_process(*words)[0] for _ in range(10))
        for words in ((sys.executable, "-c", ""), (*_COMMAND, "--help"))
    )
    print(
        f"Python: {1000 * bare:.0f} ms; --help: {1000 * helped:.0f} ms; {helped / bare:.1f} times"
    )


if __name__ == "__main__":
    main(start_up, everyday, methods)
