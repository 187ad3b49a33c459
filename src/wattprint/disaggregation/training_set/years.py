"""Years of a home, mixed afresh from recordings and simulators, for the seasonal network."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from wattprint.simulation.seasons import buildings, cars, hot_water, households
from wattprint.simulation.seasons.control import QUARTERS, daily_factor, lagged
from wattprint.simulation.seasons.panels import solar_panels
from wattprint.simulation.seasons.site import Site, simulate_site
from wattprint.simulation.shapes import log_uniform

DAYS = 364
Simulator = Callable[[Generator, Site], np.ndarray]
Item = TypeVar("Item")

_HEATING: dict[Simulator, float] = {
    buildings.heat_pump: 0.58,
    buildings.direct_heaters: 0.17,
    buildings.storage_heaters: 0.11,
    buildings.room_heaters: 0.14,
}
_COOLING: dict[Simulator, float] = {buildings.central_cooling: 0.55, buildings.room_cooling: 0.45}
_HOT_WATER: dict[Simulator, float] = {
    hot_water.thermostat_tank: 0.48,
    hot_water.timer_tank: 0.34,
    hot_water.heat_pump_tank: 0.06,
    hot_water.instant_heater: 0.12,
}
_CARS: dict[Simulator, float] = {cars.plugged_in: 0.9, cars.in_cheap_slots: 0.1}


@dataclass(frozen=True, eq=False)
class Recording:
    """A recorded home or load in (days, 96) quarter hours on its own clock. NaN is unmeasured.

    ``rest_w`` is the home's use without ``parts_w``, which may include ``solar``. The rest may
    still hold the parts in ``unmetered``. ``longitude`` is counted from the zone's meridian.
    """

    name: str
    first_day: int
    period_s: int
    rest_w: np.ndarray
    parts_w: Mapping[str, np.ndarray] = field(default_factory=dict)
    unmetered: tuple[str, ...] = ()
    temperature_c: np.ndarray | None = None
    latitude: float = 50
    longitude: float = 0
    summer_time: bool = True
    weight: float = 1

    def at(self, values: np.ndarray, day: np.ndarray) -> np.ndarray:
        """One of its arrays on these days, or on the same weekdays of a year that it has."""
        row = day - self.first_day
        row = np.where((row >= 0) & (row < len(values)), row, row % DAYS)
        return np.where((row < len(values))[:, None], values[row % len(values)], np.nan)


@dataclass(eq=False)
class Year:
    """A home's true power. A part that is NaN throughout may or may not be in ``rest_w``."""

    site: Site
    rest_w: np.ndarray
    parts_w: dict[str, np.ndarray]
    solar_w: np.ndarray | None = None
    period_s: int = 900
    true_weather: bool = True
    business: bool = False

    @property
    def use_w(self) -> np.ndarray:
        known_w = [part_w for part_w in self.parts_w.values() if not np.isnan(part_w).all()]
        return sum(known_w, self.rest_w)

    @property
    def surplus_w(self) -> np.ndarray:
        return np.fmax((0 if self.solar_w is None else self.solar_w) - self.use_w, 0)


@dataclass(frozen=True)
class YearMixer:
    """``chargers`` and ``businesses`` are recordings whose ``rest_w`` is just that."""

    homes: Sequence[Recording] = ()
    chargers: Sequence[Recording] = ()
    businesses: Sequence[Recording] = ()

    def year(self, rng: Generator) -> Year:
        home = self._any_home(rng) if self.homes and rng.random() < 0.3 else None
        site = _site(rng, home)
        kind = rng.random()
        if kind < 0.025:
            return Year(site, households.noise(rng, site), {})
        if kind < 0.055:
            return self._business(rng, site)
        year = self._background(rng, site, home)
        if home:
            _add_recorded(rng, year, home)
        if year.solar_w is None and rng.random() < 0.33:
            year.solar_w = solar_panels(rng, site, log_uniform(rng, 1200, 14_000))
        _add_climate(rng, year)
        _add_hot_water(rng, year)
        self._add_car(rng, year)
        return year

    def _any_home(self, rng: Generator) -> Recording:
        return _pick(rng, {home: home.weight for home in self.homes})

    def _business(self, rng: Generator, site: Site) -> Year:
        if not self.businesses or rng.random() < 0.5:
            return Year(site, households.business(rng, site), {}, business=True)
        recording = self.businesses[int(rng.integers(len(self.businesses)))]
        power_w = recording.at(recording.rest_w, site.day)
        power_w = power_w * log_uniform(rng, 700, 20_000) / np.nanmean(recording.rest_w)
        return Year(site, power_w, {}, period_s=recording.period_s, business=True)

    def _background(self, rng: Generator, site: Site, home: Recording | None) -> Year:
        if home and rng.random() < 0.6:
            rest_w = home.at(home.rest_w, site.day) * log_uniform(rng, 0.7, 1.4)
            unknown = dict.fromkeys(home.unmetered, np.full(rest_w.shape, np.nan, np.float32))
            return Year(site, rest_w, unknown, period_s=home.period_s)
        year = Year(site, households.household(rng, site), {})
        plain = {one: one.weight for one in self.homes if not one.unmetered}
        if plain and rng.random() < 0.45:
            other = _pick(rng, plain)
            share = rng.choice([1, 1, rng.random()])
            borrowed_w = _borrow(rng, other, site) * log_uniform(rng, 0.5, 2)
            mixed_w = share * borrowed_w + (1 - share) * year.rest_w
            year.rest_w = np.where(np.isnan(mixed_w), year.rest_w, mixed_w)
            year.period_s = other.period_s
        for extra, probability in ((households.pool_pump, 0.1), (households.odd_spells, 0.25)):
            if rng.random() < probability:
                year.rest_w = year.rest_w + extra(rng, site)
        return year

    def _add_car(self, rng: Generator, year: Year) -> None:
        if "car_charger" in year.parts_w or rng.random() > 0.4:
            return
        if year.solar_w is not None and rng.random() < 0.3:
            car_w = cars.on_surplus(rng, year.site, year.surplus_w)
        elif self.chargers and rng.random() < 0.2:
            charger = self.chargers[int(rng.integers(len(self.chargers)))]
            weeks = len(charger.rest_w) // 7
            rows = (year.site.day - charger.first_day + 7 * rng.integers(weeks)) % (7 * weeks)
            car_w = np.nan_to_num(charger.rest_w[rows]) * log_uniform(rng, 0.6, 1.5)
        else:
            car_w = _pick(rng, _CARS)(rng, year.site)
        year.parts_w["car_charger"] = _from_some_day(rng, car_w, 0.15)


