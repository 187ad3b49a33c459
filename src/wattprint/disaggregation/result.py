"""Where a meter's power went."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.profile.parts import Parts
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.disaggregation.profile.settings import Home
from wattprint.disaggregation.ranges import kinds_of, ranges_kwh
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH
from wattprint.models import Card
from wattprint.timeseries.timeline import COARSE_S, Grid


@dataclass(frozen=True, eq=False, repr=False)
class Breakdown:
    """Where a meter's power went, as :func:`wattprint.disaggregate` gives it.

    Attributes
    ----------
    power
        Watts by interval start: ``aggregate``, a column an appliance or load, ``always_on`` and
        ``unexplained``. The parts sum to ``aggregate``; in a gap the whole row is NaN.
    runs
        A row a run: ``appliance``, ``start``, ``end``, ``energy_kwh``, ``peak_w``, ``confidence``.
    profile
        What was learnt of the home. Pass it to :func:`disaggregate` to treat other days alike.
    card, home
        The model's card, and what the householder said of the home.
    grid, period_s
        The intervals of ``power``, and the period of the readings.
    source, assumptions
        The meter's name, and in sentences what its readings left open.
    appliances, not_resolvable
        Those that have a column, and the names of those that the readings cannot show.
    flows
        A solar home's ``import_w``, ``export_w`` and any ``generation_w``, on the same index. A net
        meter's generation is an estimate.
    measured
        The columns that are measured circuits or plugs, and no estimates.

    Examples
    --------
    >>> import wattprint
    >>> breakdown = wattprint.disaggregate(wattprint.simulate_home(days=2)["aggregate"])
    >>> energy_kwh = breakdown.energy_kwh
    >>> bool(abs(energy_kwh.drop("aggregate").sum() - energy_kwh["aggregate"]) < 1e-3)
    True
    """

    power: pd.DataFrame
    runs: pd.DataFrame
    profile: HomeProfile
    card: Card
    grid: Grid
    period_s: float
    source: str
    assumptions: list[str]
    appliances: list[Appliance]
    not_resolvable: list[str]
    home: Home
    flows: pd.DataFrame | None
    measured: tuple[str, ...] = ()

    @property
    def energy_kwh(self) -> pd.Series:
        """The total of each column of ``power``."""
        totals = {name: np.nansum(w.to_numpy(), dtype=float) for name, w in self.power.items()}
        return pd.Series(totals, name="energy_kwh") * self.grid.step_s / WATT_SECONDS_PER_KWH

    @property
    def range_kwh(self) -> pd.DataFrame:
        """``low`` and ``high`` for each part that was found; NaN if the model has no ranges.

        The truth lay between them for 80% of the homes that the model never saw.
        """
        kinds = kinds_of(self.power, self.grid.step_s)
        return ranges_kwh(self.energy_kwh.drop(self.not_found), self.card, kinds, self.measured)

    @property
    def not_found(self) -> list[str]:
        """Appliances that the model knows and the home seems not to have, or never ran."""
        estimated = [one.name for one in self.appliances if one.name not in self.measured]
        return [name for name in estimated if not (self.power[name].to_numpy() > 0).any()]

    @property
    def scores(self) -> dict[str, Any]:
        """The model's scores on unseen homes, at the period that is most like this meter's."""
        scores = dict(self.card.scores)
        by_period = scores.pop("periods", {})
        unscored = set(self.measured)
        if self.grid.step_s > COARSE_S:
            nearest = min(by_period, key=lambda key: abs(int(key) - self.grid.step_s), default="")
            scores = dict(by_period.get(nearest, {}))
        else:
            unscored |= set(self.card.taught)
        if unscored and "appliances" in scores:
            by_name = scores["appliances"]
            scores["appliances"] = {name: by_name[name] for name in by_name if name not in unscored}
        return scores

    def __repr__(self) -> str:
        days = self.power["aggregate"].count() * self.grid.step_s / 86_400
        found = len(self.appliances) - len(self.not_found)
        total_kwh = self.energy_kwh["aggregate"]
        return f"<Breakdown of {total_kwh:,.1f} kWh over {days:,.1f} days: {found} parts named>"

    def _repr_html_(self) -> str:
        energy_kwh = self.energy_kwh.drop(self.not_found)
        table = pd.DataFrame({"kWh": energy_kwh, "share": energy_kwh / energy_kwh["aggregate"]})
        table = table.join(self.range_kwh.dropna(axis=1, how="all"))
        formatters = {"share": "{:.0%}".format}
        return table.to_html(formatters=formatters, float_format="{:,.1f}".format, na_rep="")


def list_runs(parts: Parts, index: pd.DatetimeIndex) -> pd.DataFrame:
    """Every appliance's runs, in time order."""
    step_s = parts.grid.step_s
    rows = list(zip(parts.appliances, parts.power_w, parts.confidence, strict=True))
    if not rows:  # the table still has its columns
        rows = [(Appliance("", 1), np.zeros(0), np.zeros(0))]
    tables = []
    for appliance, power_w, confidence in rows:
        spans = appliance.find_runs(power_w, step_s)
        total_w = _over_spans(np.add, power_w, spans)
        columns = {
            "appliance": appliance.name,
            "start": index[spans[:, 0]],
            "end": index[spans[:, 1] - 1] + pd.Timedelta(seconds=step_s),
            "energy_kwh": total_w * step_s / WATT_SECONDS_PER_KWH,
            "peak_w": _over_spans(np.maximum, power_w, spans),
            "confidence": _over_spans(np.add, power_w * confidence, spans) / total_w,
        }
        tables.append(pd.DataFrame(columns))
    return pd.concat(tables).sort_values("start", kind="stable", ignore_index=True)


def _over_spans(reduction: np.ufunc, values: np.ndarray, spans: np.ndarray) -> np.ndarray:
    return reduction.reduceat(np.append(values, 0), spans.ravel(), dtype=float)[::2]
