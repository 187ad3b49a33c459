"""Tables of features, lists of captures and PLAID folders, to learn from or to name."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from wattprint.errors import WattprintError
from wattprint.identification.events import measure_events
from wattprint.identification.signal.columns import FEWEST_ELECTRICAL, quantity_of
from wattprint.identification.signal.waveforms import COLUMN
from wattprint.io.any_file import table_unless_capture
from wattprint.io.tables.examples import as_rows, find_column, listed_files
from wattprint.io.tables.names import words
from wattprint.io.tables.options import PathLike, as_paths
from wattprint.io.tables.table import read_table
from wattprint.io.waveforms import plaid
from wattprint.io.waveforms.capture import Capture, read_capture

NamedCaptures = Iterator[tuple[str, Capture]]
Recordings: TypeAlias = Capture | NamedCaptures | pd.DataFrame


def read_examples(
    path: PathLike | Sequence[PathLike],
    *,
    label: str = "label",
    group: str | None = None,
    voltage_scale: float | None = None,
    current_scale: float | None = None,
    rate_hz: float | None = None,
    voltage_channel: str | None = None,
    current_channel: str | None = None,
) -> pd.DataFrame:
    """Read labelled examples, to train or to score an identifier.

    Parameters
    ----------
    path
        One or more tables of features, lists of captures or PLAID folders. A list has a ``file``
        column, and a label that holds for each event in that file.
    label, group
        Columns to read as text.
    voltage_scale, current_scale, rate_hz, voltage_channel, current_channel
        As in :func:`wattprint.read_capture`, for each listed capture.

    Returns
    -------
    pandas.DataFrame
        A row an example. An event's row also has its ``waveforms``, which the networks need.

    Examples
    --------
    >>> from pathlib import Path
    >>> import wattprint
    >>> _ = Path("features.csv").write_text("label,p,q\\nkettle,2000,5\\nfridge,90,60\\n")
    >>> wattprint.read_examples("features.csv")
        label       p     q
    0  kettle  2000.0   5.0
    1  fridge    90.0  60.0
    """
    open_capture = partial(
        read_capture,
        voltage_scale=voltage_scale,
        current_scale=current_scale,
        rate_hz=rate_hz,
        voltage_channel=voltage_channel,
        current_channel=current_channel,
    )
    paths = as_paths(path)
    text = [label, "file", group] if group else [label, "file"]
    parts = []
    unreadable: dict[str, str] = {}
    for place in paths:
        rows, files = _read_rows(place, label, text)
        if files is not None:
            rows = _events_of(rows, files, open_capture)
        parts.append(rows)
        unreadable |= rows.attrs.get("unreadable", {})
    rows = pd.concat(parts, ignore_index=True)
    # Both are for the wording of messages only.
    rows.attrs = {"source": ", ".join(place.name for place in paths[:3]), "unreadable": unreadable}
    return rows


def read_recordings(
    path: PathLike | Sequence[PathLike],
    *,
    voltage_scale: float | None = None,
    current_scale: float | None = None,
    rate_hz: float | None = None,
    voltage_channel: str | None = None,
    current_channel: str | None = None,
) -> Recordings:
    """Read whatever :func:`wattprint.identify` and :func:`wattprint.explain` can take.

    Parameters
    ----------
    path
        A capture's file or files, a table of features, or lists of captures and PLAID folders.
    voltage_scale, current_scale, rate_hz, voltage_channel, current_channel
        As in :func:`wattprint.read_capture`.

    Returns
    -------
    Capture, pandas.DataFrame or iterator
        The capture, the table, or each listed file's name and capture, opened one at a time.

    Examples
    --------
    >>> from pathlib import Path
    >>> import numpy as np
    >>> import wattprint
    >>> wave = np.sin(2 * np.pi * 50 * np.arange(6400) / 6400)
    >>> np.savez("heater.npz", voltage=325 * wave, current=6 * wave, rate=6400)
    >>> _ = Path("list.csv").write_text("file,room\\nheater.npz,hall\\n")
    >>> [(name, capture.mains_hz) for name, capture in wattprint.read_recordings("list.csv")]
    [('heater.npz', 50)]
    """
    open_capture = partial(
        read_capture,
        voltage_scale=voltage_scale,
        current_scale=current_scale,
        rate_hz=rate_hz,
        voltage_channel=voltage_channel,
        current_channel=current_channel,
    )
    paths = as_paths(path)
    if paths[0].is_dir():
        return _named_captures(paths, open_capture)
    table = table_unless_capture(paths)
    if table is None:
        return open_capture(paths)
    rows = as_rows(table)
    if _lists_captures(rows):
        return _named_captures(paths, open_capture)
    if any(open_capture.keywords.values()):  # the user knows better than the table's looks
        return open_capture(paths)
    if len(paths) > 1:
        raise WattprintError(
            f"{paths[0].name} is a table of features; give one such file at a time."
        )
    return rows


def _read_rows(
    place: Path, heading: str, text: list[str]
) -> tuple[pd.DataFrame, list[Path] | None]:
    """A table, with the files that it lists if it is a list of captures."""
    if place.is_dir():
        rows = plaid.list_records(place)
        return rows, [Path(file) for file in rows["file"]]
    rows = as_rows(read_table(place, heading=heading), text=text)
    files = listed_files(rows, place) if _lists_captures(rows) else None
    return rows, files


def _lists_captures(rows: pd.DataFrame) -> bool:
    """A table of features may name the file that each row came from, too."""
    electrical = [name for name in rows if quantity_of(name)]
    return ["file"] in map(words, rows) and len(electrical) < FEWEST_ELECTRICAL


def _named_captures(
    lists: Sequence[Path], open_capture: Callable[[Path], Capture]
) -> NamedCaptures:
    named: list[tuple[str, Path]] = []
    for place in lists:
        rows, files = _read_rows(place, "file", ["file"])
        if files is None:
            raise WattprintError(f"{place.name} is not a list of captures; give it by itself.")
        named += zip(rows[find_column(rows, "file", "the list")], files, strict=True)
    return ((name, open_capture(file)) for name, file in named)


def _events_of(
    listed: pd.DataFrame, files: Sequence[Path], open_capture: Callable[[Path], Capture]
) -> pd.DataFrame:
    """The unclipped events of the listed captures, each with its line of the list."""
    parts = []
    empty = []
    for line, file in zip(listed.to_dict("records"), files, strict=True):
        events = measure_events(open_capture(file))
        events = events[~events["clipped"]].drop(columns=["clipped", "delta_w", "delta_var", "run"])
        if events.empty:
            empty.append(file.name)
        else:
            parts.append(_annotated(events, line))
    problem = (
        f"No unclipped load was found in {len(empty)} of {len(files)} captures, such as {empty[:1]}"
    )
    if not parts:
        raise WattprintError(f"{problem}; check the scales.")
    if empty:
        warnings.warn(f"{problem}; they are left out.", stacklevel=2)
    # Captures at different rates share only the lower harmonics.
    return pd.concat(parts, join="inner", ignore_index=True)


def _annotated(events: pd.DataFrame, line: dict[str, Any]) -> pd.DataFrame:
    # The list's own columns, which may hold the label, come before what was measured.
    shadowed = [name for name in ("time_s", "event") if words(name) in map(words, line)]
    # But its figures, such as a rated power, must not pass for measurements.
    annotations = {
        name: cell
        for name, cell in line.items()
        if not quantity_of(name) and name not in ("instrument", COLUMN)
    }
    columns = [pd.DataFrame(annotations, events.index), events.drop(columns=shadowed)]
    return pd.concat(columns, axis=1)
