"""Green Button's XML feed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np
import pyarrow as pa

from wattprint.errors import WattprintError, option
from wattprint.io.meters.layouts.meter_table import Layout, MeterTable, columns_of
from wattprint.io.tables.table import Table, Text

MAX_XML_BYTES = 256 << 20
_ATOM = "{http://www.w3.org/2005/Atom}"
_ESPI = "{http://naesb.org/espi}"
_WATT_HOURS = "72"
_WH_BY_NAME = {"wh": 1, "kwh": 1000}
_FLOWS = {"0": "import", "1": "import", "19": "export", "4": "net"}
_ELECTRICITY = ("0", "1", "2")
# The kinds of accumulation that are a register's reading, and no interval's own energy.
_CUMULATIVE = ("1", "2", "3", "9")
_SUMMARY_PERIOD_S = 23 * 3600
_TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class _Series:
    """One meter reading's intervals, in order. ``wh`` is None if the feed states no unit."""

    flow: str
    usage_point: str
    wh: float | None
    start_s: np.ndarray
    length_s: np.ndarray
    energy: np.ndarray
    is_register: bool = False

    @property
    def period_s(self) -> float:
        return float(np.median(self.length_s))

    def rows(self, kept: np.ndarray) -> "_Series":
        return replace(
            self, start_s=self.start_s[kept], length_s=self.length_s[kept], energy=self.energy[kept]
        )


def read_feed(text: Text) -> MeterTable | None:
    if not text.is_markup:
        return None
    name = text.path.name
    root = _parsed(text)
    try:
        found = [_as_intervals(series) for series in _series_in(root, name)]
    except (ValueError, OverflowError) as error:
        raise WattprintError(
            f"{name} has a reading without a time or with a value that is no number; download it "
            "again, or as CSV."
        ) from error
    if not found:
        raise WattprintError(
            f"{name} has no electricity readings in watt-hours; download the electric usage."
        )
    notes: list[str] = []
    named = _by_register(found, notes)
    series = [one for _, one in named]
    if any(one.is_register for one in series):
        notes.append("The readings are a register's, so each interval's energy is its rise.")
    if {part.text for part in root.iter(f"{_ESPI}tzOffset")} == {"0"} or not _types(root):
        notes.append(
            "The feed states no UTC offset, so its times may be local ones; if so, give "
            f"{option('tz', 'UTC')}."
        )
    start_s = np.concatenate([one.start_s for one in series])
    energy = np.concatenate([one.energy * (one.wh or 1) for one in series])
    columns = columns_of(
        timestamp=pa.array(start_s, pa.timestamp("s", "UTC")),
        duration_s=np.concatenate([one.length_s for one in series]),
        register=np.concatenate([[register] * len(one.energy) for register, one in named]),
    )
    columns |= columns_of(wh=energy) if series[0].wh else columns_of(energy=energy)
    layout = Layout("Green Button XML", kind="intervals")
    return MeterTable(Table(text.path, columns), layout, tuple(notes))


