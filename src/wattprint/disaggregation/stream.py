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
from wattprint.disaggregation.inputs.appliances import Appliance
from wattprint.disaggregation.inputs.meter import MOST_POWER_W, Meter
from wattprint.disaggregation.loads.signature import appliances_for
from wattprint.disaggregation.methods.base import ALIGN_SLOTS
from wattprint.disaggregation.methods.coarse import LONGEST_PERIOD_S
from wattprint.disaggregation.methods.loading import JOB, SHIPPED_NAME, estimator_for
from wattprint.disaggregation.profile.home import HomeLike, read_home
from wattprint.disaggregation.profile.learning import HomeProfile, corrected
from wattprint.disaggregation.profile.parts import named_parts, with_loads
from wattprint.errors import WattprintError
from wattprint.io.tables.units import WATT_SECONDS_PER_KWH
from wattprint.models import ModelLike, load_model
from wattprint.timeseries.pulses import LONGEST_PULSE_S
from wattprint.timeseries.timeline import COARSE_S, LONGEST_HOLD_S, Grid, Timeline, utc_index

_BLOCK_S = ALIGN_SLOTS * SLOT_S
_RECENT_S, _GUESSED_S, _HELD_ON_S = 3 * 3600, 600, 90
_JUMP_W, _QUICKEST_S = 200, 10


@dataclass(frozen=True, eq=False)
class Update:
    """``provisional`` is watts by part now. ``settled`` is any rows that have just become final."""

    provisional: dict[str, float]
    settled: pd.DataFrame | None


