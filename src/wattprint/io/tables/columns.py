"""Which of a table's columns hold measurements."""

import re
from collections.abc import Sequence

from wattprint.io.tables.numbers import is_numeric
from wattprint.io.tables.table import Table

_COUNTERS = re.compile(r"column_1|unnamed: 0|__index_level_0__|index|id|unix|epoch|timestamp")


def numeric_columns(table: Table, time_columns: Sequence[str]) -> list[str]:
    """Columns of numbers, other than stamps and row numbers."""
    return [
        name
        for name, column in table.columns.items()
        if name not in time_columns and not _COUNTERS.fullmatch(name.lower()) and is_numeric(column)
    ]
