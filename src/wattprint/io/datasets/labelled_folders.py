"""UK-DALE and REDD: a folder a house, with ``labels.dat`` and a file a channel."""

from functools import partial
from pathlib import Path

import pandas as pd

from wattprint.io.datasets.channels import Channel, Homes, stamped


def find_homes(path: Path) -> Homes:
    patterns = ("labels.dat", "*/labels.dat", "low_freq/*/labels.dat")
    for labels in sorted(found for pattern in patterns for found in path.glob(pattern)):
        house, channels = labels.parent, []
        for line in labels.read_text(errors="replace").splitlines():
            number, _, label = line.strip().partition(" ")
            file = house / f"channel_{number}.dat"
            if number.isdigit() and file.exists():
                mains = label in ("aggregate", "mains")
                channels.append(Channel(number, label, mains, partial(_read, file)))
        # UK-DALE's sound-card meter, whose second column is active power.
        if (house / "mains.dat").exists() and not any(channel.is_mains for channel in channels):
            channels.append(Channel("mains", "mains", True, partial(_read, house / "mains.dat")))
        if channels:
            yield house.resolve().name, channels


def _read(file: Path) -> pd.Series:
    table = pd.read_csv(file, sep=" ", header=None, engine="pyarrow")
    return stamped(table[0].to_numpy(float), table[1].to_numpy("float32"))
