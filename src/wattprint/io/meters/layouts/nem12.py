"""Australia's NEM12: a record for each channel, then one for each of its days."""

import csv
import logging
import re
from typing import Any

import numpy as np

from wattprint.errors import WattprintError
from wattprint.io.meters.layouts.meter_table import Layout, MeterTable, columns_of
from wattprint.io.tables.table import Table, Text

_CHANNEL = re.compile(r'"?200"?([,;\t]).*\1"?[kmw]?(wh|varh|vah)"?\1', re.IGNORECASE)
_KWH_A_UNIT = {"wh": 1e-3, "kwh": 1, "mwh": 1e3}
_MINUTES_A_DAY = 1440
_LAYOUT = Layout("NEM12", kind="intervals", zone="Etc/GMT-10")


def first_channel(text: Text) -> re.Match[str] | None:
    return next(filter(None, map(_CHANNEL.match, text.head[:10])), None)


def read(text: Text) -> MeterTable | None:
    channel = first_channel(text)
    if not channel:
        return None
    from nemreader.nem_reader import parse_nem12_rows

    # Retailers leave out the first and last records, of which the library would warn.
    logging.getLogger("nemreader").setLevel(logging.CRITICAL)
    lines = (line.lstrip("\ufeff") for line in text.lines())
    rows = [
        [cell.replace(",", ".").upper() for cell in row]
        for row in csv.reader(lines, delimiter=channel[1])
        if row[:1] in (["200"], ["300"], ["400"])
    ]
    notes = ["NEM12 keeps Australian market time, UTC+10 all year."]
    try:
        meters = parse_nem12_rows(_latest_days(rows, notes)).readings
    except (ValueError, AttributeError, IndexError, ZeroDivisionError) as error:
        raise WattprintError(
            f"{text.path.name} is a damaged NEM12 file; download it again."
        ) from error
    # E is taken from the grid and B is sent to it; other channels are reactive.
    readings = [
        (f"{'export' if suffix[0] == 'B' else 'import'} {suffix}", one)
        for channels in meters.values()
        for suffix, own in channels.items()
        if suffix[:1] in ("E", "B")
        for one in own
    ]
    if not readings:
        raise WattprintError(
            f"{text.path.name} has no import or export readings; download the detailed report."
        )
    if len(meters) > 1:
        raise WattprintError(
            f"{text.path.name} holds {len(meters)} connections' energy channels; "
            "download those of one NMI."
        )
    registers, own = zip(*readings, strict=True)
    columns = columns_of(
        start=[one.t_start for one in own],
        end=[one.t_end for one in own],
        register=registers,
        kwh=np.array([_energy_kwh(one) for one in own]),
    )
    return MeterTable(Table(text.path, columns), _LAYOUT, tuple(notes))


def _latest_days(rows: list[list[str]], notes: list[str]) -> list[list[str]]:
    """The records at their full length, less each day that a later revision replaces."""
    days: dict[tuple[str, ...], tuple[str, list[list[str]]]] = {}
    channel: list[str] = []
    records: list[list[str]] = []
    replaced = 0
    for row in rows:
        if row[0] == "200":
            channel = _padded(row, 10)
        elif row[0] == "400":
            records.append(_padded(row, 6))
        else:
            count = _MINUTES_A_DAY // int(channel[8])
            if len(row) < 2 + count or any(cell[:1].isalpha() for cell in row[2 : 2 + count]):
                raise ValueError("A day lacks some of its readings.")
            # Some distributors leave out the fields after the quality.
            row = _padded(row, count + 7)
            records = [channel, row]
            day = (channel[1], channel[4], channel[6], row[1])
            # An update's time decides; without one, actual readings outrank substitutes.
            rank = f"{row[count + 5]:0<14}{row[count + 2][:1] not in ('E', 'S', 'N')}"
            replaced += day in days and days[day][1][1] != row
            if day not in days or rank >= days[day][0]:
                days[day] = (rank, records)
    if replaced:
        notes.append(f"Days that were revised, and count by their latest record: {replaced:,}.")
    return [record for _, own in days.values() for record in own]


def _padded(row: list[str], length: int) -> list[str]:
    return row + [""] * (length - len(row))


def _energy_kwh(reading: Any) -> float:
    if reading.read_value is None or reading.quality_method[:1] == "N":  # N stands for null
        return np.nan
    return reading.read_value * _KWH_A_UNIT.get(reading.uom.lower(), np.nan)
