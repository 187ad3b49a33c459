"""Sharing out energy between samples, as water finds its level."""

import numpy as np

_STEPS = 5


def fill_level(room_w: np.ndarray, cell: np.ndarray, wanted_w: np.ndarray) -> np.ndarray:
    """As even a power as fits under ``room_w`` and sums, in each cell, to its ``wanted_w``.

    ``cell`` numbers each sample's cell. One with too little room is filled.
    """
    cells = len(wanted_w)
    level_w = np.zeros(cells)
    given_w = np.zeros_like(room_w)
    # Newton's method, which here never overshoots.
    for _ in range(_STEPS):
        short_w = wanted_w - np.bincount(cell, given_w, cells)
        level_w += short_w / np.maximum(np.bincount(cell, room_w > given_w, cells), 1)
        given_w = np.minimum(level_w.clip(0).astype(room_w.dtype)[cell], room_w)
    return given_w
