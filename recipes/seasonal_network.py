"""Train the shipped disaggregator's network for the large loads and solar power.

    python -m recipes.seasonal_network fold    # without the homes that it is scored on
    python -m recipes.seasonal_network all     # goes on from that with them: the shipped weights

A run resumes if it is interrupted. Its two graphs stay in ``build/``.
"""

import argparse

import numpy as np
import pandas as pd
import torch

from recipes.heavy_data import (
    HEAVY,
    HELD_OUT,
    PART_OF_COLUMN,
    SIERRA_CREST,
    as_days,
    chargers,
    read_heavy,
)
from recipes.shared_data import BUILD, DATA
from wattprint.disaggregation.features.seasonal import (
    CHANNELS,
    CLIMATE,
    EMBEDDING_CHANNELS,
    WEEK_HOURS,
)
from wattprint.disaggregation.networks.seasonal import SeasonalNetwork
from wattprint.disaggregation.training_set.seasonal_windows import SeasonalWindows
from wattprint.disaggregation.training_set.years import Recording, YearMixer
from wattprint.ml.pytorch.checkpoint import Checkpoint
from wattprint.ml.pytorch.export import export_graph, restore_weights, round_weights
from wattprint.ml.pytorch.loop import Plan, fit

# For each home: its period, latitude, longitude from its zone's meridian, and the parts that it
# may have without a sub-meter.
HOMES = {
    "refit_2": (900, 52.8, -1.2, ()),
    "refit_20": (900, 52.8, -1.2, ()),
    "ukdale_1": (900, 51.5, 0, ()),
    "opsd_3": (3600, 47.7, -5.8, ()),
    "opsd_4": (3600, 47.7, -5.8, ()),
    "opsd_5": (3600, 47.7, -5.8, ()),
    "ampds_1": (3600, 49.2, -3, ()),
    "uci_sceaux": (900, 48.8, -12.7, ("heating",)),
    "ausgrid_12": (1800, -33.5, 1.3, CLIMATE),
    **dict.fromkeys(SIERRA_CREST, (3600, 34.1, 2.5, CLIMATE)),
}
COUNTIES = {"ca": (37.7, -2), "tx": (30.3, -7.8), "vt": (44.5, 1.9)}
WARM_DAY_C = 17
YEARS_A_BATCH = 4
PLANS = {
    "fold": Plan(8000, learning_rate=3e-3, optimiser="muon"),
    "all": Plan(8000, learning_rate=2e-3, optimiser="muon", seed=1),
}


def recordings(left_out: list[str]) -> list[Recording]:
    homes = []
    for name, (period_s, latitude, longitude, unmetered) in HOMES.items():
        if name not in left_out:
            weight = 0.5 if name in SIERRA_CREST else 1
            homes.append(_home(name, _read(name), period_s, latitude, longitude, unmetered, weight))
    for path in sorted((HEAVY / "simulated").glob("*.parquet")):
        latitude, longitude = COUNTIES[path.stem.split("_")[1]]
        table = read_heavy(path.stem, "simulated")
        homes.append(_home(path.stem, table, 3600, latitude, longitude, (), 0.03))
    return homes


def _read(name: str) -> pd.DataFrame:
    if name.startswith(("refit", "ukdale")):
        table = pd.read_parquet(
            DATA / "homes" / f"{name}.parquet", columns=["timestamp", "aggregate"]
        )
        return table.set_index("timestamp").tz_convert("Europe/London")
    table = read_heavy(name)
    if name == "ampds_1":  # its pump cools in summer
        warm = table["temperature_c"].rolling(24, min_periods=1).mean() > WARM_DAY_C
        cools = warm & (table["heat_pump"] > 100)
        table = table.assign(
            air_conditioner=table["heat_pump"] * cools, heat_pump=table["heat_pump"] * ~cools
        )
    return table


def _home(
    name: str,
    table: pd.DataFrame,
    period_s: int,
    latitude: float,
    longitude: float,
    unmetered: tuple[str, ...],
    weight: float,
) -> Recording:
    first_day, days = _span(table.index)
    columns = {column: as_days(table[column], period_s, first_day, days) for column in table}
    parts_w = {PART_OF_COLUMN[key]: columns[key] for key in columns if key in PART_OF_COLUMN}
    loads_w = sum(part_w for part, part_w in parts_w.items() if part != "solar")
    return Recording(
        name=name,
        first_day=first_day,
        period_s=period_s,
        rest_w=np.maximum(columns["aggregate"] - loads_w, 0),
        parts_w=parts_w,
        unmetered=unmetered,
        temperature_c=columns.get("temperature_c"),
        latitude=latitude,
        longitude=longitude,
        weight=weight,
    )


def _span(index: pd.DatetimeIndex) -> tuple[int, int]:
    first, last = index[[0, -1]].tz_localize(None).to_numpy().astype("datetime64[D]").astype(int)
    return int(first), int(last - first + 1)


def as_charger(power_w: pd.Series) -> Recording:
    first_day, days = _span(power_w.index)
    return Recording("charger", first_day, 900, as_days(power_w, 900, first_day, days))


def businesses(half: int) -> list[Recording]:
    """Half of the buildings of the Building Data Genome that nobody lives in."""
    table = pd.read_parquet(DATA / "curves" / "bdg1_daily.parquet")
    table = table[~table["label"].str.contains("dorm", case=False) & ~table["clock_suspect"]]
    found = []
    for name, rows in list(table.groupby("building_id"))[half::2]:
        day = pd.to_datetime(rows["date"]).to_numpy().astype("datetime64[D]").astype(int)
        power_w = np.full((np.ptp(day) + 1, 24), np.nan, np.float32)
        power_w[day - day.min()] = 1000 * rows.filter(regex=r"^h\d\d$").to_numpy()
        found.append(Recording(str(name), int(day.min()), 3600, np.repeat(power_w, 4, axis=1)))
    return found


def mixer_for(part: str) -> YearMixer:
    cars = chargers(held_out=False) + (chargers(held_out=True) if part == "all" else [])
    return YearMixer(
        recordings([] if part == "all" else HELD_OUT),
        [as_charger(car) for car in cars],
        businesses(0),
    )


def train(part: str, workers: int) -> None:
    plan = PLANS[part]
    torch.manual_seed(plan.seed)
    network = SeasonalNetwork()
    if part == "all":
        restore_weights(network.encoder, (BUILD / "fold.encoder.onnx").read_bytes())
        restore_weights(network.decoder, (BUILD / "fold.decoder.onnx").read_bytes())
    fit(
        network,
        network.loss,
        SeasonalWindows(mixer_for(part), YEARS_A_BATCH).batch,
        plan,
        checkpoint=Checkpoint(BUILD / f"{part}.seasonal.checkpoint", repr((plan, YEARS_A_BATCH))),
        progress=True,
        workers=workers,
    )
    round_weights(network)
    weeks = torch.zeros(1, CHANNELS, 3 * WEEK_HOURS)
    hours = torch.zeros(1, CHANNELS + EMBEDDING_CHANNELS, WEEK_HOURS)
    encoder = export_graph(network.encoder, weeks, {2: WEEK_HOURS})
    (BUILD / f"{part}.encoder.onnx").write_bytes(encoder)
    (BUILD / f"{part}.decoder.onnx").write_bytes(export_graph(network.decoder, hours, {2: 1}))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Train the network for the large loads.")
    parser.add_argument("part", choices=PLANS)
    parser.add_argument("--workers", type=int, default=0, help="processes that mix the years")
    arguments = parser.parse_args()
    BUILD.mkdir(exist_ok=True)
    train(arguments.part, arguments.workers)
