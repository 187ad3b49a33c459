"""The records in a JSON document, as the rows of a table."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from wattprint.errors import WattprintError

MAX_JSON_BYTES = 256 << 20
_OPENING = re.compile(rb'(\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(\{\s*["}]|\[\s*[\[{\]])')
_STAMP = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d{2,4}|\d\d?:\d\d|[12]\d{9}(\d{3}){0,3}(\.\d*)?$")
_TIME_KEY = re.compile(r"(?i)time|date|stamp|epoch|unix|start|end|^(ts?|x|column_1)$")
_ABOUT_EVERY_ROW = re.compile(r"(?i)(.*\.)?(units?|uom|unit_?of_?measure(ment)?|time_?zone|tz)")
_MOST_COLUMNS = 5000
_ITEMS_STUDIED = 20

Record = dict[str, Any]


class NoRecordsError(WattprintError):
    """The document is sound, but is no table."""


def is_json(start: bytes) -> bool:
    return bool(_OPENING.match(start.replace(b"\0", b"")))  # the same in UTF-16


def rows_of(path: Path, content: bytes) -> Iterator[list[Any]]:
    """A header and a row a record. Nested keys are joined: ``grid.power``."""
    if len(content) > MAX_JSON_BYTES:
        raise WattprintError(
            f"{path.name} is over {MAX_JSON_BYTES >> 20} MB of JSON; split it, or save it as CSV."
        )
    try:
        document = _parsed(content)
        records = _stamped_records(document)
        if not records and isinstance(document, list):
            records = list(map(_as_record, document))
    except json.JSONDecodeError as error:
        raise WattprintError(
            f"The JSON in {path.name} is cut short or damaged at line {error.lineno}; "
            "export it again."
        ) from error
    except (ValueError, RecursionError):
        records = []
    names = list(dict.fromkeys(name for record in records for name in record))
    if not 0 < len(names) <= _MOST_COLUMNS:
        raise NoRecordsError(
            f"{path.name} is JSON with no list of readings in it; give a list of records, each "
            "with a time and a value."
        )
    yield names
    for record in records:
        yield [record.get(name) for name in names]


def _parsed(content: bytes) -> Any:
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        if error.msg != "Extra data":
            raise
    # JSON Lines
    return json.loads(b"[%s]" % re.sub(rb"(?<=[}\]])(?=\r?\n\s*[\[{])", b",", content))


def _stamped_records(node: Any) -> list[Record]:
    """The innermost records that have a time, each with what tells its series from the others."""
    if isinstance(node, list):
        return _from_list(node)
    if not isinstance(node, dict):
        return []
    records = _from_columns(node) or _from_keys(node) or _from_members(node)
    about = {key: value for key, value in node.items() if _ABOUT_EVERY_ROW.fullmatch(key)}
    return _with_fields(records, _as_record(about))


def _from_list(items: list[Any]) -> list[Record]:
    if any(map(_stamped_records, items[:_ITEMS_STUDIED])):
        records = []
        for item in items:
            own = _as_record(item) if isinstance(item, dict) else {}
            inner = _stamped_records(item)
            # A day's date completes a time of day, but would only be mistaken for a whole stamp.
            needs_date = all(len(str(one)) <= 8 for one in _stamps(inner[0])) if inner else False
            labels = {
                key: value
                for key, value in own.items()
                if (isinstance(value, str) or key.lower().endswith("id"))
                and (needs_date or not _is_stamp(key, value))
            }
            records += _with_fields(inner, labels)
        return records
    studied = [_as_record(item) for item in items[:_ITEMS_STUDIED]]
    if any(len(record) > 1 and _stamps(record) for record in studied):
        return list(map(_as_record, items))
    return []


def _from_members(node: Record) -> list[Record]:
    """Of an object's lists, those that are not just a summary. Their keys name the series."""
    found = {key: _stamped_records(value) for key, value in node.items()}
    longest = max(map(len, found.values()), default=0)
    found = {key: records for key, records in found.items() if len(records) > min(longest - 1, 1)}
    if not longest:
        return []
    if len(found) == 1:
        (records,) = found.values()
        return _with_headings(records, node.get("columns"))
    return [
        record | {"series": f"{key} {record.get('series', '')}".strip()}
        for key, records in found.items()
        for record in records
    ]


def _with_headings(records: list[Record], headings: Any) -> list[Record]:
    if not isinstance(headings, list) or "column_1" not in records[0]:
        return records
    return [dict(zip(map(str, headings), record.values(), strict=False)) for record in records]


def _from_columns(node: Record) -> list[Record]:
    """Lists side by side, one of which holds the times; or pandas's objects by row number."""
    columns = {}
    for key, value in node.items():
        is_numbered = isinstance(value, dict) and next(iter(value), None) == "0"
        cells = list(value.values()) if is_numbered else value
        if isinstance(cells, list) and cells and not isinstance(cells[0], list | dict):
            columns[key] = cells
    length = next((len(cells) for key, cells in columns.items() if _is_stamp(key, cells[0])), 0)
    columns = {key: cells for key, cells in columns.items() if len(cells) == length}
    if len(columns) < 2:
        return []
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _from_keys(node: Record) -> list[Record]:
    """An object whose keys are the times."""
    if len(node) < 2 or not all(_STAMP.match(key) for key in node):
        return []
    if _stamped_records(next(iter(node.values()))):
        return _from_list([{"date": key, "rows": value} for key, value in node.items()])
    return [{"time": key} | _as_record(value) for key, value in node.items()]


def _with_fields(records: list[Record], fields: Record) -> list[Record]:
    return [fields | record for record in records] if fields else records


def _as_record(item: Any) -> Record:
    if isinstance(item, list):
        item = {f"column_{place}": cell for place, cell in enumerate(item, 1)}
    if not isinstance(item, dict):
        return {"value": item}
    record: Record = {}
    for key, value in item.items():
        if isinstance(value, dict):
            record |= {f"{key}.{inner}": cell for inner, cell in _as_record(value).items()}
        elif not isinstance(value, list):
            record[key] = value
    return record


def _stamps(record: Record) -> list[Any]:
    return [value for key, value in record.items() if _is_stamp(key, value)]


def _is_stamp(key: str, value: Any) -> bool:
    return bool((isinstance(value, str) or _TIME_KEY.search(key)) and _STAMP.match(str(value)))
