"""Australia's NEM12: a record for each channel, then one for each of its days."""

import csv
import logging
import re

import numpy as np

from wattprint.errors import WattprintError
from wattprint.io.meters.export import Export, columns_of
from wattprint.io.tables.table import Table, Text

_CHANNEL = re.compile(r'"?200"?([,;\t]).*\1"?[kmw]?(wh|varh|vah)"?\1', re.IGNORECASE)
_KWH_A_UNIT = {"wh": 1e-3, "kwh": 1, "mwh": 1e3}
_MARKET_CLOCK = "Etc/GMT-10"


def first_channel(text: Text) -> re.Match[str] | None:
    return next((match for line in text.head[:10] if (match := _CHANNEL.match(line))), None)


def read(text: Text) -> Export | None:
    if not (channel := first_channel(text)):
        return None
    from nemreader.nem_reader import parse_nem12_rows

    # Retailers leave out the first and last records, of which the library would warn.
    logging.getLogger("nemreader").setLevel(logging.CRITICAL)
    rows = [
        [cell.replace(",", ".").upper() for cell in row]
        for row in csv.reader(
            (line.lstrip("\ufeff") for line in text.lines()), delimiter=channel[1]
        )
        if row[:1] in (["200"], ["300"], ["400"])
    ]
    try:
        meters = parse_nem12_rows(rows).readings
    except (ValueError, AttributeError, ZeroDivisionError) as error:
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
    if len(meters) > 1 or not readings:
        raise WattprintError(
            f"{text.path.name} holds {len(meters)} connections' energy channels; "
            "download those of one NMI."
            if readings
            else f"{text.path.name} has no import or export readings; download the detailed report."
        )
    registers, own = zip(*readings, strict=True)
    columns = columns_of(
        start=[one.t_start for one in own],
        end=[one.t_end for one in own],
        register=registers,
        kwh=np.array(
            [
                np.nan
                if one.read_value is None or one.quality_method[:1] == "N"
                else one.read_value * _KWH_A_UNIT.get(one.uom.lower(), np.nan)
                for one in own
            ]
        ),
    )
    note = "NEM12 keeps Australian market time, UTC+10 all year."
    return Export(
        Table(text.path, columns), "NEM12", kind="intervals", clock=_MARKET_CLOCK, notes=(note,)
    )
