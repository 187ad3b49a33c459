"""What ``watch`` must not lose, in one SQLite file: the counters, the profile, recent readings."""

import json
import math
import sqlite3
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from wattprint.database import open_database
from wattprint.disaggregation.loads.signature import Load
from wattprint.disaggregation.profile.learning import HomeProfile
from wattprint.errors import WattprintError

STATE_FORMAT = 1
KEPT_DAYS = 14
_SCHEMA = """
CREATE TABLE IF NOT EXISTS readings (time_ms INTEGER PRIMARY KEY, power_w REAL);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, json TEXT NOT NULL)
"""


class Store:
    """Counters and the time up to which they count change together or not at all."""

    def __init__(self, path: Path) -> None:
        self._database = open_database(
            path,
            kind=b"WATT",
            version=STATE_FORMAT,
            schema=_SCHEMA,
            remedy="restore it, or give --state another file",
        )
        self._database.execute("PRAGMA cache_size = 50")

    def fact(self, name: str, default: Any = None) -> Any:
        row = self._database.execute("SELECT json FROM facts WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else default

    def profile(self) -> HomeProfile | None:
        stored = self.fact("profile")
        return stored and HomeProfile(
            **stored
            | {
                "absent": tuple(stored["absent"]),
                "loads": tuple(Load(**one) for one in stored["loads"]),
            }
        )

    def save(self, readings: Sequence[tuple[float, float]] = (), **facts: Any) -> None:
        """Write all of this, durably, before anything that follows from it is published."""
        try:
            with self._database as database:
                database.executemany(
                    "INSERT OR IGNORE INTO readings VALUES (?, ?)",
                    [(round(1000 * at_s), w) for at_s, w in readings],
                )
                database.executemany(
                    "REPLACE INTO facts VALUES (?, ?)",
                    [(name, json.dumps(value, default=asdict)) for name, value in facts.items()],
                )
                if facts.get("settled_s"):
                    database.execute(
                        "DELETE FROM readings WHERE time_ms < ?",
                        [1000 * (facts["settled_s"] - KEPT_DAYS * 86_400)],
                    )
        except sqlite3.Error as error:
            raise WattprintError(
                f"Cannot save the counters ({error}); free some space on that disk."
            ) from error

    def readings(self, since_s: float) -> Iterator[tuple[float, float]]:
        query = "SELECT time_ms, power_w FROM readings WHERE time_ms >= ? ORDER BY 1"
        for time_ms, power_w in self._database.execute(query, [1000 * since_s]):
            yield time_ms / 1000, math.nan if power_w is None else power_w

    def means(self, step_s: int) -> Iterator[tuple[int, float]]:
        """All readings, at most one to a step, which is enough to learn the home from."""
        query = "SELECT min(time_ms), avg(power_w) FROM readings GROUP BY time_ms / ? ORDER BY 1"
        for time_ms, power_w in self._database.execute(query, [1000 * step_s]):
            yield time_ms, math.nan if power_w is None else power_w

    def close(self) -> None:
        self._database.close()
