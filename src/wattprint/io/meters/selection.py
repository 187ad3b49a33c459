"""Which of a table's series to read, whether they lie side by side or take turns in one column."""

from dataclasses import dataclass, replace

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.io.meters.layouts.meter_table import Layout
from wattprint.io.meters.long_table import split_series
from wattprint.io.meters.roles import Roles, find_roles, listed, named
from wattprint.io.meters.timing import Timing
from wattprint.io.meters.vocabulary import may_be_electricity
from wattprint.io.tables.names import mentions_id, words
from wattprint.io.tables.numbers import numeric_columns
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.stamps import Stamps
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import names_energy, stated_unit


@dataclass(frozen=True)
class Series:
    """``role`` is load, net, import, export, generation or circuit."""

    name: str
    role: str
    column: str


@dataclass(frozen=True, eq=False)
class Selection:
    """Series that share their rows, the meter's own first. None stands for all rows."""

    rows: np.ndarray | None
    series: list[Series]


def select_series(
    table: Table,
    layout: Layout,
    timing: Timing,
    stamps: Stamps,
    options: ReadingOptions,
    notes: list[str],
    *,
    circuits: bool,
) -> list[Selection]:
    """The series that make up the meter, with all others as ``circuits`` if asked."""
    numeric = numeric_columns(table, timing.columns)
    if layout.kind == "changes":  # most entities' states may be words
        numeric = [name for name in table.columns if words(name) == ["state"]]
    labels = [name for name in table.columns if name not in timing.columns and [name] != numeric]
    rows_of, keys = split_series(table, stamps.microseconds, labels, numeric)
    if len(numeric) > 1:
        numeric = [name for name in numeric if stated_unit(name) or not mentions_id(name)]
    numeric = [name for name in numeric if name not in keys]
    if rows_of:
        return _from_long_table(table.path.name, rows_of, keys[0], numeric, options, circuits)
    return [_from_columns(table, labels, numeric, options, notes, circuits)]


def _from_columns(
    table: Table,
    labels: list[str],
    numeric: list[str],
    options: ReadingOptions,
    notes: list[str],
    circuits: bool,
) -> Selection:
    # The history of a single entity goes by that entity's name.
    entities = [str(table.columns[name][0]) for name in labels if "entity" in words(name)]
    if options.column in entities:
        options = replace(options, column=None)
    roles = find_roles(table.path.name, numeric, options)
    was_chosen = (
        sum(map(may_be_electricity, numeric)) > 1
        and not options.column
        and words(roles.meter[0]) != ["aggregate"]
    )
    if was_chosen or len(roles.meter) > 1:
        notes.append(f"The meter was taken as {' + '.join(map(repr, roles.meter))}.")
    series = [
        Series(entities[0] if entities else column, role, column)
        for column, role in _role_of_each(roles, numeric, circuits).items()
    ]
    return Selection(None, series)


def _from_long_table(
    source: str,
    rows_of: dict[str, np.ndarray],
    key: str,
    numeric: list[str],
    options: ReadingOptions,
    circuits: bool,
) -> list[Selection]:
    # The option may name the column of values, and otherwise names a series.
    if options.column is not None and words(options.column) in map(words, numeric):
        column = find_roles(source, numeric, ReadingOptions(column=options.column)).meter[0]
        options = replace(options, column=None)
    else:
        column = find_roles(source, numeric, ReadingOptions()).meter[0]
    roles = _roles_in_long_table(source, list(rows_of), key, options)
    return [
        Selection(rows_of[name], [Series(name, role, column)])
        for name, role in _role_of_each(roles, list(rows_of), circuits).items()
    ]


def _roles_in_long_table(source: str, names: list[str], key: str, options: ReadingOptions) -> Roles:
    mixed = WattprintError(
        f"{source} mixes {len(names)} series in column {key!r}; pick the meter with "
        f"{option('column')} from {listed(names)}, joining its phases or registers like "
        f"{option('column', 'a+b')}."
    )
    if "entity" in words(key):  # anyone may call an entity anything, so none is picked unasked
        if not options.column:
            raise mixed
        return Roles(
            named(source, names, options.column, "column"),
            "import" if options.export else "net",
            named(source, names, options.export, "export"),
            named(source, names, options.generation_column, "generation"),
        )
    if not options.column and all(len(name) <= 1 for name in names) and "phase" not in words(key):
        raise mixed  # a and b may be phases, or two homes
    try:
        return find_roles(source, names, options)
    except WattprintError:
        if options.column or options.export or options.generation:
            raise
        raise mixed from None


def _role_of_each(roles: Roles, names: list[str], circuits: bool) -> dict[str, str]:
    role_of = {
        **dict.fromkeys(roles.meter, roles.measures),
        **dict.fromkeys(roles.export, "export"),
        **dict.fromkeys(roles.generation, "generation"),
        **dict.fromkeys(roles.load, "load"),
    }
    if circuits:
        # Beside a meter's power, a column of energy is a total and no circuit.
        in_energy = names_energy(roles.meter[0])
        for name in names:
            if may_be_electricity(name) and (in_energy or not names_energy(name)):
                role_of.setdefault(name, "circuit")
    return role_of
