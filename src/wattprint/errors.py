"""The one exception that a user's mistake raises, and how its sentence names a setting."""

import json
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

# Not a context variable, since the command's worker threads must speak as it does.
_flags: list[Mapping[str, str] | None] = [None]


class WattprintError(ValueError):
    """A problem that the user can fix. Its message is one sentence: cause, place and remedy.

    Examples
    --------
    >>> import wattprint
    >>> try:
    ...     wattprint.read_home("absent.toml")
    ... except wattprint.WattprintError as error:
    ...     print(error)
    Cannot read absent.toml (...); check `home`.
    """


def option(name: str, value: object = None) -> str:
    """A parameter as the user would type it: ``unit="kW"`` in Python, ``--unit kW`` in a shell."""
    flags = current_flags()
    if flags is None:
        return f"`{name}`" if value is None else f"{name}={json.dumps(value, ensure_ascii=False)}"
    flag = flags.get(name, "--" + name.replace("_", "-"))
    return flag if value is None else f"{flag} {value}"


@contextmanager
def naming_flags(flags: Mapping[str, str] | None) -> Iterator[None]:
    """Make :func:`option` give flags. ``flags`` holds those not spelt as their parameters are."""
    _flags.append(flags)
    try:
        yield
    finally:
        _flags.remove(flags)


def current_flags() -> Mapping[str, str] | None:
    """What another process must give :func:`naming_flags` to speak as this one does."""
    return _flags[-1]


def check_positive(**values: float | None) -> None:
    """Refuse a parameter that is given and is not a finite number above zero."""
    for name, value in values.items():
        if value is not None and not 0 < value < math.inf:
            raise WattprintError(f"{option(name)} cannot be {value}; give a number above zero.")


def seconds_allowed(minutes: float | None) -> float:
    """The time that a ``minutes`` parameter gives."""
    check_positive(minutes=minutes)
    return math.inf if minutes is None else 60 * minutes
