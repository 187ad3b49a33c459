"""Circuits and plugs that have readings of their own: which they are, and those readings."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

import pandas as pd

from wattprint.disaggregation.inputs.appliances import OTHER_COLUMNS, kind_of
from wattprint.errors import WattprintError, option
from wattprint.io.meters.reading import Reading, read_sources
from wattprint.io.meters.roles import listed
from wattprint.io.tables.clock import was_read_without_zone
from wattprint.io.tables.names import words
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.units import UnknownUnitError, names_energy, without_unit
from wattprint.timeseries.ordering import in_order
from wattprint.timeseries.plausibility import MOST_POWER_W

Source: TypeAlias = pd.Series | str | os.PathLike[str]
MeasuredLike: TypeAlias = Source | Sequence[Source] | Mapping[str, Source] | pd.DataFrame | None

_LEAST_PEAK_W = 25  # anything less may be in kilowatts
# What people call the circuit of each part. The first that fits holds.
_EVERYDAY_NAMES = {
    "water_heater": r"water ?heat\w*|hot water|immersion|geyser|dhw|electric shower",
    "dishwasher": r"dish ?washer",
    "washing_machine": r"washing machine|washer",
    "tumble_dryer": r"(?<!hair )dr[yi]er",
    "car_charger": r"car|ev|evse|electric vehicle|wallbox",
    "cooling": r"cooling|air ?con\w*|ac(?! (power|energy|in|out))",
    "heating": r"heating|heat ?pump|(storage|space) heaters?|baseboards?",
    "microwave": r"microwave",
    "cooking": r"cooking|cooker|cooktop|stove|oven|hob|range(?! hood)",
    "kettle": r"kettle",
    "fridge": r"fridge|refrigerator|freezer",
}


class Circuit(NamedTuple):
    """A part's name, and its readings or the column or file that has them."""

    name: str
    source: pd.Series | str

    @property
    def column(self) -> str | None:
        """Its column in the meter's own file, unless its readings are elsewhere."""
        if isinstance(self.source, str) and not _is_file(self.source):
            return self.source
        return None


def as_circuits(measured: MeasuredLike, folder: Path = Path()) -> tuple[Circuit, ...]:
    """The circuits that a user lists, in any of the forms of :func:`wattprint.disaggregate`.

    Files are looked for in ``folder`` first.
    """
    if measured is None:
        return ()
    if isinstance(measured, Mapping | pd.DataFrame):
        circuits = [
            Circuit(str(name), _as_source(source, folder)) for name, source in measured.items()
        ]
    elif isinstance(measured, list | tuple):
        circuits = [_as_circuit(one, folder) for one in measured]
    else:
        circuits = [_as_circuit(measured, folder)]
    names = [circuit.name for circuit in circuits]
    for name in names:
        spelled = "_".join(words(name))
        is_taken = spelled in OTHER_COLUMNS or re.fullmatch(r"load_\d+", spelled)
        if is_taken or not spelled or not name.isprintable() or names.count(name) > 1:
            raise WattprintError(
                f"A measured circuit cannot be called {name!r}, which is blank or taken; "
                f"give each a name of its own, as in {option('measured', 'dryer=plug.csv')}."
            )
    return tuple(circuits)


def part_named(name: str, parts: Collection[str]) -> str | None:
    """Which of a model's parts a circuit of this name is."""
    spelled = " ".join(words(name))
    kinds = [kind for kind, ways in _EVERYDAY_NAMES.items() if re.search(rf"\b({ways})\b", spelled)]
    return next((one for one in (name, kind_of(name), *kinds[:1]) if one in parts), None)


