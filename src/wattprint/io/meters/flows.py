"""From a meter's channels to what the home used, took from the grid and sent to it."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd

from wattprint.errors import WattprintError
from wattprint.io.meters.channels import Channel
from wattprint.io.meters.roles import phase_of
from wattprint.io.meters.tracks import Track, aligned, joined, summed
from wattprint.io.tables.units import without_unit
from wattprint.timeseries.timeline import HELD, Timeline, utc_index

_DARK_SHARE, _LONGEST_NIGHT_S = 0.05, 20 * 3600


def combine(files: Sequence[Sequence[Channel]], source: str, notes: list[str]) -> pd.DataFrame:
    """``aggregate``, any circuits, and a solar home's flows."""
    meters = {"load": "net", "import": "net"}
    pieces: dict[str, dict[tuple[str, int], list[Track]]] = defaultdict(lambda: defaultdict(list))
    kinds = {channel.role for channels in files for channel in channels}
    # One meter's files may name its column differently, but a phase is its own series.
    for channels in files:
        seen: dict[tuple[str, str], int] = defaultdict(int)
        for channel in channels:
            own_load = channel.role == "load" and any(c.role in ("net", "import") for c in channels)
            role = (
                f"circuit {channel.name}"
                if channel.role == "circuit"
                else "load"
                if own_load
                else meters.get(channel.role, channel.role)
            )
            phase = phase_of(channel.name)
            seen[role, phase] += 1
            pieces[role][phase, seen[role, phase]].append(channel.track)
    phased = {role: len({phase for phase, _ in parts}) > 1 for role, parts in pieces.items()}
    wholes = [
        summed([_joined(one, source) for one in parts.values()], all_needed=phased[role])
        for role, parts in pieces.items()
    ]
    tracks = dict(zip(pieces, aligned(wholes), strict=True))
    base, powers = tracks["net"], {role: track.power_w for role, track in tracks.items()}

    net_w, columns = powers["net"], {}
    export_w = powers.get("export")
    if export_w is not None and "net" in kinds and (net_w[np.abs(export_w) > 0] < 0).any():
        export_w = None  # a meter that goes below zero has counted the export itself
    elif export_w is not None and "generation" in powers and "load" not in powers:
        net_w = _as_import(net_w, np.abs(export_w), np.abs(powers["generation"]))
    if export_w is not None and np.nansum(np.abs(export_w)):
        export_w = np.abs(export_w) if np.nanmax(export_w) <= 0 else export_w
        # A register that stands still may have no row, but only while the other has one.
        net_w = np.where(np.isnan(net_w) & (export_w > 0), 0, net_w)
        export_w = np.where(np.isnan(net_w), np.nan, np.nan_to_num(export_w))
        columns = {} if phased["net"] else {"import_w": net_w, "export_w": export_w}
        net_w = net_w - export_w
    exports = bool(columns) or bool(np.nanmin(net_w, initial=0) < 0)
    if not columns and (
        (export_w is not None and exports)
        or ("generation" in powers and (exports or kinds & {"net", "import"}))
    ):
        columns = {"import_w": np.maximum(net_w, 0), "export_w": np.maximum(-net_w, 0)}
        notes += ["The phases were summed before import was split from export."] * phased["net"]
    if "generation" in powers and columns:
        columns["generation_w"] = _generation(base.with_power(powers["generation"]))
        used_w = np.maximum(net_w + columns["generation_w"], 0)
        if not exports:  # while nothing is imported, some unknown part may be going out
            used_w[(net_w == 0) & (columns["generation_w"] > 0)] = np.nan
        if np.isnan(used_w).all():
            raise WattprintError(
                f"The generation and the meter in {source} share no time; "
                "check --generation and --tz."
            )
        if (
            np.isnan(columns["generation_w"][~np.isnan(net_w)]).mean() > 0.05
            and "load" not in powers
        ):
            notes.append("Where the generation has no readings, the home's use is left out.")
        net_w = powers.get("load", used_w)
        notes += (
            []
            if "load" in powers
            else ["The home's use was taken as import less export plus generation."]
        )
    elif "generation" in powers:
        notes.append(
            "The meter never goes below zero, so it was taken as the home's own use; "
            "if it is net of solar power, give --generation."
        )
    for role, power_w in powers.items():
        if role.startswith("circuit "):
            name = role.removeprefix("circuit ")
            bare = without_unit(name)
            if bare.lower() != "aggregate":
                columns[name if bare in columns or f"circuit {bare}" in powers else bare] = (
                    power_w.astype(np.float32)
                )
    return _as_table(base, {"aggregate": net_w, **columns})


def _as_import(meter_w: np.ndarray, export_w: np.ndarray, made_w: np.ndarray) -> np.ndarray:
    """A column of consumption is the home's use, not import, if export is the rest of solar."""
    import_w = meter_w + export_w - made_w
    rows = (export_w > 0) & ~np.isnan(import_w)
    is_use = rows.any() and np.median(np.abs(import_w[rows])) < 0.1 * np.median(meter_w[rows])
    return np.maximum(meter_w + export_w - np.nan_to_num(made_w), 0) if is_use else meter_w


def _joined(tracks: list[Track], source: str) -> Track:
    whole = joined(tracks)
    if whole is None:
        raise WattprintError(
            f"{source} overlap with different readings; give files of one meter, with each phase "
            "named in its column."
        )
    return whole


def _generation(track: Track) -> np.ndarray:
    """Inverters sleep at night and write nothing, which is no gap."""
    power_w = pd.Series(track.power_w * (-1 if np.nansum(track.power_w) < 0 else 1)).clip(lower=0)
    time_s = pd.Series(track.index.asi8 / 1e6).where(power_w.notna())
    dim = np.fmax(power_w.ffill(), power_w.bfill()) <= _DARK_SHARE * power_w.max()
    brief = (
        time_s.bfill().fillna(track.index.asi8[-1] / 1e6)
        - time_s.ffill().fillna(track.index.asi8[0] / 1e6)
        <= _LONGEST_NIGHT_S
    )
    return power_w.mask(power_w.isna() & dim & brief, 0).to_numpy()


def _as_table(base: Track, columns: dict[str, np.ndarray]) -> pd.DataFrame:
    """Where the stamps alone would not tell how long each row holds, empty rows mark the ends."""
    table = pd.DataFrame(columns, base.index, copy=False)
    if base.stated_s is None:
        return table
    if (
        len(table) > 1
        and not base.changes
        and np.allclose(Timeline.of(base.index).duration_s, base.stated_s, 1e-4)
    ):
        return table
    ends = base.ends_us
    # An export's last change holds for no known time, and not until the next export begins.
    if (closing := np.flatnonzero(ends[:-1] == base.index.asi8[:-1])).size:
        table = table.copy()
        table.iloc[closing] = np.nan
    ends = ends[(ends < np.r_[base.index.asi8[1:], np.inf]) & (ends > base.index.asi8)]
    table = table.reindex(utc_index(np.union1d(base.index.asi8, ends)).tz_convert(base.index.tz))
    table.attrs[HELD] = "changes" if base.changes else "intervals"
    return table
