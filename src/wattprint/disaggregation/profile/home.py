"""``home.toml``: what a householder says of the home."""

import datetime as dt
import math
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wattprint.billing.tariffs import DAY_MINUTES, Band, Tariff
from wattprint.disaggregation.inputs.appliances import OTHER_COLUMNS
from wattprint.disaggregation.loads.signature import PATTERNS, Load
from wattprint.errors import WattprintError
from wattprint.io.tables.clock import zone_named
from wattprint.io.tables.units import words

HOME_FORMAT = 1
_MOST_BYTES, _LEAST_LOAD_W = 1 << 20, 25
_DAYS = "monday tuesday wednesday thursday friday saturday sunday".split()
_MONTHS = (
    "january february march april may june july august september october november december".split()
)


@dataclass(frozen=True)
class Home:
    """The contents of a ``home.toml``. See ``docs/home.md``."""

    timezone: str | None = None
    tariff: Tariff | None = None
    lacks: tuple[str, ...] = ()
    loads: tuple[Load, ...] = ()
    find_loads: bool = True


HomeLike = Home | str | os.PathLike[str] | None


class Section:
    """A table of the file. Each key is taken once, so a misspelt one is left over and refused."""

    def __init__(self, entries: Any, place: str) -> None:
        if not isinstance(entries, dict):
            raise WattprintError(f"{place} must be a table of keys; see docs/home.md.")
        self._entries, self.place, self._asked = (
            {key.lower(): value for key, value in entries.items()},
            place,
            list[str](),
        )

    def take(
        self,
        key: str,
        read: Callable[[Any], Any],
        kind: str,
        default: Any = None,
        *,
        needed: bool = False,
    ) -> Any:
        self._asked.append(key)
        if key not in self._entries:
            if needed:
                raise WattprintError(f"{self.place} lacks {key}; give it {kind}.")
            return default
        try:
            return read(value := self._entries.pop(key))
        except (ValueError, TypeError, AttributeError) as error:
            raise WattprintError(
                f"{key} in {self.place} cannot be {value!r}; give {kind}."
            ) from error

    def sections(self, key: str, title: str) -> list["Section"]:
        listed = self.take(key, _list, f"tables, each under [[{title}]]", [])
        return [
            Section(one, f"[[{title}]] number {n} of {self.place.rpartition(' of ')[2]}")
            for n, one in enumerate(listed, 1)
        ]

    def close(self) -> None:
        for key in self._entries:
            raise WattprintError(
                f"{self.place} has the unknown key {key!r}; use {', '.join(self._asked)}."
            )


def read_home(home: HomeLike) -> Home:
    """Read a ``home.toml``, refusing any key or value that means nothing."""
    if home is None or isinstance(home, Home):
        return home or Home()
    path = Path(home)
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise WattprintError(
                f"{path.name} is over 1 MB, too large for a home file; check --home."
            )
        return parse_home(path.read_text("utf-8-sig"), path.name)
    except OSError as error:
        raise WattprintError(f"Cannot read {path} ({error.strerror}); check --home.") from error
    except UnicodeError as error:
        raise WattprintError(f"{path.name} is not UTF-8 text; save it in that encoding.") from error


def parse_home(text: str, name: str) -> Home:
    try:
        top = Section(tomllib.loads(text), name)
    except tomllib.TOMLDecodeError as error:
        raise WattprintError(f"{name} is not TOML: {error}; correct it.") from error
    if top.take("format", int, "a number", HOME_FORMAT) > HOME_FORMAT:
        raise WattprintError(f"{name} has a newer format than this Wattprint reads; upgrade it.")
    zone = top.take(
        "timezone", lambda value: zone_named(_text(value)).key, "a name such as Europe/London"
    )
    tariff = top.take("tariff", lambda entries: entries, "")
    home = Home(
        zone,
        None if tariff is None else _tariff(Section(tariff, f"[tariff] of {name}")),
        top.take(
            "lacks", lambda value: tuple(map(_text, _list(value))), "a list of appliances", ()
        ),
        tuple(map(_load, top.sections("loads", "loads"))),
        top.take("find_loads", _flag, "true or false", True),
    )
    top.close()
    return home


