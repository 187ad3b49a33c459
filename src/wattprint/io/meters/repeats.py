"""Rows of one series that share a stamp or cover other rows. Their mean would be no reading."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.meters.long_table import REVISION_WORDS
from wattprint.io.meters.values import Values
from wattprint.io.tables.glossary import mentions, terms
from wattprint.io.tables.numbers import is_numeric, read_numbers
from wattprint.io.tables.stamps import Stamps, read_stamps
from wattprint.io.tables.table import Table
from wattprint.io.tables.units import POWER_UNITS
from wattprint.timeseries.ordering import is_rising

_SECOND_US = 1_000_000
_MINUTE_US = 60 * _SECOND_US
# Readings this close in time are samples, of which two may fall in one second.
_LONGEST_SAMPLE_US = 30 * _SECOND_US
_ROUNDING = 1e-3
_MOST_LEFT_OUT = 0.01
_FEWEST_IN_A_TOTAL = 12


@dataclass(frozen=True, eq=False)
class Rows:
    """Series with the stamps that they share, and any stated lengths."""

    index: pd.DatetimeIndex
    columns: list[Values]
    lengths_s: np.ndarray | None

    def take(self, rows: np.ndarray) -> "Rows":
        columns = [replace(column, numbers=column.numbers[rows]) for column in self.columns]
        lengths_s = None if self.lengths_s is None else self.lengths_s[rows]
        return Rows(self.index[rows], columns, lengths_s)


def with_lost_seconds(stamps: Stamps, numbers: np.ndarray, notes: list[str]) -> Stamps:
    """Stamps cut to the minute or second, as a spreadsheet saves them, spread over it again."""
    stamps_us = stamps.microseconds
    is_repeat = stamps_us[1:] == stamps_us[:-1]
    # Seconds are lost all through a file, and rows are revised in a part of it.
    if not is_repeat.any() or any(part.mean() < 0.2 for part in _quarters(is_repeat)):
        return stamps
    tick_us = _tick_us(stamps_us)
    differs = (numbers[1:] != numbers[:-1]) & ~np.isnan(numbers[1:] + numbers[:-1])
    steps_us = np.diff(stamps_us)[~is_repeat]
    is_each_tick = not len(steps_us) or np.median(steps_us) == tick_us
    # Each row written twice is no lost half minute, even if a few pairs differ.
    are_copies = differs[is_repeat].mean() <= (0.05 if is_repeat.mean() < 0.6 else 0)
    if not is_each_tick or are_copies or _take_turns(numbers, is_repeat):
        return stamps
    notes.append(
        f"Several rows share each {'minute' if tick_us == _MINUTE_US else 'second'}, so they were "
        "spread evenly over it in the file's order."
    )
    return replace(stamps, microseconds=_spread(stamps_us, tick_us))


def copy_numbers(stamps: Stamps) -> np.ndarray | None:
    """Which time round each row's local stamp is written, in a file that repeats its rows.

    Each copy lives through autumn's repeated hour on its own.
    """
    stamps_us = stamps.microseconds
    if not stamps.are_local or (stamps_us[1:] > stamps_us[:-1]).all():
        return None
    steps_us = np.diff(stamps_us)
    if np.mean(steps_us == 0) > 0.3:
        places, counts = _places_in_runs(stamps_us)
        return places % int(np.median(counts))
    copies = np.cumsum(np.r_[False, steps_us < -60 * _MINUTE_US])
    is_shuffled = copies[-1] > len(copies) / 20
    return None if is_shuffled else copies


def revision_ranks(table: Table, date_order: str | None) -> np.ndarray | None:
    """Numbers that are higher for the rows that replace others, if some column tells that."""
    orders: list[np.ndarray] = []
    for name, column in table.columns.items():
        if not mentions(name, REVISION_WORDS) or pa.types.is_nested(column.type):
            continue
        if not mentions(name, {"revision"}):
            coded = column.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
            is_final = [not _says_estimated(name, cell) for cell in coded.dictionary.to_pylist()]
            orders.insert(0, np.array(is_final)[coded.indices.to_numpy()])
        elif is_numeric(column):
            orders.append(np.nan_to_num(read_numbers(table, name)[0]))
        elif not column.null_count:
            try:
                orders.append(read_stamps(table, [name], date_order).microseconds)
            except WattprintError:
                continue  # without it, rows that differ are refused
    if not orders:
        return None
    keys = pd.DataFrame(dict(enumerate(reversed(orders))))
    return keys.groupby(list(keys)).ngroup().to_numpy()


def one_row_a_stamp(
    rows: Rows, ranks: np.ndarray | None, source: str, notes: list[str], *, on_change: bool
) -> Rows:
    """The rows in time order, with no totals among them and no stamp twice."""
    if not is_rising(rows.index):
        placed = np.flatnonzero(rows.index.notna())
        order = placed[rows.index.asi8[placed].argsort(kind="stable")]
        kept = ~_are_totals(rows.take(order), notes)
        order = order[kept]
        ranks = None if ranks is None else ranks[order]
        return _without_repeats(rows.take(order), order, ranks, source, notes, on_change)
    are_totals = _are_totals(rows, notes)
    return rows.take(~are_totals) if are_totals.any() else rows


def _quarters(rows: np.ndarray) -> list[np.ndarray]:
    return np.array_split(rows, min(4, len(rows) // 8 + 1))


def _tick_us(stamps_us: np.ndarray) -> int:
    """The finest step in which the stamps are written."""
    return next((t for t in (_MINUTE_US, _SECOND_US) if not (stamps_us % t).any()), 1000)


def _places_in_runs(stamps_us: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's place among its neighbours of the same stamp, and their number."""
    firsts = np.flatnonzero(np.r_[True, stamps_us[1:] != stamps_us[:-1]])
    counts = np.diff(firsts, append=len(stamps_us))
    return np.arange(len(stamps_us)) - np.repeat(firsts, counts), np.repeat(counts, counts)


