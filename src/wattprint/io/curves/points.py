"""Telling a curve's points from the columns that describe it."""

import re
from collections import defaultdict
from collections.abc import Iterable

from wattprint.io.tables.units import words

FEWEST_POINTS = 8
DATE = "date"


def point_columns(names: Iterable[object]) -> list:
    """The largest family of names that differ only in their digits: h00, h01 or P1, P2."""
    families = defaultdict(list)
    for name in names:
        if re.search(r"\d", text := str(name).lower()):
            families[re.sub(r"\d+(\s*[ap]m)?|\s", "#", text)].append(name)
    points = max(families.values(), key=len, default=[])
    # A pivot table sorts P1, P10, P11, P2.
    if list(map(str, points)) == sorted(map(str, points)):
        points.sort(key=_place_in_day)
    return points if len(points) >= FEWEST_POINTS else []


def names_customer(name: str) -> bool:
    parts = words(name)
    known = {"id", "customer", "meter", "household", "building", "consumer", "user", "mpan", "nmi"}
    return bool(known & set(parts)) or "".join(parts) in ("lclid", "consno", "户号", "用户编号")


def _place_in_day(name: object) -> list[int]:
    numbers = [int(digits) for digits in re.findall(r"\d+", str(name))]
    if half := re.search(r"\d\s*([ap])m", str(name).lower()):
        numbers[0] = numbers[0] % 12 + 12 * (half[1] == "p")
    return numbers
