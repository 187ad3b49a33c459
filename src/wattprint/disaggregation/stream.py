"""Disaggregating readings as they arrive."""

import datetime as dt
import math
import warnings
from array import array
from bisect import bisect_left
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from wattprint.disaggregation.features.fine import SLOT_S
from wattprint.disaggregation.features.seasonal import REACH_HOURS
from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.loads.signature import appliances_for
from wattprint.disaggregation.methods.base import ALIGN_SLOTS
from wattprint.disaggregation.methods.loading import (
    JOB,
    SHIPPED_NAME,
    estimator_for,
    seasonal_estimator_for,
)
from wattprint.disaggregation.profile.always_on import always_on_in
from wattprint.disaggregation.profile.applying import Networks, apply_profile
from wattprint.disaggregation.profile.fusion import large_appliances
from wattprint.disaggregation.profile.home import HomeLike, read_home
from wattprint.disaggregation.profile.parts import add_up
from wattprint.disaggregation.profile.profile import HomeProfile, corrected
from wattprint.errors import WattprintError
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH
from wattprint.models import ModelLike, explaining_damage, load_model
from wattprint.timeseries.plausibility import LONGEST_PERIOD_S, MOST_POWER_W
from wattprint.timeseries.pulses import LONGEST_PULSE_S
from wattprint.timeseries.timeline import COARSE_S, LONGEST_HOLD_S, Grid, Timeline, utc_index

_BLOCK_S = ALIGN_SLOTS * SLOT_S
_DAY_S = 86_400
# A provisional answer sees this much of the past, and supposes this much of the future.
_RECENT_S = 3 * 3600
_SUPPOSED_S = 600
_SUPPOSED_ON_S = 90
# It is made afresh each slot, or sooner after a jump.
_JUMP_W = 200
_QUICKEST_S = 10


@dataclass(frozen=True, eq=False)
class Update:
    """What :meth:`Stream.push` gives.

    Attributes
    ----------
    provisional
        Watts by part, now.
    settled
        Rows that have just become final, or None.

    Examples
    --------
    >>> import wattprint
    >>> update = wattprint.Stream().push("2025-03-03 12:00", 240)
    >>> update.provisional["aggregate"], update.settled
    (240.0, None)
    """

    provisional: dict[str, float]
    settled: pd.DataFrame | None


