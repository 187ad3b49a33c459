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
    """``file``, ``label`` and ``house`` of each record of one appliance that is present."""
    files = [*folder.glob("*.csv"), *sorted(folder.glob("*/*.csv"))]
    listings = _listings_in(folder)
    records = {file: _record_of(file, listings) for file in files}
    single = {file.stem: (file, one) for file, one in records.items() if one and "appliance" in one}
    rows = []
    for number in dict.fromkeys(number for listing in listings for number in listing):
        if number in single:
            file, metadata = single[number]
            # House numbers begin again with each campaign.
            house = f"{metadata['header']['collection_time']}_{metadata['location']}"
            rows.append((str(file), metadata["appliance"]["type"], house))
    if not rows and any(records.values()):
        raise WattprintError(
            f"{folder} holds PLAID's aggregated records, each of several appliances and so of no "
            "one label; give its submetered records, or one of these files to find its events."
        )
    if not rows:
        raise WattprintError(
            f"{folder} holds no PLAID records beside their metadata; give a file or such a folder."
        )
    return pd.DataFrame(rows, columns=["file", "label", "house"])


def describe_record(path: Path) -> dict[str, Any] | None:
    """A file's metadata, if it is a record of a PLAID folder."""
    if not path.stem.isdigit():
        return None
    found = (_record_of(path, _listings_in(folder)) for folder in path.absolute().parents[:2])
    return next(filter(None, found), None)


def _record_of(path: Path, listings: list[dict[str, Any]]) -> dict[str, Any] | None:
    """The aggregated and the submetered records share numbers, and their folders part them."""
    found = [listing[path.stem] for listing in listings if path.stem in listing]
    if "aggregated" in path.absolute().parent.name.lower():
        return next((one for one in found if "appliances" in one), None)
    return max(reversed(found), key=lambda one: "appliance" in one, default=None)


def open_record(path: Path, metadata: dict[str, Any]) -> Source:
    samples = pd.read_csv(path, header=None, dtype="float32").to_numpy()
    waves = {"current": samples[:, 0], "voltage": samples[:, 1]}
    rate_hz = float(re.sub(r"[^\d.]", "", metadata["header"]["sampling_frequency"]))
    return Source.of_columns(waves, ["A", "V"], rate_hz, INSTRUMENT)


def _listings_in(folder: Path) -> list[dict[str, Any]]:
    # The time of change is in the cache's key, so that an edited file is read again.
    versions = tuple((path, path.stat().st_mtime_ns) for path in sorted(folder.glob("meta*.json")))
    return _read_metadata(versions)


@lru_cache(maxsize=4)
def _read_metadata(versions: tuple[tuple[Path, int], ...]) -> list[dict[str, Any]]:
    listings = []
    for path, _ in versions:
        try:
            listed = json.loads(path.read_bytes())
            # The 2014 release lists its records and later ones key them by number.
            if isinstance(listed, dict):
                listings.append(listed)
            else:
                listings.append({str(record["id"]): record["meta"] for record in listed})
        except (ValueError, LookupError, TypeError) as error:
            raise WattprintError(
                f"{path} is not PLAID's metadata, or not all of it; move it or fetch it again."
            ) from error
    return listings
