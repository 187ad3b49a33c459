"""A meter's file as a plain table, with whatever its layout is known to mean."""

from dataclasses import dataclass

import pyarrow as pa

from wattprint.io.tables.table import Table


@dataclass(frozen=True)
class Export:
    """The fields after ``layout`` stand in for reading options that the user does not give.

    ``clock`` is the zone in which the stamps are written, whatever the home's own.
    """

    table: Table
    layout: str = "a table"
    unit: str | None = None
    stamp: str | None = None
    kind: str | None = None
    date_order: str | None = None
    clock: str | None = None
    notes: tuple[str, ...] = ()


def columns_of(**arrays: object) -> dict[str, pa.ChunkedArray]:
    return {name: pa.chunked_array([pa.array(values)]) for name, values in arrays.items()}
