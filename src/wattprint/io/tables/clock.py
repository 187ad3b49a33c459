"""Placing stamps in real time, and choosing the clock on which to show them."""

import datetime as dt
import re
from dataclasses import dataclass, replace
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import tzlocal

from wattprint.errors import WattprintError, option
from wattprint.io.tables.dates import offset_seconds
from wattprint.io.tables.names import words
from wattprint.io.tables.stamps import Stamps
from wattprint.timeseries.grid import utc_index

# One zone for each common rule of clock changes, to name what a file's offsets follow.
_ZONES_WITH_CHANGES = [
    *(f"Europe/{city}" for city in ("London", "Berlin", "Helsinki")),
    *(f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles", "Halifax")),
    *(f"America/{city}" for city in ("Anchorage", "St_Johns", "Santiago")),
    *("Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland", "Asia/Jerusalem"),
]
_NO_ZONE = "The stamps have no time zone, so they are shown as written and stored as UTC"
_OWN_ZONE = "The stamps are in UTC and are shown in this computer's zone"
_OFFSET = re.compile(r"(?i)(?:utc|gmt) ?([-+])(\d\d?):?(\d\d)?")
_ZONE_NAME = re.compile(r"(?i)\b(Africa|America|Asia|Atlantic|Australia|Europe|Pacific)(/\w+)+")
_HOUR = pd.Timedelta(hours=1)


@dataclass(frozen=True)
class Clock:
    """The clock on which a file writes those stamps that state none: an offset, UTC or a zone."""

    offset_s: int | None = None
    is_utc: bool = False
    zone: str | None = None

    @classmethod
    def stated_in(cls, heading: str, default_zone: str | None) -> "Clock":
        """As a heading such as "Time (UTC+1)" says, or else as the file's vendor is known to."""
        heading = re.sub(r"(?i)(gmt|utc) ?/ ?bst", "Europe/London", heading)
        offset = _OFFSET.search(heading)
        if offset:
            return cls(offset_s=offset_seconds(*offset.groups()))
        if {"utc", "gmt"} & set(words(heading)):
            return cls(is_utc=True)
        name = _ZONE_NAME.search(heading)
        return cls(zone=_as_spelled(name[0]) if name else default_zone)

    def applied_to(self, stamps: Stamps) -> Stamps:
        """Stamps as instants, if that takes no rules of clock changes; others as they are."""
        if stamps.are_local and self.offset_s is not None:
            offsets_s = np.full(len(stamps.microseconds), self.offset_s, np.float32)
            microseconds = stamps.microseconds - self.offset_s * 10**6
            return replace(stamps, microseconds=microseconds, offsets_s=offsets_s)
        if stamps.are_local and self.is_utc:
            return replace(stamps, zone="UTC")
        return stamps


def was_read_without_zone(assumptions: list[str]) -> bool:
    """Whether a reader noted that its UTC is only a place to store stamps that had no zone."""
    return any(note.startswith(_NO_ZONE) for note in assumptions)


def was_zone_guessed(assumptions: list[str]) -> bool:
    """Whether a reader noted that nothing tells the time of day at the home."""
    return any(note.startswith(_OWN_ZONE) for note in assumptions)


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise WattprintError(
            f"{name!r} is not a time zone; give {option('tz')} a name such as Europe/London or UTC."
        ) from error


def place_in_time(
    stamps: Stamps,
    clock: Clock,
    values: np.ndarray,
    *,
    tz: str | None,
    source: str,
    series: np.ndarray | None = None,
) -> tuple[pd.DatetimeIndex, list[str]]:
    """The stamps as instants on the home's clock, in the same order, and what was assumed.

    A row without use in an hour that the clocks skipped only fills a place, and gets no instant.
    ``series`` numbers each row's meter, where the rows are those of several.
    """
    stamps = clock.applied_to(stamps)
    if stamps.are_local:
        written = pd.DatetimeIndex(
            stamps.microseconds.view("datetime64[us]"), name="timestamp", copy=False
        )
        written_zone = clock.zone or tz
        if not written_zone:
            _refuse_clock_change(written, source)
            return utc_index(stamps.microseconds), [f"{_NO_ZONE}; {option('tz')} sets it."]
        placed, notes = _on_local_clock(written, zone_named(written_zone), source, values, series)
        return placed.tz_convert(zone_named(tz or written_zone)), notes

    instants = utc_index(stamps.microseconds)
    if tz:
        return instants.tz_convert(zone_named(tz)), []
    if are_in_utc(stamps):
        zone = _own_zone()
        note = f"{_OWN_ZONE}, {zone}; {option('tz')} sets another."
        return instants.tz_convert(zone), [note]
    if stamps.offsets_s is None:
        return instants.tz_convert(stamps.zone), []
    zone = _zone_of_offsets(instants, stamps.offsets_s)
    return instants.tz_convert(zone), [f"The stamps' UTC offsets were taken as {zone}."]


def are_in_utc(stamps: Stamps) -> bool:
    """Whether the stamps are instants that say nothing of the home's own clock."""
    if stamps.offsets_s is not None:
        return bool(np.nanmax(np.abs(stamps.offsets_s), initial=0) == 0)
    return stamps.zone in ("UTC", "Etc/UTC", "+00:00")


def _as_spelled(name: str) -> str:
    return name.title() if name.isupper() or name.islower() else name


def _own_zone() -> dt.tzinfo:
    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError):  # TZ may hold a rule, such as CET-1CEST, and not a name
        return dt.UTC


