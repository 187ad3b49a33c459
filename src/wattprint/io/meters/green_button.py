"""Green Button's XML feed, and Southern California Edison's blocks of rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.io.meters.export import Export, columns_of
from wattprint.io.tables.table import Table, Text, read_table

MAX_XML_BYTES = 256 << 20
_ATOM, _ESPI = "{http://www.w3.org/2005/Atom}", "{http://naesb.org/espi}"
_WATT_HOURS, _FLOWS = "72", {"1": "import", "19": "export", "4": "net"}
_BLOCK_HEADER = re.compile(
    r'"?energy\W+(delivered|received|consumption)\W+time period', re.IGNORECASE
)


def is_feed(text: Text) -> bool:
    return "".join(text.head[:3]).lstrip().startswith("<")


def block_header(text: Text) -> str | None:
    return next((line for line in text.head if _BLOCK_HEADER.match(line)), None)


def read_feed(text: Text) -> Export | None:
    if not is_feed(text):
        return None
    name = text.path.name
    with text.open() as file:
        content = file.read(MAX_XML_BYTES + 1)
    if len(content) > MAX_XML_BYTES:
        raise WattprintError(
            f"{name} is over {MAX_XML_BYTES >> 20} MB of XML; download a year at a time."
        )
    # Only a document type can define entities, which may swell to gigabytes or name other files.
    if b"<!DOCTYPE" in content.replace(b"\0", b"") or b"naesb.org/espi" not in content.replace(
        b"\0", b""
    ):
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
    note = "The feed states no UTC offset, so its times may be local ones; if so, give --tz UTC."
    return Export(
        Table(text.path, columns),
        "Green Button XML",
        kind="intervals",
        notes=(note,) * (offsets == {"0"}),
    )


def _links(entry: ElementTree.Element, relation: str) -> set[str]:
    return {
        link.get("href", "") for link in entry.iter(f"{_ATOM}link") if link.get("rel") == relation
    }


def _readings(entries: list[ElementTree.Element]) -> Iterator[tuple[str, str, str, float]]:
    """A block belongs to a meter reading, which names the type that gives its unit and flow."""

    def holding(tag: str) -> list[ElementTree.Element]:
        return [
            entry for entry in entries if entry.find(f"{_ATOM}content/{_ESPI}{tag}") is not None
        ]

    types, owners, sources = holding("ReadingType"), holding("MeterReading"), dict[str, list]()
    for block in holding("IntervalBlock"):
        paths = _links(block, "up") | _links(block, "self")
        owner = next(
            (
                o
                for o in owners
                if paths & _links(o, "related")
                or any(p.startswith(f"{s}/") for p in paths for s in _links(o, "self"))
            ),
            None,
        )
        kinds = [
            t
            for t in types
            if len(types) == 1
            or (owner is not None and _links(t, "self") & _links(owner, "related"))
        ]
        if not kinds:
            raise ValueError("a block has no reading type")
        unit, flow, power = (
            kinds[0].findtext(f".//{_ESPI}{tag}", "")
            for tag in ("uom", "flowDirection", "powerOfTenMultiplier")
        )
        if unit != _WATT_HOURS or (flow := flow or "1") not in _FLOWS:
            continue
        # Two meters, or two lengths of interval, must not be added up unasked.
        known = sources.setdefault(flow, [])
        known += [] if owner in known else [owner]
        register = (
            _FLOWS[flow]
            if known[0] is owner
            else f"second {_FLOWS[flow]} series {known.index(owner) + 1}"
        )
        for reading in block.iter(f"{_ESPI}IntervalReading"):
            start, length = (
                next(reading.iter(f"{_ESPI}{tag}"), reading).text or ""
                for tag in ("start", "duration")
            )
            yield (
                register,
                start,
                length,
                float(reading.findtext(f"{_ESPI}value") or "nan") * 10.0 ** int(power or 0),
            )


def read_blocks(text: Text) -> Export | None:
    """Each day has a block of delivered and perhaps of received energy, each with a header."""
    if not (header := block_header(text)):
        return None
    table = read_table(text, heading=re.split(r"[,;\t]", header)[0].strip('" \n'))
    (title, spans), (_, usage), *_ = table.columns.items()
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
    return Export(table, "SCE Green Button", kind="intervals", date_order="mdy")
