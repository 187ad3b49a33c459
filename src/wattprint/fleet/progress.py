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

LEDGER_FORMAT = 1
_SCHEMA = """
CREATE TABLE IF NOT EXISTS results (meter TEXT PRIMARY KEY, fingerprint INTEGER, totals TEXT);
CREATE TEMPORARY TABLE seen (meter TEXT PRIMARY KEY, fault TEXT)
"""
_TWICE = "Several inputs have this id; rename or join them."


class Ledger:
    """Only the meters that this run has seen count. Failures are not kept, but tried again."""

    def __init__(self, path: Path) -> None:
        self._database = open_database(
            path,
            kind=b"WATF",
            version=LEDGER_FORMAT,
            schema=_SCHEMA,
            remedy="delete it to start afresh",
        )
        # A power cut may then lose the last results, which are only made again.
        self._database.execute("PRAGMA synchronous = NORMAL")

    def fingerprints(self) -> np.ndarray:
        rows = self._database.execute("SELECT fingerprint FROM results")
        return np.sort(np.fromiter((one for (one,) in rows), np.int64))

    def record(self, outcomes: Iterable[Outcome]) -> None:
        try:
            with self._database as database:
                for meter, fingerprint, totals, fault in outcomes:
                    database.execute(
                        "INSERT INTO seen VALUES (?, ?) "
                        "ON CONFLICT DO UPDATE SET fault = iif(fault = excluded.fault, fault, ?)",
                        [meter, fault and fault.encode(errors="backslashreplace").decode(), _TWICE],
                    )
                    if totals:
                        database.execute(
                            "REPLACE INTO results VALUES (?, ?, ?)",
                            [meter, fingerprint, json.dumps(totals)],
                        )
        except sqlite3.Error as error:
            raise WattprintError(
                f"Cannot save the progress ({error}); free some space on that disk."
            ) from error

    def results(self) -> Iterator[tuple[str, MeterTotals]]:
        query = (
            "SELECT meter, totals FROM seen JOIN results USING (meter) WHERE fault IS NULL ORDER "
            "BY meter"
        )
        for meter, totals in self._database.execute(query):
            yield meter, MeterTotals(*json.loads(totals))

    def failures(self) -> list[tuple[str, str]]:
        return self._database.execute(
            "SELECT * FROM seen WHERE fault IS NOT NULL ORDER BY meter"
        ).fetchall()

    def close(self) -> None:
        self._database.close()
