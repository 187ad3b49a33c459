"""What a person tells the fusion network to look at, and the file that says it."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import zoom

from wattprint.errors import WattprintError, option
from wattprint.identification.signal.long_term import NAMES

# Priors and feedback see an image as this many cells a side.
GRID = 8
_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Prior:
    """How much each long-term feature and each region of the image should count, from -1 to 1."""

    features: np.ndarray = field(default_factory=lambda: np.zeros(len(NAMES)))
    image: np.ndarray = field(default_factory=lambda: np.zeros((GRID, GRID)))

    def image_at(self, resolution: int) -> np.ndarray:
        return zoom(self.image, resolution / GRID, order=0, mode="nearest", grid_mode=True)


def read_priors(path: Path) -> Prior:
    stated = _read_toml(path)
    if stated.pop("format", _FORMAT) != _FORMAT:
        raise WattprintError(f"{path.name} has a newer format than this Wattprint reads; upgrade.")
    features = stated.pop("long_term", {})
    regions = stated.pop("image", [])
    if stated or not isinstance(features, dict) or not isinstance(regions, list):
        raise _fault(path, "may hold only a [long_term] table and [[image]] regions")

    prior = Prior()
    for name, weight in features.items():
        if name.lower() not in NAMES:
            raise _fault(path, f"names {name!r}, which is none of the 25 long-term features")
        prior.features[NAMES.index(name.lower())] = _weight(path, name, weight)
    for region in regions:
        if not isinstance(region, dict) or region.keys() - {"voltage", "current"} != {"weight"}:
            raise _fault(
                path, "needs a weight, and at most a voltage and a current, in each region"
            )
        # An image's rows run from the highest current down.
        rows = _cells_within(path, region, "current")[::-1]
        columns = _cells_within(path, region, "voltage")
        prior.image[np.ix_(rows, columns)] = _weight(path, "weight", region["weight"])
    return prior


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise WattprintError(
            f"Cannot read {path} ({error.strerror}); check {option('priors')}."
        ) from error
    except ValueError as error:
        raise WattprintError(f"{path.name} is not TOML ({error}); correct it.") from error


def _weight(path: Path, name: str, value: Any) -> float:
    if not _is_within_one(value):
        raise _fault(path, f"gives {value!r} for {name}, not a number from -1 to 1")
    return value


def _cells_within(path: Path, region: dict[str, Any], axis: str) -> np.ndarray:
    """Which cells along an axis the region touches."""
    limits = region.get(axis, [-1, 1])
    if not isinstance(limits, list) or len(limits) != 2 or not all(map(_is_within_one, limits)):
        raise _fault(path, f"gives {limits!r} for {axis}, not two numbers from -1 to 1")
    edges = np.linspace(-1, 1, GRID + 1)
    return (edges[1:] > min(limits)) & (edges[:-1] < max(limits))


def _is_within_one(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) <= 1


def _fault(path: Path, problem: str) -> WattprintError:
    return WattprintError(f"{path.name} {problem}; see the priors file in docs/identify.md.")
