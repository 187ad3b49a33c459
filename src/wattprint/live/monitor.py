"""A stream that keeps its counters on disk, and learns its home anew each day."""

import math
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from wattprint.disaggregation.loads.discovery import MOST_LOADS
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.pipeline import learn_sparingly
from wattprint.disaggregation.profile.home import Home
from wattprint.disaggregation.profile.learning import HomeProfile, corrected
from wattprint.disaggregation.stream import Stream
from wattprint.errors import WattprintError
from wattprint.live.store import KEPT_DAYS, Store
from wattprint.models import Model
from wattprint.timeseries.timeline import COARSE_S, utc_index

_SAVE_EVERY_S, _DAY_S = 30, 86_400
_FIRST_LESSON_S, _LEARNT_STEP_S = 2 * _DAY_S, 12
_LEAST_EXPORT_S, _EXPORT_REMEMBERED_S, _DAYLIGHT_REACH_H = 120, 21 * _DAY_S, 3


class Monitor:
    def __init__(
        self, store: Store, model: Model, home: Home, history: pd.DataFrame | None = None
    ) -> None:
        self._store, self._model, self._home = store, model, home
        self._profile = store.profile() or HomeProfile(0)
        self.stream = Stream(model=model, profile=self._profile, home=home)
        self.stream.energy_kwh, self.stream.settled_s = (
            store.fact("energy_kwh", {}),
            store.fact("settled_s"),
        )
        self._learn_at_s, self._exported_s = (
            store.fact("learn_at_s"),
            store.fact("exported_s", [0] * 24),
        )
        self.lacks = corrected(
            HomeProfile(0), home, [one.name for one in self.stream.appliances]
        ).absent
        self._unsaved: list[tuple[float, float]] = []
        self._newest_s, self._exporting_since_s = -math.inf, math.inf
        for time_s, power_w in store.readings((self.stream.settled_s or 0) - self.stream.delay_s):
            self.stream.remember(time_s, power_w)
            self._newest_s = time_s
        if history is not None and store.profile() is None:
            self._learn(history)

    def add(self, time_s: float, power_w: float) -> dict[str, float] | None:
        """Provisional watts by part; None for a reading that is no newer than the last."""
        time_s = round(time_s, 3)
        if time_s <= self._newest_s:
            return None
        self._newest_s, power_w = time_s, self._unless_solar(time_s, power_w)
        self._unsaved.append((time_s, power_w))
        update = self.stream.push(time_s, power_w)
        if update.settled is not None or time_s - self._unsaved[0][0] >= _SAVE_EVERY_S:
            self.save()
        if self._learn_at_s is None:
            # Days of history are not to be traded for two of its own.
            self._learn_at_s = time_s + (
                KEPT_DAYS * _DAY_S if self._store.profile() else _FIRST_LESSON_S
            )
        elif time_s >= self._learn_at_s:
            self._learn_at_s = time_s + _DAY_S
            self._learn_from_store()
        return update.provisional

    def save(self) -> None:
        counters = {"energy_kwh": self.stream.energy_kwh, "settled_s": self.stream.settled_s}
        self._store.save(
            self._unsaved, **counters, learn_at_s=self._learn_at_s, exported_s=self._exported_s
        )
        self._unsaved = []

    def _unless_solar(self, time_s: float, power_w: float) -> float:
        """Net power is not the home's use in the hours around those in which it has exported."""
        hour = int(time_s // 3600 % 24)
        self._exporting_since_s = min(self._exporting_since_s, time_s) if power_w < 0 else math.inf
        if time_s - self._exporting_since_s >= _LEAST_EXPORT_S:
            if time_s - max(self._exported_s) > _EXPORT_REMEMBERED_S:
                warnings.warn(
                    "The meter exports, so daylight hours are left out; "
                    "add the panels' power with --generation-topic.",
                    stacklevel=2,
                )
            self._exported_s[hour] = time_s
        near_s = max(
            self._exported_s[(hour + step) % 24]
            for step in range(-_DAYLIGHT_REACH_H, _DAYLIGHT_REACH_H + 1)
        )
        return math.nan if power_w < 0 or time_s - near_s < _EXPORT_REMEMBERED_S else power_w

    def _learn_from_store(self) -> None:
        self.save()
        rows = np.fromiter(self._store.means(_LEARNT_STEP_S), np.dtype((float, 2)))
        try:
            self._learn(pd.Series(rows[:, 1], utc_index(1000 * rows[:, 0].astype(np.int64))))
        except WattprintError as error:
            warnings.warn(f"The home could not be learnt today: {error}", stacklevel=2)

    def _learn(self, meter: pd.Series | pd.DataFrame) -> None:
        """Loads that have a sensor keep it, so that a counter never comes to mean another load."""
        known: list[Load] = [
            load
            for load in self._profile.loads
            if not any(load.is_like(one) for one in self._home.loads)
        ]
        home = replace(
            self._home,
            loads=(*self._home.loads, *known),
            find_loads=self._home.find_loads and len(known) < MOST_LOADS,
        )
        learnt = learn_sparingly(meter, self._model, replace(home, lacks=()))
        if learnt.step_s > COARSE_S:
            raise WattprintError(
                "The readings are over 2 minutes apart, too coarse to watch; "
                "have the meter report more often."
            )
        used = {*self.stream.energy_kwh, *(load.name for load in home.loads)}
        names = (name for number in range(1, 10_000) if (name := f"load_{number}") not in used)
        new = [replace(load, name=next(names)) for load in learnt.loads[len(home.loads) :]]
        self._profile = replace(learnt, loads=(*known, *new))
        self._store.save(profile=self._profile)
        self.stream.use(self._profile)
