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
    files = {file.stem: file for file in [*folder.glob("*.csv"), *sorted(folder.glob("*/*.csv"))]}
    rows = []
    for number, metadata in _metadata_in(folder).items():
        if number in files:
            # House numbers begin again with each campaign.
            house = f"{metadata['header']['collection_time']}_{metadata['location']}"
            rows.append((str(files[number]), metadata["appliance"]["type"], house))
    if not rows:
        raise WattprintError(
            f"{folder} holds no PLAID records beside their metadata; give a file or such a folder."
        )
    return pd.DataFrame(rows, columns=["file", "label", "house"])


def describe_record(path: Path) -> dict[str, Any] | None:
    """A file's metadata, if it is a record of a PLAID folder."""
    if not path.stem.isdigit():
        return None
    for folder in path.absolute().parents[:2]:
        metadata = _metadata_in(folder).get(path.stem)
        if metadata:
            return metadata
    return None


def open_record(path: Path, metadata: dict[str, Any]) -> Source:
    samples = pd.read_csv(path, header=None, dtype="float32").to_numpy()
    waves = {"current": samples[:, 0], "voltage": samples[:, 1]}
    rate_hz = float(re.sub(r"[^\d.]", "", metadata["header"]["sampling_frequency"]))
    return Source.of_columns(waves, ["A", "V"], rate_hz, INSTRUMENT)


def _metadata_in(folder: Path) -> dict[str, Any]:
    # The time of change is in the cache's key, so that an edited file is read again.
    versions = tuple((path, path.stat().st_mtime_ns) for path in sorted(folder.glob("meta*.json")))
    return _read_metadata(versions)


@lru_cache(maxsize=4)
def _read_metadata(versions: tuple[tuple[Path, int], ...]) -> dict[str, Any]:
    records: dict[str, Any] = {}
    for path, _ in versions:
        try:
            listed = json.loads(path.read_bytes())
            # The 2014 release lists its records and later ones key them by number.
            if isinstance(listed, dict):
                records |= listed
            else:
                records |= {str(record["id"]): record["meta"] for record in listed}
        except (ValueError, LookupError, TypeError) as error:
            raise WattprintError(
                f"{path} is damaged or is not PLAID's metadata; fetch it again."
            ) from error
    return records
