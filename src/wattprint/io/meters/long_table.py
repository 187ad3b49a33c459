"""Long tables, in which several series take turns in one column."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.meters.vocabulary import IMPORT, LOAD, NOT_ELECTRICITY, other_quantity, side_role
from wattprint.io.tables.glossary import mentions
from wattprint.io.tables.names import mentions_id, mentions_owner, words
from wattprint.io.tables.table import Table, is_text
from wattprint.io.tables.units import POWER_UNITS, UNITS, stated_unit

# These say which of two readings of one thing stands, and name no series.
REVISION_WORDS = frozenset({"quality", "estimated", "revision"})
_SERIES_WORDS = frozenset(
    "entity register field measurement sensor channel phase direction flow series obis".split()
)
# Australia's registers: E is taken from the grid, B is sent to it, and Q and K are reactive.
_REGISTER = re.compile(r"(?:.*[-# ])?(([EBQK])\d)")
_REGISTER_ROLES = {"E": "import", "B": "export", "Q": "reactive", "K": "reactive"}
_MOST_SERIES = 500
_MOST_NUMBERED = 200
_MOST_KINDS = 20
_ROWS_STUDIED = 200_000
# Fewer repeats than this share may be autumn's hour, which any column might happen to split.
_FEWEST_REPEATS = 0.01


@dataclass(frozen=True, eq=False)
class LongTable:
    """Each series' rows by its name, and the columns that tell them apart, the naming one first.

    ``aliases`` gives the series for any other cell that belongs to it alone.
    """

    rows_of: dict[str, np.ndarray]
    keys: list[str]
    aliases: dict[str, str]
    stamps_us: np.ndarray

    def takes_turns(self, name: str, others: list[str]) -> bool:
        """Whether a series has its rows where some others have none."""
        return bool(np.isin(self._stamps_of([name]), self._stamps_of(others)).mean() < 0.1)

    def goes_beyond(self, name: str, others: list[str]) -> bool:
        """Whether much of a series lies before or after all of some others."""
        known_us = self._stamps_of(others)
        own_us = self._stamps_of([name])
        return bool(np.mean((own_us < known_us.min()) | (own_us > known_us.max())) > 0.5)

    def _stamps_of(self, names: list[str]) -> np.ndarray:
        return self.stamps_us[np.concatenate([self.rows_of[name] for name in names])]


def split_series(
    table: Table,
    stamps: np.ndarray,
    lengths_s: np.ndarray | None,
    labels: list[str],
    numeric: list[str],
) -> LongTable | None:
    """The series that the ``labels`` columns tell apart; None if there is only one.

    Averaged together, several meters' rows would make a home that does not exist.
    """
    rising = bool((stamps[1:] > stamps[:-1]).all())
    if lengths_s is not None and not rising:
        # A total that starts with an interval does not repeat it.
        stamps = stamps + np.nan_to_num(lengths_s).astype(np.int64)
    labels = [name for name in labels if not pa.types.is_nested(table.columns[name].type)]
    telling = [
        name
        for name in labels
        if (name not in numeric and _names_flows(name, table.columns[name], rising))
        or (
            _may_name_series(name, table.columns[name], name in numeric, rising)
            and _tells_series_apart(name, table.columns[name], stamps, rising)
        )
    ]
    # Readings with few values may split repeated stamps by chance, but something must be read.
    if set(numeric) <= set(telling):
        telling = [name for name in telling if name not in numeric or mentions_id(name)]
    if not telling:
        return None
    codes = {}
    cells = {}
    for name in telling:
        codes[name], cells[name] = _coded(table.columns[name])
    keys = _naming_columns(pd.DataFrame(codes), cells, numeric, stamps)
    groups = pd.DataFrame(codes).groupby(keys, sort=False)
    if groups.ngroups > _MOST_SERIES:
        raise WattprintError(
            f"{table.path.name} mixes over {_MOST_SERIES} series in column {keys[0]!r}; "
            "export one meter's."
        )
    spelled = {name: _spelled_out(cells[name]) for name in keys}
    rows_of = {}
    owners: dict[str, set[str]] = {}
    for rows in groups.indices.values():
        series = " ".join(spelled[name][codes[name][rows[0]]] for name in keys).strip()
        rows_of[series] = rows
        for name in telling:
            owners.setdefault(cells[name][codes[name][rows[0]]], set()).add(series)
    aliases = {cell: min(own) for cell, own in owners.items() if len(own) == 1}
    return LongTable(rows_of, keys, aliases, stamps)


def _naming_columns(
    codes: pd.DataFrame, cells: dict[str, list[str]], numeric: list[str], stamps: np.ndarray
) -> list[str]:
    """The fewest columns that tell the series apart, those that say most about them first."""

    def doubt(name: str) -> tuple[bool, ...]:
        only_units = all(cell.lower() in UNITS for cell in cells[name]) or mentions(name, {"unit"})
        return (
            only_units,
            "entity" not in words(name),
            _spelled_out(cells[name]) == cells[name],
            words(name) != ["name"],
            len(_flows_named(cells[name])) < 2,
            not (_mentions_series(name) or mentions_owner(name)),
            name in numeric,
        )

    first, *others = sorted(codes, key=doubt)
    keys = [first]
    rows = codes.assign(**{"": stamps})
    for name in others:
        is_finer = len(codes[[*keys, name]].drop_duplicates()) > len(codes[keys].drop_duplicates())
        if not is_finer:
            continue
        names_series = _mentions_series(name) or mentions_owner(name)
        repeats = rows.duplicated(["", *keys]).sum()
        if names_series or rows.duplicated(["", *keys, name]).sum() < 0.6 * repeats:
            keys.append(name)
    return keys


def _spelled_out(cells: list[str]) -> list[str]:
    registers = [match for match in map(_REGISTER.fullmatch, cells) if match]
    if len({match[1] for match in registers}) < len(cells):
        return cells
    if not any(match[2] == "E" for match in registers):
        return cells
    return [f"{_REGISTER_ROLES[match[2]]} {match[1]}" for match in registers]


def _flows_named(cells: list[str]) -> set[str]:
    """The different things, such as import, export and gas, that some cells name."""
    flows = set()
    for cell in cells[:_MOST_KINDS]:
        flow = other_quantity(cell) or side_role(cell)
        if flow or mentions(cell, IMPORT | LOAD | {"electricity"}):
            flows.add(flow or "use")
        elif stated_unit(cell):
            flows.add("power" if stated_unit(cell) in POWER_UNITS else "use")
    return flows


def _names_flows(name: str, column: pa.ChunkedArray, rising: bool) -> bool:
    """Import and export are two series even if they never share a stamp."""
    if not is_text(column) or mentions(name, REVISION_WORDS):
        return False
    if len(column[:1000].unique()) > _MOST_KINDS:
        return False
    cells = column.drop_null().unique()
    if not 2 <= len(cells) <= _MOST_KINDS:
        return False
    flows = _flows_named(cells.to_pylist())
    # Rows that follow on are one series, though its unit or its tariff may change.
    if rising and flows.isdisjoint({"export", "generation", NOT_ELECTRICITY}):
        return False
    return len(flows) > 1 and ("use" in flows or "power" in flows)


def _mentions_series(name: str) -> bool:
    return mentions(name, _SERIES_WORDS)


def _may_name_series(name: str, column: pa.ChunkedArray, is_numeric: bool, rising: bool) -> bool:
    """A quick look, which spares a plain table the study of its every column."""
    if is_numeric and (stated_unit(name) or other_quantity(name) not in (None, "a factor")):
        return False
    if mentions(name, REVISION_WORDS):
        return False
    may_be_readings = is_numeric and not mentions_id(name)
    if may_be_readings and (rising or len(column[:_ROWS_STUDIED].unique()) > _MOST_NUMBERED):
        return False
    return not rising or mentions_owner(name) or (_mentions_series(name) and is_text(column))


def _tells_series_apart(
    name: str, column: pa.ChunkedArray, stamps: np.ndarray, rising: bool
) -> bool:
    count = len(column.drop_null().unique())
    if not 2 <= count <= len(stamps) / 2:
        return False
    if _mentions_series(name) and is_text(column) and not mentions(name, {"reading", "unit"}):
        return True
    codes = _coded(column)[0]
    turns = np.count_nonzero(np.diff(codes))
    turns_in_time = (
        turns if rising else np.count_nonzero(np.diff(codes[stamps.argsort(kind="stable")]))
    )
    # A replaced meter's id changes once. Those of two homes take turns, at least in time.
    if mentions_owner(name) and turns_in_time >= count + 2:
        return True
    if turns < count and turns_in_time > 10 * count and _overlap(stamps, codes):
        return True
    return not rising and _tells_repeats_apart(stamps, codes)


def _coded(column: pa.ChunkedArray) -> tuple[np.ndarray, list[str]]:
    coded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
    return coded.indices.to_numpy(), coded.dictionary.to_pylist()


def _overlap(stamps: np.ndarray, codes: np.ndarray) -> bool:
    """Estimates listed after the readings only fill their holes; another meter halves the waits."""
    commonest = stamps[codes == np.bincount(codes).argmax()]
    own_wait = np.quantile(np.diff(np.sort(commonest)), 0.25)
    return bool(np.quantile(np.diff(np.sort(stamps)), 0.25) < 0.6 * own_wait)


def _tells_repeats_apart(stamps: np.ndarray, codes: np.ndarray) -> bool:
    rows = pd.DataFrame({"stamp": stamps, "code": codes}, copy=False)
    step = len(stamps) // _ROWS_STUDIED + 1
    if step > 1:
        rows = rows[rows["stamp"].isin(stamps[:: 4 * step])]
    repeats = rows["stamp"].duplicated().mean()
    left = rows.duplicated().mean()
    highest = rows["code"].max()
    if repeats <= 0.3:  # a series that covers a part of the time, and a column that says so
        return bool(repeats > _FEWEST_REPEATS and left < 0.1 * repeats and _is_a_label(rows))
    return bool(
        left < 0.6 * repeats and highest < _MOST_SERIES * 20 and (left < 0.05 or highest < 10)
    )


def _is_a_label(rows: pd.DataFrame) -> bool:
    """A label has few values, and takes them at more stamps than those of one repeated hour."""
    repeated = rows.loc[rows["stamp"].duplicated(), "stamp"]
    return bool(rows["code"].max() < 10 and np.ptp(repeated) > 3600e6)
