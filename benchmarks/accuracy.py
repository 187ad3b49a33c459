"""The shipped disaggregator on homes that it never saw: ``python -m benchmarks.accuracy PART``.

Training homes are scored by the fold models that the recipe leaves in ``build/``.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pandas as pd

import wattprint
from benchmarks.common import main, print_table
from recipes import calibration
from recipes.default_disaggregator import (
    COARSE_PERIODS_S,
    coarse_estimators,
    model_path,
)
from recipes.held_out import HeldOutHome
from recipes.shared_data import DATA, FOLDS, SHORT_REFIT, read_home
from recipes.training_set import CLASSES
from wattprint.disaggregation.inputs.appliances import LARGE, STANDARD, kind_of
from wattprint.disaggregation.methods.loading import own_estimator
from wattprint.disaggregation.profile.survey import estimate_home
from wattprint.disaggregation.training.scoring import (
    ALL_ZERO,
    MEAN,
    Comparison,
    compare_home,
    score_table,
)
from wattprint.timeseries.timeline import resample

REDD = ["redd_1", "redd_3", "redd_5", "redd_6"]


def show(title: str, comparisons: Sequence[Comparison]) -> None:
    table = score_table(comparisons)
    scores = table.xs("model", level="model")
    all_zero = table.xs(ALL_ZERO, level="model")
    without = scores.drop(index=["washing_machine", MEAN], errors="ignore")
    print(
        f"{title} (without the washing machine: F1 {without['f1'].mean():.3f}, "
        f"MAE {without['mae_w'].mean():.1f} W)\n"
    )
    rows = [
        ["F1", *scores["f1"].map("{:.3f}".format)],
        ["MAE (W)", *scores["mae_w"].round(1)],
        ["All-zero MAE (W)", *all_zero["mae_w"].round(1)],
    ]
    print_table(["", *scores.index], rows)


def model_without(home: str) -> wattprint.Model:
    """The fold model that lacked a home; for any other home, the shipped model."""
    for fold, names in FOLDS.items():
        if home in names:
            return wattprint.load_model(model_path(fold))
    return wattprint.load_model()


def compare_unseen(home: str, table: pd.DataFrame) -> Comparison:
    return compare_home({"model": model_without(home)}, home, table)


def unseen() -> None:
    for title, names in (("ukdale_2", ["ukdale_2"]), ("REDD", REDD), ("ideal_65", ["ideal_65"])):
        show(title, [compare_unseen(name, read_home(name)) for name in names])


def held_out() -> None:
    for title, names in (
        ("Short REFIT homes", SHORT_REFIT),
        ("refit_2", ["refit_2"]),
        ("refit_20", ["refit_20"]),
    ):
        show(title, [compare_unseen(name, read_home(name)) for name in names])


def false_positives(*homes: str) -> None:
    """Energy still credited to an appliance once it is subtracted, as a share of its own."""
    names = ["kettle", "microwave", "dishwasher", "washing_machine"]

    def shares(home: str) -> list[str]:
        table = read_home(home)
        model = model_without(home)
        row = [home]
        for name in names:
            known = table[["aggregate", name]].dropna()
            without_w = (known["aggregate"] - known[name]).clip(lower=0)
            credited_w = wattprint.disaggregate(without_w, model=model).power[name]
            row.append(f"{credited_w.mean() / known[name].mean():.1%}")
        return row

    print_table(["", *names], map(shares, homes or ["ukdale_2", "refit_2", "refit_20"]))


def periods() -> None:
    """The short REFIT homes as slower meters would read them, each scored at its own period."""

    def row(period_s: int, averaged: bool) -> list[str]:
        comparisons = []
        for name in SHORT_REFIT:
            table = read_home(name)
            slow = table.apply(resample, period_s=period_s).dropna(subset="aggregate")
            if not averaged:
                nearest = table["aggregate"].reindex(slow.index, method="nearest")
                slow = slow.assign(aggregate=nearest)
            comparisons.append(compare_unseen(name, slow))
        f1: pd.Series = score_table(comparisons).xs("model", level="model")["f1"]
        return [
            f"{period_s} s {'means' if averaged else 'samples'}",
            *(f"{f1[name]:.2f}" for name in columns),
        ]

    columns = [*STANDARD, MEAN]
    print_table(
        ["F1", *columns],
        (row(period_s, kind) for period_s in (30, 60, 120) for kind in (True, False)),
    )


def naming() -> None:
    """Monthly error / share of the credit left after subtraction, on the held-out homes."""
    folds = {fold: wattprint.load_model(model_path(fold)) for fold in FOLDS}
    fine = {fold: own_estimator(model) for fold, model in folds.items()}
    coarse = folds["odd"].card.settings["coarse"]

    def row(period_s: int) -> list[str]:
        is_coarse = period_s in COARSE_PERIODS_S
        estimators = coarse_estimators(coarse, period_s) if is_coarse else fine
        names = list(coarse if is_coarse else CLASSES)
        reading = partial(HeldOutHome.at, period_s=period_s)
        table = calibration.energies(estimators, reading, names, mixed=is_coarse)
        verdicts = calibration.verdicts(table)
        cells = {name: f"{error:.2f} / {left:.2f}" for name, (error, left) in verdicts.items()}
        return [f"{period_s} s", *(cells.get(name, "") for name in CLASSES)]

    print_table(["Period", *CLASSES], map(row, (30, *COARSE_PERIODS_S)))


def coarse() -> None:
    """Error as a share of the all-zero baseline's in unseen homes, wherever a part is named."""
    model = wattprint.load_model()
    longest_s = {
        name: own["longest_period_s"] for name, own in model.card.settings["coarse"].items()
    }
    tables = {name: read_home(name) for name in ("ukdale_2", *REDD, "ideal_65")}

    def shares(period_s: int, homes: Sequence[str]) -> dict[str, float]:
        comparisons = [
            compare_home({"model": model}, home, tables[home].apply(resample, period_s=period_s))
            for home in homes
        ]
        errors = score_table(comparisons)["mae_w"].unstack()
        return (errors["model"] / errors[ALL_ZERO]).to_dict()

    def row(period_s: int) -> list[str]:
        unseen = [shares(period_s, homes) for homes in (["ukdale_2"], REDD, ["ideal_65"])]
        cells = [f"{period_s // 60} min"]
        for name in STANDARD:
            figures = [f"{one[name]:.2f}" if name in one else "-" for one in unseen]
            cells.append(" / ".join(figures) if period_s <= longest_s[name] else "not resolvable")
        return cells

    print_table(["UK-DALE 2 / REDD / IDEAL", *STANDARD], map(row, COARSE_PERIODS_S))


