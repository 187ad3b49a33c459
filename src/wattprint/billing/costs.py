"""A breakdown's costs under a tariff."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.ndimage import minimum_filter1d

from wattprint.billing.tariffs import Tariff
from wattprint.disaggregation.pipeline import Breakdown
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH
from wattprint.timeseries.timeline import COARSE_S, Grid

_WEEK_S, _DAY_S = 7 * 86_400, 86_400


class Costs:
    """A band may end within a long interval, so those are priced minute by minute."""

    def __init__(self, breakdown: Breakdown, tariff: Tariff) -> None:
        self._breakdown, self._tariff, grid = breakdown, tariff, breakdown.grid
        self._bands, self._parts = (
            tariff.all_bands,
            round(grid.step_s / 60) if tariff.bands and grid.step_s > COARSE_S else 1,
        )
        self._kwh_a_watt = grid.step_s / self._parts / WATT_SECONDS_PER_KWH
        self._prices, self._numbers = np.array([band.price for band in self._bands]), None
        if tariff.bands:
            cells = Grid(grid.start_s, grid.step_s // self._parts, grid.size * self._parts)
            index = (
                breakdown.power.index if self._parts == 1 else cells.index(breakdown.power.index.tz)
            )
            self._numbers = tariff.band_numbers(index)
            # The cheapest price to be had that week: summer's is no use in winter.
            paid = self._prices[self._numbers]
            self._avoidable = paid - minimum_filter1d(
                paid, _WEEK_S // cells.step_s + 1, mode="nearest"
            )

    def kwh_by_band(self, power_w: pd.Series) -> np.ndarray:
        if self._numbers is None:
            return np.array([np.nansum(power_w.to_numpy(), dtype=float) * self._kwh_a_watt])
        return np.bincount(self._numbers, self._kwh(power_w), len(self._bands))

    def total(self, power_w: pd.Series) -> float:
        return round(float(self.kwh_by_band(power_w) @ self._prices), 4)

    def by_band(self, power_w: pd.Series) -> dict[str, Any]:
        """Nothing under a flat price. Bands of one name are added up."""
        if self._numbers is None:
            return {}
        kwh = self.kwh_by_band(power_w)
        table = pd.DataFrame(
            {"energy_kwh": kwh, "cost": kwh * self._prices}, [band.name for band in self._bands]
        )
        return {"bands": table.groupby(level=0, sort=False).sum().round(4).to_dict("index")}

    def saving(self, name: str) -> dict[str, float]:
        """What moving an appliance's runs to the cheapest band would save."""
        if self._numbers is None:
            return {}
        runs, index = self._breakdown.runs, self._breakdown.power.index
        runs, marks = runs[runs["appliance"] == name], np.zeros(len(index) + 1, int)
        for edge, change in (("start", 1), ("end", -1)):
            np.add.at(marks, index.searchsorted(runs[edge]), change)
        running_w = self._breakdown.power[name] * (np.cumsum(marks[:-1]) > 0)
        return {"saving": round(float(self._kwh(running_w) @ self._avoidable), 4)}

    def usual_price(self) -> float:
        """The mean over time, which is what a steady load pays."""
        return float(
            self._prices[0] if self._numbers is None else self._prices[self._numbers].mean()
        )

    def bill(self) -> dict[str, float]:
        """What the supplier would charge for these days, less the unknown energy in gaps."""
        flows, index = self._breakdown.flows, self._breakdown.power.index
        bought_w = self._breakdown.power["aggregate"] if flows is None else flows["import_w"]
        sold_kwh = 0 if flows is None else self.kwh_by_band(flows["export_w"]).sum()
        first, last = (
            stamp.tz_localize(None)
            for stamp in (index[0], index[-1] + pd.Timedelta(seconds=self._breakdown.grid.step_s))
        )
        parts = {
            "energy": self.total(bought_w),
            "standing_charge": round(
                self._tariff.standing_charge * (last - first).total_seconds() / _DAY_S, 4
            ),
            "export": -round(float(sold_kwh) * self._tariff.export_price, 4) + 0.0,
        }
        return parts | {"total": round(sum(parts.values()), 4)}

    def _kwh(self, power_w: pd.Series) -> np.ndarray:
        return np.repeat(np.nan_to_num(power_w.to_numpy(float)) * self._kwh_a_watt, self._parts)
