"""Finding a fleet's meters: files of their own, or rows of a Parquet data set."""

import posixpath
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

import fsspec
import pyarrow as pa
import pyarrow.parquet

from wattprint.errors import WattprintError
from wattprint.io.tables.table import explained
from wattprint.io.tables.units import words

_OWNER = "meter|customer|household|home|house|site|premises?|account|device"
_ID_NAME = re.compile(rf"({_OWNER})(id|no|number|serial)?|serial(no|number)?|id|lclid|mpan|nmi")
_SUFFIX = re.compile(r"(?i)(\.(csv|tsv|txt|dat|xml|xlsx|parquet|pq))?(\.(gz|zip))?$")
_PARQUET = re.compile(r"(?i)\.(parquet|parq|pq)$")
_BOOKKEEPING = re.compile(r"(^|/)(\.[^/]*|_SUCCESS|_(common_)?metadata|_temporary|_delta_log)(/|$)")
_PIECE_ROWS, _FILES_PEEKED, _FOOTER_THREADS = 2_000_000, 5, 16


class MeterFiles(NamedTuple):
    meter: str
    paths: tuple[str, ...]


class Piece(NamedTuple):
    """Some row groups of a data set's file, with the name of its column of meter ids."""

    path: str
    name: str
    column: str
    row_groups: range
    rows: int


@dataclass
class Sources:
    filesystem: fsspec.AbstractFileSystem
    meters: list[MeterFiles] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)


def find_sources(location: str, group: str | None, out: Path) -> Sources:
    """``group`` names the column of meter ids, where it does not have a usual name."""
    filesystem, names = _list_files(location, out)
    partitions, loose = defaultdict(list), []
    for path, name in names.items():
        keys = [part.partition("=") for part in name.split("/")[:-1]]
        if ids := [value for key, _, value in keys if value and _names_ids(key, group)]:
            partitions[unquote(ids[-1])].append(path)
        else:
            loose.append(path)

    def pieces_of(path: str) -> list[Piece]:
        try:
            return _pieces(filesystem, path, names[path], group)
        except WattprintError:
            return []  # as a meter's own file, it is then listed with its fault

    # In a folder of one file a meter, nearly all footers are left to the workers.
    parquet, pieces = [path for path in loose if _PARQUET.search(path) or len(names) == 1], []
    if group or any(map(pieces_of, islice(parquet, _FILES_PEEKED))):
        with ThreadPoolExecutor(_FOOTER_THREADS) as pool:
            pieces = [piece for own in pool.map(pieces_of, parquet) for piece in own]
    if group and not pieces and not partitions:
        raise WattprintError(
            f"No Parquet file in {_shown(location)} has a column {group!r}; check --group, "
            "and save a table of many meters as Parquet."
        )
    taken = {piece.path for piece in pieces}
    stems = {path: _SUFFIX.sub("", names[path], count=1) for path in loose if path not in taken}
    counts = Counter(stems.values())
    if any("/" in stem for stem in stems.values()):
        warnings.warn(
            "Each file in a subfolder counts as a meter; to join a folder's files into one, "
            "name it like meter_id=17.",
            stacklevel=3,
        )
    meters = [
        *(MeterFiles(meter, tuple(paths)) for meter, paths in partitions.items()),
        *(
            MeterFiles(stem if counts[stem] == 1 else names[path], (path,))
            for path, stem in stems.items()
        ),
    ]
    return Sources(filesystem, meters, pieces)


@contextmanager
def open_parquet(filesystem: fsspec.AbstractFileSystem, path: str) -> Iterator[Any]:
    with explained(Path(posixpath.basename(path))), filesystem.open(path, "rb") as file:
        yield pyarrow.parquet.ParquetFile(file)


def _list_files(location: str, out: Path) -> tuple[fsspec.AbstractFileSystem, dict[str, str]]:
    """Each file's path with its name within the location, in order."""
    try:
        filesystem, root = fsspec.core.url_to_fs(location)
        paths = filesystem.find(root)
    except (ImportError, OSError, ValueError) as error:
        reason = str(error).replace(location, _shown(location)).partition("\n")[0]
        raise WattprintError(
            f"Cannot list {_shown(location)} ({reason}); check the location."
        ) from error
    results, root = out.absolute().as_posix() + "/", root.rstrip("/")
    if root + "/" == results:
        raise WattprintError("The results would lie among the meters; give --out another folder.")
    inside = results.startswith(root + "/")
    names = {}
    for path in paths:
        name = path.removeprefix(root).lstrip("/") or posixpath.basename(path)
        if not (_BOOKKEEPING.search(name) or (inside and path.startswith(results))):
            names[path] = name.encode(errors="backslashreplace").decode()
    if not names:
        raise WattprintError(f"There are no files in {_shown(location)}; check the location.")
    return filesystem, names


def _shown(location: str) -> str:
    """Without any password or token."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", location) if "://" in location else location


def _names_ids(name: str, group: str | None) -> bool:
    if group:
        return name.casefold() == group.casefold()
    return bool(_ID_NAME.fullmatch("".join(words(name))))


def _pieces(
    filesystem: fsspec.AbstractFileSystem, path: str, name: str, group: str | None
) -> list[Piece]:
    with open_parquet(filesystem, path) as file:
        if (column := _id_column(file, group)) is None:
            return []
        sizes = [file.metadata.row_group(at).num_rows for at in range(file.num_row_groups)]
    return [Piece(path, name, column, own, sum(sizes[at] for at in own)) for own in _runs_of(sizes)]


def _runs_of(sizes: Sequence[int]) -> Iterator[range]:
    first = rows = 0
    for last, size in enumerate(sizes, 1):
        rows += size
        if rows >= _PIECE_ROWS or last == len(sizes):
            yield range(first, last)
            first, rows = last, 0


def _id_column(file: Any, group: str | None) -> str | None:
    schema = file.schema_arrow
    names = [one.name for one in schema if _names_ids(one.name, group)]
    if group or not names:
        return next(iter(names), None)
    # Beside nothing but the time, or as floats, a column called "meter" or "home" is the reading.
    names = [
        name
        for name in names
        if len(schema) > 2
        and not (
            pa.types.is_floating(schema.field(name).type) and re.fullmatch(_OWNER, name.lower())
        )
    ]
    for name in sorted(
        names, key=lambda name: ("meter" not in name.lower(), words(name) == ["id"])
    ):
        if words(name) != ["id"]:
            return name
        for batch in islice(file.iter_batches(columns=[name]), 1):
            if len(batch[0].unique()) < len(batch):  # otherwise it numbers the rows
                return name
    return None
