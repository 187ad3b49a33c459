"""What to tell a householder of a load, so that they can recognise and name it."""

import json
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from wattprint.disaggregation.loads.signature import Load

_HOURS_SHOWN = 4
_LEAST_HOURS_SHARE = 0.4


def describe(loads: Sequence[Load], runs: pd.DataFrame) -> dict[str, Any]:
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
        "guess": None,  # scripts that follow the first release's manual read this key
    }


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
