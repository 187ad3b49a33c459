"""ECO: a file a day with a row a second, for the smart meter and for each plug."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from wattprint.io.datasets.channels import Channel, FoundHomes, power_series

_DAY_FILES = "????-??-??.csv"
_PLUG_LINE = re.compile(r"^(\d\d): *([^(\r\n]+?) *(?:\(|$)", re.MULTILINE)


def find_homes(path: Path) -> FoundHomes:
    folders = [*path.glob("??_plugs_csv"), *path.glob("??_sm_csv")]
    for house in sorted({folder.name[:2] for folder in folders}):
        channels = _plugs(path / f"{house}_plugs_csv", path / f"{house}_doc.txt")
        meter_days = sorted((path / f"{house}_sm_csv").rglob(_DAY_FILES))
        if meter_days:
            read = partial(_read, meter_days)
            channels.append(Channel("sm", "aggregate", is_mains=True, read=read))
        yield f"eco_{house}", channels


def _plugs(folder: Path, notes: Path) -> list[Channel]:
    labels = dict(_PLUG_LINE.findall(notes.read_text("latin-1"))) if notes.exists() else {}
    days_by_plug = defaultdict(list)
    for file in sorted(folder.rglob(_DAY_FILES)):
        days_by_plug[file.parent.name].append(file)
    channels = []
    for plug, days in days_by_plug.items():
        label = labels.get(plug, f"plug {plug}").lower().replace(" ", "_")
        channels.append(Channel(plug, label, is_mains=False, read=partial(_read, days)))
    return channels


def _read(days: Sequence[Path]) -> pd.Series:
    """The first column is real power over all phases; -1 marks a missing second."""
    parts = []
    for file in days:
        power_w = pd.read_csv(file, header=None, usecols=[0], dtype="float32")[0].to_numpy()
        epoch_s = pd.Timestamp(file.stem, tz="UTC").timestamp() + np.arange(len(power_w))
        parts.append(power_series(epoch_s, np.where(power_w == -1, np.nan, power_w)))
    return pd.concat(parts)
