"""Reading ``home.toml``."""

import os
import tomllib
from pathlib import Path

from pydantic import ValidationError

from wattprint.disaggregation.inputs.circuits import as_circuits
from wattprint.disaggregation.inputs.place import Place
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.profile.home_schema import (
    HOME_FORMAT,
    SECTIONS,
    HomeFile,
    TariffSection,
)
from wattprint.disaggregation.profile.settings import DAY_MINUTES, Band, Home, Tariff
from wattprint.errors import WattprintError, option

HomeLike = Home | str | os.PathLike[str] | None
_MOST_BYTES = 1 << 20


def read_home(home: HomeLike) -> Home:
    """Read a ``home.toml``, refusing any key or value that means nothing.

    Parameters
    ----------
    home
        The file's path. A :class:`Home` is given back as it is, and None gives an empty one.

    Returns
    -------
    Home

    Examples
    --------
    >>> import pathlib, wattprint
    >>> _ = pathlib.Path("home.toml").write_text('timezone = "Europe/London"')
    >>> wattprint.read_home("home.toml").timezone
    'Europe/London'
    """
    if home is None:
        return Home()
    if isinstance(home, Home):
        return home
    if not isinstance(home, str | os.PathLike):
        raise WattprintError(
            f"{option('home')} cannot be a {type(home).__name__}; "
            "give a wattprint.Home or the path of a home.toml."
        )
    path = Path(home)
    remedy = f"check {option('home')}"
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise WattprintError(f"{path.name} is over 1 MB, too large for a home file; {remedy}.")
        return parse_home(path.read_text("utf-8-sig"), path.name, path.parent)
    except OSError as error:
        raise WattprintError(f"Cannot read {path} ({error.strerror}); {remedy}.") from error
    except UnicodeError as error:
        raise WattprintError(f"{path.name} is not UTF-8 text; save it in that encoding.") from error


def parse_home(text: str, source: str, folder: Path = Path()) -> Home:
    """The files of measured circuits are looked for in ``folder`` first."""
    try:
        entries = {key.lower(): value for key, value in tomllib.loads(text).items()}
    except tomllib.TOMLDecodeError as error:
        raise WattprintError(f"{source} is not TOML: {error}; correct it.") from error
    try:
        # A later format's keys would pass for mistakes, so the format is checked first.
        if HomeFile(format=entries.get("format", HOME_FORMAT)).format > HOME_FORMAT:
            raise WattprintError(
                f"{source} has a newer format than this Wattprint reads; upgrade it."
            )
        file = HomeFile.model_validate(entries)
    except ValidationError as error:
        raise WattprintError(_as_sentence(error, source)) from error
    loads = [
        Load(None if load.ignore else load.name, load.power_w, load.minutes, load.pattern)
        for load in file.loads
    ]
    location = None
    if file.latitude is not None and file.longitude is not None:
        location = Place(file.latitude, file.longitude)
    return Home(
        timezone=file.timezone,
        tariff=_tariff(file.tariff) if file.tariff else None,
        lacks=tuple(file.lacks),
        loads=tuple(loads),
        find_loads=file.find_loads,
        has=tuple(file.has),
        location=location,
        measured=as_circuits(file.measured, folder),
    )


def _tariff(section: TariffSection) -> Tariff:
    bands = [
        Band(
            name=band.name or f"band {number}",
            price=band.price,
            start=band.start or 0,
            end=band.end or DAY_MINUTES,
            days=band.days,
            months=band.months,
        )
        for number, band in enumerate(section.bands, 1)
    ]
    return Tariff(
        section.price, tuple(bands), section.standing_charge, section.export_price, section.currency
    )


def _as_sentence(error: ValidationError, source: str) -> str:
    # A misspelt key is the cause of the key that is then missing.
    fault = max(error.errors(), key=lambda one: one["type"] == "extra_forbidden")
    title = ""
    place = source
    key = None
    for step in fault["loc"]:
        inner = f"{title}.{step}".lstrip(".")
        if isinstance(step, int):
            place = f"[[{title}]] number {step + 1} of {source}"
        elif inner in SECTIONS:
            title = inner
            place = f"[{title}] of {source}"
        else:
            key = step
            break
    fields = SECTIONS[title].model_fields
    remedies = {field.alias or name: field.description for name, field in fields.items()}
    if key is None and fault["type"] == "value_error":
        return f"{place} {fault['ctx']['error']}."
    if key is None:
        return f"{place} must be a table of keys; see docs/home.md."
    if fault["type"] == "extra_forbidden":
        return f"{place} has the unknown key {key!r}; use {', '.join(remedies)}."
    if fault["type"] == "missing":
        return f"{place} lacks {key}; give it {remedies[key]}."
    return f"{key} in {place} cannot be {fault['input']!r}; give {remedies[key]}."
