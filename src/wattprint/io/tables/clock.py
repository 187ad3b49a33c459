"""Placing stamps in real time, and choosing the clock on which to show them."""

import datetime as dt
import re
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import tzlocal

from wattprint.errors import WattprintError
from wattprint.io.tables.stamps import Stamps
from wattprint.io.tables.units import words
from wattprint.timeseries.timeline import utc_index

# One zone for each common rule of clock changes, to name what a file's offsets follow.
_ZONES_WITH_CHANGES = [
    *(f"Europe/{city}" for city in ("London", "Berlin", "Helsinki")),
    *(f"America/{city}" for city in ("New_York", "Chicago", "Denver", "Los_Angeles", "Halifax")),
    *(f"America/{city}" for city in ("Anchorage", "St_Johns", "Santiago")),
    *("Australia/Sydney", "Australia/Adelaide", "Pacific/Auckland", "Asia/Jerusalem"),
]
NO_ZONE = (
    "The stamps have no time zone, so they are shown as written and stored as UTC; --tz sets it."
)


def was_read_without_zone(assumptions: list[str]) -> bool:
    """Whether a reader noted that its UTC is only a place to store stamps that had no zone."""
    return NO_ZONE in assumptions


def zone_named(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise WattprintError(
            f"{name!r} is not a time zone; give --tz a name such as Europe/London or UTC."
        ) from error


def place_in_time(
    stamps: Stamps, tz: str | None, source: str, heading: str, clock: str | None, values: np.ndarray
) -> tuple[pd.DatetimeIndex, list[str]]:
    """The stamps as instants on the home's clock, in the same order, and what was assumed.

    ``clock`` is the zone that the file is known to keep. A row without use in an hour that the
    clocks skipped only fills a place, and gets no instant.
    """
    heading = re.sub(r"(?i)(gmt|utc) ?/ ?bst", "Europe/London", heading)
    ahead = re.search(r"(?i)(?:utc|gmt) ?([-+])(\d\d?):?(\d\d)?", heading)
    if ahead and stamps.zone is None and stamps.offsets_s is None:
        offset_s = int(f"{ahead[1]}1") * (3600 * int(ahead[2]) + 60 * int(ahead[3] or 0))
        stamps = Stamps(
            stamps.microseconds - offset_s * 10**6,
            offsets_s=np.full(len(stamps.microseconds), offset_s, np.float32),
        )
    written = pd.DatetimeIndex(
        stamps.microseconds.view("datetime64[us]"), name="timestamp", copy=False
    )
    if (
        stamps.zone is None
        and stamps.offsets_s is None
        and not {"utc", "gmt"} & set(words(heading))
    ):
        stated = re.search(
            r"(?i)\b(Africa|America|Asia|Atlantic|Australia|Europe|Pacific)(/\w+)+", heading
        )
        if kept := (stated and _as_spelled(stated[0])) or clock or tz:
            placed = _on_local_clock(written, zone_named(kept), source, values)
            return placed.tz_convert(zone_named(tz or kept)), []
        _refuse_clock_change(written, source)
        return utc_index(stamps.microseconds), [NO_ZONE]

    instants = utc_index(stamps.microseconds)
    if tz:
        return instants.tz_convert(zone_named(tz)), []
    if stamps.offsets_s is not None and np.nanmax(np.abs(stamps.offsets_s), initial=0) > 0:
        zone = zone_of_offsets(instants, stamps.offsets_s)
        return instants.tz_convert(zone), [f"The stamps' UTC offsets were taken as {zone}."]
    if stamps.zone not in (None, "UTC", "Etc/UTC", "+00:00"):
        return instants.tz_convert(stamps.zone), []
    zone = _own_zone()
    note = (
        f"The stamps are in UTC and are shown in this computer's zone, {zone}; --tz sets another."
    )
    return instants.tz_convert(zone), [note]


def _as_spelled(name: str) -> str:
    return name.title() if name.isupper() or name.islower() else name


def _own_zone() -> dt.tzinfo:
    try:
        return tzlocal.get_localzone()
    except (LookupError, ValueError):  # TZ may hold a rule, such as CET-1CEST, and not a name
        return dt.UTC


def zone_of_offsets(instants: pd.DatetimeIndex, offsets_s: np.ndarray) -> dt.tzinfo:
    rows = np.flatnonzero(~np.isnan(offsets_s))
    rows = rows[:: len(rows) // 1000 + 1]
    sample, offsets_s = instants[rows], offsets_s[rows]
    changing = _ZONES_WITH_CHANGES if np.ptp(offsets_s) else []
    for zone in [_own_zone(), *map(ZoneInfo, changing)]:
        ahead = sample.tz_convert(zone).tz_localize(None) - sample.tz_localize(None)
        if (ahead.total_seconds() == offsets_s).all():
            return zone
    return dt.timezone(dt.timedelta(seconds=float(offsets_s[-1])))


def _on_local_clock(
    written: pd.DatetimeIndex, zone: ZoneInfo, source: str, values: np.ndarray
) -> pd.DatetimeIndex:
    placed = written.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    unsure = placed.isna()
    if not unsure.any():
        return placed
    # In autumn's repeated hour, a stamp that does not pass those before it is the second round.
    first_round = np.ones(len(written), bool)
    repeated = pd.Series(written[unsure])
    latest = repeated.groupby(repeated.dt.date).transform(lambda night: night.cummax().shift())
    first_round[unsure] = ~(repeated <= latest)
    placed = written.tz_localize(zone, ambiguous=first_round, nonexistent="NaT")
    skipped = placed.isna()
    # Some exports keep the hour that was skipped and leave out the one after it.
    if skipped.any() and not (written[skipped] + pd.Timedelta(hours=1)).isin(written).any():
        return written.tz_localize(zone, ambiguous=first_round, nonexistent=pd.Timedelta(hours=1))
    if np.nan_to_num(values[skipped]).any():
        raise WattprintError(
            f"{source} has the stamp {written[placed.isna()][0]}, which the clocks of {zone} "
            "skipped; give --tz the zone that the logger kept, such as UTC."
        )
    return placed


def _refuse_clock_change(written: pd.DatetimeIndex, source: str) -> None:
    """Without a zone, the hour that is lived twice would be folded into one."""
    step_s = np.diff(written.asi8) / 1e6
    back = written[1:][(step_s >= -3600) & (step_s <= -1800)]
    repeats = written[1:][step_s == 0]
    if len(repeats) and repeats.floor("h").nunique() == repeats.year.nunique():
        back = back.append(repeats)
    back = back[(back.day_of_week == 6) & (back.hour <= 3) & back.month.isin([4, 10, 11])]
    if len(back):
        raise WattprintError(
            f"The clock in {source} goes back an hour on {back[0]:%Y-%m-%d}; name its time zone "
            "with --tz, such as --tz Europe/London."
        )
