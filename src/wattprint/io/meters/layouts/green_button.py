"""Green Button's XML feed, and Southern California Edison's blocks of rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError, option
from wattprint.io.meters.layouts.meter_table import Layout, MeterTable, columns_of
from wattprint.io.tables.table import Table, Text, read_table

MAX_XML_BYTES = 256 << 20
_ATOM = "{http://www.w3.org/2005/Atom}"
_ESPI = "{http://naesb.org/espi}"
_WATT_HOURS = "72"
_FLOWS = {"1": "import", "19": "export", "4": "net"}
_BLOCK_HEADER = re.compile(
    r'"?energy\W+(delivered|received|consumption)\W+time period', re.IGNORECASE
)


def is_feed(text: Text) -> bool:
    return "".join(text.head[:3]).lstrip().startswith("<")


def block_header(text: Text) -> str | None:
    return next((line for line in text.head if _BLOCK_HEADER.match(line)), None)


def read_feed(text: Text) -> MeterTable | None:
    if not is_feed(text):
        return None
    name = text.path.name
    with text.open() as file:
        content = file.read(MAX_XML_BYTES + 1)
    if len(content) > MAX_XML_BYTES:
        raise WattprintError(
            f"{name} is over {MAX_XML_BYTES >> 20} MB of XML; download a year at a time."
        )
    letters = content.replace(b"\0", b"")  # the same in UTF-16
    # Only a document type can define entities, which may swell to gigabytes or name other files.
    if b"<!DOCTYPE" in letters or b"naesb.org/espi" not in letters:
        raise WattprintError(
            f"{name} is XML or a web page, but no Green Button feed; export it as CSV."
        )
    try:
        entries = list(ElementTree.fromstring(content.lstrip()).iter(f"{_ATOM}entry"))
        rows = list(_readings(entries))
        registers, starts, lengths, energies = zip(*rows, strict=True) if rows else ((),) * 4
        columns = columns_of(
            timestamp=pa.array(np.array(starts, np.int64), pa.timestamp("s", "UTC")),
            duration_s=np.array(lengths, float),
            register=registers,
            wh=np.array(energies, float),
        )
    except (ElementTree.ParseError, ValueError, OverflowError) as error:
        raise WattprintError(f"{name} is cut short or damaged; download it again.") from error
    if not rows:
        raise WattprintError(
            f"{name} has no electricity readings in watt-hours; download the electric usage."
        )
    offsets = {part.text for entry in entries for part in entry.iter(f"{_ESPI}tzOffset")}
    note = (
        "The feed states no UTC offset, so its times may be local ones; if so, give "
        f"{option('tz', 'UTC')}."
    )
    layout = Layout("Green Button XML", kind="intervals")
    return MeterTable(Table(text.path, columns), layout, (note,) if offsets == {"0"} else ())


def _links(entry: ElementTree.Element, relation: str) -> set[str]:
    return {
        link.get("href", "") for link in entry.iter(f"{_ATOM}link") if link.get("rel") == relation
    }


def _readings(entries: list[ElementTree.Element]) -> Iterator[tuple[str, str, str, float]]:
    """A block belongs to a meter reading, which names the type that gives its unit and flow."""
    types = _holding(entries, "ReadingType")
    owners = _holding(entries, "MeterReading")
    owners_by_flow: dict[str, list[ElementTree.Element | None]] = {}
    for block in _holding(entries, "IntervalBlock"):
        owner = next((one for one in owners if _owns(one, block)), None)
        reading_type = _type_of(owner, types)
        flow = _FLOWS.get(reading_type.findtext(f".//{_ESPI}flowDirection") or "1")
        if not flow or reading_type.findtext(f".//{_ESPI}uom") != _WATT_HOURS:
            continue
        scale = 10.0 ** int(reading_type.findtext(f".//{_ESPI}powerOfTenMultiplier") or 0)
        # Two meters, or two lengths of interval, must not be added up unasked.
        known = owners_by_flow.setdefault(flow, [])
        if owner not in known:
            known.append(owner)
        register = flow if known[0] is owner else f"second {flow} series {known.index(owner) + 1}"
        for reading in block.iter(f"{_ESPI}IntervalReading"):
            start = next(reading.iter(f"{_ESPI}start"), reading).text or ""
            length = next(reading.iter(f"{_ESPI}duration"), reading).text or ""
            yield register, start, length, float(reading.findtext(f"{_ESPI}value") or "nan") * scale


def _holding(entries: list[ElementTree.Element], tag: str) -> list[ElementTree.Element]:
    return [entry for entry in entries if entry.find(f"{_ATOM}content/{_ESPI}{tag}") is not None]


def _owns(owner: ElementTree.Element, block: ElementTree.Element) -> bool:
    paths = _links(block, "up") | _links(block, "self")
    folders = tuple(f"{own}/" for own in _links(owner, "self"))
    return bool(paths & _links(owner, "related")) or any(path.startswith(folders) for path in paths)


def _type_of(
    owner: ElementTree.Element | None, types: list[ElementTree.Element]
) -> ElementTree.Element:
    related = set() if owner is None else _links(owner, "related")
    for reading_type in types:
        if len(types) == 1 or _links(reading_type, "self") & related:
            return reading_type
    raise ValueError("a block has no reading type")


def read_blocks(text: Text) -> MeterTable | None:
    """Each day has a block of delivered and perhaps of received energy, each with a header."""
    header = block_header(text)
    if not header:
        return None
    table = read_table(text, heading=re.split(r"[,;\t]", header)[0].strip('" \n'))
    title = next(iter(table.columns))
    spans, usage, *_ = table.columns.values()
    starts_block = (
        pc.match_substring_regex(spans, f"(?i)^{_BLOCK_HEADER.pattern}").fill_null(False).to_numpy()
    )
    titles = [title, *spans.filter(pa.array(starts_block)).to_pylist()]
    flows = pa.array(["export" if "received" in one.lower() else "import" for one in titles])
    ends = pc.extract_regex(
        spans, "(?i)^(?P<start>\\d.*?)[\\s\u00a0]+to[\\s\u00a0]+(?P<end>\\d.*?)[\\s\u00a0]*$"
    )
    columns = {
        name: pc.replace_substring(pc.struct_field(ends, name), "\u00a0", " ")
        for name in ("start", "end")
    }
    columns |= {
        "register": pa.chunked_array([flows.take(np.cumsum(starts_block))]),
        "usage kWh": usage,
    }
    table = replace(table, columns=columns).keep_rows(ends.is_valid())
    return MeterTable(table, Layout("SCE Green Button", kind="intervals", date_order="mdy"))
