"""How far the truth may lie from each part's estimate, by ratios that a model's card holds.

``card.settings["ranges"]`` is ``{period: {length: {part: [low, high]}}}``, with the keys that
:func:`kinds_of` gives. The ratios are of truth to estimate, and hold for 80% of unseen homes.
"""

from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from wattprint.models import Card
from wattprint.timeseries.timeline import COARSE_S

# The ratios of loads, taught appliances and any part that has none of its own.
OTHER = "other"
_LONG_S = 60 * 86_400

Kinds = tuple[Literal["fine", "coarse"], Literal["short", "long"]]


def kinds_of(power: pd.DataFrame, step_s: int) -> Kinds:
    """The kinds of period and of length of a breakdown's ``power``."""
    measured_s = power["aggregate"].count() * step_s
    return "fine" if step_s <= COARSE_S else "coarse", "short" if measured_s < _LONG_S else "long"


def ranges_kwh(
    energy_kwh: pd.Series, card: Card, kinds: Kinds, measured: Collection[str] = ()
) -> pd.DataFrame:
    """``low`` and ``high`` for each part, or NaN where the card has no ratios for it.

    ``energy_kwh`` includes the ``aggregate``. The ``measured`` parts are exact.
    """
    period, length = kinds
    ratios = card.settings.get("ranges", {}).get(period, {}).get(length, {})
    other = ratios.get(OTHER, (np.nan, np.nan))
    parts_kwh = energy_kwh.drop("aggregate")
    own = [other if name in card.taught else ratios.get(name, other) for name in parts_kwh.index]
    ranges = pd.DataFrame(own, parts_kwh.index, ["low", "high"], float).mul(parts_kwh, axis=0)
    exact = parts_kwh.index.isin(measured)
    ranges = ranges.clip(upper=max(energy_kwh["aggregate"] - parts_kwh[exact].sum(), 0))
    ranges.loc[exact, "low"] = parts_kwh[exact]
    ranges.loc[exact, "high"] = parts_kwh[exact]
    return ranges
