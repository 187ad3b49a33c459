"""Which of a table's series to read, whether they lie side by side or take turns in one column."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.io.meters.columns import (
    CONSTANT,
    columns_left_out,
    described_quantity,
    other_half,
    signed_among,
)
from wattprint.io.meters.layouts.meter_table import Layout
from wattprint.io.meters.long_table import LongTable, split_series
from wattprint.io.meters.roles import (
    Roles,
    UnclearMeterError,
    find_roles,
    given_roles,
    listed,
    matching,
    named,
    no_power_column,
    reasons_against,
)
from wattprint.io.meters.timing import Timing
from wattprint.io.meters.vocabulary import (
    APPARENT,
    COST,
    GRID,
    IMPORT,
    NOT_ELECTRICITY,
    TEMPERATURE,
    WHOLE,
    is_plain,
    names_outdoor_temperature,
    side_role,
    stem,
)
from wattprint.io.tables.glossary import mentions
from wattprint.io.tables.names import words
from wattprint.io.tables.numbers import numeric_columns, read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.stamps import Stamps
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import (
    KIND_WORDS,
    descriptions,
    names_energy,
    stated_unit,
    without_unit,
)

UNUSED = "a circuit or another series that was not asked for"


@dataclass(frozen=True)
class Series:
    """``role`` is load, net, import, export, generation, battery, charge, discharge or circuit."""

    name: str
    role: str
    column: str


@dataclass(frozen=True, eq=False)
class TakenRows:
    """Some of a table's ``rows``, and the ``order`` that puts the oldest of them first."""

    rows: np.ndarray | slice
    order: slice

    def of(self, column: np.ndarray | None) -> np.ndarray | None:
        return None if column is None else column[self.rows][self.order]

    def of_stamps(self, stamps: Stamps) -> Stamps:
        return stamps.rows(self.rows).rows(self.order)


@dataclass(frozen=True, eq=False)
class Selection:
    """Series that share their rows, the meter's own first. None stands for all rows."""

    rows: np.ndarray | None
    series: list[Series]

    def oldest_first(self, stamps: Stamps) -> TakenRows:
        rows = slice(None) if self.rows is None else self.rows
        return TakenRows(rows, stamps.rows(rows).oldest_first())


@dataclass(frozen=True)
class Circuits:
    """The circuits to read beside the meter: ``every`` one, or those of these ``names``."""

    every: bool = False
    names: Sequence[str] = ()


@dataclass(frozen=True, eq=False)
class Choice:
    """What is read from a table, and what each series is that is not."""

    selections: list[Selection]
    temperature: Selection | None
    left_out: dict[str, str]


def select_series(
    table: Table,
    layout: Layout,
    timing: Timing,
    stamps: Stamps,
    lengths_s: np.ndarray | None,
    options: ReadingOptions,
    circuits: Circuits,
    notes: list[str],
) -> Choice:
    """The series that make up the meter, and the circuits and outdoor temperature beside it."""
    numeric = numeric_columns(table, timing.columns)
    states = [name for name in table.columns if words(name) == ["state"]]
    if layout.kind == "changes" and states:  # most entities' states may be words
        numeric = states
    labels = [name for name in table.columns if name not in timing.columns and [name] != numeric]
    long = split_series(table, stamps.microseconds, lengths_s, labels, numeric)
    if long is None:
        reasons = columns_left_out(table, numeric, stamps.microseconds)
        return _from_columns(table, labels, numeric, reasons, options, circuits, notes)
    numeric = [name for name in numeric if name not in long.keys]
    # Here a unit or a type describes one series, and not the whole column.
    reasons = columns_left_out(table.keep_columns(numeric), numeric, stamps.microseconds)
    return _from_long_table(table, long, numeric, reasons, options, circuits, notes)


