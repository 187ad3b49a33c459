"""A home's use from its balance: use = grid + generation + battery, with the signs that fit."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from wattprint.errors import WattprintError, option

# Meters that are read a moment apart, and an inverter's losses, leave this share unexplained.
_MOST_MISFIT = 0.25
_MOST_NEGATIVE = 0.05
_LONGEST_ONE_WAY_S = 36 * 3600


@dataclass(frozen=True, eq=False)
class Sources:
    """Watts into the home, as they are written.

    A name such as "import" or "discharge" states a sign; "grid" and "battery" do not.
    """

    duration_s: np.ndarray
    net_w: np.ndarray
    generation_w: np.ndarray | None
    battery_w: np.ndarray | None
    grid_sign_is_stated: bool
    battery_sign_is_stated: bool

    def signs(self) -> list[tuple[int, int]]:
        """The grid's and the battery's possible signs, those as written first."""
        grid = (1,) if self.grid_sign_is_stated else (1, -1)
        return list(product(grid, (1,) if self.battery_w is None else (1, -1)))

    def supply_w(self, signs: tuple[int, int]) -> np.ndarray:
        supply_w = signs[0] * self.net_w
        if self.battery_w is not None:
            supply_w = supply_w + signs[1] * self.battery_w
        return supply_w if self.generation_w is None else supply_w + self.generation_w

    def share(self, part_w: np.ndarray, whole_w: np.ndarray) -> float:
        """One energy over another, where both are known."""
        duration_s = np.where(np.isnan(part_w + whole_w), 0, self.duration_s)
        whole = np.nansum(np.abs(whole_w) * duration_s)
        return float(np.nansum(np.abs(part_w) * duration_s) / whole) if whole else 0.0


def signs_by_load(sources: Sources, load_w: np.ndarray, notes: list[str]) -> tuple[int, int]:
    """The signs with which the sources add up to the home's own column."""
    misfits = {}
    for signs in sources.signs():
        rest_w = load_w - sources.supply_w(signs)
        if sources.generation_w is None:  # the rest is generation, which is never negative
            rest_w = np.where(rest_w > 0, 0.01 * rest_w, rest_w)
        misfits[signs] = sources.share(rest_w, load_w)
    signs = _clearly_best(misfits)
    if misfits[signs] > _MOST_MISFIT:
        notes.append(
            "The grid, generation and battery do not add up to the home's own column, which was "
            "taken as its use; another source may be missing from the file."
        )
    return signs


def signs_without_load(sources: Sources, source: str) -> tuple[tuple[int, int], bool]:
    """The signs with which the home's use is never negative, and whether there are such."""
    assert sources.battery_w is not None
    _refuse_one_way(sources.battery_w, sources.duration_s, source)
    misfits = {}
    for signs in sources.signs():
        use_w = sources.supply_w(signs)
        misfits[signs] = sources.share(np.minimum(use_w, 0), use_w)
    signs = _clearly_best(misfits)
    if misfits[signs] <= _MOST_NEGATIVE:
        return signs, True
    if sources.generation_w is None and sources.battery_sign_is_stated:
        return (1, 1), False
    raise WattprintError(
        f"The grid and the battery in {source} leave the home a negative use with either sign, so "
        f"some generation is missing; give all of it with {option('generation')}, or the home's "
        f"own consumption with {option('column')}."
    )


def _clearly_best(misfits: dict[tuple[int, int], float]) -> tuple[int, int]:
    """The first signs that fit about as well as any."""
    least = min(misfits.values())
    return next(signs for signs, misfit in misfits.items() if misfit <= 1.2 * least + 1e-3)


def _refuse_one_way(battery_w: np.ndarray, duration_s: np.ndarray, source: str) -> None:
    active = np.abs(battery_w) > 0
    is_one_way = not (battery_w > 0).any() or not (battery_w < 0).any()
    if is_one_way and active.any() and duration_s.sum() > _LONGEST_ONE_WAY_S:
        raise WattprintError(
            f"The battery in {source} only ever goes one way; name both its directions like "
            f"{option('battery', 'out+in')}, or remove its column if it is no home battery."
        )