class Stream:
    """Push readings, and get a first estimate at once and the final one ``delay_s`` later at most.

    The settled rows equal those of :func:`wattprint.disaggregate` with the same model and profile.

    Parameters
    ----------
    model, home
        As for :func:`wattprint.disaggregate`.
    profile
        What :func:`wattprint.learn_home` learnt of the home. Without one, no appliance is ruled
        out and there are no unnamed loads and no always-on load.

    Attributes
    ----------
    energy_kwh
        Each part's settled energy so far.
    settled_s
        The time, in seconds since 1970, up to which rows have been given.

    Examples
    --------
    >>> import wattprint
    >>> meter = wattprint.simulate_home(days=1)["aggregate"]
    >>> stream = wattprint.Stream(profile=wattprint.learn_home(meter))
    >>> for time, power_w in meter.head(50).items():
    ...     update = stream.push(time, power_w)
    >>> len(stream.finish())
    10
    """

    def __init__(
        self,
        *,
        model: ModelLike = SHIPPED_NAME,
        profile: HomeProfile | None = None,
        home: HomeLike = None,
    ) -> None:
        loaded = load_model(model, job=JOB)
        with explaining_damage():
            self._estimator = estimator_for(loaded)
            self._networks = Networks([self._estimator], seasonal_estimator_for(loaded))
        self._home = read_home(home)
        self.use(profile or HomeProfile(0))
        self.energy_kwh: dict[str, float] = {}
        self.settled_s: float | None = None
        self._times_s = array("d")
        self._powers_w = array("d")
        self._zone: object = self._home.timezone
        self._latest_w: dict[str, float] = {}
        self._estimated_at_s = -math.inf
        self._estimated_for_w = math.nan
        self._generation_w = 0.0
        self._leap: tuple[float, float] | None = None

    def use(self, profile: HomeProfile) -> None:
        """Go on with another profile, such as one learnt from more days."""
        if profile.step_s > COARSE_S:
            raise WattprintError(
                "A stream needs readings at most 2 minutes apart; learn its profile from such."
            )
        self.profile = corrected(profile, self._home, self._networks.names)
        reach_s = max(self._estimator.reach_slots * SLOT_S, LONGEST_PULSE_S + 3600)
        if profile.supply == "solar":  # the appliances are found once the generation is known
            reach_s += 3600 * (REACH_HOURS + 1)
        # A reading's length is told from the few after it.
        self._reach_s = reach_s + 2 * LONGEST_HOLD_S[1]

    def __repr__(self) -> str:
        return (
            f"<Stream of {len(self.appliances)} parts, settled {self.delay_s / 3600:.1f} h behind>"
        )

    @property
    def delay_s(self) -> float:
        return self._reach_s + _BLOCK_S

    @property
    def appliances(self) -> list[Appliance]:
        """The model's, and then the profile's loads."""
        own = large_appliances(self._estimator.appliances, self._networks.seasonal, self.profile)
        names = {appliance.name for appliance in own}
        return [*own, *(one for one in appliances_for(self.profile.loads) if one.name not in names)]

    def push(
        self, time: dt.datetime | np.datetime64 | str | float, power_w: float | None
    ) -> Update:
        """Add a reading at a time, or at seconds since 1970. NaN or None opens a gap.

        A late reading takes its place among the others, unless that time is settled or taken.
        One that leaps ahead by over ``delay_s`` counts only if the next bears it out.
        """
        reading = (self._seconds_of(time), math.nan if power_w is None else power_w)
        leap, self._leap = self._leap, None
        if self._times_s and reading[0] > self._times_s[-1] + self.delay_s:
            if not leap or not 0 < abs(reading[0] - leap[0]) <= self.delay_s:
                self._leap = reading
                return Update(self._fitted_to(math.nan), None)
            self.remember(*leap)
        if self.settled_s is None or reading[0] >= self.settled_s:
            self.remember(*reading)
        newest_s = self._times_s[-1] if self._times_s else reading[0]
        settled = self._settle(newest_s - self._reach_s, _BLOCK_S)
        return Update(self._provisional(), settled)

    def _seconds_of(self, time: dt.datetime | np.datetime64 | str | float) -> float:
        if isinstance(time, dt.datetime | np.datetime64 | str):
            stamp = pd.Timestamp(time)
            if not stamp.tzinfo:
                stamp = stamp.tz_localize(
                    self._home.timezone or "UTC", ambiguous=True, nonexistent="shift_forward"
                )
            self._zone = self._zone or stamp.tzinfo
            time = math.nan if pd.isna(stamp) else stamp.timestamp()
        if not math.isfinite(time):
            raise WattprintError(
                f"A reading's time cannot be {time}; give a date or seconds since 1970."
            )
        return time

    def remember(self, time_s: float, power_w: float) -> None:
        """Add a reading without estimating anything, as when taking up an earlier stream."""
        place = bisect_left(self._times_s, time_s)
        if place == len(self._times_s) or self._times_s[place] != time_s:
            self._times_s.insert(place, time_s)
            self._powers_w.insert(place, power_w if abs(power_w) <= MOST_POWER_W else math.nan)

    def finish(self) -> pd.DataFrame | None:
        """Settle all that is left, as the end of a recording does."""
        if len(self._times_s) < 2:
            return None
        return self._settle(self._meter().timeline.end_s + self.profile.step_s - 1e-3, 0)

    def _meter(self) -> Meter:
        return self._as_meter(np.array(self._times_s), np.array(self._powers_w))

    def _as_meter(self, times_s: np.ndarray, power_w: np.ndarray) -> Meter:
        index = utc_index(np.rint(times_s * 1e6).astype(np.int64))
        timeline = Timeline.of_readings(pd.Series(power_w, index, copy=False))
        # With few readings left in view, a run of gaps would pass for a long period.
        gaps = timeline.duration_s > 1.1 * LONGEST_PERIOD_S
        timeline.duration_s[gaps] = self.profile.step_s
        timeline.spacing_s[gaps] = self.profile.step_s
        if self.profile.supply in ("solar", "battery"):
            return Meter(timeline, power_w).as_net()
        return Meter(timeline, np.where(power_w < 0, np.nan, power_w))

    def _columns(self, meter: Meter, grid: Grid) -> dict[str, np.ndarray]:
        with explaining_damage():
            parts = apply_profile(self._networks, meter, self.profile, grid)
        always_on_w = always_on_in(self.profile, parts)
        return add_up(parts.meter_w, parts.names, parts.power_w, always_on_w)

    def _settle(self, until_s: float, least_s: float) -> pd.DataFrame | None:
        """The rows up to ``until_s``, once they span ``least_s``."""
        step_s = self.profile.step_s
        if len(self._times_s) < 2:
            return None
        from_s = self._times_s[0] if self.settled_s is None else self.settled_s
        if until_s - from_s < max(least_s, step_s):
            return None
        last_s = until_s // step_s * step_s
        tables = [self._rows(*span_s) for span_s in self._spans(from_s, last_s)]
        self.settled_s = last_s
        forgotten = max(bisect_left(self._times_s, last_s - self._reach_s) - 1, 0)
        del self._times_s[:forgotten]
        del self._powers_w[:forgotten]
        if not tables:
            return None
        rows = pd.concat(tables)
        for name, power_w in rows.items():
            added_kwh = float(np.nansum(power_w.to_numpy(float))) * step_s / WATT_SECONDS_PER_KWH
            self.energy_kwh[name] = self.energy_kwh.get(name, 0) + added_kwh
        return rows

    def _spans(self, from_s: float, last_s: float) -> list[tuple[float, float]]:
        """Spans of whole steps, a day long at most, that skip the long gaps."""
        step_s = self.profile.step_s
        spans = []
        begun = self.settled_s is not None
        while from_s < last_s:
            first = bisect_left(self._times_s, from_s - LONGEST_HOLD_S[1])
            if first == len(self._times_s):
                break
            if begun and self._times_s[first] <= from_s + self._reach_s:
                from_s = math.ceil(from_s / step_s) * step_s
            else:
                from_s = max(from_s, self._times_s[first]) // step_s * step_s
            to_s = min(last_s, from_s + _DAY_S // step_s * step_s)
            if to_s > from_s:
                spans.append((from_s, to_s))
            from_s = to_s
            begun = True
        return spans

    def _rows(self, from_s: float, to_s: float) -> pd.DataFrame:
        step_s = self.profile.step_s
        grid = Grid.covering(from_s - self._reach_s, to_s + self._reach_s, step_s)
        start = round((from_s - grid.start_s) / step_s)
        stop = round((to_s - grid.start_s) / step_s)
        columns = self._columns(self._meter(), grid)
        return pd.DataFrame(
            {name: power_w[start:stop] for name, power_w in columns.items()},
            grid.part(start, stop).index(self._zone or "UTC"),
        )

    def _fitted_to(self, meter_w: float) -> dict[str, float]:
        """The latest estimate, made to add up to one reading. NaN gives NaN for every part."""
        names = [appliance.name for appliance in self.appliances]
        power_w = np.array([self._latest_w.get(name, 0.0) for name in names]).reshape(-1, 1)
        always_on_w = self.profile.always_on_at(np.array(self._times_s[-1:] or [0]))
        columns = add_up(np.array([meter_w]), names, power_w, always_on_w)
        return {name: float(column[0]) for name, column in columns.items()}

    def _provisional(self) -> dict[str, float]:
        if not self._times_s or math.isnan(self._powers_w[-1]):
            return self._fitted_to(math.nan)
        now_s = self._times_s[-1]
        now_w = self._powers_w[-1]
        if now_w < 0 and self.profile.supply not in ("solar", "battery"):
            return self._fitted_to(math.nan)
        waits_s = [later - earlier for earlier, later in pairwise(self._times_s[-6:])]
        if len(waits_s) == 5 and min(waits_s) > COARSE_S:
            warnings.warn(
                "The readings are over 2 minutes apart, too coarse to name appliances live; "
                "have the meter report more often.",
                stacklevel=3,
            )
            return self._fitted_to(math.nan) | {"aggregate": now_w}
        waited_s = now_s - self._estimated_at_s
        jumped = abs(now_w - self._estimated_for_w) > _JUMP_W
        if waited_s >= SLOT_S or (jumped and waited_s >= _QUICKEST_S):
            self._latest_w = self._guess(now_s, now_w)
            self._generation_w = self._latest_w.get("aggregate", now_w) - now_w
            self._estimated_at_s = now_s
            self._estimated_for_w = now_w
        if self.profile.supply == "solar":
            return self._fitted_to(max(now_w + self._generation_w, now_w, 0))
        return self._fitted_to(max(now_w, 0))

    def _guess(self, now_s: float, now_w: float) -> dict[str, float]:
        """The network and the pulses judge a run by its end too, so an early one is supposed."""
        first = bisect_left(self._times_s, now_s - _RECENT_S)
        recent_s = np.array(self._times_s[first:])
        recent_w = np.array(self._powers_w[first:])
        if len(recent_s) < 2:
            return {}
        step_s = self.profile.step_s
        period_s = float(np.clip(np.median(np.diff(self._times_s[-10:])), 1, 120))
        ahead_s = np.arange(period_s, _SUPPOSED_S, period_s)
        # What was there before the latest large rise will be there again.
        lower = np.flatnonzero(recent_w < now_w - 2.5 * _JUMP_W)
        after_w = now_w
        if len(lower):
            after_w = np.nanmin(recent_w[max(lower[-1] - 2, 0) : lower[-1] + 1])
        ahead_w = np.where(ahead_s <= max(_SUPPOSED_ON_S, 2 * step_s), now_w, after_w)
        meter = self._as_meter(np.r_[recent_s, now_s + ahead_s], np.r_[recent_w, ahead_w])
        grid = Grid.covering(recent_s[0], now_s + _SUPPOSED_S, step_s)
        next_step = int((now_s - grid.start_s) // step_s) + 1
        columns = self._columns(meter, grid)
        return {name: float(np.nan_to_num(power_w[next_step])) for name, power_w in columns.items()}
