"""The whole bill on real homes. Run ``python -m recipes.ship`` first, for the fold models.

A home that the shipped model learnt from is scored by the fold model that lacked it.
"""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

import wattprint
from benchmarks.common import best_seconds, main, print_table
from recipes.bill_cases import (
    CAR,
    CLIMATE,
    HOT_WATER,
    SOLAR,
    WHOLE_PUMP,
    Case,
    constructed_cars,
    estimate_of,
    fold_of,
    heavy_home,
    ideal,
    measured_pumps,
    plain_home,
    refit_home,
    whole_path,
)
from recipes.heavy_data import HELD_OUT, SIERRA_CREST, read_heavy
from recipes.shared_data import DATA
from wattprint.metrics.monthly import by_month, monthly_error, named_rightly

COOLED = ("precon_9", "precon_17", "precon_32", "rhced_1")
NEVER_LEARNT = ("precon", "rhced", "emporia", "ideal", "redd", "storagesizer", "noise")


@cache
def _model(path: object) -> wattprint.Model:
    return wattprint.load_model(path)


def answer(case: Case, *, with_temperature: bool = False) -> wattprint.Breakdown:
    model = _model("default" if case.name.startswith(NEVER_LEARNT) else whole_path(fold_of(case)))
    return case.answer(model, with_temperature=with_temperature)


def emporia(period: str) -> Case:
    table = pd.read_csv(DATA / "formats" / "exports" / f"emporia_vue_{period}.csv", index_col=0)
    index = pd.to_datetime(table.index).tz_localize("America/New_York", nonexistent="NaT")
    table = 1000 * table.set_axis(index)[index.notna()].apply(pd.to_numeric, errors="coerce")

    def circuit(word: str) -> pd.Series:
        return table.filter(like=word).sum(axis=1)

    truth_w = {HOT_WATER: circuit("Water Heater"), CLIMATE: circuit("Heat Pump")}
    return Case(f"emporia {period}", circuit("Mains"), truth_w, CAR)


def real_homes() -> list[Case]:
    """Those whose large loads are well metered."""
    homes = [heavy_home(name) for name in ("opsd_4", "ampds_1", *COOLED, "uci_sceaux")]
    return [*homes, emporia("1H"), ideal()]


def _errors(cases: Iterable[Case], parts: tuple[str, ...], **options: bool) -> list[float]:
    return [monthly_error(case.months(answer(case, **options))[parts]) for case in cases]


def _spread(name: str, errors: list[float]) -> list[str]:
    return [name, f"{np.median(errors):.2f}", " ".join(f"{error:.2f}" for error in errors)]


def homes() -> None:
    """Each sub-meter's monthly error, whether its range holds the truth, and the share named."""
    rows = []
    shares = []
    held = []
    for case in real_homes():
        result = answer(case)
        months = case.months(result)
        shares.append(named_rightly(months.values()))
        errors = [f"{'+'.join(parts)} {monthly_error(one):.2f}" for parts, one in months.items()]
        held += [_in_range(result, parts, one) for parts, one in months.items()]
        rows.append([case.name, f"{result.grid.step_s} s", f"{shares[-1]:.2f}", "; ".join(errors)])
    print_table(["Home", "Period", "Named rightly", "Monthly errors"], rows)
    print(f"Named rightly, mean: {np.mean(shares):.3f}")
    for case in (*measured_pumps(), *constructed_cars("1h")):
        result = answer(case)
        held += [_in_range(result, parts, one) for parts, one in case.months(result).items()]
    ranged = [one for one in held if one is not None]
    print(f"Ranges hold the truth for {sum(ranged)} of {len(ranged)} parts that were named")


def _in_range(
    result: wattprint.Breakdown, parts: tuple[str, ...], months: pd.DataFrame
) -> bool | None:
    names = [name for name in parts if result.energy_kwh.get(name, 0) > 0]
    if not names:
        return None
    truth_kwh = result.energy_kwh[names].sum() * months["truth"].sum() / months["estimate"].sum()
    low_kwh, high_kwh = result.range_kwh.loc[names].sum()
    return bool(low_kwh <= truth_kwh <= high_kwh)


