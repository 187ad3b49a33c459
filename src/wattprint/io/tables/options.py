"""What a file cannot always say of itself, and the paths that a reader is given."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wattprint.errors import WattprintError, option
from wattprint.io.tables.clock import zone_named

PathLike = str | os.PathLike[str]


@dataclass(frozen=True)
class ReadingOptions:
    """See :func:`wattprint.read_meter`. Choices are kept in lower case."""

    tz: str | None = None
    unit: str | None = None
    column: str | None = None
    stamp: str | None = None
    date_order: str | None = None
    kind: str | None = None
    export: str | None = None
    generation: PathLike | None = None
    battery: str | None = None

    @property
    def generation_file(self) -> Path | None:
        if not self.generation:
            return None
        # Unlike Path.is_file, this does not fail on a column's name that is too long for a file.
        is_file = os.path.isfile(self.generation)  # noqa: PTH113
        return (
            Path(self.generation) if is_file or isinstance(self.generation, os.PathLike) else None
        )

    @property
    def generation_column(self) -> str | None:
        return None if self.generation_file or not self.generation else str(self.generation)

    def __post_init__(self) -> None:
        if self.tz:
            zone_named(self.tz)
        chosen = {
            "unit": _choice("unit", self.unit, ("W", "kW", "Wh", "kWh")),
            "kind": _choice("kind", self.kind, ("intervals", "changes", "counter")),
            "stamp": _choice("stamp", self.stamp, ("start", "end")),
            "date_order": _choice("date_order", self.date_order, ("dmy", "mdy", "ymd")),
        }
        vars(self).update(chosen)  # the fields are frozen to all but this


def _choice(name: str, value: str | None, allowed: tuple[str, ...]) -> str | None:
    if value is None:
        return None
    if value.lower() not in map(str.lower, allowed):
        raise WattprintError(f"{option(name)} cannot be {value!r}; give {' or '.join(allowed)}.")
    return value.lower()


def as_paths(path: PathLike | Sequence[PathLike]) -> list[Path]:
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else [Path(one) for one in path]
    if not paths:
        raise WattprintError("No file was given; name at least one.")
    return paths


def name_of(paths: Sequence[Path]) -> str:
    return ", ".join(one.name for one in paths[:3]) + (", ..." if len(paths) > 3 else "")