class Stream:
    """Push readings, and get a first estimate at once and the final one ``delay_s`` later at most.

    The settled rows equal those of :func:`wattprint.disaggregate` with the same model and profile.

    Parameters
    ----------
    profile
        What :func:`wattprint.disaggregate` learnt of the home. Without one, no appliance is ruled
        out and there are no unnamed loads and no always-on load.

    Attributes
    ----------
    energy_kwh
        Each part's settled energy so far.
    settled_s
        The time, in seconds since 1970, up to which rows have been given.
    """

    def __init__(
        self,
        *,
        model: ModelLike = SHIPPED_NAME,
        profile: HomeProfile | None = None,
        home: HomeLike = None,
    ) -> None:
        self._estimator, self._home = estimator_for(load_model(model, job=JOB)), read_home(home)
        self.use(profile or HomeProfile(0))
        self.energy_kwh: dict[str, float] = {}
        self.settled_s: float | None = None
        self._times_s, self._powers_w = array("d"), array("d")
        self._zone: object = self._home.timezone
        self._latest_w: dict[str, float] = {}
        self._estimated = (-math.inf, math.nan)
        self._leap: tuple[float, float] | None = None
        # A reading's length is told from the few after it.
        self._reach_s = (
            max(self._estimator.reach_slots * SLOT_S, LONGEST_PULSE_S + 3600)
            + 2 * LONGEST_HOLD_S[1]
        )

    def use(self, profile: HomeProfile) -> None:
        """Go on with another profile, such as one learnt from more days."""
        if profile.step_s > COARSE_S:
            raise WattprintError(
                "A stream needs readings at most 2 minutes apart; learn its profile from such."
            )
        self.profile = corrected(
            profile, self._home, [one.name for one in self._estimator.appliances]
        )

    @property
    def delay_s(self) -> float:
        return self._reach_s + _BLOCK_S

    @property
    def appliances(self) -> list[Appliance]:
        """The model's, and then the profile's loads."""
        own = self._estimator.appliances
        return [
            *own,
            *(
                one
                for one in appliances_for(self.profile.loads)
                if one.name not in {a.name for a in own}
            ),
        ]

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
                return Update(self._unknown(), None)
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
            self._powers_w.insert(place, power_w if 0 <= power_w <= MOST_POWER_W else math.nan)

    def finish(self) -> pd.DataFrame | None:
        """Settle all that is left, as the end of a recording does."""
        return (
            self._settle(self._meter(0).timeline.end_s + self.profile.step_s - 1e-3, 0)
            if len(self._times_s) > 1
            else None
        )

    def _meter(self, first: int, more: tuple[np.ndarray, np.ndarray] | None = None) -> Meter:
        times_s, powers_w = np.array(self._times_s[first:]), np.array(self._powers_w[first:])
        if more:
            times_s, powers_w = np.r_[times_s, more[0]], np.r_[powers_w, more[1]]
        timeline = Timeline.of(utc_index(np.rint(times_s * 1e6).astype(np.int64)))
        # With few readings left in view, a run of silences would pass for a slow beat.
        silent = timeline.duration_s > 1.1 * LONGEST_PERIOD_S
        timeline.duration_s[silent] = timeline.spacing_s[silent] = self.profile.step_s
        return Meter(timeline, powers_w)

    def _columns(self, meter: Meter, grid: Grid) -> dict[str, np.ndarray]:
        parts = with_loads(named_parts([self._estimator], meter, self.profile, grid), self.profile)
        return parts.columns(self.profile.always_on_w)

    def _settle(self, until_s: float, least_s: float) -> pd.DataFrame | None:
        step_s, times_s = self.profile.step_s, self._times_s
        if len(times_s) < 2:
            return None
        # After a long silence, rows begin again shortly before the next reading.
        from_s = times_s[0] if self.settled_s is None else self.settled_s
        if until_s - from_s < max(least_s, step_s):
            return None
        pieces, last_s = [], until_s // step_s * step_s
        while from_s < last_s and (first := bisect_left(times_s, from_s - LONGEST_HOLD_S[1])) < len(
            times_s
        ):
            from_s = (
                max(from_s, times_s[first]) // step_s * step_s
                if self.settled_s is None or times_s[first] > from_s + self._reach_s
                else -(-from_s // step_s) * step_s
            )
            to_s = min(last_s, from_s + 86_400 // step_s * step_s)
            if to_s > from_s:
                pieces.append(self._rows(from_s, to_s))
            self.settled_s = from_s = to_s
        self.settled_s = last_s
        forgotten = max(bisect_left(times_s, last_s - self._reach_s) - 1, 0)
        del times_s[:forgotten], self._powers_w[:forgotten]
        if not pieces:
            return None
        rows = pd.concat(pieces)
        for name, power_w in rows.items():
            self.energy_kwh[name] = (
                self.energy_kwh.get(name, 0)
                + float(np.nansum(power_w.to_numpy(float))) * step_s / WATT_SECONDS_PER_KWH
            )
        return rows

    def _rows(self, from_s: float, to_s: float) -> pd.DataFrame:
        step_s = self.profile.step_s
        grid = Grid.covering(from_s - self._reach_s, to_s + self._reach_s, step_s)
        own = slice(*(round((at_s - grid.start_s) / step_s) for at_s in (from_s, to_s)))
        columns = {
            name: power_w[own] for name, power_w in self._columns(self._meter(0), grid).items()
        }
        return pd.DataFrame(columns, grid.part(own.start, own.stop).index(self._zone or "UTC"))

    def _unknown(self) -> dict[str, float]:
        names = (one.name for one in self.appliances)
        return dict.fromkeys(["aggregate", *names, "always_on", "unexplained"], math.nan)

    def _provisional(self) -> dict[str, float]:
        """The last estimate fitted to the newest reading, made afresh each slot or at a jump."""
        names = [one.name for one in self.appliances]
        now_s, now_w = (self._times_s[-1], self._powers_w[-1]) if self._times_s else (0, math.nan)
        if math.isnan(now_w):
            return self._unknown()
        if (
            len(self._times_s) > 5
            and min(b - a for a, b in pairwise(self._times_s[-6:])) > COARSE_S
        ):
            warnings.warn(
                "The readings are over 2 minutes apart, too coarse to name appliances live; "
                "have the meter report more often.",
                stacklevel=3,
            )
            return self._unknown() | {"aggregate": now_w}
        waited_s = now_s - self._estimated[0]
        if waited_s >= SLOT_S or (
            waited_s >= _QUICKEST_S and abs(now_w - self._estimated[1]) > _JUMP_W
        ):
            self._latest_w, self._estimated = self._guess(now_s, now_w), (now_s, now_w)
        parts_w = [self._latest_w.get(name, 0.0) for name in names]
        share = min(1, now_w / max(sum(parts_w), 1e-6))
        rest_w = max(now_w - share * sum(parts_w), 0)
        steady_w = min(rest_w, self.profile.always_on_w)
        named = {name: share * part_w for name, part_w in zip(names, parts_w, strict=True)}
        return {
            "aggregate": now_w,
            **named,
            "always_on": steady_w,
            "unexplained": rest_w - steady_w,
        }

    def _guess(self, now_s: float, now_w: float) -> dict[str, float]:
        """The network and the pulses judge a run by its end too, so an early one is supposed."""
        first = bisect_left(self._times_s, now_s - _RECENT_S)
        if len(self._times_s) - first < 2:
            return {}
        recent_w = np.array(self._powers_w[first:])
        pace_s, step_s = (
            float(np.clip(np.median(np.diff(self._times_s[-10:])), 1, 120)),
            self.profile.step_s,
        )
        ahead_s = np.arange(pace_s, _GUESSED_S, pace_s)
        # What was there before the latest large rise will be there again.
        lower = np.flatnonzero(recent_w < now_w - 2.5 * _JUMP_W)
        after_w = (
            np.nanmin(recent_w[max(lower[-1] - 2, 0) : lower[-1] + 1]) if len(lower) else now_w
        )
        meter = self._meter(
            first,
            (now_s + ahead_s, np.where(ahead_s <= max(_HELD_ON_S, 2 * step_s), now_w, after_w)),
        )
        grid = Grid.covering(self._times_s[first], now_s + _GUESSED_S, step_s)
        ahead = int((now_s - grid.start_s) // step_s) + 1
        return {
            name: float(np.nan_to_num(power_w[ahead]))
            for name, power_w in self._columns(meter, grid).items()
        }
