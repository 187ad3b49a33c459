"""From electrical quantities to a classifier's inputs."""

import re
from collections.abc import Mapping

import numpy as np

from wattprint.identification.signal.columns import quantity_of

_PAPER = ("irms", "vrms", "p", "q", "pf", *(f"h{order}" for order in range(3, 26, 2)))
# Shares of the fundamental below this are mostly noise, which a bare logarithm would magnify.
_SHARE_FLOOR = 0.003


def shape_inputs(values: Mapping[str, np.ndarray]) -> np.ndarray:
    """Size, phase and wave shape on scales where like loads lie close, whatever the voltage.

    Currents enter only as ratios, and size as power. Columns of unknown meaning pass through.
    """
    inputs = [column for name, column in values.items() if not quantity_of(name)]
    size = next((name for name in ("s", "p", "irms") if name in values), None)
    if size:
        floor = 0.005 if size == "irms" else 1
        inputs.append(np.log(np.abs(values[size]) + floor))
    if "p" in values and "q" in values:
        lag = np.arctan2(values["q"], np.abs(values["p"]) + 0.5)
        inputs += [lag, np.arcsinh(lag / 0.05)]
    elif "q" in values:
        inputs.append(np.arcsinh(values["q"]))
    if "pf" in values:
        inputs.append(values["pf"])
    if "ipeak" in values and "irms" in values:
        crest = values["ipeak"] / (values["irms"] + 1e-6)
        inputs += [np.log(np.abs(crest) + 1e-3), np.arcsinh((crest - np.sqrt(2)) / 0.05)]

    shares = _shares(values)
    # Even and high harmonics are faint one by one, so each kind enters as a whole.
    low = [share for order, share in shares.items() if order in (3, 5, 7)]
    even = [share for order, share in shares.items() if order % 2 == 0]
    high = [share for order, share in shares.items() if order % 2 and order > 7]
    distortions = [*low, *(np.linalg.norm(kind, axis=0) for kind in (even, high) if kind)]
    if "thd" in values:
        rest = np.sqrt(np.maximum(values["thd"] ** 2 - sum(share**2 for share in low), 0))
        distortions += [values["thd"], rest]
    inputs += [np.log(np.abs(share) + _SHARE_FLOOR) for share in distortions]
    return np.column_stack(inputs or list(values.values()))


def all_inputs(values: Mapping[str, np.ndarray]) -> np.ndarray:
    """The shape inputs and every column but the voltage; trees ignore what is useless."""
    plain = [column for name, column in values.items() if name != "vrms"]
    return np.column_stack([shape_inputs(values), *plain, *_shares(values).values()])


def paper_inputs(values: Mapping[str, np.ndarray]) -> np.ndarray:
    """As many of Tong's 17 features as the table has; all its columns if it has none of them."""
    known = {**values, **{f"h{order}": share for order, share in _shares(values).items()}}
    inputs = [known[name] for name in _PAPER if name in known]
    inputs += [column for name, column in values.items() if not quantity_of(name)]
    return np.column_stack(inputs or list(values.values()))


def _shares(values: Mapping[str, np.ndarray]) -> dict[int, np.ndarray]:
    """Each higher harmonic over the fundamental; as they are if the table has no fundamental."""
    fundamental = np.abs(values["h1"]) + 1e-6 if "h1" in values else 1
    orders = [int(name[1:]) for name in values if re.fullmatch(r"h\d+", name)]
    return {order: values[f"h{order}"] / fundamental for order in orders if order > 1}
