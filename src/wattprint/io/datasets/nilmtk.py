"""NILMTK's HDF5 stores, read with h5py because PyTables and pandas unpickle their attributes."""

import re
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.datasets.channels import Channel, FoundHomes, power_series
from wattprint.io.datasets.pickled_literals import read_literals


def find_homes(path: Path) -> FoundHomes:
    if path.suffix.lower() not in (".h5", ".hdf5", ".hdf"):
        return
    try:
        import h5py
        import hdf5plugin  # noqa: F401  (importing it registers Blosc, which many stores use)
    except ModuleNotFoundError as error:
        raise WattprintError(
            f"Reading {path.name} needs {error.name}; "
            "in Wattprint's folder, run: pip install '.[train]'"
        ) from error
    try:
        with h5py.File(path) as store:
            buildings = [name for name in store if re.fullmatch(r"building\d+", name)]
            for name in sorted(buildings, key=lambda name: (len(name), name)):
                yield f"{path.stem}_{name}", _channels(store[name])
    except (OSError, ValueError, LookupError, TypeError) as error:
        raise WattprintError(
            f"{path.name} is damaged or is not a NILMTK store; convert it again."
        ) from error


def _attribute(node: Any, name: str) -> Any:
    return read_literals(bytes(node.attrs[name]))


def _channels(building: Any) -> list[Channel]:
    metadata = _attribute(building, "metadata")
    meters = metadata["elec_meters"]
    mains = {number for number, meter in meters.items() if meter.get("site_meter")}
    mains = mains or {meter.get("submeter_of") for meter in meters.values()}
    tables = {number: building.get(f"elec/meter{number}/table") for number in sorted(meters)}
    tables = {number: table for number, table in tables.items() if table is not None}
    mains &= tables.keys()
    # UK-DALE has two site meters on one supply and marks one as disabled; summing would double it.
    used = {number for number in mains if not meters[number].get("disabled")} or mains
    channels = []
    for number, table in tables.items():
        column = _power_column(table)
        if column and number not in mains - used:
            read = partial(_read, table.file.filename, table.name, *column)
            channels.append(Channel(str(number), _label(metadata, number), number in used, read))
    return channels


def _label(metadata: dict[str, Any], meter: int) -> str:
    """The types of the appliances behind a meter, as in ``washer_dryer_and_microwave``."""
    appliances = metadata.get("appliances", [])
    types = [one["type"] for one in appliances if meter in one.get("meters", [])]
    return "_and_".join(dict.fromkeys(types)).replace(" ", "_") or f"meter{meter}"


def _power_column(table: Any) -> tuple[str, int] | None:
    """The block and place of active power or, failing that, of apparent power."""
    blocks = [block for block in table.dtype.names if block.startswith("values_block")]
    places = {
        tuple(column): (block, place)
        for block in blocks
        for place, column in enumerate(_attribute(table, f"{block}_kind"))
    }
    return places.get(("power", "active")) or places.get(("power", "apparent"))


def _read(file: str, location: str, block: str, place: int) -> pd.Series:
    import h5py

    with h5py.File(file) as store:
        rows = store[location].fields(["index", block])[:]
        unit = re.search(r"\[(\w+)\]", bytes(store[location].attrs["index_kind"]).decode())
    per_second = pd.Timedelta(seconds=1) / pd.Timedelta(1, unit[1] if unit else "ns")
    return power_series(rows["index"] / per_second, rows[block][:, place].astype("float32"))
