"""What vendors' tables mean and do not say. Any other table is read by its column names."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError, option
from wattprint.io.meters.layouts.meter_table import Layout, MeterTable
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.table import Table, is_text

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
_WINDOW_FUNCTIONS = ("mean", "median", "sum", "integral", "spread", "min", "max")
_NO_USE = ("geen verbruik", "no consumption", "pas de consommation")


@dataclass(frozen=True)
class Vendor:
    """``header`` is sought in the column names, written as lower-case words between bars.

    ``renamed`` maps a pattern for a whole name, in that spelling, to a name that says what the
    column is. ``mend`` does whatever else the table needs, and ``adapt`` fits the layout to
    what the file says of itself.
    """

    layout: Layout
    header: str
    renamed: dict[str, str] = field(default_factory=dict)
    mend: Callable[[Table, ReadingOptions], Table] | None = None
    adapt: Callable[[Table, Layout], Layout] | None = None


def _require_load_curve(table: Table, _: ReadingOptions) -> Table:
    titles = " ".join(cell for row in table.preamble for cell in row).lower()
    if "type de donn" in titles and "courbe de charge" not in titles:
        raise WattprintError(
            f"{table.path.name} is an Enedis export of another kind; export the 'Courbe de charge'."
        )
    return table


def _with_enedis_directions(table: Table, _: ReadingOptions) -> Table:
    """PA is active power and PRI and PRC are reactive; CONS is taken and PROD is sent out."""
    named = {_spelled(name): column for name, column in table.columns.items()}
    own = ("horodate", "valeur", "unité", "unite")
    columns = {name: column for name, column in table.columns.items() if _spelled(name) in own}
    if "grandeur métier" in named:
        is_sent = pc.starts_with(named["grandeur métier"], "PROD")
        columns["register"] = pc.if_else(is_sent, "export", "import")
    table = replace(table, columns=columns)
    if "grandeur physique" in named:
        table = table.keep_rows(pc.is_in(named["grandeur physique"], pa.array(["PA", "EA"])))
    return table


def _influx_layout(table: Table, layout: Layout) -> Layout:
    """Flux's aggregateWindow stamps each window's end, and a result is named after its function."""
    results = [row[1] for row in table.preamble if len(row) > 1 and row[0] == "#default"]
    if "result" in table.columns:
        results += table.columns["result"][:1].drop_null().to_pylist()
    return replace(layout, stamp="end") if set(results) & set(_WINDOW_FUNCTIONS) else layout


def _without_annotations(table: Table, _: ReadingOptions) -> Table:
    is_comment = pc.starts_with(next(iter(table.columns.values())), "#").fill_null(False)
    table = table.keep_rows(pc.invert(is_comment))
    own = ("column 1", "result", "table", "start", "stop")
    return table.keep_columns(name for name in table.columns if _spelled(name) not in own)


def _with_zeros_for_no_use(table: Table, _: ReadingOptions) -> Table:
    """The status says why a volume is empty."""
    columns = dict(table.columns)
    for status in [column for name, column in columns.items() if "status" in name.lower()]:
        if not is_text(status):
            continue
        unused = pc.is_in(pc.utf8_lower(status), pa.array(_NO_USE))
        for name in [name for name in columns if "volume" in words(name)]:
            zero = pa.scalar(0).cast(columns[name].type)
            columns[name] = pc.if_else(unused, columns[name].fill_null(zero), columns[name])
    return replace(table, columns=columns)


def _cross_check(table: Table, options: ReadingOptions) -> Table:
    """Some of these files hold energies far too small for the least power in the same row."""
    if options.column:
        return table
    named = {"_".join(words(name)): name for name in table.columns}
    for prefix in ("a_", "b_", "c_", ""):
        if f"{prefix}min_act_power" not in named:
            continue
        least_w = read_numbers(table, named[f"{prefix}min_act_power"])[0]
        energy_wh = read_numbers(table, named[f"{prefix}total_act_energy"])[0]
        drawing = least_w > 50
        if drawing.any() and np.median(60 * energy_wh[drawing] / least_w[drawing]) < 0.5:
            peaks = "+".join(name for key, name in named.items() if key.endswith("max_act_power"))
            raise WattprintError(
                f"The energies in {table.path.name} are too small for the power in the same rows; "
                f"export it again, or use each minute's peak with {option('column', peaks)} "
                f"{option('unit', 'W')}."
            )
    return table


LONDON_TRIAL = Layout(
    "London smart-meter trial", unit="kwh", stamp="end", kind="intervals", zone="UTC"
)
VENDORS = (
    Vendor(
        Layout("Home Assistant history", kind="changes"),
        r"^entity id\|state\|last (changed|updated)",
    ),
    Vendor(
        Layout("Shelly Pro", kind="intervals"),
        r"total act energy",
        renamed={
            r"([abc] |)total act energy": r"\1import Wh",
            r"([abc] |)total act ret energy": r"\1export Wh",
        },
        mend=_cross_check,
    ),
    Vendor(Layout("Shelly", kind="intervals"), r"^date time utc\|active energy wh"),
    Vendor(Layout("Emporia Vue", date_order="mdy"), r"^time bucket"),
    Vendor(
        Layout("InfluxDB"),
        r"\|time\|.*value.*\|(field|measurement)",
        mend=_without_annotations,
        adapt=_influx_layout,
    ),
    Vendor(
        Layout("DSMR-reader", unit="kwh", kind="intervals"),
        r"(\|(electricity|elektriciteit) [12][^|]*){4}",
        renamed={
            r"\w+ ([12]) (returned|terug\w*).*": r"export T\1",
            r"ele[ck]tri\w+ ([12]).*": r"import T\1",
        },
    ),
    Vendor(
        Layout("SDG&E Green Button", unit="kwh", kind="intervals", date_order="mdy"),
        r"start time\|duration\|consumption\|generation",
        renamed={"consumption": "import", "generation": "export", "duration": "duration minutes"},
    ),
    Vendor(
        Layout("PG&E Green Button", kind="intervals", date_order="mdy"),
        r"^type\|date\|start time\|end time",
    ),
    Vendor(Layout("n3rgy", stamp="end", kind="intervals"), r"timestamp utc\|.*energy ?consumption"),
    Vendor(Layout("Enedis", unit="w", stamp="end"), r"^horodate\|valeur", mend=_require_load_curve),
    Vendor(
        Layout("Enedis", stamp="end"),
        r"^identifiant prm\|.*\|horodate\|valeur\|(.*\|)?pas\b",
        mend=_with_enedis_directions,
    ),
    Vendor(
        Layout("Fluvius", kind="intervals", date_order="dmy"),
        r"^(van datum|from date)\|.*register\|volume",
        mend=_with_zeros_for_no_use,
    ),
    Vendor(
        Layout("UCI household", unit="kw", date_order="dmy"),
        r"global active power",
        renamed={r"sub metering (\d)": r"Sub_metering_\1 (Wh)"},
    ),
    Vendor(LONDON_TRIAL, r"^lclid\|"),
)
_ANY_TABLE = Vendor(Layout(), "")


def vendor_of(table: Table) -> Vendor:
    header = "|".join(map(_spelled, table.columns))
    return next((vendor for vendor in VENDORS if re.search(vendor.header, header)), _ANY_TABLE)


def declare(table: Table, options: ReadingOptions) -> MeterTable:
    """The table with its vendor's meaning, if it has a known one."""
    if (
        "column_2" in table.columns
        and len(table.columns) in _SHELLY_HEADERS
        and _steps_by_a_minute(table)
    ):
        names = _SHELLY_HEADERS[len(table.columns)]
        table = replace(table, columns=dict(zip(names, table.columns.values(), strict=True)))
    vendor = vendor_of(table)
    layout = vendor.adapt(table, vendor.layout) if vendor.adapt else vendor.layout
    if vendor.mend:
        table = vendor.mend(table, options)
    # A column that the user asks for keeps the name by which it was asked for.
    chosen = [words(part) for part in options.column.split("+")] if options.column else []
    columns = {
        name if words(name) in chosen else _renamed(name, vendor): column
        for name, column in table.columns.items()
    }
    notes: tuple[str, ...] = ()
    if table.text and b"Limit exceeded" in table.text.tail():
        notes = ("The export stopped at its limit of lines, so later readings are missing.",)
    return MeterTable(replace(table, columns=columns), layout, notes)


def _spelled(name: str) -> str:
    return " ".join(words(name))


def _renamed(name: str, vendor: Vendor) -> str:
    for pattern, replacement in vendor.renamed.items():
        match = re.fullmatch(pattern, _spelled(name))
        if match:
            return match.expand(replacement)
    return name


def _steps_by_a_minute(table: Table) -> bool:
    cells = [str(cell) for cell in table.columns["column_1"][:2].to_pylist()]
    return len(cells) == 2 and all(map(str.isdigit, cells)) and int(cells[1]) - int(cells[0]) == 60
