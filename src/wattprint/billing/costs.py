"""A breakdown's costs under a tariff."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import minimum_filter1d

from wattprint.billing.tariffs import band_numbers, bands_of
from wattprint.disaggregation.profile.settings import Tariff
from wattprint.disaggregation.result import Breakdown
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH
from wattprint.timeseries.timeline import COARSE_S

_DAY_S = 86_400
_WEEK_S = 7 * _DAY_S


class Costs:
    """A band may end within a long interval, so those are priced minute by minute."""

    def __init__(self, breakdown: Breakdown, tariff: Tariff) -> None:
        grid = breakdown.grid
        self._breakdown = breakdown
        self._tariff = tariff
        self._bands = bands_of(tariff)
        self._prices = np.array([band.price for band in self._bands])
        by_minute = tariff.bands and grid.step_s > COARSE_S
        self._cells_a_step = round(grid.step_s / 60) if by_minute else 1
        self._kwh_a_watt = grid.step_s / self._cells_a_step / WATT_SECONDS_PER_KWH
        self._numbers = None
        if tariff.bands:
            cells = grid.split(self._cells_a_step)
            index = breakdown.power.index
            self._numbers = band_numbers(self._bands, cells.index(index.tz) if by_minute else index)
            # The cheapest price to be had that week: summer's is no use in winter.
            paid = self._prices[self._numbers]
            self._avoidable = paid - minimum_filter1d(
                paid, _WEEK_S // cells.step_s + 1, mode="nearest"
            )

    def kwh_by_band(self, power_w: pd.Series) -> np.ndarray:
        if self._numbers is None:
            return np.array([np.nansum(power_w.to_numpy(), dtype=float) * self._kwh_a_watt])
        return np.bincount(self._numbers, self._kwh(power_w), len(self._bands))

    def of_part(self, power_w: pd.Series) -> dict[str, Any]:
        """Its ``cost`` and, unless the price is flat, ``bands``. Those of one name are added up."""
        kwh = self.kwh_by_band(power_w)
        cost = {"cost": round(float(kwh @ self._prices), 4)}
        if self._numbers is None:
            return cost
        table = pd.DataFrame(
            {"energy_kwh": kwh, "cost": kwh * self._prices}, [band.name for band in self._bands]
        )
        return cost | {"bands": table.groupby(level=0, sort=False).sum().round(4).to_dict("index")}

    def saving(self, name: str) -> dict[str, float]:
        """What moving an appliance's runs to the cheapest band would save."""
        if self._numbers is None:
            return {}
        index = self._breakdown.power.index
        runs = self._breakdown.runs[self._breakdown.runs["appliance"] == name]
        edges = np.zeros(len(index) + 1, int)
        np.add.at(edges, index.searchsorted(runs["start"]), 1)
        np.add.at(edges, index.searchsorted(runs["end"]), -1)
        running_w = self._breakdown.power[name] * (np.cumsum(edges[:-1]) > 0)
        return {"saving": round(float(self._kwh(running_w) @ self._avoidable), 4)}

    def usual_price(self) -> float:
        """The mean over time, which is what a steady load pays."""
        return float(
            self._prices[0] if self._numbers is None else self._prices[self._numbers].mean()
        )

    def bill(self) -> dict[str, float]:
        """What the supplier would charge for these days, less the unknown energy in gaps."""
        flows = self._breakdown.flows
        index = self._breakdown.power.index
        bought_w = self._breakdown.power["aggregate"] if flows is None else flows["import_w"]
        sold_kwh = 0 if flows is None else self.kwh_by_band(flows["export_w"]).sum()
        end = index[-1] + pd.Timedelta(seconds=self._breakdown.grid.step_s)
        # On the local clock, a day that gains or loses an hour is still charged as one.
        days = (end.tz_localize(None) - index[0].tz_localize(None)).total_seconds() / _DAY_S
        parts = {
            "energy": self.of_part(bought_w)["cost"],
            "standing_charge": round(self._tariff.standing_charge * days, 4),
            "export": -round(float(sold_kwh) * self._tariff.export_price, 4) + 0.0,
        }
        return parts | {"total": round(sum(parts.values()), 4)}

    def _kwh(self, power_w: pd.Series) -> np.ndarray:
        # No power is negative, so this only puts zeros in the gaps.
        kwh = np.fmax(power_w.to_numpy(), 0, dtype=float) * self._kwh_a_watt
        return np.broadcast_to(kwh[:, None], (len(kwh), self._cells_a_step)).ravel()
