"""What vendors' tables mean and do not say. Any other table is read by its column names."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.meters.export import Export
from wattprint.io.tables.numbers import read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import words

_SHELLY_FIELDS = (
    "total_act_energy fund_act_energy total_act_ret_energy fund_act_ret_energy lag_react_energy "
    "lead_react_energy max_act_power min_act_power max_aprt_power min_aprt_power max_voltage "
    "min_voltage avg_voltage max_current min_current avg_current"
).split()
_SHELLY_HEADERS = {
    52: [
        "timestamp",
        *(f"{p}_{name}" for p in "abc" for name in _SHELLY_FIELDS),
        "n_max_current",
        "n_min_current",
        "n_avg_current",
    ],
    15: ["timestamp", *(name for name in _SHELLY_FIELDS if "fund" not in name)],
}


@dataclass(frozen=True)
class Vendor:
    """``header`` is sought in the column names, written as lower-case words between bars.

    ``renamed`` maps a pattern for a whole name, in that spelling, to a name that says what the
    column is. ``mend`` does whatever else the table needs.
    """

    layout: str
    header: str
    means: dict[str, Any] = field(default_factory=dict)
    renamed: dict[str, str] = field(default_factory=dict)
    mend: Callable[[Table, ReadingOptions], Table] = lambda table, _: table


def _require_load_curve(table: Table, _: ReadingOptions) -> Table:
    titles = " ".join(cell for row in table.preamble for cell in row).lower()
    if "type de donn" in titles and "courbe de charge" not in titles:
        raise WattprintError(
            f"{table.path.name} is an Enedis export of another kind; export the 'Courbe de charge'."
        )
    return table


def _without_annotations(table: Table, _: ReadingOptions) -> Table:
    table = table.keep_rows(
        pc.invert(pc.starts_with(next(iter(table.columns.values())), "#").fill_null(False))
    )
    own = ("column 1", "result", "table", "start", "stop")
    return replace(
        table, columns={n: c for n, c in table.columns.items() if " ".join(words(n)) not in own}
    )


def _cross_check(table: Table, options: ReadingOptions) -> Table:
    """Some of these exports hold energies far too small for the least power in the same row."""
    named = {"_".join(words(name)): name for name in table.columns}
    for prefix in () if options.column else ("a_", "b_", "c_", ""):
        if f"{prefix}min_act_power" in named:
            least_w, energy_wh = (
                read_numbers(table, named[prefix + n])[0]
                for n in ("min_act_power", "total_act_energy")
            )
            drawing = least_w > 50
            if drawing.any() and np.median(60 * energy_wh[drawing] / least_w[drawing]) < 0.5:
                powers = "+".join(
                    name for key, name in named.items() if key.endswith("max_act_power")
                )
                raise WattprintError(
                    f"The energies in {table.path.name} are too small for the power in the "
                    "same rows; "
                    f"export it again, or use each minute's peak with --column {powers} --unit W."
                )
    return table


VENDORS = (
    Vendor(
        "Home Assistant history", r"^entity id\|state\|last (changed|updated)", {"kind": "changes"}
    ),
    Vendor(
        "Shelly Pro",
        r"total act energy",
        {"kind": "intervals"},
        {
            r"([abc] |)total act energy": r"\1import Wh",
            r"([abc] |)total act ret energy": r"\1export Wh",
        },
        _cross_check,
    ),
    Vendor("Shelly", r"^date time utc\|active energy wh", {"kind": "intervals"}),
    Vendor("Emporia Vue", r"^time bucket", {"date_order": "mdy"}),
    Vendor("InfluxDB", r"\|time\|.*value.*\|(field|measurement)", {}, {}, _without_annotations),
    Vendor(
        "DSMR-reader",
        r"(\|(electricity|elektriciteit) [12][^|]*){4}",
        {"unit": "kwh", "kind": "intervals"},
        {
            r"\w+ ([12]) (returned|terug\w*).*": r"export T\1",
            r"ele[ck]tri\w+ ([12]).*": r"import T\1",
        },
    ),
    Vendor(
        "SDG&E Green Button",
        r"start time\|duration\|consumption\|generation",
        {"unit": "kwh", "kind": "intervals", "date_order": "mdy"},
        {"consumption": "import", "generation": "export", "duration": "duration minutes"},
    ),
    Vendor(
        "PG&E Green Button",
        r"^type\|date\|start time\|end time",
        {"kind": "intervals", "date_order": "mdy"},
    ),
    Vendor("n3rgy", r"timestamp utc\|.*energy ?consumption", {"stamp": "end", "kind": "intervals"}),
    Vendor("Enedis", r"^horodate\|valeur", {"unit": "w", "stamp": "end"}, {}, _require_load_curve),
    Vendor(
        "Fluvius",
        r"^(van datum|from date)\|.*register\|volume",
        {"kind": "intervals", "date_order": "dmy"},
    ),
    Vendor(
        "UCI household",
        r"global active power",
        {"unit": "kw", "date_order": "dmy"},
        {r"sub metering (\d)": r"Sub_metering_\1 (Wh)"},
    ),
    Vendor(
        "London smart-meter trial",
        r"^lclid\|",
        {"unit": "kwh", "stamp": "end", "kind": "intervals", "clock": "UTC"},
    ),
)


def declare(table: Table, options: ReadingOptions) -> Export:
    """The table with its vendor's meaning, if it has a known one."""
    if (
        "column_2" in table.columns
        and len(table.columns) in _SHELLY_HEADERS
        and _steps_by_a_minute(table)
    ):
        table = replace(
            table,
            columns=dict(
                zip(_SHELLY_HEADERS[len(table.columns)], table.columns.values(), strict=True)
            ),
        )
    header = "|".join(" ".join(words(name)) for name in table.columns)
    vendor = next((vendor for vendor in VENDORS if re.search(vendor.header, header)), None)
    if vendor is None:
        return Export(table)
    table, columns = vendor.mend(table, options), dict[str, pa.ChunkedArray]()
    for name, column in table.columns.items():
        spelled = " ".join(words(name))
        matches = (
            match.expand(new)
            for old, new in vendor.renamed.items()
            if (match := re.fullmatch(old, spelled))
        )
        chosen = options.column and words(name) in map(words, options.column.split("+"))
        columns[name if chosen else next(matches, name)] = column
    return Export(replace(table, columns=columns), vendor.layout, **vendor.means)


def _steps_by_a_minute(table: Table) -> bool:
    cells = [str(cell) for cell in table.columns["column_1"][:2].to_pylist()]
    return len(cells) == 2 and all(map(str.isdigit, cells)) and int(cells[1]) - int(cells[0]) == 60
