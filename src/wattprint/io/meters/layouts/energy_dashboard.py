"""The download of Home Assistant's Energy dashboard: a row a sensor, and a column a period."""

import re

import numpy as np
import pyarrow as pa

from wattprint.errors import WattprintError, option
from wattprint.io.meters.layouts.meter_table import Layout, MeterTable, columns_of
from wattprint.io.tables.numbers import read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.table import Table, Text

_LAYOUT = Layout("Home Assistant Energy dashboard", unit="kwh", kind="intervals", stamp="start")
_HEADER = re.compile(r"(?i)\W*entity_id\W*?([,;\t|])\W*type\W+unit\W+\d")
# Costs, gas and water are left out, and so is what the dashboard calculates from these.
_FLOWS = {
    "grid_consumption": "import kWh",
    "grid_return": "export kWh",
    "solar_production": "solar kWh",
    "battery_in": "battery charge kWh",
    "battery_out": "battery discharge kWh",
}
_NO_FLOWS = ("device", "calculated", "home")
_KWH = {"wh": 0.001, "kwh": 1, "mwh": 1000}


def is_download(text: Text) -> bool:
    return any(map(_HEADER.match, text.head))


def read(text: Text, options: ReadingOptions) -> MeterTable | None:
    header = next(filter(None, map(_HEADER.match, text.head)), None)
    if header is None:
        return None
    rows = [row for row in text.rows(header[1]) if len(row) > 3]
    stamps = next((row[3:] for row in rows if _HEADER.match(",".join(row))), [])
    # All rows are read as one, so that all take a comma in the same way.
    rows = [row for row in rows if row[2].lower() in _KWH and not row[1].startswith("gas")]
    cells = [cell or None for row in rows for cell in (row + [""] * len(stamps))[3:][: len(stamps)]]
    stacked = Table(text.path, columns_of(kWh=pa.array(cells, pa.string())), text)
    values = read_numbers(stacked, "kWh")[0].reshape(len(rows), len(stamps))

    asked = "+".join(filter(None, [options.column, options.export, options.generation_column]))
    sensors_kwh: dict[str, list[np.ndarray]] = {}
    for (entity, kind, unit, *_), own in zip(rows, values, strict=True):
        name = entity if entity and entity in asked.split("+") else _FLOWS.get(kind)
        if not name and not kind.startswith(_NO_FLOWS):
            raise WattprintError(
                f"{text.path.name} has energy of the unknown type {kind!r}; remove that row if "
                "it is no flow of the grid, the panels or a battery."
            )
        if name:
            sensors_kwh.setdefault(name, []).append(own * _KWH[unit.lower()])
    if "import kWh" not in sensors_kwh and not (options.column and options.column in sensors_kwh):
        _require_choice(text, [row[0] for row in rows if row[0]], options)
    columns = {name: _summed(sensors) for name, sensors in sensors_kwh.items()}
    starts = pa.array([stamp or None for stamp in stamps], pa.string())
    return MeterTable(Table(text.path, columns_of(start=starts, **columns)), _LAYOUT)


def _require_choice(text: Text, entities: list[str], options: ReadingOptions) -> None:
    if options.column and set(options.column.split("+")) <= set(entities):
        return
    remedy = "add the grid to the Energy settings and download it again"
    if entities:
        remedy += f", or give {option('column')} one of {', '.join(map(repr, entities[:10]))}"
    raise WattprintError(f"{text.path.name} has no row of electricity from the grid; {remedy}.")


def _summed(sensors_kwh: list[np.ndarray]) -> np.ndarray:
    """A tariff's register, or a sensor that was replaced, has no value while another counts."""
    return np.where(np.isnan(sensors_kwh).all(axis=0), np.nan, np.nansum(sensors_kwh, axis=0))
