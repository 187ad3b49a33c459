"""Green Button CSVs in titled blocks, whose rows begin with "A to B": SCE's and SmartHub's."""

import re
from dataclasses import dataclass, field
from itertools import permutations

import numpy as np
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.meters.layouts.meter_table import Layout, MeterTable, columns_of
from wattprint.io.tables.numbers import read_numbers
from wattprint.io.tables.table import Table, Text
from wattprint.io.tables.units import stated_unit

_LAYOUT = Layout("Green Button CSV", kind="intervals", date_order="mdy")
_HEADER = re.compile(
    r'(?i)\W*energy\W+(delivered|received|consumption)\W+time period[ "]*([,;\t|])?'
)
_SPAN = re.compile(r"(?i)(\d.*?)\s+to\s+(\d.*)")
_FLOWS = {"delivered": "import", "received": "export"}
_NOT_ELECTRICITY = re.compile(r"(?i)therm|gallon|cubic|ccf|m3|reactive|var")


@dataclass(eq=False)
class _Series:
    """Blocks of one title that follow on from each other."""

    title: str
    unit: str
    starts: list[str] = field(default_factory=list)
    ends: list[str] = field(default_factory=list)
    cells: list[str | None] = field(default_factory=list)


def is_in_blocks(text: Text) -> bool:
    return any(map(_HEADER.match, text.head))


def read(text: Text) -> MeterTable | None:
    header = next(filter(None, map(_HEADER.match, text.head)), None)
    if header is None:
        return None
    series = _joined(_blocks(text, header[2] or ","))
    if not series:
        raise WattprintError(
            f"{text.path.name} has no electricity readings; download the electric usage."
        )
    cells = pa.array([cell for one in series for cell in one.cells], pa.string())
    values = read_numbers(Table(text.path, columns_of(kWh=cells), text), "kWh")[0]
    lengths = [len(one.cells) for one in series]
    values = values * np.repeat([0.001 if one.unit == "wh" else 1 for one in series], lengths)
    names = _names(series, np.split(values, np.cumsum(lengths)[:-1]))
    registers = np.repeat(names, lengths)
    columns = columns_of(
        start=[start for one in series for start in one.starts],
        end=[end for one in series for end in one.ends],
        register=registers,
        kWh=np.where(registers == "export", np.abs(values), values),
    )
    notes: tuple[str, ...] = ()
    if len(series) > 1 and "import" in names and series[0].title not in _FLOWS:
        notes = (f"By their signs and sums, the blocks were taken as {', '.join(names)}.",)
    table = Table(text.path, columns, text)
    if "export" in names:
        table = table.keep_rows(pa.array(registers != "net"))
    return MeterTable(table, _LAYOUT, notes)


def _blocks(text: Text, separator: str) -> list[_Series]:
    blocks: list[_Series] = []
    for row in text.rows(separator):
        first, second, *_ = [*row, "", ""]
        header = _HEADER.match(first)
        span = _SPAN.fullmatch(first.replace("\u00a0", " "))
        if header:
            unit = "" if _NOT_ELECTRICITY.search(second) else stated_unit(second) or "kwh"
            blocks.append(_Series(header[1].lower(), unit))
        elif span and blocks:
            blocks[-1].starts.append(span[1])
            blocks[-1].ends.append(span[2])
            blocks[-1].cells.append(second or None)
            if len(row) > 2 and row[2].isdigit() and second.lstrip("-").isdigit():
                raise WattprintError(
                    f"The commas at {text.place(first)} both part cells and mark decimals; save "
                    "the file with decimal points."
                )
    return [block for block in blocks if block.cells and block.unit in ("wh", "kwh")]


def _joined(blocks: list[_Series]) -> list[_Series]:
    """A block that goes over the same times again begins another series, unless it is a copy."""
    cells_by_start: dict[_Series, dict[str, str | None]] = {}
    for block in blocks:
        own = dict(zip(block.starts, block.cells, strict=True))
        for series, known in cells_by_start.items():
            is_alike = (series.title, series.unit) == (block.title, block.unit)
            if is_alike and (block.title in _FLOWS or known.keys().isdisjoint(own)):
                series.starts += block.starts
                series.ends += block.ends
                series.cells += block.cells
                known |= own
                break
        else:
            cells_by_start[block] = own
    return list(cells_by_start)


def _names(series: list[_Series], values: list[np.ndarray]) -> list[str]:
    """What the titles say, or else what the signs and the balance of the blocks allow."""
    if len(series) == 1 or all(one.title in _FLOWS for one in series):
        return [_FLOWS.get(one.title, "import") for one in series]
    if sorted(one.title for one in series) == ["consumption", "received"]:
        return [_FLOWS.get(one.title, "import") for one in series]
    totals = [float(np.nansum(own)) for own in values]
    draws = [bool((own > 0).any()) for own in values]
    sends = [bool((own < 0).any()) for own in values]
    flows = ["import", "export", "net"][: len(series)]
    for names in permutations(flows) if len(flows) == len(series) else []:
        taken = names.index("import")
        sent = names.index("export")
        if sends[taken] or not draws[taken] or (sends[sent] and draws[sent]):
            continue
        if "net" not in names:
            fits = not draws[sent]
        else:
            net = names.index("net")
            balance = totals[taken] - abs(totals[sent]) - totals[net]
            # Three blocks above zero may as well be two meters and their sum.
            fits = abs(balance) < 0.01 * totals[taken] and (sends[net] or not draws[sent])
        if fits:
            return list(names)
    return [f"block {number}" for number in range(1, len(series) + 1)]
