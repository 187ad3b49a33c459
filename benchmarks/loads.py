"""Unnamed loads, teaching and streaming: ``python -m benchmarks.loads PART``."""

import time

import numpy as np
import pandas as pd

import wattprint
from benchmarks.accuracy import model_without
from benchmarks.common import main, print_table
from recipes.shared_data import DATA, read_columns, read_home
from wattprint.disaggregation.inputs.appliances import STANDARD, Appliance
from wattprint.metrics.power import Tally
from wattprint.timeseries.timeline import resample

_UNNAMED = {
    "ideal_65": ["electric_shower"],
    "emporia_vue_1MIN": ["Water Heater", "Heat Pump", "Dryer"],
    "redd_1": ["washer_dryer", "oven"],
    "redd_3": ["washer_dryer"],
    "redd_6": ["air_conditioner"],
}
# Homes, and the first of the 35 days that are taken from each.
_SHIFTED = [
    *((home, 0) for home in ("refit_2_8s", "redd_1", "redd_3", "redd_6", "ukdale_1", "ideal_65")),
    *((home, day) for home in ("refit_2", "refit_20") for day in (90, 210, 330)),
]
_SHIFTS_S = (0, 4, 7, 13, 19)
_TAUGHT = [
    *(("refit_2", name) for name in ("kettle", "dishwasher", "washing_machine")),
    *(("refit_20", name) for name in ("kettle", "dishwasher", "washing_machine")),
    ("ideal_65", Appliance("electric_shower", 2000, 60, 120)),
    ("redd_3", Appliance("washer_dryer", 1000, 300, 900)),
    ("redd_6", Appliance("air_conditioner_2", 500, 120, 60)),
]


def unnamed() -> None:
    """The best single column's share of each sub-metered load: 1 - absolute error / energy."""
    rows = []
    for home, wanted in _UNNAMED.items():
        export = DATA / "formats" / "exports" / f"{home}.csv"
        table = wattprint.read_homes(export)[home] if export.exists() else read_columns(home)
        result = wattprint.disaggregate(table["aggregate"])
        loads = result.power.drop(columns=["aggregate", "always_on", "unexplained"])
        for name in wanted:
            truth_w = resample(
                table.filter(like=name).sum(axis=1, skipna=False), result.grid.step_s
            )
            truth_w = truth_w.reindex(loads.index).where(result.power["aggregate"].notna())
            shares = 1 - loads.sub(truth_w, axis=0).abs().sum() / truth_w.sum()
            best = shares.idxmax()
            found = [f"{shares[best]:.0%}", best] if shares[best] > 0 else ["not found", ""]
            rows.append([home, name, *found])
    print_table(["Home", "Load", "Accounted for", "Column"], rows)


def shifted() -> None:
    """The found loads' kWh when every stamp is moved by a few seconds."""

    def row(home: str, day: int) -> list[str]:
        meter = read_columns(home)["aggregate"]
        start = meter.index[0] + pd.Timedelta(days=day)
        meter = meter[start : start + pd.Timedelta(days=35)]
        results = (wattprint.disaggregate(meter.shift(freq=f"{s}s")) for s in _SHIFTS_S)
        loads_kwh = (result.energy_kwh.filter(regex=r"^load_") for result in results)
        return [home, str(day), *(", ".join(map("{:.1f}".format, kwh)) for kwh in loads_kwh)]

    print_table(["Home", "Day", *(f"{s} s" for s in _SHIFTS_S)], (row(*one) for one in _SHIFTED))


def taught(*homes: str) -> None:
    """Five runs marked to the minute, scored on the 60 days after the last of them."""

    def row(home: str, wanted: str | Appliance) -> list[str]:
        appliance = STANDARD[wanted] if isinstance(wanted, str) else wanted
        table = (read_home(home) if isinstance(wanted, str) else read_columns(home)).iloc[:400_000]
        step_s = 60 if home == "ideal_65" else 30
        truth_w = resample(table[appliance.name], step_s).where(
            lambda w: resample(table["aggregate"], step_s).notna()
        )
        spans = appliance.find_runs(truth_w.ffill(limit=6).to_numpy(), step_s)[
            : 3 if home == "redd_3" else 5
        ]
        runs = [tuple(truth_w.index[span].round("min")) for span in spans]
        start = model_without(home)
        meter = table["aggregate"][: runs[-1][1] + pd.Timedelta(days=60)]
        started = time.perf_counter()
        model = wattprint.teach(meter, appliance.name, runs=runs, model=start)
        seconds, scores = time.perf_counter() - started, []
        for one in (start, model):
            estimate_w = wattprint.disaggregate(meter, model=one).power.get(appliance.name)
            if estimate_w is None:
                scores.append("")
                continue
            estimate_w = estimate_w[runs[-1][1] :]
            both = [
                w.to_numpy()
                for w in (truth_w.reindex(estimate_w.index), estimate_w.where(truth_w.notna()))
            ]
            found = [
                appliance.find_runs(pd.Series(w).ffill(limit=6).to_numpy(), step_s) for w in both
            ]
            tally = Tally.of(
                *both,
                on_w=appliance.on_w,
                day=np.zeros(len(both[0]), int),
                true_runs=found[0],
                estimated_runs=found[1],
            )
            scores.append("{f1:.2f} / {run_f1:.2f}".format(**tally.scores()))
        return [home, appliance.name, *scores, f"{seconds:.0f}"]

    cases = (case for case in _TAUGHT if not homes or case[0] in homes)
    print_table(
        ["Home", "Appliance", "Untaught F1 / run F1", "Taught", "Seconds"],
        (row(*case) for case in cases),
    )


if __name__ == "__main__":
    main(unnamed, shifted, taught)
