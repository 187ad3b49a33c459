"""One meter's readings, as files or as rows, with a digest that shows when they have changed."""

import hashlib
import posixpath
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import fsspec
import pyarrow as pa

from wattprint.io.tables.table import Table, check_file_size, explained


class MeterFiles(NamedTuple):
    """A meter that has files of its own."""

    meter: str
    filesystem: fsspec.AbstractFileSystem
    paths: tuple[str, ...]

    def fetch(self, scratch: Path) -> tuple[list[Path], bytes]:
        """Local copies, so that what is digested is what is read, and their digest."""
        copies = []
        digested = []
        for number, path in enumerate(self.paths):
            name = Path(posixpath.basename(path))
            copy = scratch / str(number) / name
            with explained(name):
                check_file_size(copy, self.filesystem.size(path) or 0)
                copy.parent.mkdir()
                self.filesystem.get_file(path, str(copy))
                with copy.open("rb") as file:
                    digested += [bytes(name), hashlib.file_digest(file, "sha256").digest()]
            copies.append(copy)
        return copies, digest_of(digested)


class MeterRows(NamedTuple):
    """A meter's rows of a data set, in a table for each set of columns."""

    meter: str
    tables: Sequence[pa.Table]

    def fetch(self, scratch: Path) -> tuple[list[Table], bytes]:
        """The tables as the meter reader takes them, and their digest."""
        name = Path(f"meter {self.meter}".replace("/", " "))
        opened = []
        digested = []
        for table in self.tables:
            opened.append(Table(name, dict(zip(table.column_names, table.columns, strict=True))))
            digested += [table.schema, *table.to_batches()]
        return opened, digest_of(part.serialize() for part in digested)


MeterInput = MeterFiles | MeterRows


def digest_of(parts: Iterable[bytes | pa.Buffer]) -> bytes:
    return hashlib.sha256(b"".join(hashlib.sha256(part).digest() for part in parts)).digest()
