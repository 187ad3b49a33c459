"""A fleet's ownership, spread of use and peak, summed up one meter at a time."""

from array import array
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wattprint.fleet.totals import OTHER_PARTS, UNNAMED, MeterTotals, pooled_name

_PERCENTILES = (10, 25, 50, 75, 90)


@dataclass
class _PartSums:
    """One part over all meters. ``daily_kwh`` has an entry for each meter that it is found in."""

    resolvable_in: int = 0
    energy_kwh: float = 0.0
    daily_kwh: array = field(default_factory=lambda: array("f"))
    day_w: np.ndarray = field(default_factory=lambda: np.zeros(24))


class FleetSums:
    """Running sums, which grow by only four bytes for each part of each meter."""

    def __init__(self) -> None:
        self._meters = 0
        self._meters_with_notes = 0
        self._meters_with_estimated_solar = 0
        self._meters_with_hidden_use = 0
        self._days = 0.0
        self._meters_by_hour = np.zeros(24)
        self._parts: defaultdict[str, _PartSums] = defaultdict(_PartSums)

    def add(self, totals: MeterTotals) -> None:
        days = totals.rows[0]["days"]
        self._meters += 1
        self._meters_with_notes += bool(totals.rows[0]["notes"])
        # Results that the first release stored lack these two.
        self._meters_with_estimated_solar += bool(totals.rows[0].get("solar_estimated"))
        self._meters_with_hidden_use += bool(totals.rows[0].get("hidden_by"))
        self._days += days
        self._meters_by_hour += ~np.isnan(totals.day_w["unexplained"])

        found_kwh: defaultdict[str, float] = defaultdict(float)
        for row in totals.rows:
            name = pooled_name(row["appliance"])
            self._parts[name].resolvable_in += row["status"] != "not_resolvable"
            if row["status"] == "found":
                found_kwh[name] += row["energy_kwh"]
        for name, energy_kwh in found_kwh.items():
            self._parts[name].energy_kwh += energy_kwh
            self._parts[name].daily_kwh.append(energy_kwh / days)
        for name, power_w in totals.day_w.items():
            self._parts[name].day_w += np.nan_to_num(power_w)

    def summary(self) -> dict[str, Any]:
        """The figures of a fleet's ``summary.json``."""
        meters_by_hour = np.maximum(self._meters_by_hour, 1)
        day_w = {name: self._parts[name].day_w / meters_by_hour for name in self._names_in_order()}
        total_w = sum(day_w.values(), np.zeros(24))
        total_kwh = sum(part.energy_kwh for part in self._parts.values())
        peak_hour = int(total_w.argmax())
        peak_w = float(total_w[peak_hour])

        parts = {}
        for name, part_w in day_w.items():
            part = self._parts[name]
            # A meter has a row for each of its unnamed loads, and none if it has none.
            resolvable_in = self._meters if name == UNNAMED else part.resolvable_in
            found_in = len(part.daily_kwh)
            parts[name] = {
                "resolvable_in": resolvable_in,
                "found_in": found_in,
                "ownership": round(found_in / resolvable_in, 4) if resolvable_in else None,
                "energy_share": round(part.energy_kwh / (total_kwh or 1), 4),
                "peak_share": round(float(part_w[peak_hour]) / (peak_w or 1), 4),
                "daily_kwh": _percentiles(part.daily_kwh) if found_in else None,
                "day_w": part_w.round(1).tolist(),
            }
        return {
            "meters": self._meters,
            "meters_with_notes": self._meters_with_notes,
            "meters_with_estimated_solar": self._meters_with_estimated_solar,
            "meters_with_hidden_use": self._meters_with_hidden_use,
            "meter_days": round(self._days, 1),
            "energy_kwh": round(total_kwh, 1),
            "peak_hour": peak_hour,
            "peak_w": round(peak_w, 1),
            "parts": parts,
        }

    def _names_in_order(self) -> list[str]:
        """Appliances from the largest down, and then the parts that are no one appliance."""
        last = [name for name in (UNNAMED, *OTHER_PARTS) if name in self._parts]
        appliances = [name for name in self._parts if name not in last]
        return sorted(appliances, key=lambda name: -self._parts[name].energy_kwh) + last


def _percentiles(values: array) -> list[float]:
    return np.percentile(np.array(values, float), _PERCENTILES).round(4).tolist()
