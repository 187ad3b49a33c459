"""A home as one table: a meter file with a further column for each sub-meter, as in REFIT."""

import re
import warnings
from pathlib import Path

import pandas as pd

from wattprint.io.datasets.channels import FINEST_PERIOD_S
from wattprint.io.datasets.naming import Naming, number_repeats
from wattprint.io.meters.flows import FLOW_COLUMNS
from wattprint.io.meters.reading import read_sources
from wattprint.io.tables.options import ReadingOptions
from wattprint.timeseries.timeline import Timeline, has_closing_rows, resample

_SUFFIXES = (".csv", ".parquet", ".xlsx", ".xls", ".gz")
_REFIT_PLUG = re.compile(r"Appliance\d")


def find_tables(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.iterdir()) if file.suffix.lower() in _SUFFIXES]


def read_home(home: str, file: Path, options: ReadingOptions, naming: Naming) -> pd.DataFrame:
    table = read_sources([file], options, circuits=True).flows
    table = table.drop(columns=list(FLOW_COLUMNS), errors="ignore")
    _warn_of_flagged_rows(home, table)
    # Training and scoring tell each row's length from the stamps alone.
    if has_closing_rows(table["aggregate"]):
        period_s = max(round(Timeline.of_readings(table["aggregate"]).period_s), FINEST_PERIOD_S)
        table = pd.DataFrame({name: resample(table[name], period_s) for name in table})

    naming.warn_of_unused(home, table.columns)
    new_names = {column: naming.new_name(home, column) for column in table}
    left_out = _refit_extras(new_names)
    names = {column: new_names[column] or column for column in table if column not in left_out}
    wanted = {column: name for column, name in names.items() if naming.is_wanted(name)}
    final_names = dict(zip(wanted, number_repeats(wanted.values()), strict=True))
    return table[list(wanted)].rename(columns=final_names)


def _warn_of_flagged_rows(home: str, table: pd.DataFrame) -> None:
    if "Issues" in table and any(map(_REFIT_PLUG.fullmatch, table)) and table["Issues"].any():
        warnings.warn(
            f"{home} flags {(table['Issues'] > 0).sum():,} of its {len(table):,} rows under "
            "'Issues', as its plugs add up to more than its meter there; they were kept.",
            stacklevel=2,
        )


def _refit_extras(new_names: dict[str, str | None]) -> list[str]:
    """REFIT's flag for doubtful rows and, once some plugs are named, the other plugs."""
    plugs = [column for column in new_names if _REFIT_PLUG.fullmatch(column)]
    if not plugs:
        return []
    unnamed = [plug for plug in plugs if not new_names[plug]]
    return ["Issues"] if unnamed == plugs else ["Issues", *unnamed]
