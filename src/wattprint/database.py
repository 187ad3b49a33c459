"""Opening an SQLite file of Wattprint's own, for one process at a time."""

import sqlite3
from pathlib import Path

from wattprint.errors import WattprintError


def open_database(
    path: Path, *, kind: bytes, version: int, schema: str, remedy: str
) -> sqlite3.Connection:
    """``kind`` is four bytes that mark the file. ``remedy`` is for one that cannot be used."""
    own_id = int.from_bytes(kind)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)  # readings show when a home is empty
        database = sqlite3.connect(path, timeout=1)
        try:
            # The lock lasts as long as the connection, so no two processes do the same work.
            database.execute("PRAGMA locking_mode = EXCLUSIVE")
            found_id, found_version, tables = database.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master) "
                "FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            if tables and found_id != own_id:
                raise sqlite3.DatabaseError("it is another program's")
            if found_version > version:
                raise WattprintError(
                    f"{path} has a newer format than this Wattprint reads; upgrade it."
                )
            database.executescript(
                f"""PRAGMA journal_mode = WAL; BEGIN;
                PRAGMA application_id = {own_id}; PRAGMA user_version = {version};
                {schema}; COMMIT;"""
            )
        except BaseException:
            database.close()
            raise
    except (OSError, sqlite3.Error) as error:
        remedy = "stop the other Wattprint that uses it" if "locked" in str(error) else remedy
        raise WattprintError(f"Cannot use {path} ({error}); {remedy}.") from error
    return database
