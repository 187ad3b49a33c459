"""Reading homes that have sub-meters: tables, and public data sets as they are published."""

import re
import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.datasets import eco, labelled_folders, nilmtk
from wattprint.io.datasets.channels import Channel, join_channels, numbered
from wattprint.io.meters.reading import read_sources
from wattprint.io.tables.clock import zone_named
from wattprint.io.tables.options import PathLike, ReadingOptions, as_paths
from wattprint.timeseries.timeline import HELD, Timeline, resample

_LAYOUTS = (labelled_folders, eco, nilmtk)
_TABLE_SUFFIXES = (".csv", ".parquet", ".xlsx", ".gz")
_REFIT_COLUMN = re.compile(r"Appliance\d")


class Homes(Mapping[str, pd.DataFrame]):
    """Homes by name, each read from disk when asked for, so that only one is in memory."""

    def __init__(self, readers: Mapping[str, Callable[[], pd.DataFrame]]) -> None:
        self._readers = readers

    @classmethod
    def without(cls, homes: Mapping[str, pd.DataFrame], left_out: str) -> "Homes":
        return cls({name: partial(homes.__getitem__, name) for name in homes if name != left_out})

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._readers[name]()

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)


def read_homes(
    path: PathLike | Sequence[PathLike],
    *,
    names: Mapping[str, str] | None = None,
    keep: Callable[[str], bool] | None = None,
    **reading: Any,
) -> Mapping[str, pd.DataFrame]:
    """Read sub-metered homes: tables of ``aggregate`` and a column an appliance, in watts.

    Each path is a CSV or Parquet table, a folder of them, a UK-DALE, REDD or ECO folder, or a
    NILMTK store. The reading options are those of :func:`wattprint.read_meter`.

    Parameters
    ----------
    names
        New names for columns or channels, such as ``{"Appliance1": "fridge"}``. A key such as
        ``"House_1:Appliance1"`` applies to one home.
    keep
        Says by its name whether a sub-meter is wanted; others are left unread where possible.
    """
    options = ReadingOptions(**reading)
    naming = _Naming(dict(names or {}), keep or (lambda _: True))
    readers: dict[str, Callable[[], pd.DataFrame]] = {}

    def add(name: str, place: Path, reader: Callable[[str], pd.DataFrame]) -> None:
        if name in readers:
            name = f"{place.resolve().parent.name}_{name}"
        if name in readers:
            raise WattprintError(f"Two homes are named {name!r}; give each once, or rename one.")
        readers[name] = partial(reader, name)

    for place in as_paths(path):
        found = [home for layout in _LAYOUTS for home in layout.find_homes(place)]
        for name, channels in found:
            add(name, place / name, partial(_read_channels, channels, options, naming))
        files = sorted(place.iterdir()) if place.is_dir() else []
        tables = [file for file in files if file.suffix.lower() in _TABLE_SUFFIXES]
        if place.is_dir() and not found and not tables:
            raise WattprintError(
                f"{place} holds no home; give CSV or Parquet tables, a UK-DALE, REDD or ECO "
                "folder, or a NILMTK store."
            )
        for file in [] if found else tables or [place]:
            add(file.stem, file, partial(_read_table, file, options, naming))
    return Homes(readers)


class _Naming:
    def __init__(self, names: dict[str, str], keep: Callable[[str], bool]) -> None:
        self._names, self._keep = {key.lower(): name for key, name in names.items()}, keep

    def given(self, home: str, *keys: str) -> str | None:
        spellings = [*(f"{home}:{key}" for key in keys), *keys]
        return next(
            (self._names[key.lower()] for key in spellings if key.lower() in self._names), None
        )

    def warn_unused(self, home: str, keys: Iterable[str]) -> None:
        present = {spelling.lower() for key in keys for spelling in (key, f"{home}:{key}")}
        for key in self._names.keys() - present:
            if ":" not in key or key.startswith(f"{home.lower()}:"):
                warnings.warn(f"{home} has no column or channel {key!r} to rename.", stacklevel=2)

    def wanted(self, name: str) -> bool:
        return name == "aggregate" or self._keep(name)


def _read_table(file: Path, options: ReadingOptions, naming: _Naming, home: str) -> pd.DataFrame:
    table = read_sources([file], options, circuits=True).flows
    table = table.drop(columns=["import_w", "export_w", "generation_w"], errors="ignore")
    if HELD in table.attrs:  # training and scoring tell each row's length from the stamps alone
        period_s = max(round(Timeline.of_readings(table["aggregate"]).period_s), 6)
        table = pd.DataFrame({name: resample(table[name], period_s) for name in table})
    given = {column: naming.given(home, column) for column in table}
    left_out = []
    if plugs := [column for column in table if _REFIT_COLUMN.fullmatch(column)]:
        # REFIT flags doubtful rows in "Issues". Once some plugs are named, the rest are unwanted.
        named = any(given[column] for column in plugs)
        left_out = ["Issues", *(column for column in plugs if named and not given[column])]
    naming.warn_unused(home, table.columns)
    seen, final = Counter[str](), {}
    for column in table.columns.difference(left_out, sort=False):
        name = given[column] or column
        if naming.wanted(name):
            final[column] = numbered(name, seen)
    return table[list(final)].rename(columns=final)


def _read_channels(
    channels: Sequence[Channel], options: ReadingOptions, naming: _Naming, home: str
) -> pd.DataFrame:
    def name_of(channel: Channel) -> str | None:
        chosen = options.column in (channel.key, channel.label)
        if chosen or channel.is_mains:
            return "aggregate" if chosen or not options.column else None
        name = naming.given(home, channel.key, channel.label) or channel.label
        return name if naming.wanted(name) else None

    naming.warn_unused(home, [key for one in channels for key in (one.key, one.label)])
    table = join_channels(home, channels, name_of)
    return table.tz_convert(zone_named(options.tz)) if options.tz else table