def _spread(stamps_us: np.ndarray, tick_us: int) -> np.ndarray:
    places, counts = _places_in_runs(stamps_us)
    return stamps_us + places * tick_us // counts


def _take_turns(numbers: np.ndarray, is_repeat: np.ndarray) -> bool:
    """Whether each row is more like the one a stamp earlier than like the one just before it."""
    count = int(np.median(np.diff(np.flatnonzero(np.r_[True, ~is_repeat, True]))))
    if not 2 <= count < len(numbers) / 2:
        return False
    from_last = np.nansum(np.abs(numbers[count:] - numbers[count - 1 : -1]))
    from_last_stamp = np.nansum(np.abs(numbers[count:] - numbers[:-count]))
    return bool(from_last > 1.25 * from_last_stamp)


def _says_estimated(name: str, cell: str) -> bool:
    if terms(name) == ("estimated",) or terms(name) == ("is", "estimated"):
        return cell.lower() in ("true", "yes", "y", "1", "e")
    return mentions(cell, {"estimated"}) or cell.rstrip("0123456789") in ("E", "S")


def _are_totals(rows: Rows, notes: list[str]) -> np.ndarray:
    """Which of some rows in time order sum up others: a day's, a bill's, or the file's."""
    are_totals = np.zeros(len(rows.index), bool)
    meter = rows.columns[0]
    if rows.lengths_s is not None:
        are_totals = _cover_others(rows.index.asi8, rows.lengths_s)
    elif meter.unit not in POWER_UNITS and len(are_totals) > _FEWEST_IN_A_TOTAL:
        are_totals = _equal_sums(rows.index, meter.numbers)
    if are_totals.any():
        notes.append(f"Rows left out as totals of other rows: {are_totals.sum():,}.")
    return are_totals


