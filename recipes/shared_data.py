"""The public recordings in ``../shared/data``, as the recipes and benchmarks use them."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.appliances import STANDARD, kind_of

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
BUILD = Path(__file__).resolve().parents[1] / "build"

SHORT_REFIT = [f"refit_{n}" for n in (1, 3, 4, 7, 8, 9, 10, 11, 12, 13, 16, 18, 19, 21)]
# The homes whose licence allows shipped weights to learn from them, less the test home and
# ideal_65, whose plugs report too seldom to give true labels. Of ampds there are plugs only.
TRAINING_HOMES = [
    *SHORT_REFIT,
    "refit_2",
    "refit_20",
    "ukdale_1",
    "ukdale_3",
    "ukdale_5",
    "uci_sceaux",
    "ampds",
]
FINER_COPIES = {"refit_2": "refit_2_8s", "refit_20": "refit_20_8s"}
# Each fold holds out half of the short REFIT homes and one long one, and one with large loads.
FOLDS = {
    "odd": [*(home for home in SHORT_REFIT if int(home[6:]) % 2), "refit_2", "ampds"],
    "even": [*(home for home in SHORT_REFIT if not int(home[6:]) % 2), "refit_20", "uci_sceaux"],
}


def read_columns(name: str) -> pd.DataFrame:
    """A home's file with a time index and its sub-meters as published."""
    folder = "homes_finer" if re.search(r"_\d+s$", name) else "homes"
    if name == "uci_sceaux":
        folder = "heavy/homes"
    table = pd.read_parquet(DATA / folder / f"{name}.parquet")
    if "segment" in table:  # no stamps: lay the segments out in order, an hour apart
        seconds = 6 * np.arange(len(table)) + 3600 * table.pop("segment").to_numpy(np.int64)
        table["timestamp"] = pd.to_datetime(seconds + 1_362_000_000, unit="s", utc=True)
    if name == "refit_20":  # its freezer is missing, so this column is not all refrigeration
        table = table.drop(columns="fridge")
    return table.set_index("timestamp")


def kind_in(home: str, column: str) -> str:
    """The appliance that a column counts towards. REDD's washer-dryers are mostly dryers."""
    kind = kind_of(column)
    if kind == "washer_dryer":
        return "tumble_dryer" if home.startswith("redd") else "washing_machine"
    return kind


def read_home(name: str, kinds: Collection[str] = STANDARD) -> pd.DataFrame:
    """``aggregate`` and the truth for each of these kinds that the home has sub-meters for."""
    table = read_columns(name)
    home = table[["aggregate"]].copy()
    for kind in kinds:
        columns = [column for column in table if kind_in(name, column) == kind]
        if columns:
            home[kind] = table[columns].sum(axis=1, skipna=False)
    return home


def plug_recordings() -> Iterator[tuple[str, pd.Series]]:
    """Kind and power of each unit that was recorded without a meter."""
    for path in sorted((DATA / "traces").glob("*.parquet")):
        table = pd.read_parquet(path).set_index("timestamp")
        units = [unit for _, unit in table.groupby("device")] if "device" in table else [table]
        for unit in units:
            unit = unit[~unit.index.duplicated()].sort_index()
            for column in unit.columns.drop("device", errors="ignore"):
                yield kind_of(column), unit[column]


def heavy_recordings(name: str) -> Iterator[tuple[str, pd.Series]]:
    """Kind and power of each unit in a file of ``heavy/traces``."""
    table = pd.read_parquet(DATA / "heavy" / "traces" / f"{name}.parquet").set_index("timestamp")
    for (kind, _), unit in table.groupby(["type", "device"], observed=True):
        yield kind_of(kind), unit["power"][~unit.index.duplicated()].sort_index()
