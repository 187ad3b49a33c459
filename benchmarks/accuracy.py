"""The shipped disaggregator on homes that it never saw: ``python -m benchmarks.accuracy PART``.

``held-out`` and ``periods`` use the fold models that the recipe leaves in ``build/``.
"""

from collections.abc import Sequence

import pandas as pd

import wattprint
from benchmarks.common import main, print_table
from recipes.default_disaggregator import held_out_scores, model_path
from recipes.shared_data import FOLDS, SHORT_REFIT, read_home
from wattprint.disaggregation.features.coarse import PERIODS_S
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
    """The fold model that lacked a REFIT home; for any other home, the shipped model."""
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

    columns = [*wattprint.load_model().card.classes, MEAN]
    print_table(
        ["F1", *columns],
        (row(period_s, kind) for period_s in (30, 60, 120) for kind in (True, False)),
    )


def coarse() -> None:
    """Error as a share of the all-zero baseline's, on held-out REFIT homes and on unseen ones."""
    shipped = wattprint.load_model()
    names = shipped.card.classes
    longest_s = {
        name: own["longest_period_s"] for name, own in shipped.card.settings["coarse"].items()
    }
    tables = {name: read_home(name) for name in ("ukdale_2", *REDD, "ideal_65")}

    def shares(period_s: int, homes: Sequence[str]) -> dict[str, float]:
        comparisons = [
            compare_home({"model": shipped}, home, tables[home].apply(resample, period_s=period_s))
            for home in homes
        ]
        errors = score_table(comparisons)["mae_w"].unstack()
        return (errors["model"] / errors[ALL_ZERO]).to_dict()

    def row(period_s: int) -> list[str]:
        held_out = held_out_scores(period_s)["appliances"]
        refit = {
            name: scores["mae_w"] / scores["all_zero_mae_w"] for name, scores in held_out.items()
        }
        unseen = [shares(period_s, homes) for homes in (["ukdale_2"], REDD, ["ideal_65"])]
        cells = [f"{period_s // 60} min"]
        for name in names:
            if period_s > longest_s[name]:
                cells.append(f"not resolvable ({refit[name]:.2f})")
                continue
            figures = [f"{one[name]:.2f}" if name in one else "-" for one in (refit, *unseen)]
            cells.append(" / ".join(figures))
        return cells

    print_table(["REFIT / UK-DALE 2 / REDD / IDEAL", *names], map(row, PERIODS_S))


if __name__ == "__main__":
    main(unseen, held_out, false_positives, periods, coarse)
