"""Writing a file whole or not at all, and never over a user's work unasked."""

import hashlib
import os
import secrets
import tempfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from wattprint.errors import WattprintError, option

NOT_OURS = "was not written by Wattprint for this job, or has been changed since"


def check_replaceable(
    path: Path, objection: Callable[[Path], str | None], *, overwrite: bool
) -> None:
    """Apply the one rule for every output, leaving no trace.

    A file is replaced only if it is empty, if the same kind of job wrote it and nobody has edited
    it, or if the user asks. Call this before the long work, and again just before writing.

    Parameters
    ----------
    path : Path
        Where the output will go.
    objection : callable
        Given a file that is there, says why it must be kept, as words that follow its name.
        Gives None for the job's own unedited output.
    overwrite : bool
        Whether the user has asked to replace whatever file is there.
    """
    with _explained(path):
        nearest = next(folder for folder in path.absolute().parents if folder.exists())
        tempfile.TemporaryFile(dir=nearest).close()
        if not os.path.lexists(path):
            return
        if not path.is_file():
            raise WattprintError(f"{path} is not an ordinary file; choose another name.")
        if overwrite or not path.stat().st_size:
            return
        reason = objection(path)
    if reason:
        raise WattprintError(
            f"{path} {reason}; write somewhere else, or replace it with {option('overwrite')}."
        )


def check_own_archive(path: Path, member: str, kind: str, *, overwrite: bool = False) -> None:
    """Apply the rule to a zip of working state, which is known by one ``member``."""

    def objection(path: Path) -> str | None:
        if zipfile.is_zipfile(path) and zipfile.Path(path, member).exists():
            return None
        return f"exists and is not {kind}"

    check_replaceable(path, objection, overwrite=overwrite)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path beside ``path``, which takes its place only if the block succeeds."""
    with _explained(path):
        scratch = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


def digest_of(path: Path) -> str:
    """The file's SHA-256."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Receipt:
    """A hidden file beside ``output`` that lists the digests of what a ``kind`` of job wrote.

    Digests are added before their files take their places, so that whatever a kill leaves
    behind, old or new, is known as the job's own.
    """

    def __init__(self, output: Path, kind: str) -> None:
        self._path = output.parent / f".{output.name}.receipt"
        self._ending = f" {kind}"

    def digests(self) -> set[str]:
        if not self._path.is_file():
            return set()
        lines = self._path.read_text("utf-8", "replace").splitlines()
        return {line.removesuffix(self._ending) for line in lines if line.endswith(self._ending)}

    def add(self, digests: Iterable[str]) -> None:
        self.write({*self.digests(), *digests})

    def write(self, digests: Iterable[str]) -> None:
        lines = [f"{digest}{self._ending}\n" for digest in sorted(digests)]
        with replacing(self._path) as scratch:
            scratch.write_text("".join(lines), "utf-8")

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WattprintError(
            f"Cannot write {path} ({error.strerror or error}); choose another place."
        ) from error