def _from_columns(
    table: Table,
    labels: list[str],
    numeric: list[str],
    reasons: dict[str, str],
    options: ReadingOptions,
    circuits: Circuits,
    notes: list[str],
) -> Choice:
    source = table.path.name
    # The history of a single entity goes by that entity's name.
    entities = [str(table.columns[name][0]) for name in labels if "entity" in words(name)]
    kinds = [said for name in numeric[:1] for said in descriptions(table, name)]
    if options.column and options.column in [*entities, *kinds]:
        options = replace(options, column=None)
    wanted = _named_circuits(source, numeric, circuits, {})
    signed = signed_among(
        [name for name in numeric if name not in reasons], lambda name: read_numbers(table, name)[0]
    )
    roles = _roles_of_columns(source, numeric, reasons | _as_reasons(wanted), options, signed)
    if described_quantity(table, roles.meter[0]) == NOT_ELECTRICITY:
        raise no_power_column(source, {roles.meter[0]: NOT_ELECTRICITY})
    was_chosen = (
        len(numeric) - len(reasons) > 1
        and not options.column
        and words(roles.meter[0]) != ["aggregate"]
    )
    if was_chosen or len(roles.meter) > 1:
        notes.append(f"The meter was taken as {' + '.join(map(repr, roles.meter))}.")

    series = [Series(column, role, column) for column, role in roles.pairs]
    if len(series) == 1:
        sides = [said for said in kinds if side_role(said) == "export"]
        sides += [f"{series[0].name} ({said})" for said in kinds if mentions(said, APPARENT)]
        series = [replace(series[0], name=next(iter([*entities, *sides]), series[0].name))]
    # A plug that was never switched on is still a circuit.
    idle = [name for name, reason in reasons.items() if reason == CONSTANT]
    usable = [name for name in numeric if name not in reasons or name in idle]
    for label, column in _all_circuits(usable, roles) if circuits.every else wanted:
        series.append(Series(label, "circuit", column))
    left_out = _left_out(numeric, reasons, [one.column for one in series])
    _refuse_other_half(table, roles, left_out)
    outdoor = _outdoor_temperature(left_out)
    temperature = Selection(None, [Series(outdoor, "temperature", outdoor)]) if outdoor else None
    return Choice([Selection(None, series)], temperature, left_out)


def _roles_of_columns(
    source: str,
    numeric: list[str],
    reasons: dict[str, str],
    options: ReadingOptions,
    signed: Sequence[str] = (),
) -> Roles:
    if len(reasons) == len(numeric):  # a steady load is better than none
        reasons = {name: reason for name, reason in reasons.items() if reason != CONSTANT}
    return find_roles(source, numeric, options, reasons, signed)


def _refuse_other_half(table: Table, roles: Roles, left_out: dict[str, str]) -> None:
    if len(roles.pairs) > 1:
        return
    (meter,) = roles.meter
    other = other_half(table, meter, [name for name, why in left_out.items() if why == UNUSED])
    if other:
        raise WattprintError(
            f"Column {other!r} of {table.path.name} runs just when {meter!r} stands still; give "
            f"{option('export', other)} if it is sent to the grid, or "
            f"{option('column', f'{meter}+{other}')} if it is another register."
        )