def _zone_of_offsets(instants: pd.DatetimeIndex, offsets_s: np.ndarray) -> dt.tzinfo:
    rows = np.flatnonzero(~np.isnan(offsets_s))
    rows = rows[:: len(rows) // 1000 + 1]
    sample = instants[rows]
    offsets_s = offsets_s[rows]
    changing = _ZONES_WITH_CHANGES if np.ptp(offsets_s) else []
    for zone in [_own_zone(), *map(ZoneInfo, changing)]:
        ahead = sample.tz_convert(zone).tz_localize(None) - sample.tz_localize(None)
        if (ahead.total_seconds() == offsets_s).all():
            return zone
    return dt.timezone(dt.timedelta(seconds=float(offsets_s[-1])))


def _on_local_clock(
    written: pd.DatetimeIndex,
    zone: ZoneInfo,
    source: str,
    values: np.ndarray,
    series: np.ndarray | None,
) -> tuple[pd.DatetimeIndex, list[str]]:
    placed = written.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    unsure = placed.isna()
    if not unsure.any():
        return placed, []
    turns = _turning_rows(written, unsure, zone)
    unsure = unsure | turns
    written = written.where(~turns, written - _HOUR)
    # In autumn's repeated hour, a stamp that does not pass those before it is the second round.
    first_round = np.ones(len(written), bool)
    repeated = pd.Series(written[unsure])
    nights = (
        [repeated.dt.normalize()] if series is None else [repeated.dt.normalize(), series[unsure]]
    )
    latest = repeated.groupby(nights).cummax().groupby(nights).shift()
    first_round[unsure] = ~(repeated <= latest)
    first_round[turns] = False
    placed = written.tz_localize(zone, ambiguous=first_round, nonexistent="NaT")
    skipped = placed.isna()
    if not skipped.any():
        return placed, []

    # Some exports keep the hour that was skipped, and leave the one after it out or empty.
    taken = written.isin(written[skipped] + _HOUR)
    if np.isnan(values[taken]).all():
        moved = written.tz_localize(zone, ambiguous=first_round, nonexistent=_HOUR)
        return moved.where(~taken), []
    if not np.nan_to_num(values[skipped]).any():
        return placed, []
    first = written[skipped][0]
    hour_before = (written >= first.floor("h") - _HOUR) & (written < first.floor("h"))
    if written[skipped].nunique() == 1 and written[hour_before].nunique() > 2:
        return placed, [f"The row stamped {first}, which the clocks skipped, was left out."]
    # A logger that fills the whole hour has kept its winter time.
    winter_h = (first - 2 * _HOUR).tz_localize(zone).utcoffset() // _HOUR
    raise WattprintError(
        f"{source} has readings at {first}, which the clocks of {zone} skipped; give the clock "
        f"that the logger kept, such as {option('tz', f'Etc/GMT{-winter_h:+}')} for winter time "
        "all year, or UTC."
    )


def _turning_rows(written: pd.DatetimeIndex, unsure: np.ndarray, zone: ZoneInfo) -> np.ndarray:
    """Rows that give the moment at which the clocks go back in summer time: 01:45, 02:00, 01:15."""
    turns = np.zeros(len(written), bool)
    for row in (np.flatnonzero(unsure[:-2] & ~unsure[1:-1]) + 1).tolist():
        stamp = written[row]
        repeated_from = stamp - _HOUR
        ends_repeat = repeated_from.tz_localize(zone, ambiguous="NaT", nonexistent=_HOUR) is pd.NaT
        if stamp != stamp.floor("h") or not ends_repeat:
            continue
        following = written[row + 1]
        is_hourly = written[row - 1] == repeated_from and not unsure[max(row - 2, 0)]
        turns[row] = repeated_from < following < stamp or (is_hourly and following == stamp)
    return turns


def _refuse_clock_change(written: pd.DatetimeIndex, source: str) -> None:
    """Without a zone, the hour that is lived twice would be folded into one."""
    if (written.asi8[1:] > written.asi8[:-1]).all():
        return
    step_s = np.diff(written.asi8) / 1e6
    back = written[1:][(step_s >= -3600) & (step_s <= -1800)]
    repeats = written[1:][step_s == 0]
    if len(repeats) and repeats.floor("h").nunique() == repeats.year.nunique():
        back = back.append(repeats)
    back = back[(back.day_of_week == 6) & (back.hour <= 3) & back.month.isin([4, 10, 11])]
    if len(back):
        raise WattprintError(
            f"The clock in {source} goes back an hour on {back[0]:%Y-%m-%d}; name its time zone "
            f"with {option('tz')}, such as {option('tz', 'Europe/London')}."
        )