def _load(section: Section) -> Load:
    ignored = section.take("ignore", _flag, "true or false", False)
    name = section.take(
        "name", _column_name, f"a name other than {', '.join(OTHER_COLUMNS)}", needed=not ignored
    )
    load = Load(
        None if ignored else name,
        section.take("power_w", _watts, f"the load's watts, {_LEAST_LOAD_W} or more", needed=True),
        section.take("minutes", _positive, "its usual length"),
        section.take(
            "pattern",
            lambda value: PATTERNS[PATTERNS.index(value.lower())],
            " or ".join(PATTERNS),
            PATTERNS[0],
        ),
    )
    section.close()
    return load


def _watts(value: Any) -> float:
    if (power_w := _positive(value)) < _LEAST_LOAD_W:  # most likely kilowatts
        raise ValueError
    return power_w


def _column_name(value: Any) -> str:
    if "_".join(words(_text(value))) in OTHER_COLUMNS or not value.isprintable():
        raise ValueError
    return value


def _flag(value: Any) -> bool:
    if not isinstance(value, bool):
        raise ValueError
    return value


def _positive(value: Any) -> float:
    if _number(value) <= 0:
        raise ValueError
    return float(value)


def _tariff(section: Section) -> Tariff:
    bands = []
    for number, one in enumerate(section.sections("bands", "tariff.bands"), 1):
        start, end = (one.take(key, _minutes, 'a time such as "23:30"') for key in ("from", "to"))
        if (start is None) != (end is None):
            raise WattprintError(f"{one.place} has only one of from and to; give both or neither.")
        bands.append(
            Band(
                one.take("name", _text, "text", f"band {number}"),
                one.take("price", _number, "the cost of a kWh", needed=True),
                (start or 0) % DAY_MINUTES,
                end or DAY_MINUTES,
                one.take("days", _days, 'days such as ["mon-fri", "sun"]', Band.days),
                one.take(
                    "months",
                    lambda value: _named(value, _MONTHS, 1),
                    'months such as ["nov-feb"]',
                    Band.months,
                ),
            )
        )
        one.close()
    tariff = Tariff(
        section.take("price", _number, "the cost of a kWh", needed=not bands),
        tuple(bands),
        section.take("standing_charge", _number, "the charge for a day", 0),
        section.take("export_price", _number, "what a kWh earns", 0),
        section.take("currency", _text, 'a sign such as "$"', ""),
    )
    section.close()
    return tariff


def _text(value: Any) -> str:
    if not value.strip():
        raise ValueError
    return value


def _list(value: Any) -> list:
    return value if isinstance(value, list) else [value]


def _number(value: Any) -> float:
    if isinstance(value, bool) or not math.isfinite(value):
        raise ValueError
    return float(value)


def _minutes(value: Any) -> int:
    hours, minutes = map(
        int, (value.strftime("%H:%M") if isinstance(value, dt.time) else value).split(":")
    )
    if not (0 <= minutes < 60 and 0 <= 60 * hours + minutes <= DAY_MINUTES):
        raise ValueError
    return 60 * hours + minutes


def _days(value: Any) -> tuple[int, ...]:
    spans = {
        "weekdays": "mon-fri",
        "weekday": "mon-fri",
        "weekends": "sat-sun",
        "weekend": "sat-sun",
    }
    # Numbers would leave open whether the week starts on Sunday.
    return _named([spans.get(one.lower(), one) for one in _list(value)], _DAYS, 0)


def _named(value: Any, names: list[str], first: int) -> tuple[int, ...]:
    """The numbers of some names, or of ranges of them, which may wrap around."""
    found: list[int] = []
    for one in _list(value):
        ends = [
            range(first, first + len(names)).index(int(part))
            if first and part.isdigit()
            else [n[:3] for n in names].index(part[:3])
            for part in re.split(r"\s*-\s*", str(one).strip().lower(), maxsplit=1)
        ]
        found += [
            (ends[0] + step) % len(names) + first
            for step in range((ends[-1] - ends[0]) % len(names) + 1)
        ]
    if not found:
        raise ValueError
    return tuple(found)
