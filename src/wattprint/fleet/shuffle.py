"""Bringing each meter's rows together, however a Parquet data set spreads them over its files."""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from wattprint.errors import WattprintError
from wattprint.fleet.sources import Piece, open_parquet
from wattprint.fleet.work import Job, Outcome, attempt, digest_of, failure
from wattprint.io.tables.table import Table

_BUCKET_ROWS, _LEAST_BUCKETS_A_WORKER = 2_000_000, 4
# The ids travel in a column that no table of readings has.
_ID = "\0meter"
_NO_PARCELS = {"bucket": "int64", "piece": "int64", "rows": object, "name": object, "fault": object}


def bucket_tasks(
    filesystem: fsspec.AbstractFileSystem, pieces: Sequence[Piece], job: Any, workers: int
) -> list[Any]:
    """Delayed lists of outcomes. Dask moves the rows between workers by way of their disks."""
    buckets = max(
        sum(piece.rows for piece in pieces) // _BUCKET_ROWS, _LEAST_BUCKETS_A_WORKER * workers
    )
    with dask.config.set({"dataframe.convert-string": False}):
        parcels = dd.from_map(
            partial(_parcels, filesystem, buckets),
            range(len(pieces)),
            pieces,
            meta=_as_frame([]),
            enforce_metadata=False,
        )
        sorted_parcels = parcels.set_index("bucket", divisions=[*range(buckets), buckets - 1])
        return [dask.delayed(_run_bucket)(one, job) for one in sorted_parcels.to_delayed()]


def _as_frame(parcels: list[tuple]) -> pd.DataFrame:
    return pd.DataFrame(parcels, columns=list(_NO_PARCELS), dtype=object).astype(_NO_PARCELS)


def _parcels(
    filesystem: fsspec.AbstractFileSystem, buckets: int, place: int, piece: Piece
) -> pd.DataFrame:
    """A row for each bucket, holding its meters' share of the piece in Arrow's own format."""
    try:
        with open_parquet(filesystem, piece.path) as file:
            table = file.read_row_groups(piece.row_groups).replace_schema_metadata()
            ids = _ids_in(table[piece.column])
    except WattprintError as error:
        return _as_frame([(0, place, None, piece.name, str(error))])
    table = table.drop_columns(piece.column).append_column(_ID, ids)
    own = np.array([zlib.crc32(one.encode()) % buckets for one in ids.dictionary.to_pylist()], int)
    return _as_frame(
        [
            (bucket, place, _packed(rows), piece.name, None)
            for bucket, rows in _split(table, own[ids.indices.to_numpy()])
        ]
    )


def _ids_in(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """One missing id makes pandas store the others as floats, but 7.0 is still meter 7."""
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column).cast(pa.int64())
    return column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()


def _split(table: pa.Table, keys: np.ndarray) -> Iterator[tuple[int, pa.Table]]:
    """The rows of each key, in their own order, on which a repeated hour's meaning depends."""
    table, order = table.combine_chunks(), np.argsort(keys, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(keys) else ():
        yield int(keys[rows[0]]), table.take(rows)


def _packed(table: pa.Table) -> bytes:
    # A dictionary would carry every meter's values into each parcel.
    plain = [
        one.with_type(one.type.value_type) if pa.types.is_dictionary(one.type) else one
        for one in table.schema
    ]
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(
        sink, pa.schema(plain), options=pa.ipc.IpcWriteOptions(compression="lz4")
    ) as writer:
        writer.write_table(table.cast(pa.schema(plain)))
    return sink.getvalue().to_pybytes()


def _run_bucket(parcels: pd.DataFrame, job: Job) -> list[Outcome]:
    outcomes, by_schema = [], defaultdict(list)
    for parcel in parcels.sort_values("piece").itertuples():
        if isinstance(parcel.rows, bytes):
            table = pa.ipc.open_stream(parcel.rows).read_all()
            by_schema[table.schema].append(table)
        else:
            outcomes.append(failure(parcel.name, f"Its readings are left out: {parcel.fault}"))
    # Rows with other columns count as another file of the same meter.
    by_meter = defaultdict(list)
    while by_schema:
        table = pa.concat_tables(by_schema.pop(next(iter(by_schema))))
        ids = pc.dictionary_encode(table[_ID]).combine_chunks()
        for place, rows in _split(table.drop_columns(_ID), ids.indices.to_numpy()):
            by_meter[ids.dictionary[place].as_py()].append(rows)
    for meter, tables in by_meter.items():
        if meter:
            outcomes.append(attempt(job, meter, partial(_opened, meter, tables)))
        else:
            outcomes.append(
                failure(
                    "(no id)", f"{sum(map(len, tables)):,} rows have no meter id and are left out."
                )
            )
    return outcomes


def _opened(meter: str, tables: Sequence[pa.Table], _: Path) -> tuple[list[Table], bytes]:
    parts = (part.serialize() for table in tables for part in (table.schema, *table.to_batches()))
    name = Path(f"meter {meter}".replace("/", " "))
    return [
        Table(name, dict(zip(t.column_names, t.columns, strict=True))) for t in tables
    ], digest_of(parts)
