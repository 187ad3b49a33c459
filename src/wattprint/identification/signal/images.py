"""V-I images: a cycle's current against its voltage, drawn for whole batches at once."""

from typing import NamedTuple

import numpy as np

from wattprint.errors import WattprintError, option

STYLES = ("grey", "continuous", "colour", "power")
COLOURED_STYLES = ("colour", "power")
LEAST_SIZE = 8
MOST_SIZE = 512
# A stretch of this many cells stays in the processor's cache while it is drawn.
_CELLS_AT_ONCE = 1 << 18


class Scales(NamedTuple):
    """From the training set: its widest voltage span, and each point's range of power."""

    span_v: np.ndarray
    least_w: np.ndarray
    most_w: np.ndarray

    @classmethod
    def of(cls, voltage: np.ndarray, current: np.ndarray) -> "Scales":
        power_w = voltage * current
        return cls(np.ptp(voltage, axis=1).max(keepdims=True), power_w.min(0), power_w.max(0))


def rasterise(
    voltage: np.ndarray,
    current: np.ndarray,
    *,
    size: int = 32,
    style: str = "continuous",
    scales: Scales | None = None,
) -> np.ndarray:
    """Draw cycles of current against voltage as V-I images.

    Rows run from the highest current down and columns from the lowest voltage up; each cycle
    fills its image. A cell that is visited more than once holds the mean.

    Parameters
    ----------
    voltage, current
        One cycle of each, or (cycles, points) arrays, in volts and amperes.
    size
        Cells along each side, from 8 to 512.
    style
        ``"grey"`` marks the cells of the points alone, and ``"continuous"`` joins them up. Both
        have one channel. ``"colour"`` is Huan and others': current, voltage and direction.
        ``"power"`` is Liu and others': power within the cycle's range, power within the
        training set's, and slope.
    scales
        The training set's, for the coloured styles; by default those of these cycles.

    Returns
    -------
    numpy.ndarray
        (cycles, size, size, channels), between 0 and 1.

    Examples
    --------
    A resistor draws a rising diagonal.

    >>> import numpy as np
    >>> import wattprint
    >>> wave = np.sin(np.linspace(0, 2 * np.pi, 128, endpoint=False))
    >>> images = wattprint.rasterise(325 * wave, 2 * wave, size=8)
    >>> images.shape
    (1, 8, 8, 1)
    >>> images[0, [0, -1], :, 0].argmax(axis=1).tolist()
    [7, 0]
    """
    if style not in STYLES:
        raise WattprintError(f"There is no image {style!r}; use one of {', '.join(STYLES)}.")
    if not LEAST_SIZE <= size <= MOST_SIZE:
        raise WattprintError(
            f"{option('size')} cannot be {size}; give {LEAST_SIZE} to {MOST_SIZE}."
        )
    voltage = np.atleast_2d(np.asarray(voltage, np.float32))
    current = np.atleast_2d(np.asarray(current, np.float32))
    if voltage.shape != current.shape or not np.isfinite(voltage + current).all():
        raise WattprintError("Give voltage and current of one shape, with no missing values.")
    coloured = style in COLOURED_STYLES
    images = np.zeros((len(voltage), size, size, 3 if coloured else 1), np.float32)
    if coloured and scales is None and len(voltage):
        scales = Scales.of(voltage, current)
    step = max(1, _CELLS_AT_ONCE // max(size * size, 8 * voltage.shape[1]))
    for first in range(0, len(voltage), step):
        rows = slice(first, first + step)
        _draw(images[rows], voltage[rows], current[rows], style, scales)
    return images


def _draw(
    images: np.ndarray, voltage: np.ndarray, current: np.ndarray, style: str, scales: Scales | None
) -> None:
    size = images.shape[1]
    across = _unit_range(voltage)
    down = _unit_range(-current)
    cells, steps = _path(across, down, size, joined=style != "grey")
    pixels = images.reshape(-1, images.shape[3])
    if style not in COLOURED_STYLES:
        pixels[cells, 0] = 1
        return

    assert scales is not None
    rightward = _change_to_next(across)
    downward = _change_to_next(down)
    if style == "colour":
        channels = (
            0.5 - 0.5 * np.tanh(current),  # 1 / (1 + exp(2i)), which cannot overflow
            np.clip(0.5 + voltage / scales.span_v, 0, 1),
            np.arctan2(downward, -rightward) / np.float32(2 * np.pi) + 0.5,
        )
    else:
        power_w = voltage * current
        channels = (
            _unit_range(power_w),
            np.clip((power_w - scales.least_w) / (scales.most_w - scales.least_w + 1e-6), 0, 1),
            np.arctan2(np.abs(rightward), np.copysign(1, rightward) * -downward)
            / np.float32(np.pi),
        )
    visits = np.zeros(len(pixels), np.uint16)
    np.add.at(visits, cells, np.uint16(1))
    share = np.float32(1) / visits.take(cells)
    for place, values in enumerate(channels):
        np.add.at(pixels[:, place], cells, np.repeat(values.ravel(), steps) * share)


def _path(
    across: np.ndarray, down: np.ndarray, size: int, *, joined: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The cells that the loops pass through, and how many of them each point accounts for."""
    columns = np.minimum(np.floor(across * size), size - 1)
    rows = np.minimum(np.floor(down * size), size - 1)
    rights = _change_to_next(columns)
    downs = _change_to_next(rows)
    lengths = np.maximum(np.maximum(np.abs(rights), np.abs(downs)) * joined, 1)
    steps = lengths.astype(np.intp).ravel()
    along = np.arange(steps.sum(), dtype=np.float32)
    along -= np.repeat((np.cumsum(steps) - steps).astype(np.float32), steps)

    def walk(place: np.ndarray, change: np.ndarray) -> np.ndarray:
        # The nudge makes a line that passes between two cells take the same one at any precision.
        moved = np.floor(np.repeat((change / lengths).ravel(), steps) * along + np.float32(0.5005))
        return moved + np.repeat(place.ravel(), steps)

    rows += np.arange(len(rows), dtype=np.float32)[:, None] * size
    return (walk(rows, downs) * size + walk(columns, rights)).astype(np.intp), steps


def _change_to_next(loop: np.ndarray) -> np.ndarray:
    return np.roll(loop, -1, axis=1) - loop


def _unit_range(wave: np.ndarray) -> np.ndarray:
    least = wave.min(1, keepdims=True)
    return (wave - least) / np.maximum(wave.max(1, keepdims=True) - least, 1e-12)
