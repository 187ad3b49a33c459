"""Wattprint tells what is drawing power from one meter."""

from typing import Any

import lazy_loader

from wattprint.extras import needing_extra

__version__ = "0.1.0"

_load, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
# A star import must work without the extras.
__all__ = [
    name for name in _names if name not in {"GANSampler", "VAESampler", "disaggregate_fleet"}
]


def __getattr__(name: str) -> Any:
    with needing_extra(name):
        return _load(name)
