"""A stream that keeps its counters on disk, and learns its home anew each day."""

import math
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd

from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.profile.profile import HomeProfile, corrected
from wattprint.disaggregation.profile.settings import Home
from wattprint.disaggregation.stream import Stream
from wattprint.errors import WattprintError
from wattprint.live.relearning import relearn_home
from wattprint.live.store import KEPT_S, Checkpoint, Store
from wattprint.models import Model
from wattprint.timeseries.plausibility import is_net_meter
from wattprint.timeseries.timeline import Timeline, utc_index

_SAVE_EVERY_S = 30
_LEARN_FIRST_AFTER_S = 2 * 86_400
_LEARN_EVERY_S = 86_400
_LEARNING_PERIOD_S = 12
_LOOK_FOR_SOLAR_EVERY_S = 3600
_PHASES_WITHIN_S = 0.25


class Monitor:
    """Readings in, power and energy by part out. It knows nothing of where either travels.

    Attributes
    ----------
    power_w
        Each part's provisional watts at the newest reading; empty before the first.
    """

    def __init__(self, store: Store, model: Model, home: Home) -> None:
        self._store = store
        self._model = model
        self._home = home
        self._profile = store.profile() or HomeProfile(0)
        self._looked_for_solar_s = -math.inf
        self.stream = Stream(model=model, profile=self._profile, home=home)
        names = [appliance.name for appliance in self.stream.appliances]
        self._lacks = corrected(HomeProfile(0), home, names).absent

        checkpoint = store.checkpoint()
        self.stream.energy_kwh = checkpoint.energy_kwh
        self.stream.settled_s = checkpoint.settled_s
        self._learn_at_s = checkpoint.learn_at_s

        self.power_w: dict[str, float] = {}
        self._unsaved: list[tuple[float, float]] = []
        self._newest_s = -math.inf
        for time_s, power_w in store.readings((checkpoint.settled_s or 0) - self.stream.delay_s):
            self.stream.remember(time_s, power_w)
            self._newest_s = time_s

    @property
    def energy_kwh(self) -> dict[str, float]:
        """The counters. They are on disk already, so none can be seen to fall after a crash."""
        return self.stream.energy_kwh

    @property
    def appliances(self) -> list[Appliance]:
        """Those that have sensors. One with a counter keeps them through weeks without a run."""
        return [
            appliance
            for appliance in self.stream.appliances
            if appliance.name not in self.stream.profile.absent
            or (self.energy_kwh.get(appliance.name) and appliance.name not in self._lacks)
        ]

    def add(self, time_s: float, power_w: float) -> None:
        """Take a reading, unless it is no newer than the last."""
        time_s = round(time_s, 3)
        if time_s <= self._newest_s or self._is_another_phase(time_s):
            return
        self._newest_s = time_s
        self._unsaved.append((time_s, power_w))
        update = self.stream.push(time_s, power_w)
        self.power_w = update.provisional
        unsaved_since_s, _ = self._unsaved[0]
        if update.settled is not None or time_s - unsaved_since_s >= _SAVE_EVERY_S:
            self.save()
        if power_w < 0:
            self._look_for_solar(time_s)
        self._learn_if_due(time_s)

    def learn(self, meter: pd.Series | pd.DataFrame, *, sees_use: bool = False) -> None:
        """Go on with a profile that is learnt from these readings.

        With ``sees_use``, the readings to come have the panels' power added, though these may not.
        """
        self._profile = relearn_home(
            meter,
            model=self._model,
            home=self._home,
            previous=self._profile,
            counters=self.energy_kwh,
        )
        if sees_use and self._profile.supply != "grid":
            self._profile = replace(self._profile, supply="grid", seasons=None)
        self._store.save_profile(self._profile)
        self.stream.use(self._profile)

    def save(self) -> None:
        checkpoint = Checkpoint(
            energy_kwh=self.stream.energy_kwh,
            settled_s=self.stream.settled_s,
            learn_at_s=self._learn_at_s,
        )
        self._store.save_checkpoint(checkpoint, self._unsaved)
        self._unsaved = []

    def _look_for_solar(self, time_s: float) -> None:
        """An export that the profile does not expect is a gap, so it does not wait for the day."""
        if self._profile.supply in ("solar", "battery"):
            return
        if time_s - self._looked_for_solar_s < _LOOK_FOR_SOLAR_EVERY_S:
            return
        self._looked_for_solar_s = time_s
        meter = self._stored_meter()
        # Less than a day cannot tell panels from a reversed clamp.
        if meter.index[-1] - meter.index[0] < pd.Timedelta(days=1):
            return
        if is_net_meter(Timeline.of_readings(meter), -meter.to_numpy()):
            self._learn_from_store()

    def _is_another_phase(self, time_s: float) -> bool:
        """Phases that come one by one would each look like a step of their own."""
        has_total = not math.isnan(self.power_w.get("aggregate", math.nan))
        return has_total and time_s - self._newest_s < _PHASES_WITHIN_S

    def _learn_if_due(self, time_s: float) -> None:
        if self._learn_at_s is None:
            # A profile from a long history is not to be traded for one from two days.
            wait_s = KEPT_S if self._store.profile() else _LEARN_FIRST_AFTER_S
            self._learn_at_s = time_s + wait_s
        elif time_s >= self._learn_at_s:
            self._learn_at_s = time_s + _LEARN_EVERY_S
            self._learn_from_store()

    def _learn_from_store(self) -> None:
        try:
            self.learn(self._stored_meter())
        except WattprintError as error:
            warnings.warn(f"The home could not be learnt today: {error}", stacklevel=2)

    def _stored_meter(self) -> pd.Series:
        self.save()
        rows = np.fromiter(self._store.means(_LEARNING_PERIOD_S), np.dtype((float, 2)))
        time_ms, power_w = rows.T
        return pd.Series(power_w, utc_index(1000 * time_ms.astype(np.int64)))
