"""The names that a home's sub-meters get."""

import warnings
from collections import Counter
from collections.abc import Callable, Iterable, Mapping


class Naming:
    """The ``names`` and ``keep`` of :func:`wattprint.read_homes`. Keys match in any letter case."""

    def __init__(self, names: Mapping[str, str], keep: Callable[[str], bool] | None) -> None:
        self._names = {key.lower(): name for key, name in names.items()}
        self._keep = keep

    def new_name(self, home: str, *keys: str) -> str | None:
        """The user's name for what is known by any of ``keys``. One for this home comes first."""
        for spelling in _spellings(home, keys):
            if spelling in self._names:
                return self._names[spelling]
        return None

    def is_wanted(self, name: str) -> bool:
        return name == "aggregate" or self._keep is None or self._keep(name)

    def warn_of_unused(self, home: str, keys: Iterable[str]) -> None:
        present = _spellings(home, keys)
        for key in self._names:
            applies = ":" not in key or key.startswith(f"{home.lower()}:")
            if applies and key not in present:
                warnings.warn(f"{home} has no column or channel {key!r} to rename.", stacklevel=2)


def number_repeats(names: Iterable[str]) -> list[str]:
    """Tell a second ``oven`` from the first by calling it ``oven_2``."""
    seen = Counter[str]()
    numbered = []
    for name in names:
        seen[name] += 1
        numbered.append(name if seen[name] == 1 else f"{name}_{seen[name]}")
    return numbered


def _spellings(home: str, keys: Iterable[str]) -> list[str]:
    for_any_home = [key.lower() for key in keys]
    return [f"{home.lower()}:{key}" for key in for_any_home] + for_any_home
