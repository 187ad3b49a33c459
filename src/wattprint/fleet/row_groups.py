"""A Parquet file of many meters: its column of ids, and its rows in runs that one task reads."""

import posixpath
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import fsspec
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from wattprint.io.tables.names import is_id_name, owner_columns, words
from wattprint.io.tables.table import explained

_ROWS_A_TASK = 2_000_000


class RowGroups(NamedTuple):
    """Consecutive row groups of a file. ``name`` is the file's within the location."""

    path: str
    name: str
    id_column: str
    indices: range
    rows: int


@contextmanager
def open_parquet(filesystem: fsspec.AbstractFileSystem, path: str) -> Iterator[ParquetFile]:
    with explained(Path(posixpath.basename(path))), filesystem.open(path, "rb") as file:
        yield ParquetFile(file)


def find_row_groups(
    filesystem: fsspec.AbstractFileSystem, path: str, name: str, group: str | None
) -> list[RowGroups]:
    """From the file's footer. There are none if it has no column of meter ids."""
    with open_parquet(filesystem, path) as file:
        id_column = _id_column(file, group)
        if id_column is None:
            return []
        sizes = [file.metadata.row_group(index).num_rows for index in range(file.num_row_groups)]
    return [
        RowGroups(path, name, id_column, indices, rows=sum(sizes[index] for index in indices))
        for indices in _runs_of(sizes)
    ]


def names_meter_ids(name: str, group: str | None) -> bool:
    """Whether a column or folder key is ``group`` or, without one, has a usual name for ids."""
    if group:
        return name.casefold() == group.casefold()
    return is_id_name(name)


def _runs_of(sizes: Sequence[int]) -> Iterator[range]:
    start = 0
    rows = 0
    for stop, size in enumerate(sizes, 1):
        rows += size
        if rows >= _ROWS_A_TASK or stop == len(sizes):
            yield range(start, stop)
            start = stop
            rows = 0


def _id_column(file: ParquetFile, group: str | None) -> str | None:
    schema = file.schema_arrow
    names = [name for name in schema.names if names_meter_ids(name, group)]
    if not group:
        names = [name for name in owner_columns(names) if not _is_the_reading(schema, name)]
        names.sort(key=lambda name: ("meter" not in name.lower(), _is_bare_id(name)))
    for name in names:
        if group or not _is_bare_id(name) or _has_repeats(file, name):
            return name
    return None


def _is_the_reading(schema: pa.Schema, name: str) -> bool:
    """Beside nothing but the time, or as floats, a column called "meter" or "home" is the power."""
    is_float = pa.types.is_floating(schema.field(name).type)
    names_only_the_owner = is_id_name(f"{name} id")  # true of "meter", not of "meter_id" or "mpan"
    return len(schema) <= 2 or (is_float and names_only_the_owner)


def _is_bare_id(name: str) -> bool:
    """A column called only "id" may number the rows."""
    return words(name) == ["id"]


def _has_repeats(file: ParquetFile, name: str) -> bool:
    first_batches = islice(file.iter_batches(columns=[name]), 1)
    return any(len(batch[0].unique()) < len(batch) for batch in first_batches)