def _cover_others(starts_us: np.ndarray, lengths_s: np.ndarray) -> np.ndarray:
    lengths_us = np.nan_to_num(lengths_s) * _SECOND_US
    starts_after = np.diff(starts_us) >= lengths_us[:-1]
    if starts_after.all():
        return np.zeros(len(starts_us), bool)
    # Each row is compared with the next one that is no repeat of it, the longer row coming first.
    spans, inverse = np.unique(np.c_[starts_us, -lengths_us], axis=0, return_inverse=True)
    next_is_inside = spans[1:, 0] - spans[1:, 1] <= spans[:-1, 0] - spans[:-1, 1]
    next_is_shorter = (spans[1:, 1] < 0) & (-spans[1:, 1] < -0.6 * spans[:-1, 1])
    return np.r_[next_is_inside & next_is_shorter, False][inverse.ravel()]


def _equal_sums(index: pd.DatetimeIndex, energy: np.ndarray) -> np.ndarray:
    """With no ends to tell by, a total is the first or last stamp's, or repeats a stamp."""
    energy = np.nan_to_num(energy)
    is_suspect = index.duplicated(keep=False)
    has_repeats = is_suspect.any()
    is_suspect[[0, -1]] = True
    are_totals = is_suspect & np.isclose(2 * energy, energy.sum(), 0.005) & (energy != 0)
    if has_repeats and not are_totals.any():
        for early_s in (0, 1):  # a day of ends closes at midnight
            days = (index - pd.Timedelta(seconds=early_s)).tz_localize(None).normalize()
            by_day = pd.Series(energy).groupby(days.asi8)
            is_sum = np.isclose(2 * energy, by_day.transform("sum"), 0.005) & (energy != 0)
            is_long = by_day.transform("size").to_numpy() > _FEWEST_IN_A_TOTAL
            are_totals |= index.duplicated(keep=False) & is_sum & is_long
    # One reading may equal another, but hardly the sum of a dozen.
    return are_totals & (np.count_nonzero(energy) > _FEWEST_IN_A_TOTAL)


def _without_repeats(
    rows: Rows,
    lines: np.ndarray,
    ranks: np.ndarray | None,
    source: str,
    notes: list[str],
    on_change: bool,
) -> Rows:
    """``rows`` are in time order, and ``lines`` are their places in the file."""
    stamps_us = rows.index.asi8
    is_first = np.r_[True, stamps_us[1:] != stamps_us[:-1]][: len(stamps_us)]
    if is_first.all():
        return rows
    firsts = np.flatnonzero(is_first)
    groups = np.cumsum(is_first) - 1
    if ranks is not None:
        rows = _without_replaced(rows, ranks, firsts, groups, notes)
    own = [column for column in rows.columns if column.role != "circuit"] or rows.columns
    differs = np.any([_differ(column.numbers, firsts) for column in own], axis=0)
    if not differs.any():
        notes.append(f"{len(groups) - len(firsts):,} rows repeat a stamp; each stamp counts once.")
        return _merged(rows, firsts)
    if len(own) == 1 and _are_use_and_return(own[0].numbers, firsts, differs):
        notes.append("Each stamp has a row of use and a negative row of return, read as export.")
        return _as_import_and_export(rows, firsts)

    # Two samples may fall in one second, or two changes in one instant; one follows the other.
    may_follow = on_change or (rows.lengths_s is None and _are_samples(stamps_us, firsts))
    reach = np.maximum.reduceat(lines, firsts) - np.minimum.reduceat(lines, firsts)
    are_neighbours = reach < 3 * np.diff(firsts, append=len(groups))
    if may_follow and differs.mean() < 0.2 and are_neighbours[differs].all():
        rows = rows.take(is_first | differs[groups])
        tick_us = min(_tick_us(stamps_us), np.diff(stamps_us[firsts]).min())
        late_us = _spread(rows.index.asi8, tick_us) - rows.index.asi8
        notes.append(f"{differs.sum():,} stamps have several readings, kept in the file's order.")
        return replace(rows, index=rows.index + late_us.astype("timedelta64[us]"))

    first = rows.index[firsts[differs][0]]
    if differs.mean() > _MOST_LEFT_OUT:
        raise WattprintError(
            f"{source} has different readings for the same stamp {differs.sum():,} times, first at "
            f"{first:%Y-%m-%d %H:%M:%S}, and no column tells them apart; keep one meter's rows, or "
            "add a column named 'register' that says what each row is."
        )
    notes.append(
        f"Stamps left out for having different readings: {differs.sum():,}, the first at "
        f"{first:%Y-%m-%d %H:%M:%S}."
    )
    rows = _merged(rows, firsts)
    columns = [replace(one, numbers=np.where(differs, np.nan, one.numbers)) for one in rows.columns]
    return replace(rows, columns=columns)


