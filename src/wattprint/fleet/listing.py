"""The files at a path or an fsspec URL."""

import posixpath
import re
from pathlib import Path

import fsspec

from wattprint.errors import WattprintError, option

# Hidden files, and what Spark, Hive and Delta Lake leave beside the data.
_BOOKKEEPING = re.compile(r"(^|/)(\.[^/]*|_SUCCESS|_(common_)?metadata|_temporary|_delta_log)(/|$)")


def list_files(location: str, out: Path) -> tuple[fsspec.AbstractFileSystem, dict[str, str]]:
    """Each file's path with its name within the location, in order, but for those in ``out``."""
    shown = without_secrets(location)
    try:
        filesystem, root = fsspec.core.url_to_fs(location)
        paths = filesystem.find(root)
    except (ImportError, OSError, ValueError) as error:
        reason = str(error).replace(location, shown).partition("\n")[0]
        # The cause may quote the whole location.
        raise WattprintError(f"Cannot list {shown} ({reason}); check the location.") from None
    root = root.rstrip("/")
    out_prefix = out.absolute().as_posix() + "/"
    if out_prefix == root + "/":
        raise WattprintError(
            f"The results would lie among the meters; give {option('out')} another folder."
        )
    if out_prefix.startswith(root + "/"):
        paths = [path for path in paths if not path.startswith(out_prefix)]
    names = {}
    for path in paths:
        name = path.removeprefix(root).lstrip("/") or posixpath.basename(path)
        if not _BOOKKEEPING.search(name):
            names[path] = name.encode(errors="backslashreplace").decode()
    if not names:
        raise WattprintError(f"There are no files in {shown}; check the location.")
    return filesystem, names


def without_secrets(location: str) -> str:
    """A location as a message may show it, with no password or token."""
    return re.sub(r"(?<=://)[^/]*@|\?.*", "", location) if "://" in location else location
