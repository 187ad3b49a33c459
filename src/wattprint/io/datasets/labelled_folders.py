"""UK-DALE and REDD: a folder a house, with ``labels.dat`` and a file a channel."""

from functools import partial
from pathlib import Path

import pandas as pd

from wattprint.io.datasets.channels import Channel, FoundHomes, power_series


def find_homes(path: Path) -> FoundHomes:
    patterns = ("labels.dat", "*/labels.dat", "low_freq/*/labels.dat")
    for labels in sorted(found for pattern in patterns for found in path.glob(pattern)):
        house = labels.parent
        channels = _channels(house)
        if channels:
            yield house.resolve().name, channels


def _channels(house: Path) -> list[Channel]:
    channels = []
    for line in (house / "labels.dat").read_text(errors="replace").splitlines():
        number, _, label = line.strip().partition(" ")
        file = house / f"channel_{number}.dat"
        if number.isdigit() and file.exists():
            is_mains = label in ("aggregate", "mains")
            channels.append(Channel(number, label, is_mains, partial(_read, file)))
    # UK-DALE's sound-card meter, whose second column is active power.
    sound_card = house / "mains.dat"
    if sound_card.exists():
        is_spare = any(channel.is_mains for channel in channels)
        channels.append(Channel("mains", "mains.dat", True, partial(_read, sound_card), is_spare))
    return channels


def _read(file: Path) -> pd.Series:
    table = pd.read_csv(file, sep=" ", header=None, engine="pyarrow")
    return power_series(table[0].to_numpy(float), table[1].to_numpy("float32"))