def _pick(rng: Generator, weights: Mapping[Item, float]) -> Item:
    bounds = np.cumsum(list(weights.values()))
    return list(weights)[bounds.searchsorted(rng.random() * bounds[-1])]


def _site(rng: Generator, home: Recording | None) -> Site:
    if home is None:
        latitude = rng.choice([rng.uniform(45, 62), rng.uniform(28, 56), rng.uniform(10, 45)])
        return simulate_site(
            rng,
            DAYS,
            first_day=int(rng.integers(18_000, 22_000)),
            latitude=-min(latitude, 46) if rng.random() < 0.12 else latitude,
            longitude=rng.normal(-4, 7),
            summer_time=rng.random() < 0.75,
        )
    spare_days = len(home.rest_w) - DAYS
    site = simulate_site(
        rng,
        DAYS,
        first_day=home.first_day + int(rng.integers(spare_days if spare_days > 120 else DAYS)),
        latitude=home.latitude,
        longitude=home.longitude,
        summer_time=home.summer_time,
    )
    if home.temperature_c is None:
        return site
    recorded_c = home.at(home.temperature_c, site.day)
    return replace(
        site, temperature_c=np.where(np.isnan(recorded_c), site.temperature_c, recorded_c)
    )


def _borrow(rng: Generator, home: Recording, site: Site) -> np.ndarray:
    """A home's rest in the same season, with its weeks a little shuffled and its day shifted."""
    years = rng.integers(max(len(home.rest_w) - DAYS, 0) // DAYS + 1)
    day = site.day + 182 * (site.latitude * home.latitude < 0)
    day = day - 7 * round((site.day[0] - home.first_day) // 365.25 * 365.25 / 7)
    day = day + DAYS * years + 7 * rng.integers(-3, 4, site.days)
    hours = rng.integers(-1, 3)
    return np.roll(home.at(home.rest_w, day), 4 * hours) * daily_factor(rng, site.days, 0.08, 30)


def _add_recorded(rng: Generator, year: Year, home: Recording) -> None:
    for name, part_w in home.parts_w.items():
        if name in year.parts_w or rng.random() < 0.3:
            continue
        scaled_w = home.at(part_w, year.site.day) * log_uniform(rng, 0.55, 1.9)
        if np.isnan(scaled_w).mean() > 0.7:
            continue
        year.period_s = max(year.period_s, home.period_s)
        if name == "solar":
            year.solar_w = scaled_w
        else:
            year.parts_w[name] = scaled_w
        if name in ("heating", "cooling") and home.temperature_c is None:
            year.true_weather = False


def _add_climate(rng: Generator, year: Year) -> None:
    """Heating where the winter is cold, and cooling where the summer is hot."""
    site = year.site
    winter_c, summer_c = np.quantile(lagged(site.temperature_c.mean(axis=1), 5), [0.1, 0.9])
    if "heating" not in year.parts_w and rng.random() < np.interp(winter_c, [8, 16], [0.52, 0]):
        heater = _pick(rng, _HEATING)
        year.parts_w["heating"] = _from_some_day(rng, heater(rng, site), 0.04)
        also_water = rng.random() < np.interp(abs(site.latitude), [40, 50], [0.15, 0.7])
        if heater is buildings.heat_pump and also_water and "water_heater" not in year.parts_w:
            year.parts_w["water_heater"] = hot_water.heat_pump_tank(rng, site)
    if "cooling" not in year.parts_w and rng.random() < np.interp(summer_c, [17, 27], [0.02, 0.8]):
        year.parts_w["cooling"] = _pick(rng, _COOLING)(rng, site)


def _add_hot_water(rng: Generator, year: Year) -> None:
    if "water_heater" in year.parts_w or rng.random() > 0.36:
        return
    if year.solar_w is not None and rng.random() < 0.12:
        year.parts_w["water_heater"] = hot_water.diverted_tank(rng, year.site, year.surplus_w)
    else:
        year.parts_w["water_heater"] = _pick(rng, _HOT_WATER)(rng, year.site)


def _from_some_day(rng: Generator, power_w: np.ndarray, probability: float) -> np.ndarray:
    """Now and then a load is bought, or given up, in the course of the year."""
    if rng.random() > probability:
        return power_w
    after = np.arange(len(power_w))[:, None] >= rng.integers(len(power_w))
    return power_w * np.broadcast_to(
        after if rng.random() < 0.75 else ~after, (len(after), QUARTERS)
    )
