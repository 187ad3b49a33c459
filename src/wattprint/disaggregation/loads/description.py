"""What to tell a householder of a load, so that they can recognise and name it."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.loads.signature import Load

_HOURS_SHOWN, _LEAST_HOURS_SHARE = 4, 0.4


def describe(loads: Sequence[Load], runs: pd.DataFrame, days: float) -> dict[str, Any]:
    """Of the loads that share one name and their runs."""
    minutes = (
        float(((runs["end"] - runs["start"]).dt.total_seconds() / 60).median())
        if len(runs)
        else None
    )
    starts = np.bincount(runs["start"].dt.hour, minlength=24)
    within = sum(np.roll(starts, -hour) for hour in range(_HOURS_SHOWN)) + starts / 100
    first = int(np.argmax(within))
    usual = len(runs) and within[first] >= _LEAST_HOURS_SHARE * len(runs)
    return {
        "power_w": loads[0].power_w,
        "pattern": loads[0].pattern,
        "usual_minutes": minutes and round(minutes, 1),
        "usual_hours": [f"{hour % 24:02}:00" for hour in (first, first + _HOURS_SHOWN)]
        if usual
        else None,
        "guess": guess(loads[0], minutes or 0, len(runs) / days, first if usual else None),
    }


def guess(load: Load, minutes: float, runs_a_day: float, hour: int | None) -> str | None:
    """By rules of thumb, which are no more than that."""
    kw = load.power_w / 1000
    steady = load.pattern == "steady"
    at_meals = hour is not None and (10 <= hour <= 12 or 15 <= hour <= 19)
    rules = {
        "car charger": steady
        and kw >= 1.3
        and minutes >= 100
        and runs_a_day < 2
        and (kw > 3.3 or minutes > 180),
        "electric shower": steady and kw >= 6.5 and minutes < 30,
        "heat pump or air conditioner": load.pattern == "ramping"
        or (0.7 <= kw < 4 and minutes >= 8 and runs_a_day >= 8),
        "oven or hob": load.pattern == "cycling" and 0.8 <= kw < 4.5 and at_meals,
        "tumble dryer": load.pattern == "cycling" and kw >= 1.7 and minutes >= 20,
        "water heater": steady and 2.4 <= kw < 6.5 and minutes >= 5,
        "fridge or freezer": kw < 0.25 and 5 <= minutes <= 60 and runs_a_day >= 10,
        "kettle or toaster": steady and 0.7 <= kw <= 3.3 and minutes < 5,
        "room heater": 0.4 <= kw < 3.3 and minutes >= 20,
    }
    return next((name for name, fits in rules.items() if fits), None)


def as_toml(load: Load, name: str) -> str:
    """The lines of ``home.toml`` that name a load."""
    entries = {
        "name": name,
        "power_w": round(load.power_w),
        "minutes": load.minutes,
        "pattern": load.pattern,
    }
    return "\n".join(
        [
            "[[loads]]",
            *(
                f"{key} = {json.dumps(value, ensure_ascii=False)}"
                for key, value in entries.items()
                if value
            ),
        ]
    )
