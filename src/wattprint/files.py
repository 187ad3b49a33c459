"""Writing a file whole or not at all."""

import secrets
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wattprint.errors import WattprintError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside ``path``, which takes its place only if the block succeeds."""
    scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Find out before the work, and leaving no trace, whether ``path`` can be written."""
    with _explained(path):
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()


def check_own_archive(path: Path, member: str, kind: str) -> None:
    """Refuse a path that cannot be written, or holds anything but a zip with this member."""
    check_writable(path)
    if (
        path.exists()
        and path.stat().st_size
        and not (zipfile.is_zipfile(path) and zipfile.Path(path, member).exists())
    ):
        raise WattprintError(
            f"{path} exists and is not {kind}; move it or give --out another name."
        )


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WattprintError(
            f"Cannot write {path} ({error.strerror or error}); choose another place with --out."
        ) from error