def _from_long_table(
    table: Table,
    long: LongTable,
    numeric: list[str],
    column_reasons: dict[str, str],
    options: ReadingOptions,
    circuits: Circuits,
    notes: list[str],
) -> Choice:
    source = table.path.name
    for_columns, for_rows = _options_apart(options, numeric, long)
    try:
        columns = _roles_of_columns(source, numeric, column_reasons, for_columns)
    except UnclearMeterError as error:
        suffix = f":{for_rows.column}" if for_rows.column else ""
        raise WattprintError(
            f"{source} has several columns of numbers; pick the readings with {option('column')} "
            f"from {listed([name + suffix for name in error.choices])}."
        ) from None
    column = columns.meter[0]
    names = list(long.rows_of)
    reasons = _series_left_out(table, long, column)
    prefix = f"{for_columns.column}:" if for_columns.column else ""
    wanted = _named_circuits(source, names, circuits, long.aliases)
    usable = [name for name in names if name not in reasons]
    values = table.keep_columns([column])
    signed = signed_among(
        usable, lambda name: read_numbers(values.take_rows(long.rows_of[name]), column)[0]
    )
    roles = _roles_of_series(source, long, reasons | _as_reasons(wanted), signed, for_rows, prefix)
    if not for_rows.column:
        notes.append(f"The meter was taken as {' + '.join(map(repr, roles.meter))}.")

    selections = []
    for name, role in roles.pairs:
        series = [Series(name, role, column)]
        if name in roles.meter and len(columns.pairs) > 1:  # its export lies in another column
            series = [Series(f"{name} {own}", part, own) for own, part in columns.pairs]
        selections.append(Selection(long.rows_of[name], series))
    used = [name for name, _ in roles.pairs]
    for label, name in _all_circuits(usable, roles) if circuits.every else wanted:
        selections.append(Selection(long.rows_of[name], [Series(label, "circuit", column)]))
        used.append(name)

    left_out = _left_out(numeric, column_reasons, [own for own, _ in columns.pairs])
    left_out = dict.fromkeys(left_out, "not the column of readings") | column_reasons
    left_out |= _left_out(names, reasons, used)
    outdoor = _outdoor_temperature(left_out)
    temperature = None
    if outdoor:
        own = Series(outdoor, "temperature", column if outdoor in names else outdoor)
        temperature = Selection(long.rows_of.get(outdoor, selections[0].rows), [own])
    return Choice(selections, temperature, left_out)


def _options_apart(
    options: ReadingOptions, numeric: list[str], long: LongTable
) -> tuple[ReadingOptions, ReadingOptions]:
    """The options that name columns of numbers, and those that name series of rows.

    ``column`` may name one of each, as in "value:kitchen".
    """

    def apart(wanted: str | None) -> tuple[str | None, str | None]:
        if not wanted:
            return None, None
        for split in [len(wanted), *(at for at, sign in enumerate(wanted) if sign == ":")]:
            first = wanted[:split]
            parts = [first] if first in numeric else first.split("+")
            if wanted not in long.rows_of and all(matching(numeric, part) for part in parts):
                return first, _unaliased(wanted[split + 1 :], long.rows_of, long.aliases) or None
        return None, _unaliased(wanted, long.rows_of, long.aliases)

    column = apart(options.column)
    export = apart(options.export)
    generation = apart(options.generation_column)
    battery = apart(options.battery)
    for_columns, for_rows = (
        replace(
            options,
            column=column[side],
            export=export[side],
            generation=generation[side] or options.generation_file,
            battery=battery[side],
        )
        for side in (0, 1)
    )
    return for_columns, for_rows


def _unaliased(wanted: str, names: Collection[str], aliases: dict[str, str]) -> str:
    parts = [wanted] if wanted in names or wanted in aliases else wanted.split("+")
    return "+".join(part if part in names else aliases.get(part, part) for part in parts)


def _series_left_out(table: Table, long: LongTable, column: str) -> dict[str, str]:
    reasons = reasons_against(list(long.rows_of))
    # A cost comes beside a reading, but a register such as "Day rate" comes in place of one.
    for name in [name for name, reason in reasons.items() if reason == COST]:
        others = [other for other in long.rows_of if other != name]
        if mentions(name, {"rate"}) and long.takes_turns(name, others):
            del reasons[name]
    most = max(map(len, long.rows_of.values()))
    kinds = [name for name in table.columns if name == column or mentions(name, KIND_WORDS)]
    for name, rows in long.rows_of.items():
        quantity = described_quantity(table.keep_columns(kinds).take_rows(rows[:1]), column)
        if quantity:
            reasons[name] = quantity
        elif mentions(name, WHOLE) and len(rows) < most / 3 and mentions(long.keys[0], {"type"}):
            reasons[name] = "a sum of other rows"
    return reasons


