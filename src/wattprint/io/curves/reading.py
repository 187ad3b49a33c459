"""Reading a file of daily load curves, in whichever layout."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.curves.days import NOTES, fill_gaps
from wattprint.io.curves.long import read_long, stack_descriptions
from wattprint.io.curves.points import DATE
from wattprint.io.curves.wide import Part, as_plain_ucr, is_wide, read_wide
from wattprint.io.tables.options import PathLike, ReadingOptions, as_paths, name_of
from wattprint.io.tables.stamps import read_dates
from wattprint.io.tables.table import (
    RaggedRowsError,
    Table,
    Text,
    explained,
    open_text,
    read_parts,
)

_ROWS_AT_ONCE = 1 << 15


def read_curves(
    path: PathLike | Sequence[PathLike],
    *,
    label: str = "label",
    group: str | None = None,
    column: str | None = None,
    tz: str | None = None,
    stamp: str | None = None,
    date_order: str | None = None,
) -> pd.DataFrame:
    """Read curves from wide tables, long tables of readings, or UCR files.

    Parameters
    ----------
    label, group
        Columns that describe a customer, which in a long table are never taken for readings.
    column, tz, stamp, date_order
        For a long table: its column of readings, the clock on which days run if its stamps are in
        UTC, and the rest as in :func:`wattprint.read_meter`.

    Returns
    -------
    pandas.DataFrame
        A row a curve, in the file's order: the describing columns as text, ``date`` if there is
        one, and then the points. A curve that cannot be mended keeps its row, with no points.
        ``attrs["assumptions"]`` counts what was mended and what could not be.
    """
    options, paths = ReadingOptions(tz, None, column, stamp, date_order), as_paths(path)
    keys, counts, notes = [label, *([group] if group else [])], Counter[str](), list[str]()
    parts = [part for one in paths for part in _read_file(one, options, keys, counts, notes)]
    names, about = parts[0].names, stack_descriptions([part.about for part in parts])
    if len(lengths := {len(part.names) for part in parts}) > 1:
        raise WattprintError(
            f"{name_of(paths)} have curves of {' and '.join(map(str, sorted(lengths)))} points; "
            "give files of one length."
        )
    if about.columns.size and about.columns.str.startswith("column_").any():
        about = about.drop(
            columns=[n for n in about if n.startswith("column_") and about[n].isna().all()]
        )
    # Each part is let go as it is copied, so the curves are in memory only once.
    values, at = (
        parts[0].values if len(parts) == 1 else np.empty((len(about), len(names)), np.float32),
        0,
    )
    while parts:
        part = parts.pop(0).values
        values[at : (at := at + len(part))] = part
    days = about[DATE].to_numpy("datetime64[D]").astype(int) if DATE in about else None
    for first in range(0, len(values), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        fill_gaps(values[rows], None if days is None else days[rows], counts)

    curves = pd.concat([about, pd.DataFrame(values, columns=names, copy=False)], axis=1)
    notes += [note.format(counts[kind]) for kind, note in NOTES.items() if counts[kind]]
    curves.attrs = {"source": name_of(paths), "assumptions": list(dict.fromkeys(notes))}
    return curves


def _read_file(
    path: Path, options: ReadingOptions, keys: list[str], counts: Counter[str], notes: list[str]
) -> list[Part]:
    def read(source: Path | Text) -> list[Part]:
        own, tables = Counter[str](), read_parts(source, heading=keys[0])
        first = next(tables)
        if is_wide(first):
            parts = list(read_wide(chain([first], tables), options.date_order, own))
            _settle_dates(parts, first, options.date_order)
        else:
            parts = [read_long(chain([first], tables), options, keys, own, notes)]
        counts.update(own)
        pa.default_memory_pool().release_unused()
        return parts

    with explained(path):
        text = open_text(path)
        text = text and as_plain_ucr(text)
        try:
            return read(text or path)
        except RaggedRowsError:
            # Rows of different lengths are curves of different lengths, but only in a wide table.
            if text is None or not is_wide(
                next(read_parts(padded := text.padded(keys[0]), heading=keys[0]))
            ):
                raise
            return read(padded)


def _settle_dates(parts: list[Part], table: Table, date_order: str | None) -> None:
    """Only all of a file's dates together show whether the day or the month comes first."""
    if DATE in parts[0].about:
        texts = stack_descriptions([part.about[[DATE]] for part in parts])[DATE].cat.categories
        dated = Table(
            table.path, {DATE: pa.chunked_array([texts.tolist()], pa.string())}, table.text
        )
        dates = pd.Series(
            read_dates(dated, DATE, date_order).astype("datetime64[D]"), texts
        ).astype("datetime64[s]")
        for part in parts:
            written = part.about[DATE].cat
            part.about[DATE] = np.r_[dates[written.categories].to_numpy(), np.datetime64("NaT")][
                written.codes
            ]
