"""Rows of the recorder's SQLite database, read without changing it or its folder."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.tables.containers import SQLITE
from wattprint.io.tables.table import explained

# Watts for a unit of power, and watt-hours for one of energy.
POWER_UNITS = {"mW": 1e-3, "W": 1, "kW": 1e3, "MW": 1e6, "VA": 1, "kVA": 1e3}
ENERGY_UNITS = {"mWh": 1e-3, "Wh": 1, "kWh": 1e3, "MWh": 1e6, "J": 1 / 3600, "kJ": 1 / 3.6}
STATISTICS_PERIODS_S = {"statistics": 3600, "statistics_short_term": 300}
_WAL_VERSION_AT = 18
_TOO_OLD = "is not laid out as Home Assistant has done since 2023.4; download its history as CSV"


@dataclass(frozen=True)
class Sensor:
    """``unit`` is that of its statistics, or else of its latest state."""

    name: str
    unit: str | None
    statistics_id: int | None
    states_id: int | None
    is_imported: bool


def is_database(path: Path) -> bool:
    with explained(path), path.open("rb") as file:
        return file.read(len(SQLITE)) == SQLITE


class Recorder:
    """Each query goes by an index, so that only the rows of the sensors asked for are read."""

    def __init__(self, connection: sqlite3.Connection, source: str) -> None:
        self._connection = connection
        self._tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if not self._tables & {"states", "statistics_meta"}:
            raise WattprintError(
                f"{source} is an SQLite database, but not Home Assistant's; export the readings "
                "as CSV."
            )
        if "states" in self._tables and "states_meta" not in self._tables:
            raise WattprintError(f"{source} {_TOO_OLD}.")

    def names(self) -> list[str]:
        found = self._rows("statistics_meta", "SELECT statistic_id FROM statistics_meta")
        found += self._rows(
            "states_meta", "SELECT entity_id FROM states_meta WHERE entity_id LIKE 'sensor.%'"
        )
        return sorted({name for (name,) in found})

    def sensor(self, name: str) -> Sensor | None:
        described = self._rows(
            "statistics_meta",
            "SELECT id, unit_of_measurement, source FROM statistics_meta WHERE statistic_id = ?",
            name,
        )
        recorded = self._rows(
            "states_meta", "SELECT metadata_id FROM states_meta WHERE entity_id = ?", name
        )
        if not described and not recorded:
            return None
        statistics_id, unit, source = described[0] if described else (None, None, "recorder")
        states_id = recorded[0][0] if recorded else None
        if unit is None:
            latest = self._rows(
                "states_meta",
                "SELECT attributes_id FROM states WHERE metadata_id = ? "
                "ORDER BY last_updated_ts DESC LIMIT 3",
                states_id,
            )
            unit = next(filter(None, (self._unit(number) for (number,) in latest)), None)
        return Sensor(name, unit, statistics_id, states_id, source != "recorder")

    def statistics(self, sensor: Sensor, table: str) -> pd.DataFrame:
        """``start_s``, and ``mean``, ``min``, ``max`` and ``sum`` in the sensor's unit."""
        rows = self._rows(
            table,
            f"SELECT start_ts, mean, min, max, sum FROM {table} "
            "WHERE metadata_id = ? AND start_ts IS NOT NULL ORDER BY start_ts",
            sensor.statistics_id,
        )
        return pd.DataFrame(rows, columns=["start_s", "mean", "min", "max", "sum"], dtype=float)

    def states(self, sensor: Sensor, factors: dict[str, float], unit: str) -> pd.Series:
        """By epoch seconds, each state times the factor of its own unit, or else of ``unit``."""
        found = self._rows(
            "states_meta",
            "SELECT last_updated_ts, state, coalesce(attributes_id, 0) FROM states "
            "WHERE metadata_id = ? AND last_updated_ts IS NOT NULL ORDER BY last_updated_ts",
            sensor.states_id,
        )
        rows = pd.DataFrame(found, columns=["time_s", "state", "attributes"])
        factor_of = {
            number: factors.get(self._unit(int(number)) or unit, np.nan)
            for number in rows["attributes"].unique()
        }
        values = pd.to_numeric(rows["state"], errors="coerce") * rows["attributes"].map(factor_of)
        states = pd.Series(values.to_numpy(float), rows["time_s"].to_numpy(float).round(3))
        return states[~states.index.duplicated(keep="last")].replace([np.inf, -np.inf], np.nan)

    @cached_property
    def stops_s(self) -> list[float]:
        """When Home Assistant stopped, each time, and when it last wrote."""
        runs = self._rows(
            "recorder_runs", 'SELECT "end", closed_incorrect FROM recorder_runs WHERE "end" > 0'
        )
        stops_s = [self._last_state_before(np.inf)]
        for end, has_crashed in runs:
            end_s = pd.Timestamp(end, tz="UTC").timestamp()
            # The end of a run that crashed is filled in with the start of the next.
            stops_s.append(self._last_state_before(end_s) if has_crashed else end_s)
        return sorted(round(stop_s + 0.001, 3) for stop_s in stops_s if stop_s is not None)

    def _last_state_before(self, time_s: float) -> float | None:
        query = "SELECT max(last_updated_ts) FROM states WHERE last_updated_ts < ?"
        return (self._rows("states_meta", query, time_s) or [(None,)])[0][0]

    def _unit(self, attributes_id: int | None) -> str | None:
        query = "SELECT shared_attrs FROM state_attributes WHERE attributes_id = ?"
        found = self._rows("state_attributes", query, attributes_id)
        return json.loads(found[0][0] or "{}").get("unit_of_measurement") if found else None

    def _rows(self, table: str, query: str, *values: object) -> list[tuple]:
        return self._connection.execute(query, values).fetchall() if table in self._tables else []


@contextmanager
def open_recorder(path: Path) -> Iterator[Recorder]:
    """One unchanging view of the database, which Home Assistant may go on writing meanwhile."""
    file = path.resolve()
    access = _access_to(file)
    changed_ns = file.stat().st_mtime_ns
    try:
        with closing(sqlite3.connect(f"{file.as_uri()}?{access}", uri=True)) as connection:
            if "vfs" in access:
                connection.execute("PRAGMA locking_mode = EXCLUSIVE")
            connection.execute("BEGIN")
            yield Recorder(connection, path.name)
    except (sqlite3.Error, json.JSONDecodeError) as error:
        raise WattprintError(f"{path.name} {_cause_of(error)}.") from error
    is_unlocked = "immutable" in access or "vfs" in access
    if is_unlocked and file.stat().st_mtime_ns != changed_ns:
        raise WattprintError(f"{path.name} changed while it was read; try again.")


def _access_to(file: Path) -> str:
    """Merely read-only, SQLite would make a log and its index beside the file, and leave them."""
    with file.open("rb") as opened:
        keeps_log = opened.read(_WAL_VERSION_AT + 1)[-1] == 2
    if not keeps_log:
        return "mode=ro"
    if not Path(f"{file}-wal").exists():
        return "immutable=1"
    if Path(f"{file}-shm").exists():
        return "mode=ro&readonly_shm=1"
    # A copy with its log, which nobody is writing: without locks, the index is built in memory.
    return f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"


def _cause_of(error: Exception) -> str:
    said = str(error)
    if said.startswith("no such"):
        return _TOO_OLD
    if "malformed" in said or "not a database" in said or isinstance(error, ValueError):
        return "is damaged, or was copied while in use; give the one in a backup of Home Assistant"
    return f"cannot be read ({said}); give the one in a backup of Home Assistant"
