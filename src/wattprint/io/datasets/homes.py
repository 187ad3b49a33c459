"""Reading homes that have sub-meters: tables, and public data sets as they are published."""

import html
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import pandas as pd

from wattprint.errors import WattprintError, option
from wattprint.io.datasets import eco, labelled_folders, nilmtk, tables
from wattprint.io.datasets.channels import Channel, join_channels
from wattprint.io.datasets.naming import Naming
from wattprint.io.tables.clock import zone_named
from wattprint.io.tables.options import PathLike, ReadingOptions, as_paths

_LAYOUTS = (labelled_folders.find_homes, eco.find_homes, nilmtk.find_homes)
_MISSPELT = {"dishwaser": "dishwasher", "furance": "furnace"}  # in REDD's labels


class Homes(Mapping[str, pd.DataFrame]):
    """Homes by name, each read from disk when asked for, so that only one is in memory.

    :func:`read_homes` returns one. Use it as a read-only ``dict``.

    Parameters
    ----------
    readers
        For each home's name, a function that gives its table.

    Examples
    --------
    >>> import wattprint
    >>> wattprint.simulate_home(days=1).iloc[:600].to_csv("flat.csv")
    >>> homes = wattprint.read_homes("flat.csv")
    >>> {name: len(table) for name, table in homes.items()}
    {'flat': 600}
    """

    def __init__(self, readers: Mapping[str, Callable[[], pd.DataFrame]]) -> None:
        self._readers = readers

    @classmethod
    def without(cls, homes: Mapping[str, pd.DataFrame], left_out: str) -> "Homes":
        """All of ``homes`` but one, none of them read yet."""
        return cls({name: partial(homes.__getitem__, name) for name in homes if name != left_out})

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self._readers[name]()

    def __contains__(self, name: object) -> bool:
        # Mapping's own test would read the home.
        return name in self._readers

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def __len__(self) -> int:
        return len(self._readers)

    def __repr__(self) -> str:
        return f"<Homes, {len(self)} in all: {reprlib.repr(list(self))}>"

    def _repr_html_(self) -> str:
        names = html.escape(", ".join(self))
        return f"<p><b>Homes</b>, {len(self)} in all, each read when asked for: {names}</p>"


def read_homes(
    path: PathLike | Sequence[PathLike],
    *,
    names: Mapping[str, str] | None = None,
    keep: Callable[[str], bool] | None = None,
    tz: str | None = None,
    unit: str | None = None,
    column: str | None = None,
    stamp: str | None = None,
    date_order: str | None = None,
    kind: str | None = None,
    export: str | None = None,
    generation: PathLike | None = None,
    battery: str | None = None,
) -> Homes:
    """Read sub-metered homes: tables of ``aggregate`` and a column an appliance, in watts.

    Parameters
    ----------
    path
        One or more of: a CSV or Parquet table, a folder of them, a UK-DALE, REDD or ECO folder,
        or a NILMTK store.
    names
        New names for columns or channels, such as ``{"Appliance1": "fridge"}``. A key such as
        ``"House_1:Appliance1"`` applies to one home.
    keep
        Says by its name whether a sub-meter is wanted; others are left unread where possible.
    tz
        The homes' time zone, such as ``"Europe/London"``.
    column
        The whole-house meter's column or channel, where the file does not show which it is.
    unit, stamp, date_order, kind, export, generation, battery
        As for :func:`read_meter`. They apply to tables only.

    Returns
    -------
    Homes
        Each home's table by its name, read when it is asked for.

    Examples
    --------
    >>> import wattprint
    >>> wattprint.simulate_home(days=1).iloc[:600].to_csv("flat.csv")
    >>> homes = wattprint.read_homes(
    ...     "flat.csv", names={"fridge": "freezer"}, keep=lambda name: name == "freezer"
    ... )
    >>> homes
    <Homes, 1 in all: ['flat']>
    >>> list(homes["flat"])
    ['aggregate', 'freezer']
    """
    options = ReadingOptions(
        tz=tz,
        unit=unit,
        column=column,
        stamp=stamp,
        date_order=date_order,
        kind=kind,
        export=export,
        generation=generation,
        battery=battery,
    )
    naming = Naming(names or {}, keep)
    readers: dict[str, Callable[[], pd.DataFrame]] = {}
    for place in as_paths(path):
        published = [home for find_homes in _LAYOUTS for home in find_homes(place)]
        for name, channels in published:
            home = _unique_name(name, place / name, readers)
            readers[home] = partial(_read_channels, home, channels, options, naming)
        if not published:
            for file in _tables_at(place):
                home = _unique_name(file.stem, file, readers)
                readers[home] = partial(tables.read_home, home, file, options, naming)
    return Homes(readers)


def _tables_at(place: Path) -> list[Path]:
    files = tables.find_tables(place) if place.is_dir() else [place]
    if not files:
        raise WattprintError(
            f"{place} holds no home; give CSV or Parquet tables, a UK-DALE, REDD or ECO "
            "folder, or a NILMTK store."
        )
    return files


def _unique_name(name: str, path: Path, taken: Mapping[str, object]) -> str:
    """A second ``house_1`` is told from the first by its folder's name."""
    if name in taken:
        name = f"{path.resolve().parent.name}_{name}"
    if name in taken:
        raise WattprintError(f"Two homes are named {name!r}; give each once, or rename one.")
    return name


def _read_channels(
    home: str, channels: Sequence[Channel], options: ReadingOptions, naming: Naming
) -> pd.DataFrame:
    keys = [key for one in channels for key in (one.key, one.label, _as_meant(one.label))]
    naming.warn_of_unused(home, keys)
    _check_has_meter(home, channels, options.column)
    mains = []
    submeters = []
    for channel in channels:
        name = _name_of(home, channel, options.column, naming)
        if name == "aggregate":
            mains.append(channel)
        elif name is not None and naming.is_wanted(name):
            submeters.append((name, channel))
    table = join_channels(home, mains, submeters)
    return table.tz_convert(zone_named(options.tz)) if options.tz else table


def _check_has_meter(home: str, channels: Sequence[Channel], meter: str | None) -> None:
    if meter and not any(_is_chosen(channel, meter) for channel in channels):
        likeliest = sorted(channels, key=lambda channel: not channel.is_mains)[:10]
        choices = ", ".join(f"{channel.key!r} ({channel.label})" for channel in likeliest)
        raise WattprintError(
            f"{home} has no channel {meter!r}; give {option('column')} one of {choices}."
        )


def _is_chosen(channel: Channel, meter: str | None) -> bool:
    is_usual = channel.is_mains and not channel.is_spare
    return meter in (channel.key, channel.label) or (is_usual and meter in (None, "aggregate"))


def _name_of(home: str, channel: Channel, meter: str | None, naming: Naming) -> str | None:
    """None for a mains channel when the user chose another as the ``meter``."""
    if _is_chosen(channel, meter):
        return "aggregate"
    if channel.is_mains:
        return None
    label = _as_meant(channel.label)
    return naming.new_name(home, channel.key, channel.label, label) or label


def _as_meant(label: str) -> str:
    return _MISSPELT.get(label, label)
