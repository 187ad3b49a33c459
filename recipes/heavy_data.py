"""The recordings of large loads in ``../shared/data``, as the recipes and benchmarks use them."""

from functools import cache

import numpy as np
import pandas as pd
import pyarrow.parquet

from recipes.shared_data import DATA

HEAVY = DATA / "heavy"
SIERRA_CREST = [f"sierracrest_{number}" for number in (1, 3, 4, 6, 7, 9, 10, 13, 17)]
# Homes that the fold model never sees, so that it can be scored and calibrated on them.
HELD_OUT = ["opsd_4", "opsd_5", "ampds_1", "uci_sceaux", "refit_20", *SIERRA_CREST[::2]]
PART_OF_COLUMN = {
    "heat_pump": "heating",
    "space_heating": "heating",
    "air_conditioner": "cooling",
    "water_heater": "water_heater",
    "ev": "car_charger",
    "solar": "solar",
}


@cache
def read_heavy(name: str, folder: str = "homes") -> pd.DataFrame:
    """A file by time on its own clock, with its columns as published."""
    table = pyarrow.parquet.read_table(HEAVY / folder / f"{name}.parquet")
    zone = table.schema.metadata[b"timezone"].decode()
    return table.to_pandas().set_index("timestamp").tz_convert(zone)


def devices(name: str) -> dict[str, pd.DataFrame]:
    """The units in a file of traces."""
    return {str(key): rows for key, rows in read_heavy(name, "traces").groupby("device")}


def chargers(*, held_out: bool) -> list[pd.Series]:
    """Every third charger is held out."""
    rows = devices("ev_norway_constructed").values()
    return [one["power"] for place, one in enumerate(rows) if (place % 3 == 0) == held_out]


def as_days(values: pd.Series, period_s: int, first_day: int, days: int) -> np.ndarray:
    """(days, 96) means on the local clock, in which a reading fills all of its quarters."""
    seconds = values.index.tz_localize(None).to_numpy().astype("datetime64[s]").astype(np.int64)
    means = values.groupby((seconds - 86_400 * first_day) // period_s).mean()
    means = means.reindex(range(days * 86_400 // period_s)).to_numpy(np.float32)
    return np.repeat(means, period_s // 900).reshape(days, 96)
