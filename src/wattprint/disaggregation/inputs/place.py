"""Where a home is, as its householder says or as its time zone suggests."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import pandas as pd


class Place(NamedTuple):
    """Degrees north and east. One that is not ``exact`` is the chief city of the home's zone."""

    latitude: float
    longitude: float
    exact: bool = True


def zone_name(zone: object, at_s: float) -> str:
    """A name that pandas reads as this zone, or else as its offset at that time."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if name or isinstance(zone, str):
        return str(name or zone)
    return pd.Timestamp(int(at_s), unit="s", tz=zone).isoformat()[-6:]


@cache
def place_of_zone(zone: str) -> Place | None:
    """From the time zone database; None for a zone such as UTC, which is nowhere."""
    database = files("tzdata.zoneinfo")
    # An old name, such as US/Eastern, is a link to the zone that has the place.
    link = re.search(
        rf"^L (\S+) {re.escape(zone)}$", (database / "tzdata.zi").read_text("utf-8"), re.M
    )
    table = (database / "zone.tab").read_text("utf-8")
    for name in (zone, link[1] if link else zone):
        row = re.search(rf"\t([+-]\d\d)(\d\d)\d*([+-]\d{{3}})(\d\d)\d*\t{re.escape(name)}\s", table)
        if row:
            return Place(_degrees(row[1], row[2]), _degrees(row[3], row[4]), exact=False)
    # Australia's market keeps its files ten hours ahead all year, and few live north at that time.
    if pd.Timestamp(0, tz=zone).utcoffset() == pd.Timedelta(hours=10):
        return place_of_zone("Australia/Sydney")
    return None


def _degrees(whole: str, minutes: str) -> float:
    return int(whole) + int(whole[0] + minutes) / 60
