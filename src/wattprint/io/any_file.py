"""Opening a file whose kind the user has not said."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.meters.home_assistant.recorder import is_database
from wattprint.io.meters.layouts.opening import has_own_format
from wattprint.io.meters.reading import read_sources
from wattprint.io.meters.roles import find_roles
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import is_numeric, numeric_columns, read_numbers, without_sentinels
from wattprint.io.tables.options import PathLike, ReadingOptions, as_paths
from wattprint.io.tables.table import Table, read_table
from wattprint.io.tables.units import POWER_UNITS, UNITS, stated_unit, unit_of
from wattprint.io.waveforms import plaid, text
from wattprint.io.waveforms.capture import Capture, read_capture
from wattprint.io.waveforms.formats import BINARY_FORMATS

_ELAPSED_NAMES = (["time", "s"], ["t", "s"], ["seconds"], ["elapsed", "s"], ["time"], ["t"])


def read_power_or_capture(
    path: PathLike | Sequence[PathLike],
    *,
    tz: str | None = None,
    unit: str | None = None,
    column: str | None = None,
    stamp: str | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    export: str | None = None,
    generation: PathLike | None = None,
    battery: str | None = None,
    voltage_scale: float | None = None,
    current_scale: float | None = None,
    rate_hz: float | None = None,
    voltage_channel: str | None = None,
    current_channel: str | None = None,
) -> pd.Series | Capture:
    """Read whatever :func:`detect_events` can search: waveforms, or power by date or elapsed time.

    Parameters
    ----------
    path : path or list of paths
        A capture, or the files of one meter.
    tz, unit, column, stamp, date_order, kind, export, generation, battery : optional
        As in :func:`read_meter`.
    voltage_scale, current_scale, rate_hz, voltage_channel, current_channel : optional
        As in :func:`read_capture`. Giving any of them says that the file is a capture.

    Returns
    -------
    pandas.Series or Capture
        Watts by time, or by the time since the start if the file counts seconds; or a capture.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> pd.DataFrame({"time_s": [0, 1, 2], "kW": [0.1, 0.1, 2.0]}).to_csv("log.csv", index=False)
    >>> wattprint.read_power_or_capture("log.csv").tolist()
    [100.0, 100.0, 2000.0]
    """
    paths = as_paths(path)
    options = ReadingOptions(tz, unit, column, stamp, date_order, kind, export, generation, battery)
    if not any([voltage_scale, current_scale, rate_hz, voltage_channel, current_channel]):
        power_w = _power_unless_capture(paths, options)
        if power_w is not None:
            return power_w
    return read_capture(
        paths,
        voltage_scale=voltage_scale,
        current_scale=current_scale,
        rate_hz=rate_hz,
        voltage_channel=voltage_channel,
        current_channel=current_channel,
    )


def table_unless_capture(paths: Sequence[Path]) -> Table | None:
    """The first file as a table, or None if it holds waveforms."""
    if paths[0].suffix.lower() in BINARY_FORMATS or plaid.describe_record(paths[0]):
        return None
    table = read_table(paths[0], heading="file")
    return None if text.holds_waveforms(table) else table


def _power_unless_capture(paths: Sequence[Path], options: ReadingOptions) -> pd.Series | None:
    may_be_meter = paths[0].suffix.lower() not in BINARY_FORMATS
    if may_be_meter and (is_database(paths[0]) or has_own_format(paths[0])):
        return read_sources(paths, options).flows["aggregate"]
    table = table_unless_capture(paths)
    if table is None:
        return None
    elapsed = _elapsed_column(table) if len(paths) == 1 else None
    if elapsed:
        return _power_by_elapsed_time(table, elapsed, options)
    return read_sources([table, *paths[1:]], options).flows["aggregate"]


def _elapsed_column(table: Table) -> str | None:
    """The column of seconds since the start: too small to be days or seconds since any epoch."""
    for name, column in table.columns.items():
        if words(name) in _ELAPSED_NAMES and is_numeric(column):
            time_s = read_numbers(table, name)[0]
            says_seconds = name.lower().endswith("s")
            if np.nanmin(time_s) < 30_000 or (says_seconds and np.nanmax(time_s) < 5e8):
                return name
    return None


def _power_by_elapsed_time(table: Table, elapsed: str, options: ReadingOptions) -> pd.Series:
    source = table.path.name
    time_s = read_numbers(table, elapsed)[0]
    power_w = np.zeros(len(time_s))
    notes: list[str] = []
    for name in find_roles(source, numeric_columns(table, [elapsed]), options).meter:
        values, in_cells = read_numbers(table, name)
        values = without_sentinels(values)
        usual_unit = "w" if words(name) == ["aggregate"] else None
        unit = in_cells or options.unit or stated_unit(name) or usual_unit
        unit = unit or unit_of(table, name, values, notes)
        if unit not in POWER_UNITS:
            raise WattprintError(
                f"Column {name!r} of {source} holds energy; give power, or real dates."
            )
        power_w += values * UNITS[unit]
    wait_s = np.diff(time_s)
    if (wait_s < 0).any() or np.mean(wait_s == 0) > 0.3:
        raise WattprintError(f"Column {elapsed!r} of {source} starts over; give one recording.")
    readings = pd.Series(power_w, pd.to_timedelta(time_s, unit="s"))[~np.isnan(time_s)]
    readings.attrs = {"source": source, "assumptions": notes}
    return readings
