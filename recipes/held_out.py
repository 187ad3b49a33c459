"""Homes that a fold's networks never saw: recorded ones, and others mixed from unseen units."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
import pandas as pd

from recipes.shared_data import FOLDS, read_home
from recipes.training_set import CLASSES, GAS_HEATED, PLUGS_ONLY, load_homes, pool_of_plugs
from wattprint.disaggregation.features.fine import SLOT_S, slot_means
from wattprint.disaggregation.inputs.appliances import STANDARD
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods.presence import BLOCK_DAYS
from wattprint.disaggregation.training_set.augmenter import Augmentation, Augmenter
from wattprint.disaggregation.training_set.pool import SAMPLES_PER_DAY
from wattprint.disaggregation.training_set.rounding import counted
from wattprint.disaggregation.training_set.sources import add_simulated
from wattprint.timeseries.timeline import Timeline, resample

_MORE_HOMES = {"odd": ["refit_2_8s", "ideal_65"], "even": ["refit_20_8s"]}
_MONTHS_A_HOME = 4
_MIXED_HOMES = 90
# How much a mixed home uses its appliances, beside the training windows.
_USES = (0.15, 0.45, 0.9)


@dataclass(frozen=True)
class HeldOutHome:
    """``aggregate`` and the truth for some classes. ``name`` is None for a mixed home."""

    name: str | None
    table: pd.DataFrame

    @property
    def meter(self) -> Meter:
        power_w = self.table["aggregate"].to_numpy(float)
        return Meter(timeline=Timeline.of(self.table.index), power_w=power_w)

    @property
    def days(self) -> float:
        return self.meter.seconds_within((-1, np.inf)) / 86_400

    def running(self) -> list[str]:
        """The classes that are seen to run."""
        names = self.table.columns.drop("aggregate")
        return [name for name in names if (self.table[name] >= CLASSES[name].on_w).sum() > 2]

    def without(self, name: str) -> "HeldOutHome":
        """With one class subtracted from the meter, wherever it is known."""
        known = self.table[["aggregate", name]].dropna()
        rest_w = (known["aggregate"] - known[name]).clip(lower=0)
        return replace(self, table=pd.DataFrame({"aggregate": rest_w, name: 0.0}))

    def at(self, period_s: int, *, counter: bool = False) -> "HeldOutHome":
        """As a slower meter would read it, perhaps from a counter in whole watt-hours."""
        table = self.table
        if Timeline.of(table.index).period_s > period_s:
            return self
        table = table.apply(resample, period_s=period_s).dropna(subset="aggregate")
        if counter:
            table["aggregate"] = counted(table["aggregate"].to_numpy(), 3600 / period_s)
        return replace(self, table=table)


@cache
def recorded_homes(fold: str) -> list[HeldOutHome]:
    """Of a long home, a few months spread over it."""
    homes = []
    for name in [*FOLDS[fold], *_MORE_HOMES[fold]]:
        if name in PLUGS_ONLY:
            continue
        table = read_home(name, CLASSES).assign(car_charger=0.0)
        if name in GAS_HEATED:
            table["heating"] = 0.0
        month = table.index.year * 12 + table.index.month
        months = month.unique()
        if len(months) > _MONTHS_A_HOME:
            places = np.linspace(1, min(len(months) - 2, 10), _MONTHS_A_HOME).astype(int)
            table = table[month.isin(months[places])]
        # A plug that reports on a few days only would give a month from too little.
        homes.append(HeldOutHome(name, table.loc[:, table.notna().mean() > 0.5]))
    return homes


@cache
def mixed_homes(fold: str) -> list[HeldOutHome]:
    """Fortnights of the fold's homes or of a bare base load, with its own and simulated units."""
    return list(_mix(fold, np.random.default_rng(100 + list(FOLDS).index(fold))))


def _mix(fold: str, rng: np.random.Generator) -> Iterator[HeldOutHome]:
    pool = pool_of_plugs(FOLDS[fold])
    add_simulated(pool, rng, units={"named": 60, "large": 100, "other": 30})
    pool.ownership |= dict.fromkeys(STANDARD, 0.7) | {"car_charger": 0.4}
    homes = load_homes(FOLDS[fold])
    augmentation = Augmentation(
        untouched_share=0, synthetic_share=0.6, stretch=1.2, noise_share=0.08
    )
    length = BLOCK_DAYS * SAMPLES_PER_DAY
    classes = list(CLASSES.values())
    augmenters = [
        Augmenter(homes, pool, classes, replace(augmentation, use=use), window_samples=length)
        for use in _USES
    ]
    index = pd.date_range("2025-01-01", periods=BLOCK_DAYS * 86_400 // SLOT_S, freq="30s", tz="UTC")
    for count in range(_MIXED_HOMES):
        augmenter = augmenters[count % len(_USES)]
        mixture = augmenter.mix(rng, augmenter.draw_home(rng), detailed=False)
        power_w = slot_means(np.vstack([mixture.total_w, mixture.truth_w]))
        power_w[0] = np.abs(power_w[0] + rng.normal(0, 2, len(index)))
        table = pd.DataFrame(power_w.T, index, ["aggregate", *CLASSES])
        yield HeldOutHome(None, table.dropna(subset="aggregate").dropna(axis=1, how="all"))
