"""The disaggregation methods against each other: ``python -m benchmarks.methods PART``.

``train METHOD...`` gives each method the same homes and minutes and keeps its model and its
scores on ``ukdale_2`` in ``build/methods``; ``tables`` then prints the paper's tables.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

import wattprint
from benchmarks.accuracy import model_without
from benchmarks.common import main, print_table, run_process
from recipes.shared_data import BUILD, FINER_COPIES, TRAINING_HOMES, read_home
from recipes.training_set import PLUGS_ONLY
from wattprint.disaggregation.inputs.appliances import STANDARD
from wattprint.disaggregation.methods.table import METHODS
from wattprint.disaggregation.training.scoring import ALL_ZERO, MEAN

MINUTES = 4
BRIEF = "unet-brief"  # the default network on a twentieth of the time
FOLDER = BUILD / "methods"
# How much lower MAE and SAE, and how much higher accuracy and F1, the paper finds for SERNet.
CLAIMS = {
    "dae": (27, 54, 6, 24),
    "seq2point": (30, 40, 5, 20),
    "gru": (35, 43, 8, 22),
    "dresnet": (35, 55, 17, 52),
}
CLAIMED_SCORES = ("mae_w", "sae", "accuracy", "f1")
DAY = 2880


def train(*methods: str) -> None:
    # The French home meters none of the five.
    left_out = {*PLUGS_ONLY, "uci_sceaux"}
    names = [name for name in [*TRAINING_HOMES, *FINER_COPIES.values()] if name not in left_out]
    homes = {name: read_home(name) for name in names}
    for label in methods or [*METHODS, BRIEF]:
        method = "unet" if label == BRIEF else label
        minutes = MINUTES / 20 if label == BRIEF else MINUTES
        model = wattprint.train_disaggregator(
            homes, method=method, appliances=list(STANDARD), minutes=minutes, validate=False
        )
        model.save(FOLDER / f"{label}.wattprint")
        scores = wattprint.evaluate({"ukdale_2": read_home("ukdale_2")}, {label: model}).scores
        scores.assign(steps=model.card.settings.get("steps", 0)).to_csv(FOLDER / f"{label}.csv")


def tables() -> None:
    labels = [*METHODS, BRIEF]
    scores = pd.concat([pd.read_csv(FOLDER / f"{label}.csv") for label in labels])
    scores = scores.drop_duplicates(["appliance", "model"]).set_index(["model", "appliance"])
    columns = [*STANDARD, MEAN]
    for first, second, cell in (
        ("mae_w", "sae", "{:.1f} / {:.2f}"),
        ("accuracy", "f1", "{:.3f} / {:.2f}"),
    ):
        rows = (
            [label, *(cell.format(*scores.loc[(label, name), [first, second]]) for name in columns)]
            for label in [ALL_ZERO, *labels]
        )
        print_table([f"{first} / {second}", *columns], rows)

    mean = scores.xs(MEAN, level="appliance")

    def margins(baseline: str) -> list[str]:
        change = 100 * (mean.loc["sernet"] / mean.loc[baseline] - 1)
        gains = [
            -change[name] if name in ("mae_w", "sae") else change[name] for name in CLAIMED_SCORES
        ]
        return [
            baseline,
            *(
                f"{claim}% / {gain:.0f}%"
                for claim, gain in zip(CLAIMS[baseline], gains, strict=True)
            ),
        ]

    print_table(["claimed / measured", *CLAIMED_SCORES], map(margins, CLAIMS))
    print("Steps:", mean["steps"].drop(ALL_ZERO).to_dict())


def short_run(*methods: str) -> None:
    """One minute on 100 days of refit_2, all its appliances at once, scored on the next 14."""
    table = read_home("refit_2")

    def row(method: str) -> list[str]:
        model = wattprint.train_disaggregator(table.iloc[: 100 * DAY], method=method, minutes=1)
        f1 = wattprint.evaluate({"later": table.iloc[100 * DAY : 114 * DAY]}, [model]).scores["f1"]
        return [
            method,
            model.card.settings["steps"],
            f"{f1['kettle', method]:.2f}",
            f"{f1[MEAN, method]:.2f}",
        ]

    methods = methods or ("unet", "sernet", "seq2point", "dae", "gru", "dresnet")
    print_table(["", "steps", "kettle F1", "mean F1"], map(row, methods))


def fine_tune(*homes: str) -> None:
    """Tune a model that never saw a home on its first 14 days, and score both on its next 100."""

    def row(home: str) -> list[str]:
        start = model_without(home)
        table = read_home(home).dropna(subset="dishwasher")
        day = 1440 if home == "ideal_65" else DAY
        started = time.perf_counter()
        tuned = wattprint.train_disaggregator(table.iloc[: 14 * day], start_from=start, minutes=1.5)
        seconds = time.perf_counter() - started
        later = table.iloc[14 * day : 114 * day]
        evaluation = wattprint.evaluate({"later": later}, {"before": start, "after": tuned})
        mean = evaluation.scores.loc[MEAN]
        before, after = mean.loc[["before", "after"], "mae_w"]
        f1 = " to ".join(f"{value:.2f}" for value in mean.loc[["before", "after"], "f1"])
        return [
            home,
            f"{before:.1f}",
            f"{after:.1f}",
            f"{1 - after / before:.0%}",
            f1,
            f"{seconds:.0f}",
        ]

    headings = ["", "MAE before (W)", "after", "cut", "F1", "seconds in all"]
    print_table(headings, map(row, homes or ["refit_2", "refit_20", "ideal_65"]))


def memory(*methods: str) -> None:
    """Peak memory of training on ten simulated home-years at 6 s with ten appliances each."""
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(10):
            first, second = (wattprint.simulate_home(days=365, seed=2 * seed + n) for n in range(2))
            table = first.join(second.drop(columns="aggregate").add_prefix("second_"))
            table["aggregate"] += second["aggregate"]
            table.astype(np.float32).to_parquet(Path(folder) / f"home_{seed}.parquet")
        del first, second, table

        def row(method: str) -> list[str]:
            command = ["train", "disaggregator", folder, "--method", method, "--steps", "20"]
            seconds, megabytes = run_process(
                sys.executable, "-m", "wattprint", *command, "--out", Path(folder) / "model"
            )
            return [method, f"{megabytes:.0f}", f"{seconds:.0f}"]

        print_table(["", "peak MB", "seconds"], map(row, methods or ["unet", "seq2point"]))


if __name__ == "__main__":
    warnings.filterwarnings("ignore", ".*was in the training data of after")
    main(train, tables, short_run, fine_tune, memory)