def large_loads() -> None:
    """The fine network alone on real large loads: its total as a share of the truth, and F1."""
    export = DATA / "formats" / "exports" / "emporia_vue_1MIN.csv"
    tables = {
        name: read_home(name, [*LARGE, "cooling"]) for name in (*REDD, "ideal_65", "uci_sceaux")
    }
    circuits = wattprint.read_homes(export)[export.stem]
    tables["emporia"] = circuits.rename(columns=lambda name: kind_of(name.rpartition("-")[2]))
    rows = []
    for home, metered in tables.items():
        table = metered.rename(columns={"cooling": "heating"})  # one class to this network
        meter = HeldOutHome(home, table[["aggregate"]]).meter
        estimate_w = estimate_home(own_estimator(model_without(home)), meter)
        for name in table.columns.intersection(list(LARGE)).unique():
            truth_w = resample(table[[name]].sum(axis=1, skipna=False), 30)
            both = pd.DataFrame({"truth": truth_w, "estimate": estimate_w[name]}).dropna()
            true_kwh, estimate_kwh = both.sum() / 120_000
            if true_kwh >= 1:
                f1 = 2 * both.min(axis=1).sum() / both.sum().sum()
                rows.append([home, name, f"{true_kwh:.1f}", f"{estimate_kwh:.1f}", f"{f1:.2f}"])
    print_table(["Home", "Load", "True kWh", "Estimated kWh", "F1 of energy"], rows)


def rounding() -> None:
    """Totals from a counter in whole Wh, as a share of those from exact readings."""

    def row(home: str, period_s: int) -> list[str]:
        recorded = HeldOutHome(home, read_home(home)[["aggregate"]].iloc[: 90 * 2880])
        estimator = own_estimator(model_without(home))
        exact, rounded = (
            estimate_home(estimator, recorded.at(period_s, counter=counter).meter).sum()
            for counter in (False, True)
        )
        shares = rounded / exact.replace(0, np.nan)
        return [f"{home}, {period_s} s", *(f"{shares[name]:.2f}" for name in STANDARD)]

    cases = [(home, period_s) for home in ("refit_2", "refit_20") for period_s in (30, 60)]
    print_table(["", *STANDARD], (row(*case) for case in cases))


if __name__ == "__main__":
    main(unseen, held_out, false_positives, periods, naming, coarse, large_loads, rounding)
