"""Meters whose large loads are known, to calibrate and score the whole bill on."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

import pandas as pd

from recipes.heavy_data import SIERRA_CREST, chargers, devices, read_heavy
from recipes.shared_data import BUILD, FOLDS, read_columns, read_home
from wattprint import Breakdown, Model, disaggregate
from wattprint.disaggregation.features.seasonal import CLIMATE
from wattprint.disaggregation.inputs.appliances import STANDARD
from wattprint.metrics.monthly import by_month
from wattprint.timeseries.timeline import resample

Parts = tuple[str, ...]
WHOLE_PUMP = (*CLIMATE, "water_heater")
CAR = ("car_charger",)
HOT_WATER = ("water_heater",)
SOLAR = ("solar",)
_YEAR = pd.Timedelta(days=364)


@dataclass(frozen=True, eq=False)
class Case:
    """Each sub-meter in ``truth_w`` holds the sum of some parts. The home lacks ``absent``."""

    name: str
    meter_w: pd.Series
    truth_w: dict[Parts, pd.Series]
    absent: Parts = ()
    temperature_c: pd.Series | None = field(default=None, repr=False)

    def at(self, period: str) -> "Case":
        return replace(
            self,
            meter_w=self.meter_w.resample(period).mean(),
            truth_w={parts: w.resample(period).mean() for parts, w in self.truth_w.items()},
        )

    def days(self, first: int, count: int) -> "Case":
        start = self.meter_w.index[0] + pd.Timedelta(days=first)
        return replace(self, meter_w=self.meter_w[start : start + pd.Timedelta(days=count)])

    def answer(self, model: Model, *, with_temperature: bool = False) -> Breakdown:
        table = self.meter_w.to_frame("aggregate")
        if with_temperature:
            table["temperature_c"] = self.temperature_c
        return disaggregate(table, model=model)

    def months(self, answer: Breakdown) -> dict[Parts, pd.DataFrame]:
        """Truth and estimate for each sub-meter that has readings in the answer's span."""
        months = {
            parts: by_month(truth_w, estimate_of(answer, parts))
            for parts, truth_w in self.truth_w.items()
        }
        return {parts: table for parts, table in months.items() if len(table)}


def fold_of(case: Case) -> str:
    """The fold whose fine network lacks the case's home, and any load that was laid on it."""
    home = case.name.split()[0]
    return next((fold for fold, names in FOLDS.items() if home in names), "even")


def whole_path(fold: str) -> Path:
    return BUILD / f"{fold}.whole.wattprint"


def estimate_of(answer: Breakdown, parts: Parts) -> pd.Series:
    """The sum of some parts. One without a column counts as nothing."""
    nothing_w = 0 * answer.power["aggregate"]
    if parts == SOLAR:
        return nothing_w if answer.flows is None else answer.flows.get("generation_w", nothing_w)
    return sum((answer.power[name] for name in parts if name in answer.power), nothing_w)


def heavy_home(name: str, *, net: bool = False) -> Case:
    """A home of ``heavy/homes``, by its own use or, with ``net``, as its net meter read."""
    table = read_heavy(name)
    sub_meters = {
        "heat_pump": WHOLE_PUMP if name == "opsd_4" else CLIMATE,
        "air_conditioner": ("cooling",),
        "water_heater": HOT_WATER,
        "ev": CAR,
    }
    truth_w = {parts: table[column] for column, parts in sub_meters.items() if column in table}
    if "space_heating" in table:  # one machine, whose heating and cooling are metered apart
        truth_w["heating",] = truth_w.pop(CLIMATE) + table["space_heating"]
    meter_w = table["aggregate"]
    if net:
        meter_w = meter_w - table["solar"]
        truth_w[SOLAR] = table["solar"]
    lacks = () if "ev" in table or name in SIERRA_CREST else CAR
    if name in ("opsd_3", "opsd_5"):
        lacks = (*WHOLE_PUMP, *CAR)
    return Case(name + " net" * net, meter_w, truth_w, lacks, table.get("temperature_c"))


@cache
def plain_home(name: str) -> Case:
    """A British home with no large load."""
    meter_w = read_columns(name)["aggregate"].tz_convert("Europe/London")
    return Case(name, meter_w, {}, (*CLIMATE, *CAR))


@cache
def refit_home(name: str) -> Case:
    """With its appliances' sub-meters, in 30 s means. One heater's plug is not all its heating."""
    table = (
        read_home(name, [*STANDARD, "tumble_dryer"])
        .apply(resample, period_s=30)
        .tz_convert("Europe/London")
    )
    return Case(name, table.pop("aggregate"), {(part,): table[part] for part in table})


def ideal() -> Case:
    table = read_home("ideal_65", ["water_heater"]).tz_convert("Europe/London")
    return Case("ideal_65", table["aggregate"], {HOT_WATER: table["water_heater"]}, CAR)


def laid_on(home: Case, name: str, parts: Parts, load_w: pd.Series, period: str) -> Case:
    """A recorded load's first year on top of a home's use, in the same weeks of the year."""
    load_w = load_w[: load_w.index[0] + _YEAR]
    finer = pd.Timedelta(period) < load_w.index.to_series().diff().median()
    load_w = load_w.resample(period).ffill(limit=10) if finer else load_w.resample(period).mean()
    home_w = home.meter_w.resample(period).mean().tz_localize(None)
    home_w = home_w[~home_w.index.duplicated()]
    start = home_w.index[0]
    same_weeks = start + (load_w.index.tz_localize(None) - start) % _YEAR
    meter_w = load_w + home_w.reindex(same_weeks).to_numpy()
    absent = tuple(part for part in home.absent if part not in parts)
    return Case(name, meter_w, {parts: load_w}, absent)


def constructed_cars(period: str, count: int | None = None) -> Iterator[Case]:
    for number, car_w in enumerate(chargers(held_out=True)[:count], 1):
        yield laid_on(plain_home("refit_20"), f"car {number}", CAR, car_w, period)


def measured_pumps() -> Iterator[Case]:
    homes = [heavy_home("opsd_5"), plain_home("refit_20")]
    for place, (name, rows) in enumerate(devices("heatpumpmonitor").items()):
        case = laid_on(homes[place % 2], name, WHOLE_PUMP, rows["power"], "1h")
        yield replace(case, temperature_c=rows["temperature_c"])
