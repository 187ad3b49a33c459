"""Waveforms in text: Tektronix and Rigol oscilloscopes, and plain tables."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.table import Table, read_table
from wattprint.io.tables.units import words
from wattprint.io.waveforms.binary import check_fits_in_memory
from wattprint.io.waveforms.source import Source, unit_in

_TIME_WORDS = {"time", "timestamp", "t", "x", "second", "seconds", "sequence"}
_PER_SECOND = {"ms": 1e3, "us": 1e6}
_WAVE_WORDS = {
    "voltage",
    "current",
    "volt",
    "volts",
    "amps",
    "v",
    "i",
    "u",
    "channel",
    "ch1",
    "ch2",
    "ch3",
    "ch4",
}


def holds_waveforms(table: Table) -> bool:
    """Whether a table is samples of waves, and not readings of power or rows of features."""
    if _is_one_channel(table) or any(row[:2] == ["X", "CH1"] for row in table.preamble):
        return True
    parts = [set(words(name)) for name, column in table.columns.items() if is_numeric(column)]
    others = [
        part for part in parts if not part & (_WAVE_WORDS | _TIME_WORDS) and "column" not in part
    ]
    waves = sum(bool(part & _WAVE_WORDS) for part in parts)
    return waves >= 2 and (not others or _is_sampled_fast(table))


def _is_sampled_fast(table: Table) -> bool:
    for name in filter(partial(_is_time, table), table.columns):
        start = replace(table, columns={name: table.columns[name][:100]})
        return bool(
            len(time_s := _seconds(start, name)) > 1 and 0 < np.ptp(time_s) < 2e-3 * len(time_s)
        )
    return False


def _is_time(table: Table, name: str) -> bool:
    return bool(_TIME_WORDS & set(words(name))) and is_numeric(table.columns[name])


def _seconds(table: Table, name: str) -> np.ndarray:
    per_second = next((_PER_SECOND[word] for word in words(name) if word in _PER_SECOND), 1)
    return read_numbers(table, name)[0] / per_second


def open_text(paths: Sequence[Path]) -> Source:
    check_fits_in_memory(paths[0], sum(path.stat().st_size for path in paths))
    table = _mend_elapsed_time(read_table(paths[0]))
    if _is_one_channel(table):
        # This kind of oscilloscope saves each channel in a file of its own.
        pattern = re.sub(r"(?i)(ch)\d(?=\.\w+$)", r"\1[1-4]", paths[0].name)
        paths = paths if len(paths) > 1 else sorted(paths[0].parent.glob(pattern)) or paths
        return _one_file_a_channel([read_table(path) for path in paths])
    if len(paths) > 1:
        raise WattprintError(f"{paths[0].name} is a whole capture; give one such file at a time.")

    names = [name for name, column in table.columns.items() if is_numeric(column)]
    time_name = next((name for name in names if _is_time(table, name)), None)
    settings = {row[0].lower(): row[1:] for row in table.preamble}
    columns, units = {}, []
    for place, name in enumerate(table.columns):
        if name in names and name != time_name and not re.search("peak detect|rms", name.lower()):
            stated = settings.get("vertical units", [])[place - 1 : place]
            units.append(unit_in(" ".join([name, *stated])))
            columns[settings["x"][place - 1] if "x" in settings else name] = read_numbers(
                table, name
            )[0]

    rate_hz = None
    if "increment" in map(str.lower, settings.get("x", [])):
        rate_hz = 1 / _number(settings["sequence"][-1])
    elif "sample interval" in settings:
        rate_hz = 1 / _number(settings["sample interval"][0])
    elif time_name:
        rate_hz, columns = _evenly_spaced(table, time_name, columns)
    return Source.of_columns(columns, units, rate_hz)


def _mend_elapsed_time(table: Table) -> Table:
    """A power analyser writes "0d - 00:00:01,000065100", whose comma shifts every column."""
    stamps, nanoseconds, *waves = table.columns.values()
    if not re.fullmatch(r"\d+d - [\d:]+", str(stamps[0])):
        return table
    whole_s = pd.to_timedelta(stamps.to_pandas().str.replace("d -", " days")).dt.total_seconds()
    time_s = pa.chunked_array([whole_s + nanoseconds.cast(pa.float64()).to_numpy() / 1e9])
    return replace(
        table, columns={"time": time_s, **dict(zip(list(table.columns)[1:], waves, strict=False))}
    )


def _number(text: str) -> float:
    return float(text.replace(",", "."))


def _evenly_spaced(
    table: Table, name: str, columns: dict[str, np.ndarray]
) -> tuple[float, dict[str, np.ndarray]]:
    """The rate that a time column shows, and the waves at that rate with NaN for lost samples."""
    time_s = _seconds(table, name)
    time_s, columns = (
        time_s[~np.isnan(time_s)],
        {key: wave[~np.isnan(time_s)] for key, wave in columns.items()},
    )
    span_s, step_s = time_s[-1] - time_s[0], np.median(np.diff(time_s))
    # A millisecond allows for rounded stamps, and is too little to hide a lost cycle.
    if span_s > 0 and np.abs(time_s - np.linspace(time_s[0], time_s[-1], len(time_s))).max() < 1e-3:
        return float((len(time_s) - 1) / span_s), columns
    if (np.diff(time_s) < 0).any() or not 0 < span_s < 10 * len(time_s) * step_s:
        raise WattprintError(
            f"Column {name!r} of {table.path.name} goes back or is mostly gaps; "
            "export one unbroken capture."
        )
    even_s = np.arange(time_s[0], time_s[-1], step_s)
    lost = np.diff(time_s, append=time_s[-1])[time_s.searchsorted(even_s, "right") - 1] > 3 * step_s
    return float(1 / step_s), {
        key: np.where(lost, np.nan, np.interp(even_s, time_s, wave))
        for key, wave in columns.items()
    }


def _is_one_channel(table: Table) -> bool:
    return str(next(iter(table.columns.values()))[0]).lower() == "record length"


def _one_file_a_channel(tables: Sequence[Table]) -> Source:
    columns, units = {}, []
    for table in tables:
        keys, values, _, _, samples = list(table.columns)[:5]
        cells = (table.columns[name][:30].to_pylist() for name in (keys, values))
        settings = dict(zip(*cells, strict=True))
        columns[settings["Source"]] = read_numbers(table, samples)[0]
        units.append(settings["Vertical Units"])
    return Source.of_columns(columns, units, 1 / _number(settings["Sample Interval"]))
