"""Which of a workbook's sheets, or of a zip's files, hold the meter."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product

import numpy as np
import pyarrow as pa

from wattprint.errors import WattprintError
from wattprint.io.meters.layouts.meter_table import MeterTable
from wattprint.io.tables.numbers import numeric_columns, read_numbers
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.stamps import read_stamps
from wattprint.io.tables.table import Table, Text, read_table, several_parts
from wattprint.io.tables.time_columns import drop_unstamped_rows, find_time_columns

_HOUR_S = 3600
_SUMMARY_PERIOD_S = 23 * _HOUR_S
_LONGEST_REMARKS_LINES = 45
_TOLERANCE = 0.05


@dataclass(frozen=True, eq=False)
class _Sheet:
    text: Text
    meter_table: MeterTable
    stamped: Table
    time_s: np.ndarray
    numeric: list[str]

    @property
    def period_s(self) -> float:
        wait_s = np.diff(np.unique(self.time_s))
        return float(np.median(wait_s)) if len(wait_s) else np.inf


def any_is_dated(texts: Sequence[Text]) -> bool:
    for text in texts:
        try:
            table = read_table(text)
            stamps = read_stamps(table, find_time_columns(table), None)
        except WattprintError:
            continue
        if np.ptp(stamps.microseconds) > _HOUR_S * 10**6:
            return True
    return False


def choose(
    texts: Sequence[Text], read: Callable[[Text], MeterTable], options: ReadingOptions
) -> MeterTable:
    """The finest sheet, joined to any that carry it on. The others must add nothing to it."""
    sheets = []
    refusals = {}
    for text in texts:
        try:
            sheets.append(_open_sheet(text, read(text), options))
        except WattprintError as error:
            refusals[text] = error
    # Only a short table may be passed over as a page of remarks or totals.
    for text in sorted(refusals, key=lambda text: text.size, reverse=True):
        if not sheets or len(text.head) > _LONGEST_REMARKS_LINES or text.is_markup:
            raise WattprintError(f"In {text.part!r}: {refusals[text]}") from refusals[text]

    finest_s = min(sheet.period_s for sheet in sheets)
    fine = [sheet for sheet in sheets if sheet.period_s < 1.5 * finest_s]
    fine.sort(key=lambda sheet: sheet.time_s.min())
    for earlier, later in pairwise(fine):
        if not _carries_on(earlier, later):
            raise several_parts([earlier.text, later.text])
    for other in sheets:
        is_summary = other in fine or other.period_s >= _SUMMARY_PERIOD_S
        if not is_summary and not (other.text.is_sheet and _is_same_meter(fine[0], other)):
            raise several_parts([fine[0].text, other.text])

    first = fine[0].meter_table
    columns = {
        name: pa.chunked_array(
            [chunk for sheet in fine for chunk in sheet.meter_table.table.columns[name].chunks]
        )
        for name in first.table.columns
    }
    note = f"The readings were taken from {_listed(fine)}"
    coarser = [sheet for sheet in sheets if sheet not in fine]
    if coarser:
        note += f", and not from the coarser {_listed(coarser)}"
    if refusals:
        note += f"; none could be read in {', '.join(repr(text.part) for text in refusals)}"
    table = replace(first.table, columns=columns)
    return replace(first, table=table, notes=(f"{note}.", *first.notes))


def _listed(sheets: list[_Sheet]) -> str:
    return ", ".join(repr(sheet.text.part) for sheet in sheets)


def _open_sheet(text: Text, meter_table: MeterTable, options: ReadingOptions) -> _Sheet:
    names = find_time_columns(meter_table.table)
    table = drop_unstamped_rows(meter_table.table, names[0])
    numeric = numeric_columns(table, names)
    if not numeric:
        raise WattprintError(f"{text.path.name} holds no numbers; remove that part.")
    stamps = read_stamps(table, names, options.date_order or meter_table.layout.date_order)
    return _Sheet(text, meter_table, table, stamps.microseconds / 1e6, numeric)


def _carries_on(earlier: _Sheet, later: _Sheet) -> bool:
    """As a sheet a month does."""
    has_same_columns = list(earlier.stamped.columns) == list(later.stamped.columns)
    return has_same_columns and later.time_s.min() >= earlier.time_s.max()


def _is_same_meter(fine: _Sheet, coarse: _Sheet) -> bool:
    """Whether some column tells the same story in both, where both have readings."""
    first_s = max(fine.time_s.min(), coarse.time_s.min())
    last_s = min(fine.time_s.max() + fine.period_s, coarse.time_s.max() + coarse.period_s)
    periods = (last_s - first_s) / coarse.period_s
    if periods < 1:
        return False
    # Stamps that are ends, and a last period that is not full, leave up to a period unmatched.
    tolerance = _TOLERANCE + min(1 / periods, 0.25)
    shared = [(name, name) for name in fine.numeric if name in coarse.numeric]
    for fine_name, coarse_name in shared or product(fine.numeric, coarse.numeric):
        ours = _between(fine, fine_name, first_s, last_s)
        theirs = _between(coarse, coarse_name, first_s, last_s)
        if not (len(ours) and len(theirs) and np.ptp(ours)):
            continue
        # Power and counters keep their mean, and energy its sum.
        for factor in (1, coarse.period_s / fine.period_s, coarse.period_s / _HOUR_S):
            if np.isclose(ours.mean() * factor, theirs.mean(), rtol=tolerance):
                return True
    return False


def _between(sheet: _Sheet, name: str, first_s: float, last_s: float) -> np.ndarray:
    values = read_numbers(sheet.stamped, name)[0]
    return values[(sheet.time_s >= first_s) & (sheet.time_s < last_s) & ~np.isnan(values)]
