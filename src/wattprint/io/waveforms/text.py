"""Waveforms in text: Tektronix and Rigol oscilloscopes, and plain tables."""

import re
from collections.abc import Sequence
from pathlib import Path

from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.table import Table, read_table
from wattprint.io.waveforms.source import Source, check_fits_in_memory, check_one_file, unit_in
from wattprint.io.waveforms.time_column import (
    TIME_WORDS,
    find_time_column,
    is_sampled_fast,
    mend_elapsed_time,
    space_evenly,
)

_WAVE_WORDS = set("voltage current volt volts amps v i u channel ch1 ch2 ch3 ch4".split())
_DERIVED_COLUMN = re.compile("peak detect|rms", re.IGNORECASE)


def holds_waveforms(table: Table) -> bool:
    """Whether a table is samples of waves, and not readings of power or rows of features."""
    is_rigol = any(row[:2] == ["X", "CH1"] for row in table.preamble)
    if is_rigol or _is_one_channel(table):
        return True
    headings = [set(words(name)) for name, column in table.columns.items() if is_numeric(column)]
    wave_count = sum(bool(heading & _WAVE_WORDS) for heading in headings)
    # "column" is in the names that the table's reader gives to unnamed columns.
    expected_words = _WAVE_WORDS | TIME_WORDS | {"column"}
    has_no_others = all(heading & expected_words for heading in headings)
    return wave_count >= 2 and (has_no_others or is_sampled_fast(table))


def open_text(paths: Sequence[Path]) -> Source:
    check_fits_in_memory(paths[0], sum(path.stat().st_size for path in paths))
    table = mend_elapsed_time(read_table(paths[0]))
    if _is_one_channel(table):
        return _open_a_file_a_channel(paths)
    check_one_file(paths)
    return _open_a_column_a_channel(table)


def _open_a_column_a_channel(table: Table) -> Source:
    time_name = find_time_column(table)
    # An oscilloscope's settings are rows of a key and then a cell for each channel.
    settings = {row[0].lower(): row[1:] for row in table.preamble}
    rigol_names = settings.get("x")
    waves = {}
    units = []
    for place, (name, column) in enumerate(table.columns.items()):
        if name == time_name or not is_numeric(column) or _DERIVED_COLUMN.search(name):
            continue
        channel = name if rigol_names is None else rigol_names[place - 1]
        waves[channel] = read_numbers(table, name)[0]
        stated_unit = settings.get("vertical units", [])[place - 1 : place]
        units.append(unit_in(" ".join([name, *stated_unit])))

    rate_hz = None
    if "increment" in map(str.lower, rigol_names or []):
        rate_hz = _rate_hz(settings["sequence"][-1])
    elif "sample interval" in settings:
        rate_hz = _rate_hz(settings["sample interval"][0])
    elif time_name:
        rate_hz, waves = space_evenly(table, time_name, waves)
    return Source.of_columns(waves, units, rate_hz)


def _is_one_channel(table: Table) -> bool:
    first_column = next(iter(table.columns.values()))
    return str(first_column[0]).lower() == "record length"


def _open_a_file_a_channel(paths: Sequence[Path]) -> Source:
    """Tektronix files that hold their settings beside their samples. One finds its siblings."""
    if len(paths) == 1:
        pattern = re.sub(r"(?i)(ch)\d(?=\.\w+$)", r"\1[1-4]", paths[0].name)
        paths = sorted(paths[0].parent.glob(pattern)) or paths
    waves = {}
    units = []
    for path in paths:
        table = read_table(path)
        key_column, value_column, _, _, sample_column = list(table.columns)[:5]
        keys = table.columns[key_column][:30].to_pylist()
        values = table.columns[value_column][:30].to_pylist()
        settings = dict(zip(keys, values, strict=True))
        waves[settings["Source"]] = read_numbers(table, sample_column)[0]
        units.append(settings["Vertical Units"])
    return Source.of_columns(waves, units, _rate_hz(settings["Sample Interval"]))


def _rate_hz(period_s: str) -> float:
    return 1 / float(period_s.replace(",", "."))
