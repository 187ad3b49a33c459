"""A meter's file as a plain table, with whatever its layout is known to mean."""

from dataclasses import dataclass

import pyarrow as pa

from wattprint.io.tables.table import Table


@dataclass(frozen=True)
class Layout:
    """What a kind of file means and does not say. A user's options outrank it.

    ``zone`` is the one in which the stamps are written, whatever the home's own.
    """

    name: str = "a table"
    unit: str | None = None
    stamp: str | None = None
    kind: str | None = None
    date_order: str | None = None
    zone: str | None = None


@dataclass(frozen=True)
class MeterTable:
    table: Table
    layout: Layout
    notes: tuple[str, ...] = ()


def columns_of(**arrays: object) -> dict[str, pa.ChunkedArray]:
    return {name: pa.chunked_array([pa.array(values)]) for name, values in arrays.items()}
