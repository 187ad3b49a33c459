"""From a table's columns to a classifier's inputs."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.tables.units import words

_SPELLINGS = {
    "p": ("p", "p_w", "p_active", "active_power"),
    "q": ("q", "q_var", "reactive_power"),
    "s": ("s", "s_va", "p_apparente", "apparent_power"),
    "pf": ("pf", "power_factor"),
    "irms": ("irms", "i_rms"),
    "vrms": ("vrms", "v_rms"),
    "ipeak": ("ipeak", "i_peak"),
    "thd": ("thd",),
}
_QUANTITIES = {spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings}
_NOT_FEATURES = {
    "id",
    "index",
    "time",
    "timestamp",
    "t",
    "date",
    "session",
    "house",
    "unnamed",
    "column",
}
_PAPER = ("irms", "vrms", "p", "q", "pf", *(f"h{order}" for order in range(3, 26, 2)))
# Shares of the fundamental below this are mostly noise, which a bare logarithm would magnify.
_SHARE_FLOOR = 0.003


def quantity_of(column: str) -> str | None:
    """What a column measures, by its name: "P_W" and "p_active" are "p", "i_h3" is "h3"."""
    name = "_".join(words(column))
    harmonic = re.fullmatch(r"(?:i_)?(h\d+)", name)
    return harmonic[1] if harmonic else _QUANTITIES.get(name)


def default_columns(rows: pd.DataFrame, left_out: Sequence[str]) -> list[str]:
    """The electrical quantities or, in a table without them, all numbers but ids and times.

    Other columns beside electrical ones are metadata, which often gives the label away.
    """
    # A damaged electrical column is kept, so that its bad cell is reported and not passed over.
    damaged = [name for name in rows.attrs.get("unreadable", {}) if quantity_of(name)]
    numeric = damaged + [
        name
        for name in rows.select_dtypes("number")
        if name not in left_out and rows[name].notna().any()
    ]
    electrical = [name for name in numeric if quantity_of(str(name))]
    if len(electrical) >= 3:
        return electrical
    return [name for name in numeric if not _NOT_FEATURES & set(words(str(name)))]


def select(rows: pd.DataFrame, columns: Sequence[str]) -> dict[str, np.ndarray]:
    """A model's columns from a table that may spell them otherwise, keyed by quantity."""
    by_quantity = {quantity_of(str(name)) or "_".join(words(str(name))): name for name in rows}
    values, missing = {}, []
    for wanted in columns:
        key = quantity_of(wanted) or wanted
        found = (
            wanted
            if wanted in rows
            else by_quantity.get(quantity_of(wanted) or "_".join(words(wanted)))
        )
        if found in rows.attrs.get("unreadable", {}):
            raise WattprintError(rows.attrs["unreadable"][found])
        if found is None or not pd.api.types.is_numeric_dtype(rows[found]):
            missing.append(wanted)
        else:
            values[key if key not in values else wanted] = rows[found].to_numpy(
                float, na_value=np.nan
            )
            # Harmonics named i_h1 and so on are RMS, and those named h1 are peak values.
            if re.fullmatch(r"h\d+", key) and words(found)[0] != words(wanted)[0]:
                values[key] = values[key] * 2 ** (0.5 if words(found)[0] == "i" else -0.5)
    if missing:
        raise WattprintError(
            f"{rows.attrs.get('source', 'The table')} has no column of numbers for "
            f"{', '.join(map(repr, missing[:6]))}, which the model needs; add it, "
            "or train a model without it."
        )
    return values


def shape_inputs(values: Mapping[str, np.ndarray]) -> np.ndarray:
    """Size, phase and wave shape on scales where like loads lie close, whatever the voltage.

    Currents enter only as ratios, and size as power. Columns of unknown meaning pass through.
    """
    inputs = [column for name, column in values.items() if not quantity_of(name)]
    size = next((values[name] for name in ("s", "p", "irms") if name in values), None)
    if size is not None:
        inputs.append(np.log(np.abs(size) + (0.005 if size is values.get("irms") else 1)))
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
    return np.column_stack(
        [*inputs, *(values[name] for name in values if not quantity_of(name))]
        or list(values.values())
    )


def _shares(values: Mapping[str, np.ndarray]) -> dict[int, np.ndarray]:
    """Each higher harmonic over the fundamental; as they are if the table has no fundamental."""
    fundamental = np.abs(values["h1"]) + 1e-6 if "h1" in values else 1
    orders = [int(name[1:]) for name in values if re.fullmatch(r"h\d+", name)]
    return {order: values[f"h{order}"] / fundamental for order in orders if order > 1}
