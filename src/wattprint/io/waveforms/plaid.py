"""PLAID: a JSON file of metadata, and a headerless CSV of current and voltage for each record."""

import json
import re
from functools import lru_cache
from pathlib import Path
from typing import Any

import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.waveforms.source import Source

INSTRUMENT = "plaid"


def list_records(folder: Path) -> pd.DataFrame:
    """``file``, ``label`` and ``house`` of each record that is both listed and present."""
    files = {
        file.stem: file for pattern in ("*.csv", "*/*.csv") for file in sorted(folder.glob(pattern))
    }
    rows = [
        # House numbers begin again with each campaign.
        (
            str(files[key]),
            meta["appliance"]["type"],
            f"{meta['header']['collection_time']}_{meta['location']}",
        )
        for key, meta in _metadata(folder).items()
        if key in files
    ]
    if not rows:
        raise WattprintError(
            f"{folder} holds no PLAID records beside their metadata; give a file or such a folder."
        )
    return pd.DataFrame(rows, columns=["file", "label", "house"])


def describe_record(path: Path) -> dict[str, Any] | None:
    """A file's metadata, if it is a record of a PLAID folder."""
    folders = path.absolute().parents[:2] if path.stem.isdigit() else ()
    return next((meta for folder in folders if (meta := _metadata(folder).get(path.stem))), None)


def open_record(path: Path, meta: dict[str, Any]) -> Source:
    samples = pd.read_csv(path, header=None, dtype="float32").to_numpy()
    rate_hz = float(re.sub(r"[^\d.]", "", meta["header"]["sampling_frequency"]))
    return Source.of_columns(
        {"current": samples[:, 0], "voltage": samples[:, 1]}, ["A", "V"], rate_hz, INSTRUMENT
    )


def _metadata(folder: Path) -> dict[str, Any]:
    return _read_metadata(
        tuple((path, path.stat().st_mtime_ns) for path in sorted(folder.glob("meta*.json")))
    )


@lru_cache(maxsize=4)
def _read_metadata(versions: tuple[tuple[Path, int], ...]) -> dict[str, Any]:
    records: dict[str, Any] = {}
    for path, _ in versions:
        try:
            listed = json.loads(path.read_bytes())
            # The 2014 release lists its records and later ones key them by number.
            records |= (
                listed
                if isinstance(listed, dict)
                else {str(one["id"]): one["meta"] for one in listed}
            )
        except (ValueError, LookupError, TypeError) as error:
            raise WattprintError(
                f"{path} is damaged or is not PLAID's metadata; fetch it again."
            ) from error
    return records
