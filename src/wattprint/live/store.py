"""What ``watch`` must not lose, in one SQLite file: the counters, the profile, recent readings."""

import json
import math
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

from wattprint.database import open_database
from wattprint.disaggregation.profile.profile import HomeProfile
from wattprint.errors import WattprintError, option

STATE_FORMAT = 1
KEPT_S = 14 * 86_400
_SCHEMA = """
CREATE TABLE IF NOT EXISTS readings (time_ms INTEGER PRIMARY KEY, power_w REAL);
CREATE TABLE IF NOT EXISTS facts (name TEXT PRIMARY KEY, json TEXT NOT NULL)
"""


@dataclass(frozen=True)
class Checkpoint:
    """Where a restart takes up. Times are seconds since 1970, and the fields' names are stored.

    Attributes
    ----------
    energy_kwh
        Each part's counter.
    settled_s
        The time up to which the counters count.
    learn_at_s
        When the home is next learnt.
    """

    energy_kwh: dict[str, float] = field(default_factory=dict)
    settled_s: float | None = None
    learn_at_s: float | None = None


class Store:
    """The state file. Each save is on disk whole, or not at all, by the time that it returns."""

    def __init__(self, path: Path) -> None:
        self._database = open_database(
            path,
            kind=b"WATT",
            version=STATE_FORMAT,
            schema=_SCHEMA,
            remedy=f"restore it, or give {option('state')} another file",
        )
        self._database.execute("PRAGMA cache_size = 50")

    def checkpoint(self) -> Checkpoint:
        stored = {one.name: self._read(one.name) for one in fields(Checkpoint)}
        return Checkpoint(**{name: value for name, value in stored.items() if value is not None})

    def save_checkpoint(
        self, checkpoint: Checkpoint, readings: Sequence[tuple[float, float]]
    ) -> None:
        """Save it with the new pairs of seconds and watts, and forget the oldest readings."""
        rows = [(round(1000 * time_s), power_w) for time_s, power_w in readings]
        with self._transaction():
            self._database.executemany("INSERT OR IGNORE INTO readings VALUES (?, ?)", rows)
            for name, value in asdict(checkpoint).items():
                self._write(name, value)
            if checkpoint.settled_s:
                oldest_ms = 1000 * (checkpoint.settled_s - KEPT_S)
                self._database.execute("DELETE FROM readings WHERE time_ms < ?", [oldest_ms])

    def profile(self) -> HomeProfile | None:
        stored = self._read("profile")
        return HomeProfile.from_dict(stored) if stored else None

    def save_profile(self, profile: HomeProfile) -> None:
        with self._transaction():
            self._write("profile", profile.to_dict())

    def announced(self) -> list[str]:
        """Every part that has ever had sensors."""
        return self._read("announced") or []

    def save_announced(self, names: Sequence[str]) -> None:
        with self._transaction():
            self._write("announced", names)

    def readings(self, since_s: float) -> Iterator[tuple[float, float]]:
        """Pairs of seconds and watts, in order."""
        query = "SELECT time_ms, power_w FROM readings WHERE time_ms >= ? ORDER BY 1"
        for time_ms, power_w in self._database.execute(query, [1000 * since_s]):
            yield time_ms / 1000, math.nan if power_w is None else power_w

    def means(self, period_s: int) -> Iterator[tuple[int, float]]:
        """All readings as pairs of milliseconds and watts, averaged to at most one a period."""
        query = "SELECT min(time_ms), avg(power_w) FROM readings GROUP BY time_ms / ? ORDER BY 1"
        for time_ms, power_w in self._database.execute(query, [1000 * period_s]):
            yield time_ms, math.nan if power_w is None else power_w

    def close(self) -> None:
        self._database.close()

    def _read(self, name: str) -> Any:
        row = self._database.execute("SELECT json FROM facts WHERE name = ?", [name]).fetchone()
        return json.loads(row[0]) if row else None

    def _write(self, name: str, value: Any) -> None:
        self._database.execute("REPLACE INTO facts VALUES (?, ?)", [name, json.dumps(value)])

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        try:
            with self._database:
                yield
        except sqlite3.Error as error:
            raise WattprintError(
                f"Cannot save the counters ({error}); free some space on that disk."
            ) from error