def _are_samples(stamps_us: np.ndarray, firsts: np.ndarray) -> bool:
    if len(firsts) < 2:
        return False
    step_us = np.median(np.diff(stamps_us[firsts]))
    # A logger that drifts puts two rows in one minute, and then none in another.
    has_room = len(stamps_us) <= np.ptp(stamps_us) / _MINUTE_US + 2
    return bool(step_us <= _LONGEST_SAMPLE_US or (step_us == _MINUTE_US and has_room))


def _differ(numbers: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Which stamps have readings that are not the same one twice. An empty cell is none."""
    highest = np.fmax.reduceat(numbers, firsts)
    lowest = np.fmin.reduceat(numbers, firsts)
    return highest - lowest > _ROUNDING * np.abs(highest)


def _merged(rows: Rows, firsts: np.ndarray) -> Rows:
    columns = [replace(one, numbers=np.fmax.reduceat(one.numbers, firsts)) for one in rows.columns]
    lengths_s = None if rows.lengths_s is None else np.fmax.reduceat(rows.lengths_s, firsts)
    return Rows(rows.index[firsts], columns, lengths_s)


def _without_replaced(
    rows: Rows, ranks: np.ndarray, firsts: np.ndarray, groups: np.ndarray, notes: list[str]
) -> Rows:
    ranks = np.where(np.isnan(rows.columns[0].numbers), -1, ranks)
    replaced = (ranks < np.maximum.reduceat(ranks, firsts)[groups]) & (ranks >= 0)
    if replaced.any():
        notes.append(f"Estimated or older rows replaced by later ones: {replaced.sum():,}.")
    columns = [replace(c, numbers=np.where(replaced, np.nan, c.numbers)) for c in rows.columns]
    return replace(rows, columns=columns)


def _are_use_and_return(numbers: np.ndarray, firsts: np.ndarray, differs: np.ndarray) -> bool:
    """Whether no stamp has two readings of one sign, and the second series is never positive."""
    used = np.where(numbers > 0, numbers, np.nan)
    returned = np.where(numbers < 0, numbers, np.nan)
    if (_differ(used, firsts) | _differ(returned, firsts)).any():
        return False
    # A positive row of return beside a zero row of use would pass for use.
    is_first_used = numbers[firsts][differs & (np.fmax.reduceat(numbers, firsts) > 0)] > 0
    keeps_its_place = not len(is_first_used) or abs(is_first_used.mean() - 0.5) > 0.48
    return bool((numbers < 0).any() or (keeps_its_place and differs.mean() > 0.5))


def _as_import_and_export(rows: Rows, firsts: np.ndarray) -> Rows:
    meter, *circuits = rows.columns
    taken = replace(meter, role="import", numbers=np.maximum(meter.numbers, 0))
    sent = replace(meter, role="export", numbers=np.maximum(-meter.numbers, 0))
    return _merged(replace(rows, columns=[taken, sent, *circuits]), firsts)