def _roles_of_series(
    source: str,
    long: LongTable,
    reasons: dict[str, str],
    signed: list[str],
    options: ReadingOptions,
    prefix: str,
) -> Roles:
    names = list(long.rows_of)
    key = long.keys[0]
    choices = [name for name in names if name not in reasons]
    if not choices and not options.column:
        raise no_power_column(source, reasons)
    mixed = WattprintError(
        f"{source} mixes {len(names)} series in column {key!r}; pick the meter with "
        f"{option('column')} from {listed([prefix + name for name in choices])}, joining its "
        f"phases or registers like {option('column', prefix + 'a+b')} and naming what is sent to "
        f"the grid with {option('export')}."
    )
    if "entity" in words(key):  # anyone may call an entity anything, so none is picked unasked
        given = given_roles(source, names, options)
        meter = named(source, names, options.column, "column") or choices
        if not options.column and len(choices) > 1:
            raise mixed
        return Roles(meter, "import" if "export" in given else "net", given)
    if not options.column and all(len(name) <= 1 for name in names) and "phase" not in words(key):
        raise mixed  # a and b may be phases, or two homes
    try:
        roles = find_roles(source, names, options, reasons, signed)
    except UnclearMeterError:
        raise mixed from None
    used = [name for name, _ in roles.pairs]
    unused = [] if options.column else [name for name in choices if name not in used]
    # A register that is not understood may be the export, or a part of the import.
    if mentions(key, KIND_WORDS - {"measurement"}) and not options.column:
        fills_holes = any(long.takes_turns(name, roles.meter) for name in unused)
        if fills_holes or not all(map(_is_understood, unused)):
            raise mixed
    # The meter may go on under another name.
    rivals = [] if options.column else [*unused, *roles.beside.get("load", [])]
    if any(is_plain(name) and long.goes_beyond(name, roles.meter) for name in rivals):
        raise mixed
    return roles


def _is_understood(name: str) -> bool:
    has_role = mentions(name, IMPORT | GRID) or stated_unit(name) or is_plain(name)
    return bool(stem(name) and (has_role or side_role(name)))


def _named_circuits(
    source: str, names: list[str], circuits: Circuits, aliases: dict[str, str]
) -> list[tuple[str, str]]:
    """Each circuit's name in the result, with that of a series that is a part of it."""
    return [
        (label, name)
        for label in circuits.names
        for name in named(source, names, _unaliased(label, names, aliases), "circuits")
    ]


def _all_circuits(usable: list[str], roles: Roles) -> list[tuple[str, str]]:
    used = [name for name, _ in roles.pairs]
    # Beside a meter's power, a column of energy is a total and no circuit.
    in_energy = names_energy(roles.meter[0])
    names = [n for n in usable if n not in used and (in_energy or not names_energy(n))]
    bare = [without_unit(name) for name in names]
    return [
        (name if bare.count(label) > 1 else label, name)
        for label, name in zip(bare, names, strict=True)
        if label.lower() != "aggregate"
    ]


def _as_reasons(circuits: list[tuple[str, str]]) -> dict[str, str]:
    return {name: "a circuit" for _, name in circuits}


def _left_out(names: list[str], reasons: dict[str, str], used: list[str]) -> dict[str, str]:
    def reason(name: str) -> str:
        is_a_flow = side_role(name) or is_plain(name) or mentions(name, IMPORT | {"apparent"})
        return reasons.get(name) or ("another measure of the whole home" if is_a_flow else UNUSED)

    return {name: reason(name) for name in names if name not in used}


def _outdoor_temperature(left_out: dict[str, str]) -> str | None:
    """Take the one outdoor temperature out of ``left_out``, and say why any other stays."""
    temperatures = [name for name, reason in left_out.items() if reason == TEMPERATURE]
    outdoor = [name for name in temperatures if names_outdoor_temperature(name)]
    for name in temperatures:
        left_out[name] = "a temperature that is not named as the outdoor one"
    if len(outdoor) == 1:
        del left_out[outdoor[0]]
        return outdoor[0]
    left_out.update(dict.fromkeys(outdoor, "one of several outdoor temperatures"))
    return None
