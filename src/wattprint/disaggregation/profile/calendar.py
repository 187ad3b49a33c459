"""Times of day, days and months, as people write them. What means nothing raises ValueError."""

import datetime as dt
import re
from typing import Any

DAY_MINUTES = 1440
_DAYS = "mon tue wed thu fri sat sun".split()
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
_DAY_RANGES = {"weekday": "mon-fri", "weekend": "sat-sun"}


def listed(value: Any) -> list:
    return list(value) if isinstance(value, list | tuple | range) else [value]


def lower_case(value: Any) -> str:
    return str(value).strip().lower()


def minute_of_day(value: Any) -> int:
    text = value.strftime("%H:%M") if isinstance(value, dt.time) else str(value)
    hours, minutes = map(int, text.split(":"))
    if not (0 <= minutes < 60 and 0 <= 60 * hours + minutes <= DAY_MINUTES):
        raise ValueError
    return 60 * hours + minutes


def days_named(value: Any) -> tuple[int, ...]:
    """From 0 for Monday. Numbers are not taken: they leave open which day starts the week."""
    texts = map(lower_case, listed(value))
    return _places([_DAY_RANGES.get(text.removesuffix("s"), text) for text in texts], _DAYS)


def months_named(value: Any) -> tuple[int, ...]:
    def name(number: re.Match[str]) -> str:
        return _MONTHS[range(1, 13).index(int(number[0]))]

    texts = [re.sub(r"\b\d+\b", name, lower_case(one)) for one in listed(value)]
    return tuple(place + 1 for place in _places(texts, _MONTHS))


def _places(ranges: list[str], names: list[str]) -> tuple[int, ...]:
    """Where some names, or ranges of them that may wrap around, stand among ``names``."""
    places = []
    for text in ranges:
        ends = [names.index(end[:3]) for end in re.split(r"\s*-\s*", text, maxsplit=1)]
        length = (ends[-1] - ends[0]) % len(names) + 1
        places += [(ends[0] + step) % len(names) for step in range(length)]
    if not places:
        raise ValueError
    return tuple(places)