def read_circuit(
    circuit: Circuit, readings: pd.Series | pd.DataFrame, zone: object, notes: list[str]
) -> pd.Series:
    """Its watts in time order. ``readings`` are the meter's, and ``zone`` is their clock."""
    if isinstance(circuit.source, pd.Series):
        power_w = circuit.source
    elif circuit.column is None:
        power_w = _read_file(Path(circuit.source), zone, notes)
    else:
        power_w = _column_of(readings, circuit.source)
    if power_w.index.tz is None:
        power_w = power_w.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
    power_w = pd.to_numeric(power_w[power_w.index.notna()], errors="coerce").astype(float)
    # A logger's marker for no reading is far outside what any circuit draws.
    power_w = power_w.where((power_w.abs() <= MOST_POWER_W) & ~power_w.isin([-999, -9999]))
    return in_order(power_w.to_frame("w"), f"The circuit {circuit.name!r}")["w"]


def note_unused(readings: pd.Series | pd.DataFrame, source: str) -> list[str]:
    unused = readings.attrs.get("unused_circuits", [])
    if not unused:
        return []
    return [
        f"{source} has circuits that were not used ({listed(unused)}); "
        f"{option('measured')} makes any of them a part of its own."
    ]


def _is_file(path: str | Path) -> bool:
    # Unlike Path.is_file, this does not fail on a column's name that is too long for a file.
    return os.path.isfile(path)  # noqa: PTH113


def _as_source(source: object, folder: Path) -> pd.Series | str:
    if isinstance(source, os.PathLike) and not Path(source).is_file():
        raise WattprintError(f"There is no file {source}; check {option('measured')}.")
    if isinstance(source, str | os.PathLike):
        return str(folder / source) if _is_file(folder / source) else os.fspath(source)
    if isinstance(source, pd.Series) and isinstance(source.index, pd.DatetimeIndex):
        return source
    raise WattprintError(
        f"{option('measured')} cannot hold this {type(source).__name__}; give a column's name, "
        "a file, or a Series of watts with a DatetimeIndex."
    )


def _as_circuit(given: object, folder: Path) -> Circuit:
    if isinstance(given, Circuit):
        return given
    source = _as_source(given, folder)
    if isinstance(source, pd.Series):
        return Circuit("" if source.name is None else str(source.name), source)
    if _is_file(source):
        return Circuit(Path(source).stem, source)
    name, equals, named_source = source.partition("=")
    if equals:
        return Circuit(name.strip(), _as_source(named_source.strip(), folder))
    return Circuit(without_unit(source).strip(), source)


def _column_of(readings: pd.Series | pd.DataFrame, name: str) -> pd.Series:
    if isinstance(readings, pd.DataFrame) and name in readings:
        return readings[name]
    raise WattprintError(
        f"{name!r} in {option('measured')} is neither a file nor a column of the meter's table; "
        f"read a column with read_flows(..., circuits=[{name!r}])."
    )


def _read_file(path: Path, zone: object, notes: list[str]) -> pd.Series:
    options = ReadingOptions(tz=getattr(zone, "key", None))
    try:
        reading = _read_in_any_unit(path, options, notes)
    except WattprintError as error:
        cause, _, remedy = str(error).rpartition("; ")
        # The reader's options are the meter's, and would not reach this file.
        if not re.search(r"\b(unit|column)\b", remedy):
            raise
        raise WattprintError(
            f"{cause}; give {option('measured')} a file with one series and the unit in its "
            "heading, such as 'power (W)'."
        ) from error
    power_w = reading.flows["aggregate"]
    return power_w.tz_localize(None) if was_read_without_zone(reading.assumptions) else power_w


def _read_in_any_unit(path: Path, options: ReadingOptions, notes: list[str]) -> Reading:
    """A plug's history seldom states its unit, and is then watts or a counter of kWh."""
    try:
        return read_sources([path], options)
    except UnknownUnitError:
        for unit in ("W", "kWh"):
            with suppress(WattprintError):
                reading = read_sources([path], replace(options, unit=unit))
                channel = reading.channels[0]
                fits = (
                    channel.kind == "counter" if unit == "kWh" else not names_energy(channel.name)
                )
                if fits and reading.flows["aggregate"].max() >= _LEAST_PEAK_W:
                    notes.append(f"{path.name} does not say its unit, which was taken as {unit}.")
                    return reading
        raise
