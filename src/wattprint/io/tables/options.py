"""What a file cannot always say of itself, and the paths that a reader is given."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from wattprint.errors import WattprintError
from wattprint.io.tables.clock import zone_named

PathLike = str | os.PathLike[str]
_ALLOWED = {
    "unit": ("W", "kW", "Wh", "kWh"),
    "kind": ("intervals", "changes", "counter"),
    "stamp": ("start", "end"),
    "date_order": ("dmy", "mdy", "ymd"),
}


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

    @property
    def generation_file(self) -> Path | None:
        is_path = isinstance(self.generation, os.PathLike) or os.path.isfile(self.generation or "")  # noqa: PTH113
        return Path(self.generation) if self.generation and is_path else None

    @property
    def generation_column(self) -> str | None:
        return None if self.generation_file or not self.generation else str(self.generation)

    def __post_init__(self) -> None:
        if self.tz:
            zone_named(self.tz)
        for name, allowed in _ALLOWED.items():
            if (value := getattr(self, name)) is not None:
                if value.lower() not in map(str.lower, allowed):
                    raise WattprintError(
                        f"--{name.replace('_', '-')} cannot be {value!r}; "
                        f"give {' or '.join(allowed)}."
                    )
                object.__setattr__(self, name, value.lower())


def as_paths(path: PathLike | Sequence[PathLike]) -> list[Path]:
    paths = [Path(path)] if isinstance(path, str | os.PathLike) else [Path(one) for one in path]
    if not paths:
        raise WattprintError("No file was given; name at least one.")
    return paths


def name_of(paths: Sequence[Path]) -> str:
    return ", ".join(one.name for one in paths[:3]) + (", ..." if len(paths) > 3 else "")
