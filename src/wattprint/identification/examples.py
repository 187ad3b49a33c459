"""Labelled examples, from a table of features or from captures."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.identification.signal import features
from wattprint.identification.signal.signatures import Signatures, find_signatures
from wattprint.identification.signal.waveforms import COLUMN, Waveforms, observe
from wattprint.io.any_file import table_unless_capture
from wattprint.io.tables.examples import as_rows, find_column, listed_files
from wattprint.io.tables.options import PathLike, as_paths
from wattprint.io.tables.table import read_table
from wattprint.io.tables.units import words
from wattprint.io.waveforms import plaid
from wattprint.io.waveforms.capture import Capture, read_capture

_VOLTAGE_TOLERANCE = 0.15


def read_examples(
    path: PathLike | Sequence[PathLike],
    *,
    label: str = "label",
    group: str | None = None,
    **capture_options: Any,
) -> pd.DataFrame:
    """A table of features with its labels, a row an example.

    Each path is a table of features, a list of captures (a ``file`` column and a label that holds
    for each event in that file), or a PLAID folder. An event's row also has its ``waveforms``,
    which the networks learn from. ``capture_options`` are those of
    :func:`wattprint.read_capture`. The ``label`` and ``group`` columns are read as text.
    """
    paths, text = as_paths(path), [label, "file", *([group] if group else [])]
    parts = []
    for place in paths:
        rows, files = _read_rows(place, label, text)
        parts.append(rows if files is None else _events_of(rows, files, capture_options))
    rows = pd.concat(parts, ignore_index=True)
    rows.attrs = {
        "source": ", ".join(place.name for place in paths[:3]),
        "unreadable": {k: v for part in parts for k, v in part.attrs.get("unreadable", {}).items()},
    }
    return rows


def read_recordings(
    paths: Sequence[Path], capture_options: dict[str, Any]
) -> Capture | Iterator[tuple[str, Capture]] | pd.DataFrame:
    """What ``identify`` is given: a capture, a table of features, or named captures in turn."""
    table = None if paths[0].is_dir() else table_unless_capture(paths)
    rows = None if table is None else as_rows(table)
    if paths[0].is_dir() or (rows is not None and _lists_captures(rows)):
        listed = [_read_rows(place, "file", ["file"]) for place in paths]
        return (
            (name, read_capture(file, **capture_options))
            for rows, files in listed
            for name, file in zip(
                rows[find_column(rows, "file", "the list")], files or [], strict=True
            )
        )
    if rows is None or any(capture_options.values()):
        return read_capture(paths, **capture_options)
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
    return rows, listed_files(rows, place) if _lists_captures(rows) else None


def event_rows(
    capture: Capture,
    min_step_w: float | None = None,
    min_hold_s: float | None = None,
    *,
    waveforms: bool,
) -> tuple[pd.DataFrame, Signatures]:
    """A capture's events with their features and, if asked, the waveforms that networks take."""
    signatures = find_signatures(capture, min_step_w, min_hold_s)
    rows = signatures.events.join(signatures.features()).assign(
        instrument=capture.stored.instrument
    )
    if waveforms:
        rows[COLUMN] = pd.Series(list(observe(signatures).packed), dtype=object)
    rows.attrs["source"] = f"{capture.source}, at {capture.rate_hz:g} samples a second,"
    return rows, signatures


def waveforms_of(rows: pd.DataFrame) -> Waveforms:
    if COLUMN not in rows or not all(isinstance(cell, np.ndarray) for cell in rows[COLUMN]):
        raise WattprintError(
            f"{rows.attrs.get('source', 'The table')} holds features, and a network needs "
            "waveforms; give captures, or use the method kelm or trees."
        )
    return Waveforms(np.stack(rows[COLUMN].tolist())) if len(rows) else Waveforms.blank(0)


def _lists_captures(rows: pd.DataFrame) -> bool:
    """A table of features may name the file that each row came from, too."""
    return ["file"] in map(words, rows) and sum(map(bool, map(features.quantity_of, rows))) < 3


def _events_of(
    listed: pd.DataFrame, files: Sequence[Path], capture_options: dict[str, Any]
) -> pd.DataFrame:
    parts, empty = [], []
    for row, file in zip(listed.to_dict("records"), files, strict=True):
        usable = event_rows(read_capture(file, **capture_options), waveforms=True)[0]
        usable = usable[~usable["clipped"]].drop(columns=["clipped", "delta_w", "delta_var", "run"])
        # The list's own columns, which may hold the label, come before what was measured.
        usable = usable.drop(
            columns=[n for n in ("time_s", "event") if words(n) in map(words, row)]
        )
        if usable.empty:
            empty.append(file.name)
        else:
            # A list's own figures, such as a rated power, must not pass for measurements.
            notes = {
                name: cell
                for name, cell in row.items()
                if not features.quantity_of(name) and name not in ("instrument", COLUMN)
            }
            parts.append(pd.concat([pd.DataFrame(notes, usable.index), usable], axis=1))
    problem = (
        f"No unclipped load was found in {len(empty)} of {len(files)} captures, such as {empty[:1]}"
    )
    if not parts:
        raise WattprintError(f"{problem}; check the scales.")
    if empty:
        warnings.warn(f"{problem}; they are left out.", stacklevel=2)
    # Captures at different rates share only the lower harmonics.
    return pd.concat(parts, join="inner", ignore_index=True)


@dataclass(frozen=True)
class Examples:
    """The rows that have a label and every feature."""

    rows: pd.DataFrame
    columns: list[str]
    labels: np.ndarray
    groups: np.ndarray | None

    @classmethod
    def of(
        cls, rows: pd.DataFrame, label: str, group: str | None, columns: Sequence[str] | None
    ) -> "Examples":
        rows = rows.rename(columns=str)
        label = find_column(rows, label, "--label")
        keys = [label, *([find_column(rows, group, "--group")] if group else [])]
        wanted = [
            find_column(rows, name, "--feature") for name in columns or []
        ] or features.default_columns(rows, keys)
        if not wanted or set(wanted) & set(keys):
            raise WattprintError(
                "The table needs columns of numbers besides the label and group; "
                "name them with --feature."
            )
        whole = np.isfinite(list(features.select(rows, wanted).values())).all(axis=0) & rows[
            keys
        ].notna().all(axis=1)
        if not whole.all():
            warnings.warn(
                f"{(~whole).sum():,} rows lack a label, a group or a feature and are left out.",
                stacklevel=2,
            )
        rows = rows[whole]
        labels, *groups = (rows[key].astype(str).to_numpy(str) for key in keys)
        return cls(rows, wanted, labels, groups[0] if groups else None)


def clean(rows: pd.DataFrame, *, rated_w: float | None = None) -> pd.DataFrame:
    """The Fisher-PCA paper's cleaning of a meter's consecutive readings.

    A missing value takes the one before it. A row is dropped if its power is above ``rated_w``
    or its voltage is over 15% from the median.
    """
    named = {features.quantity_of(str(name)): name for name in rows.select_dtypes("number")}
    measured = [name for name in rows.select_dtypes("number") if features.quantity_of(str(name))]
    rows = rows.copy()
    rows[measured] = rows[measured].ffill()
    kept = pd.Series(True, rows.index)
    if "vrms" in named:
        voltage_v = rows[named["vrms"]]
        kept &= ~((voltage_v / voltage_v.median() - 1).abs() > _VOLTAGE_TOLERANCE)
    if rated_w and "p" in named:
        kept &= ~(rows[named["p"]] > rated_w)
    return rows[kept]
