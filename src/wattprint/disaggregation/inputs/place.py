"""Where a home is, as its householder says or as its time zone suggests."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple


class Place(NamedTuple):
    """Degrees north and east. One that is not ``exact`` is the chief city of the home's zone."""

    latitude: float
    longitude: float
    exact: bool = True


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
    return None


def _degrees(whole: str, minutes: str) -> float:
    return int(whole) + int(whole[0] + minutes) / 60
