"""Finding a fleet's meters: files of their own, or rows of a Parquet data set."""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from urllib.parse import unquote

import fsspec

from wattprint.errors import WattprintError, option
from wattprint.fleet.inputs import MeterFiles
from wattprint.fleet.listing import list_files, without_secrets
from wattprint.fleet.row_groups import RowGroups, find_row_groups, names_meter_ids

_SUFFIX = re.compile(r"(?i)(\.(csv|tsv|txt|dat|xml|xlsx|parquet|pq))?(\.(gz|zip))?$")
_PARQUET = re.compile(r"(?i)\.(parquet|parq|pq)$")
_FILES_SAMPLED = 5
_FOOTER_THREADS = 16


@dataclass(frozen=True)
class Sources:
    """``meters`` have files of their own. The others' rows are mixed in ``row_groups``."""

    filesystem: fsspec.AbstractFileSystem
    meters: list[MeterFiles]
    row_groups: list[RowGroups]

    @property
    def most_meters(self) -> int:
        """A bound that is known before any rows are read."""
        return len(self.meters) + sum(one.rows for one in self.row_groups)


def find_sources(location: str, group: str | None, out: Path) -> Sources:
    """``group`` names the column of meter ids, where it does not have a usual name."""
    filesystem, names = list_files(location, out)
    paths_by_meter = defaultdict(list)
    others = {}
    for path, name in names.items():
        meter = _id_in_folders(name, group)
        if meter is None:
            others[path] = name
        else:
            paths_by_meter[meter].append(path)

    # A location that is one file may be Parquet by any name.
    parquet = {
        path: name for path, name in others.items() if _PARQUET.search(path) or len(names) == 1
    }
    row_groups = _mixed_row_groups(filesystem, parquet, group)
    if group and not row_groups and not paths_by_meter:
        raise WattprintError(
            f"No Parquet file in {without_secrets(location)} has a column {group!r}; "
            f"check {option('group')}, and save a table of many meters as Parquet."
        )

    mixed = {one.path for one in row_groups}
    ids = _ids_from_names({path: name for path, name in others.items() if path not in mixed})
    meters = [MeterFiles(meter, filesystem, tuple(own)) for meter, own in paths_by_meter.items()]
    meters += [MeterFiles(meter, filesystem, (path,)) for path, meter in ids.items()]
    return Sources(filesystem, meters, row_groups)


def _id_in_folders(name: str, group: str | None) -> str | None:
    """The id in the innermost folder that is named like ``meter_id=17``."""
    for folder in reversed(name.split("/")[:-1]):
        key, _, value = folder.partition("=")
        if value and names_meter_ids(key, group):
            return unquote(value)
    return None


def _mixed_row_groups(
    filesystem: fsspec.AbstractFileSystem, names: Mapping[str, str], group: str | None
) -> list[RowGroups]:
    """Those of the Parquet files that have a column of meter ids."""

    def read_footer(path: str) -> list[RowGroups]:
        try:
            return find_row_groups(filesystem, path, names[path], group)
        except WattprintError:
            return []  # as a meter's own file, it is then listed with its fault

    paths = list(names)
    # In a folder of one file a meter, nearly all footers are left to the workers.
    if not group and not any(read_footer(path) for path in paths[:_FILES_SAMPLED]):
        return []
    with ThreadPoolExecutor(_FOOTER_THREADS) as pool:
        return list(chain.from_iterable(pool.map(read_footer, paths)))


def _ids_from_names(names: Mapping[str, str]) -> dict[str, str]:
    """Each path's meter id: its name, less the suffix unless only that tells two apart."""
    stems = {path: _SUFFIX.sub("", name, count=1) for path, name in names.items()}
    if any("/" in stem for stem in stems.values()):
        warnings.warn(
            "Each file in a subfolder counts as a meter; to join a folder's files into one, "
            "name it like meter_id=17.",
            stacklevel=4,
        )
    counts = Counter(stems.values())
    return {path: stem if counts[stem] == 1 else names[path] for path, stem in stems.items()}
