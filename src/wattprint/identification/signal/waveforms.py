"""What the networks see of an event: its load's own cycle, and its power through the run."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from wattprint.identification.signal.cycles import reactive_power
from wattprint.identification.signal.signatures import Signatures, wave_of

COLUMN = "waveforms"
POINTS = 128
START_STEP_S = 0.02
_SHORTEST_START_S, _SHORTEST_RUN_S, _LONGEST_RUN_S = 0.5, 2, 600
_SETTLING_S, _SMOOTHING_S = 0.5, 0.1
_ALIKE = 0.2


@dataclass(frozen=True, eq=False)
class Waveforms:
    """A row of numbers an event, seen through named views. NaN is what a capture cannot show."""

    packed: np.ndarray

    @classmethod
    def blank(cls, count: int) -> "Waveforms":
        return cls(np.full((count, 5 * POINTS + 4), np.nan, np.float32))

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, rows: np.ndarray | slice) -> "Waveforms":
        return Waveforms(self.packed[rows])

    @property
    def voltage(self) -> np.ndarray:
        """One cycle, from its rising zero crossing."""
        return self.packed[:, :POINTS]

    @property
    def current(self) -> np.ndarray:
        return self.packed[:, POINTS : 2 * POINTS]

    @property
    def start_w(self) -> np.ndarray:
        """Power every ``START_STEP_S`` from switching on."""
        return self.packed[:, 2 * POINTS : 3 * POINTS]

    @property
    def run(self) -> np.ndarray:
        """(events, 2, points): watts and vars at even steps through the run."""
        return self.packed[:, 3 * POINTS : 5 * POINTS].reshape(-1, 2, POINTS)

    @property
    def level(self) -> np.ndarray:
        """(events, 2): watts and vars of the cycle, which even the shortest capture gives."""
        return self.packed[:, -4:-2]

    @property
    def timing(self) -> np.ndarray:
        """(events, 2): the run's seconds, and their share of the time until the load's next run."""
        return self.packed[:, -2:]


def observe(signatures: Signatures) -> Waveforms:
    """The waveforms of each of a capture's events. A switch-off shares its switch-on's run."""
    events, trace, mains_hz = signatures.events, signatures.trace, signatures.capture.mains_hz
    seen = Waveforms.blank(len(events))
    seen.voltage[:], seen.current[:] = (
        wave_of(part[:, : POINTS // 2], POINTS) for part in (signatures.voltage, signatures.current)
    )
    change = (events["delta_w"] + 1j * events["delta_var"]).to_numpy(complex)
    size = change * np.sign(change.real)
    seen.level[:] = np.column_stack([size.real, size.imag])
    if not len(events):
        return seen

    power = trace.power_w + 1j * reactive_power(signatures.capture)
    power *= (np.median(trace.voltage_v) / trace.voltage_v) ** 2
    if not signatures.states:
        _keep_run(seen.run[0], power, mains_hz)
        return seen

    starts = signatures.steps.start
    before, after = np.array([[power[s].mean() for s in pair] for pair in signatures.states]).T
    # What is left once every step is taken out is the wavering of whatever runs.
    stepped, settled = np.zeros_like(power), np.ones(len(power), bool)
    stepped[starts] = after - before
    stepped = np.cumsum(stepped)
    for start, end in zip(starts, signatures.steps.settled, strict=True):
        settled[max(start - 3, 0) : end + round(_SETTLING_S * mains_hz)] = False
    wavering = power - stepped

    runs, longest = events["run"].to_numpy(float, na_value=np.nan), _LONGEST_RUN_S * mains_hz
    opener: dict[float, int] = {}
    for event, start in enumerate(starts):
        rises = change[event].real > 0
        if runs[event] in opener:
            first = opener[runs[event]]
            seen.start_w[event], seen.run[event] = seen.start_w[first], seen.run[first]
            seen.timing[[first, event]] = _timing(events["time_s"].to_numpy(), change, first, event)
            continue
        if not np.isnan(runs[event]):
            opener[runs[event]] = event
        # A larger load's own wavering would drown this one's, so the view ends at such an event.
        near = slice(*starts.searchsorted([start - longest, start + longest]))
        large = starts[near][np.abs(size[near]) > np.abs(size[event]) / 2]
        if rises:
            span = slice(start, min([start + longest, *large[large > start][:1]]))
            stop = min([start + longest, *starts[event + 1 : event + 2]])
            _keep_start(seen.start_w[event], (power[start:stop] - before[event]).real, mains_hz)
        else:
            span = slice(max([start - longest, 0, *large[large < start][-1:]]), start)
        off = signatures.states[event][0 if rises else 1]
        own = wavering[span] - wavering[off].mean() + (after - before)[event] * (1 if rises else -1)
        _keep_run(seen.run[event], own[settled[span]], mains_hz)
    return seen


def _keep_start(into: np.ndarray, power_w: np.ndarray, mains_hz: int) -> None:
    if len(power_w) >= _SHORTEST_START_S * mains_hz:
        cycles = np.rint(np.arange(POINTS) * START_STEP_S * mains_hz).astype(int)
        # The last cycles may already hold the next event.
        into[:] = power_w[:-3].take(cycles, mode="clip")


def _keep_run(into: np.ndarray, power: np.ndarray, mains_hz: int) -> None:
    if len(power) >= _SHORTEST_RUN_S * mains_hz:
        smooth = uniform_filter1d([power.real, power.imag], round(_SMOOTHING_S * mains_hz))
        into[:] = smooth[:, np.linspace(0, len(power) - 1, POINTS).astype(int)]


def _timing(time_s: np.ndarray, change: np.ndarray, on: int, off: int) -> tuple[float, float]:
    """The duty cycle needs another start of the same size: the next, or else the last."""
    working_s = time_s[off] - time_s[on]
    alike = np.abs(change - change[on]) < _ALIKE * np.abs(change[on])
    later, earlier = time_s[off:][alike[off:]], time_s[:on][alike[:on]]
    period_s = min([*(later[:1] - time_s[on])] or [*(time_s[on] - earlier[-1:])] or [np.nan])
    return working_s, np.minimum(working_s / period_s, 1)
