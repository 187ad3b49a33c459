"""Each meter's result as it arrives, so that a run can be taken up where it stopped."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from wattprint.database import open_database
from wattprint.errors import WattprintError
from wattprint.fleet.totals import MeterTotals
from wattprint.fleet.work import Outcome

PROGRESS_FORMAT = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS results (meter TEXT PRIMARY KEY, fingerprint INTEGER, totals TEXT);
CREATE TEMPORARY TABLE seen (meter TEXT PRIMARY KEY, fault TEXT)
"""
_SAME_ID = "Several inputs have this id; rename or join them."


class ProgressStore:
    """Only the meters that this run has seen count. Failures are not kept, but tried again."""

    def __init__(self, path: Path) -> None:
        self._database = open_database(
            path,
            kind=b"WATF",
            version=PROGRESS_FORMAT,
            schema=_SCHEMA,
            remedy="delete it to start afresh",
        )
        # A power cut may then lose the last results, which are only made again.
        self._database.execute("PRAGMA synchronous = NORMAL")

    def fingerprints(self) -> np.ndarray:
        """Those of all stored results, sorted."""
        rows = self._database.execute("SELECT fingerprint FROM results")
        return np.sort(np.fromiter((fingerprint for (fingerprint,) in rows), np.int64))

    def record(self, outcomes: Iterable[Outcome]) -> None:
        try:
            with self._database:
                for outcome in outcomes:
                    self._insert(outcome)
        except sqlite3.Error as error:
            raise WattprintError(
                f"Cannot save the progress ({error}); free some space on that disk."
            ) from error

    def results(self) -> Iterator[tuple[str, MeterTotals]]:
        query = (
            "SELECT meter, totals FROM seen JOIN results USING (meter) "
            "WHERE fault IS NULL ORDER BY meter"
        )
        for meter, totals in self._database.execute(query):
            yield meter, MeterTotals(*json.loads(totals))

    def failures(self) -> list[tuple[str, str]]:
        """Pairs of a meter and why it failed."""
        query = "SELECT meter, fault FROM seen WHERE fault IS NOT NULL ORDER BY meter"
        return self._database.execute(query).fetchall()

    def close(self) -> None:
        self._database.close()

    def _insert(self, outcome: Outcome) -> None:
        # A fault may quote a file's name that is not UTF-8, which SQLite refuses.
        fault = outcome.fault and outcome.fault.encode(errors="backslashreplace").decode()
        self._database.execute(
            "INSERT INTO seen VALUES (?, ?) "
            "ON CONFLICT DO UPDATE SET fault = iif(fault = excluded.fault, fault, ?)",
            [outcome.meter, fault, _SAME_ID],
        )
        if outcome.totals:
            self._database.execute(
                "REPLACE INTO results VALUES (?, ?, ?)",
                [outcome.meter, outcome.fingerprint, json.dumps(outcome.totals)],
            )