def laid_on_homes() -> None:
    """Measured heat pumps and constructed cars, laid on homes that have none."""
    pumps = list(measured_pumps())
    rows = [
        _spread("Heat pumps", _errors(pumps, WHOLE_PUMP)),
        _spread("The same, with temperature", _errors(pumps, WHOLE_PUMP, with_temperature=True)),
    ]
    for period in ("15min", "30min", "1h"):
        rows.append(_spread(f"Cars at {period}", _errors(constructed_cars(period), CAR)))
    print_table(["Load", "Median monthly error", "Each"], rows)


def solar() -> None:
    """Generation from the net meter, and what is said of hidden panels and batteries."""
    cases = [heavy_home(name, net=True) for name in ("opsd_4", *SIERRA_CREST) if name in HELD_OUT]
    print_table(
        ["", "Median monthly error", "Each"], [_spread("Generation", _errors(cases, SOLAR))]
    )
    bought = [replace(case, meter_w=case.meter_w.clip(lower=0)) for case in cases]
    print("Import only:", [answer(case).profile.supply for case in bought])
    for number in (1, 2, 4):
        table = read_heavy(f"storagesizer_{number}")
        grid_w = table["aggregate"] - table["solar"] - table["battery"] + 120
        print(f"Battery {number}:", answer(Case("storagesizer", grid_w, {})).profile.supply)


def absent() -> None:
    """The largest share of the meter that a part gets where there is none."""
    rng = np.random.default_rng(0)
    cases = [
        *real_homes(),
        heavy_home("opsd_5"),
        plain_home("refit_2"),
        plain_home("refit_20"),
        plain_home("refit_20").at("1h"),
    ]
    for period, days in (("30s", 30), ("15min", 364), ("1h", 364)):
        index = pd.date_range(
            "2024-01-01",
            periods=pd.Timedelta(days=days) // pd.Timedelta(period),
            freq=period,
            tz="Europe/London",
        )
        noise_w = pd.Series(rng.normal(500, 150, len(index)).clip(0), index)
        cases.append(Case("noise", noise_w, {}, (*wattprint.load_model().card.classes, "cooling")))
    rows = []
    for case in cases:
        result = answer(case)
        shares = result.energy_kwh.reindex(case.absent).fillna(0) / result.energy_kwh["aggregate"]
        if len(shares):
            rows.append(
                [case.name, f"{result.grid.step_s} s", f"{shares.max():.1%}", shares.idxmax()]
            )
    print_table(["Home", "Period", "Share", "Part"], rows)


def subtracted() -> None:
    """The share of a large load's credit that is left once its sub-meter is taken off the meter."""
    rows = []
    for case in real_homes():
        before = answer(case)
        for parts, truth_w in case.truth_w.items():
            after = answer(replace(case, meter_w=(case.meter_w - truth_w).clip(lower=0)))
            credit = by_month(estimate_of(before, parts), estimate_of(after, parts)).sum()
            left = f"{credit['estimate'] / credit['truth']:.0%}" if credit["truth"] else "not named"
            rows.append([case.name, "+".join(parts), left])
    print_table(["Home", "Part", "Left"], rows)


def counters() -> None:
    """Each part's total from a rounded counter, as a share of that from the exact one."""
    rows = []
    for name in ("refit_2", "refit_20"):
        case = refit_home(name).days(300, 60)
        exact_kwh = answer(case).energy_kwh
        exact_kwh = exact_kwh[exact_kwh > 0.005 * exact_kwh["aggregate"]]
        counted_wh = (case.meter_w / 120).cumsum().round()
        rounded_kwh = answer(replace(case, meter_w=120 * counted_wh.diff())).energy_kwh
        shares = rounded_kwh.reindex(exact_kwh.index).fillna(0) / exact_kwh
        rows.append([name, ", ".join(f"{part} {share:.2f}" for part, share in shares.items())])
    print_table(["Home", "Whole Wh at 30 s"], rows)


def speed() -> None:
    """A warm call on a year of hourly readings; run it with OMP_NUM_THREADS=1."""
    for case in (heavy_home("ampds_1"), heavy_home("opsd_4", net=True)):
        meter_w = case.days(0, 365).meter_w
        seconds = best_seconds(lambda meter_w=meter_w: wattprint.disaggregate(meter_w), 10)
        print(f"{case.name}: {1000 * seconds:.0f} ms")


if __name__ == "__main__":
    warnings.simplefilter("error", RuntimeWarning)
    main(homes, laid_on_homes, solar, absent, subtracted, counters, speed)