def _parsed(text: Text) -> Element:
    name = text.path.name
    if text.size > MAX_XML_BYTES:
        raise WattprintError(
            f"{name} is over {MAX_XML_BYTES >> 20} MB of XML; download a year at a time."
        )
    with text.open() as file:
        content = file.read()
    letters = content.replace(b"\0", b"")  # the same in UTF-16
    # Only a document type can define entities, which may swell to gigabytes or name other files.
    if b"<!DOCTYPE" in letters or b"naesb.org/espi" not in letters:
        raise WattprintError(
            f"{name} is XML or a web page, but no Green Button feed; export it as CSV."
        )
    try:
        return ElementTree.fromstring(content.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise WattprintError(f"{name} is cut short or damaged; download it again.") from error


def _series_in(root: Element, name: str) -> Iterator[_Series]:
    """A block belongs to a meter reading, which names the type that gives its unit and flow."""
    types = _types(root)
    owners = _holding(root, "MeterReading")
    blocks_of: dict[Element | None, list[Element]] = {}
    for block in _holding(root, "IntervalBlock") or [root]:
        owner = next((one for one in owners if _owns(one, block)), None)
        blocks_of.setdefault(owner, []).append(block)
    for owner, blocks in blocks_of.items():
        about = _type_of(owner, types, name) if types else blocks[0]
        flow = _FLOWS.get(_field(about, "flowDirection") or "1")
        unit = _field(about, "unitOfMeasure").lower()
        if types:
            is_energy = _field(about, "uom") == _WATT_HOURS
            wh = 10.0 ** int(_field(about, "powerOfTenMultiplier") or 0)
        else:
            is_energy = not unit or unit in _WH_BY_NAME
            wh = _WH_BY_NAME.get(unit, 0)
        readings = [one for block in blocks for one in block.iter(f"{_ESPI}IntervalReading")]
        is_electricity = (_field(about, "commodity") or "1") in _ELECTRICITY
        if not (flow and is_energy and is_electricity and readings):
            continue
        start_s = np.array([_field(one, "start") for one in readings], np.int64)
        stated_s = _field(about, "intervalLength") or _field(about, "secondsPerInterval")
        usual_s = stated_s or _usual_wait_s(start_s)
        yield _Series(
            flow,
            "" if owner is None else min(_links(owner, "self"), default="").split("/MeterRead")[0],
            wh or None,
            start_s,
            np.array([_field(one, "duration") or usual_s for one in readings], float),
            np.array([_field(one, "value") or "nan" for one in readings], float),
            _field(about, "accumulationBehaviour") in _CUMULATIVE,
        ).rows(start_s.argsort(kind="stable"))


def _field(element: Element, tag: str) -> str:
    found = next(element.iter(f"{_ESPI}{tag}"), None)
    return "" if found is None else (found.text or "").strip()


def _usual_wait_s(start_s: np.ndarray) -> float:
    wait_s = np.diff(np.unique(start_s))
    return float(np.median(wait_s)) if len(wait_s) else np.nan


def _as_intervals(series: _Series) -> _Series:
    """Utilities mark registers wrongly either way, so the numbers have the last word."""
    steps = np.diff(series.energy)
    rises = int(np.count_nonzero(steps > 0))
    falls = int(np.count_nonzero(steps < 0))
    if not rises:
        # A register of export stands still all winter.
        is_register = series.is_register and not falls
    else:
        dwarfs_its_steps = bool(np.nanmedian(series.energy) > 20 * np.nanmean(np.abs(steps)))
        if series.is_register:
            is_register = rises > 5 * falls or dwarfs_its_steps
        else:
            is_register = rises > 20 * falls + (3 if dwarfs_its_steps else 24)
    if not is_register or not len(steps):
        return replace(series, is_register=False)
    # A register is read at the end of its interval. After a fall, the next rise is no use either.
    end_s = series.start_s + np.nan_to_num(series.length_s).astype(np.int64)
    if series.flow != "net":
        highest = np.fmax.accumulate(series.energy)
        comes_back = (series.energy[:-1] < highest[:-1]) & (steps > 0.5 * series.energy[1:])
        steps = np.where((steps < 0) | comes_back, np.nan, steps)
    return replace(
        series,
        start_s=end_s[:-1],
        length_s=np.diff(end_s).astype(float),
        energy=steps,
        is_register=True,
    )


def _by_register(found: list[_Series], notes: list[str]) -> list[tuple[str, _Series]]:
    """The finest of what says the same. Two meters must not be added up unasked."""
    named: list[tuple[str, _Series]] = []
    for series in sorted(found, key=lambda one: (one.period_s, one.is_register)):
        kept = [one for register, one in named if register == series.flow]
        if not kept:
            named.append((series.flow, series))
            continue
        covered_s, finer_wh = _overlap(series, kept)
        whole = (covered_s >= series.length_s) & ~np.isnan(series.energy)
        if whole.any():
            own_wh = series.energy[whole].sum() * (series.wh or 1)
            is_same_meter = np.isclose(finer_wh[whole].sum(), own_wh, rtol=_TOLERANCE)
        else:
            is_same_meter = False
        is_coarser = series.period_s > 1.5 * kept[0].period_s
        if series.usage_point == kept[0].usage_point and (is_coarser or not whole.any()):
            is_same_meter = True
        if not is_same_meter:
            number = sum(one.flow == series.flow for _, one in named) + 1
            named.append((f"second {series.flow} series {number}", series))
        elif is_coarser and series.period_s >= _SUMMARY_PERIOD_S:
            notes.append("The feed's daily or longer totals were left out for its finer readings.")
        elif not covered_s.all():
            named.append((series.flow, series.rows(covered_s == 0)))
    return named


def _overlap(series: _Series, others: list[_Series]) -> tuple[np.ndarray, np.ndarray]:
    """The seconds of each interval that ``others`` cover, and their watt-hours in it."""
    covered_s = np.zeros(len(series.start_s))
    energy_wh = np.zeros(len(series.start_s))
    for other in others:
        edges_s = np.column_stack([other.start_s, other.start_s + other.length_s]).ravel()
        for total, amounts in (
            (covered_s, other.length_s),
            (energy_wh, np.nan_to_num(other.energy) * (other.wh or 1)),
        ):
            running = np.r_[0, np.repeat(np.cumsum(amounts), 2)[:-1]]
            total += np.interp(series.start_s + series.length_s, edges_s, running)
            total -= np.interp(series.start_s, edges_s, running)
    return covered_s, energy_wh


def _links(entry: Element, relation: str) -> set[str]:
    return {
        link.get("href", "") for link in entry.iter(f"{_ATOM}link") if link.get("rel") == relation
    }


def _types(root: Element) -> list[Element]:
    return _holding(root, "ReadingType")


def _holding(root: Element, tag: str) -> list[Element]:
    entries = root.iter(f"{_ATOM}entry")
    return [entry for entry in entries if entry.find(f"{_ATOM}content/{_ESPI}{tag}") is not None]


def _owns(owner: Element, block: Element) -> bool:
    paths = _links(block, "up") | _links(block, "self")
    folders = tuple(f"{own}/" for own in _links(owner, "self"))
    return bool(paths & _links(owner, "related")) or any(path.startswith(folders) for path in paths)


def _type_of(owner: Element | None, types: list[Element], name: str) -> Element:
    related = set() if owner is None else _links(owner, "related")
    for reading_type in types:
        if len(types) == 1 or _links(reading_type, "self") & related:
            return reading_type
    raise WattprintError(
        f"{name} does not say which of its reading types each block has; download it as CSV."
    )
