"""ECO: a file a day with a row a second, for the smart meter and for each plug."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from wattprint.io.datasets.channels import Channel, Homes, stamped

_DAY_FILES = "????-??-??.csv"
_PLUG_LINE = re.compile(r"^(\d\d): *([^(\r\n]+?) *(?:\(|$)", re.MULTILINE)


def find_homes(path: Path) -> Homes:
    folders = [*path.glob("??_plugs_csv"), *path.glob("??_sm_csv")]
    for house in sorted({folder.name[:2] for folder in folders}):
        notes = path / f"{house}_doc.txt"
        labels = dict(_PLUG_LINE.findall(notes.read_text("latin-1"))) if notes.exists() else {}
        plugs = defaultdict(list)
        for file in sorted((path / f"{house}_plugs_csv").rglob(_DAY_FILES)):
            plugs[file.parent.name].append(file)
        channels = [
            Channel(
                plug,
                labels.get(plug, f"plug {plug}").lower().replace(" ", "_"),
                False,
                partial(_read, days),
            )
            for plug, days in plugs.items()
        ]
        if days := sorted((path / f"{house}_sm_csv").rglob(_DAY_FILES)):
            channels.append(Channel("sm", "aggregate", True, partial(_read, days)))
        yield f"eco_{house}", channels


def _read(days: Sequence[Path]) -> pd.Series:
    """The first column is real power over all phases; -1 marks a missing second."""
    parts = []
    for file in days:
        power_w = pd.read_csv(file, header=None, usecols=[0], dtype="float32")[0].to_numpy()
        seconds = pd.Timestamp(file.stem, tz="UTC").timestamp() + np.arange(len(power_w))
        parts.append(stamped(seconds, np.where(power_w == -1, np.nan, power_w)))
    return pd.concat(parts)
