"""Bringing each meter's rows together, however a Parquet data set spreads them over its files.

A meter belongs to one partition, by a hash of its id. Each task that reads some row groups cuts
them into a shard for each partition, and Dask moves the shards by way of the workers' disks.
"""

import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

import dask
import dask.dataframe as dd
import fsspec
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import Delayed
from distributed import Future

from wattprint.errors import WattprintError, current_flags, naming_flags
from wattprint.fleet.inputs import MeterRows
from wattprint.fleet.row_groups import RowGroups, open_parquet
from wattprint.fleet.work import Job, Outcome, run_meters

_ROWS_A_PARTITION = 2_000_000
_LEAST_PARTITIONS_A_THREAD = 4
# The ids travel in a column that no table of readings has.
_ID = "\0meter"


class _Shard(NamedTuple):
    """One partition's ``rows`` of some row groups in Arrow's own format, or else a ``fault``.

    ``position`` is that of the row groups in the data set, and ``name`` is their file's.
    """

    partition: int
    position: int
    name: str
    rows: bytes | None = None
    fault: str | None = None


def partition_tasks(
    filesystem: fsspec.AbstractFileSystem,
    row_groups: Sequence[RowGroups],
    job: Future,
    threads: int,
) -> list[Delayed]:
    """For each partition, the delayed list of its meters' outcomes."""
    rows = sum(one.rows for one in row_groups)
    partitions = max(rows // _ROWS_A_PARTITION, _LEAST_PARTITIONS_A_THREAD * threads)
    with dask.config.set({"dataframe.convert-string": False}):
        shards = dd.from_map(
            partial(_read_shards, filesystem, partitions, current_flags()),
            range(len(row_groups)),
            row_groups,
            meta=_as_frame([]),
            enforce_metadata=False,
        )
        shuffled = shards.set_index("partition", divisions=[*range(partitions), partitions - 1])
        return [dask.delayed(_run_partition)(one, job) for one in shuffled.to_delayed()]


def _read_shards(
    filesystem: fsspec.AbstractFileSystem,
    partitions: int,
    flags: Mapping[str, str] | None,
    position: int,
    row_groups: RowGroups,
) -> pd.DataFrame:
    try:
        with naming_flags(flags), open_parquet(filesystem, row_groups.path) as file:
            table = file.read_row_groups(row_groups.indices).replace_schema_metadata()
            ids = _as_ids(table[row_groups.id_column])
    except WattprintError as error:
        return _as_frame([_Shard(0, position, row_groups.name, fault=str(error))])
    table = table.drop_columns(row_groups.id_column).append_column(_ID, ids)
    hashes = np.array([zlib.crc32(meter.encode()) for meter in ids.dictionary.to_pylist()], int)
    partition_by_row = (hashes % partitions)[ids.indices.to_numpy()]
    shards = [
        _Shard(partition, position, row_groups.name, rows=_serialised(rows))
        for partition, rows in _group_rows(table, partition_by_row)
    ]
    return _as_frame(shards)


def _run_partition(shards: pd.DataFrame, job: Job) -> list[Outcome]:
    outcomes = []
    by_schema = defaultdict(list)
    for shard in shards.sort_values("position").itertuples():
        if isinstance(shard.rows, bytes):
            table = pa.ipc.open_stream(shard.rows).read_all()
            by_schema[table.schema].append(table)
        else:
            outcomes.append(Outcome(shard.name, fault=f"Its readings are left out: {shard.fault}"))

    # Rows with other columns count as another file of the same meter.
    by_meter = defaultdict(list)
    for schema in list(by_schema):
        table = pa.concat_tables(by_schema.pop(schema))  # popped, to free them as it goes
        ids = pc.dictionary_encode(table[_ID]).combine_chunks()
        for code, rows in _group_rows(table.drop_columns(_ID), ids.indices.to_numpy()):
            by_meter[ids.dictionary[code].as_py()].append(rows)

    if "" in by_meter:
        count = sum(len(table) for table in by_meter.pop(""))
        fault = f"{count:,} rows have no meter id and are left out."
        outcomes.append(Outcome("(no id)", fault=fault))
    meters = [MeterRows(meter, tables) for meter, tables in by_meter.items()]
    return outcomes + run_meters(meters, job)


def _as_frame(shards: list[_Shard]) -> pd.DataFrame:
    frame = pd.DataFrame(shards, columns=_Shard._fields, dtype=object)
    return frame.astype({"partition": "int64", "position": "int64"})


def _as_ids(column: pa.ChunkedArray) -> pa.DictionaryArray:
    """Text, which is empty where there is no id."""
    # One missing id makes pandas store the others as floats, but 7.0 is still meter 7.
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), None, column).cast(pa.int64())
    return column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()


def _group_rows(table: pa.Table, keys: np.ndarray) -> Iterator[tuple[int, pa.Table]]:
    """The rows of each key, in their own order, on which a repeated hour's meaning depends."""
    if not len(keys):
        return
    table = table.combine_chunks()
    order = np.argsort(keys, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1):
        yield int(keys[rows[0]]), table.take(rows)


def _serialised(table: pa.Table) -> bytes:
    # A dictionary would carry every meter's values into each shard.
    schema = pa.schema(
        field.with_type(field.type.value_type) if pa.types.is_dictionary(field.type) else field
        for field in table.schema
    )
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4")
    with pa.ipc.new_stream(sink, schema, options=options) as writer:
        writer.write_table(table.cast(schema))
    return sink.getvalue().to_pybytes()
