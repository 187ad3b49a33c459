"""Reading a file of daily load curves, in whichever layout."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError, option
from wattprint.io.curves.days import fill_gaps, notes_of
from wattprint.io.curves.long import read_long
from wattprint.io.curves.parts import Part, join_descriptions
from wattprint.io.curves.wide import as_plain_ucr, is_wide, read_wide
from wattprint.io.tables.options import PathLike, ReadingOptions, as_paths, name_of
from wattprint.io.tables.slots import DATE
from wattprint.io.tables.table import RaggedRowsError, Text, explained, open_text, read_parts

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
    kind: str | None = None,
) -> pd.DataFrame:
    """Read curves from wide tables, long tables of readings, or UCR files.

    Parameters
    ----------
    path : path or list of paths
        One file, or several whose curves have the same length.
    label, group : str, optional
        Columns that describe a customer, which in a long table are never taken for readings.
    column : str, optional
        A long table's column of readings, where there are several.
    tz : str, optional
        The zone on whose clock a long table's days run, such as ``"Europe/London"``.
    stamp, date_order : str, optional
        As in :func:`read_meter`.
    kind : str, optional
        ``"intervals"`` or ``"counter"``, where a long table's numbers do not show which they are.

    Returns
    -------
    pandas.DataFrame
        A row a curve, in the file's order: the describing columns as text, ``date`` if there is
        one, and then the points. A curve that cannot be mended keeps its row, with no points.
        ``attrs["assumptions"]`` counts what was mended and what could not be.

    Examples
    --------
    >>> import pandas as pd
    >>> import wattprint
    >>> ends = pd.date_range("2025-01-06 01:00", periods=48, freq="h")
    >>> kwh = [2.0 if end.hour == 19 else 0.5 for end in ends]
    >>> readings = pd.DataFrame({"meter_id": "007", "interval_end": ends, "kWh": kwh})
    >>> readings.to_csv("readings.csv", index=False)
    >>> wattprint.read_curves("readings.csv")[["meter_id", "date", "17:00", "18:00"]]
      meter_id       date  17:00  18:00
    0      007 2025-01-06    0.5    2.0
    1      007 2025-01-07    0.5    2.0
    """
    paths = as_paths(path)
    if kind is not None and kind.lower() not in ("intervals", "counter"):
        raise WattprintError(f"{option('kind')} cannot be {kind!r}; give intervals or counter.")
    options = ReadingOptions(tz=tz, column=column, stamp=stamp, date_order=date_order, kind=kind)
    keys = [label, group] if group else [label]
    counts: Counter[str] = Counter()
    notes: list[str] = []
    parts = [part for one in paths for part in _read_file(one, options, keys, counts, notes)]
    whole = _joined(parts, name_of(paths))
    about = whole.about
    days = about[DATE].to_numpy("datetime64[D]").astype(int) if DATE in about else None
    for first in range(0, len(about), _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        fill_gaps(whole.values[rows], None if days is None else days[rows], counts)

    curves = pd.concat([about, pd.DataFrame(whole.values, columns=whole.names, copy=False)], axis=1)
    assumptions = list(dict.fromkeys([*notes, *notes_of(counts)]))
    curves.attrs = {"source": name_of(paths), "assumptions": assumptions}
    return curves


def _read_file(
    path: Path, options: ReadingOptions, keys: list[str], counts: Counter[str], notes: list[str]
) -> list[Part]:
    def read(source: Path | Text) -> list[Part]:
        open_tables = partial(read_parts, source, heading=keys[0])
        tables = open_tables()
        first = next(tables)
        own: Counter[str] = Counter()  # a read that fails midway must count nothing
        if is_wide(first):
            parts = read_wide(chain([first], tables), options.date_order, own)
        else:
            parts = [read_long(chain([first], tables), open_tables, options, keys, own, notes)]
        counts.update(own)
        pa.default_memory_pool().release_unused()
        return parts

    with explained(path):
        text = open_text(path)
        if text is None:
            return read(path)
        text = as_plain_ucr(text)
        try:
            return read(text)
        except RaggedRowsError:
            # Rows of different lengths are curves of different lengths, but only in a wide table.
            padded = text.padded(keys[0])
            if not is_wide(next(read_parts(padded, heading=keys[0]))):
                raise
            return read(padded)


def _joined(parts: list[Part], source: str) -> Part:
    """``parts`` is emptied as it is copied, so that the curves are in memory only once."""
    lengths = sorted({len(part.names) for part in parts})
    if len(lengths) > 1:
        raise WattprintError(
            f"{source} have curves of {' and '.join(map(str, lengths))} points; "
            "give files of one length."
        )
    about = join_descriptions([part.about for part in parts])
    blank = [name for name in about if name.startswith("column_") and about[name].isna().all()]
    about = about.drop(columns=blank)
    names = parts[0].names
    if len(parts) == 1:
        return Part(about, parts[0].values, names)
    values = np.empty((len(about), len(names)), np.float32)
    first = 0
    while parts:
        part = parts.pop(0)
        own = part.values
        if part.names != names and set(part.names) == set(names):
            own = own[:, [part.names.index(name) for name in names]]
        values[first : first + len(own)] = own
        first += len(own)
    return Part(about, values, names)
