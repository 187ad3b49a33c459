"""Opening a file whose kind the user has not said."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.meters.channels import is_vendors_own
from wattprint.io.meters.reading import read_sources
from wattprint.io.meters.roles import find_roles
from wattprint.io.tables.columns import numeric_columns
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.table import Table, read_table
from wattprint.io.tables.units import POWER_UNITS, UNITS, stated_unit, unit_of, words
from wattprint.io.waveforms import plaid, text
from wattprint.io.waveforms.capture import BINARY_FORMATS, Capture, read_capture

_ELAPSED_NAMES = (["time", "s"], ["t", "s"], ["seconds"], ["elapsed", "s"], ["time"], ["t"])


def read_power_or_capture(
    paths: Sequence[Path], options: ReadingOptions, capture_options: Mapping[str, Any]
) -> pd.Series | Capture:
    if any(capture_options.values()):
        return read_capture(paths, **capture_options)
    if paths[0].suffix.lower() not in BINARY_FORMATS and is_vendors_own(paths[0]):
        return read_sources(paths, options).flows["aggregate"]
    table = table_unless_capture(paths)
    if table is None:
        return read_capture(paths, **capture_options)
    elapsed = _elapsed_power(table, options) if len(paths) == 1 else None
    return (
        read_sources([table, *paths[1:]], options).flows["aggregate"]
        if elapsed is None
        else elapsed
    )


def table_unless_capture(paths: Sequence[Path]) -> Table | None:
    """The first file as a table, or None if it holds waveforms."""
    if paths[0].suffix.lower() in BINARY_FORMATS or plaid.describe_record(paths[0]):
        return None
    table = read_table(paths[0], heading="file")
    return None if text.holds_waveforms(table) else table


def _elapsed_power(table: Table, options: ReadingOptions) -> pd.Series | None:
    """Watts by time since the start, if the table counts seconds and has no dates."""
    for name, column in table.columns.items():
        if words(name) in _ELAPSED_NAMES and is_numeric(column):
            time_s = read_numbers(table, name)[0]
            if np.nanmin(time_s) < 30_000 or (
                name.lower().endswith("s") and np.nanmax(time_s) < 5e8
            ):
                notes: list[str] = []
                power_w = np.zeros(len(time_s))
                for part in find_roles(
                    table.path.name, numeric_columns(table, [name]), options
                ).meter:
                    values, in_cells = read_numbers(table, part)
                    unit = (
                        in_cells
                        or options.unit
                        or stated_unit(part)
                        or (
                            "w"
                            if words(part) == ["aggregate"]
                            else unit_of(table, part, values, notes)
                        )
                    )
                    if unit not in POWER_UNITS:
                        raise WattprintError(
                            f"Column {part!r} of {table.path.name} holds energy; give power, "
                            "or real dates."
                        )
                    power_w += values * UNITS[unit]
                if (np.diff(time_s) < 0).any() or np.mean(np.diff(time_s) == 0) > 0.3:
                    raise WattprintError(
                        f"Column {name!r} of {table.path.name} starts over; give one recording."
                    )
                readings = pd.Series(power_w, pd.to_timedelta(time_s, unit="s"))[~np.isnan(time_s)]
                readings.attrs = {"source": table.path.name, "assumptions": notes}
                return readings
    return None
