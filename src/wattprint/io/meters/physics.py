"""Holding what was read against what a home can do, and mending it where there is one answer."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.io.meters.flows import Flows
from wattprint.io.meters.power import Channel
from wattprint.io.meters.scales import HOME_W, KILO, rows_in_kilo, unwrapped
from wattprint.io.meters.signs import exports_in_the_dark, is_reversed, reversed_stretch
from wattprint.io.meters.vocabulary import APPARENT, BATTERY_ROLES, phase_of
from wattprint.io.tables.clock import was_zone_guessed
from wattprint.io.tables.glossary import mentions
from wattprint.io.tables.units import UNITS
from wattprint.timeseries.changes import frozen_rows
from wattprint.timeseries.intervals import IntervalSeries, summed

_HOUR_S = 3600
_DAY_S = 86_400
_METER_ROLES = ("load", "net", "import")
_GRID_ROLES = ("net", "import", "export")


def mend_channels(files: Sequence[Sequence[Channel]], notes: list[str]) -> list[list[Channel]]:
    """Each file's channels rid of wraps, a change of unit, frozen spells and a reversed sign."""
    mended = [[_unwrapped(channel, notes) for channel in own] for own in files]
    mended = _in_one_unit(mended, notes)
    mended = [[_unfrozen(channel, notes) for channel in own] for own in mended]
    for channel in (channel for own in mended for channel in own):
        if channel.role != "circuit" and is_apparent(channel.name):
            notes.append(
                f"{channel.name!r} is apparent power, so W stands for VA and kWh for kVAh; the "
                "real power that is billed is lower, most of all for motors and standby."
            )
    return [_right_way_round(own, notes) for own in mended]


def check_balance(flows: Flows, source: str, notes: list[str]) -> None:
    """A home cannot send out more than it generates, or its use would be negative."""
    if "generation_w" not in flows.power_w:
        return
    generation_w = flows.power_w["generation_w"]
    net_export_w = flows.power_w["export_w"] - flows.power_w["import_w"]
    # Where the home's use was measured, or a battery counted, it has not been cut off at zero.
    is_cut_off = (flows.power_w["aggregate"] == 0) & (net_export_w > generation_w)
    if not is_cut_off.any():
        return
    duration_s = flows.intervals.duration_s
    excess = (net_export_w - generation_w)[is_cut_off] @ duration_s[is_cut_off]
    share = excess / np.nansum(np.maximum(net_export_w, 0) * duration_s)
    if share > 0.5:
        raise WattprintError(
            f"{source} sends out far more than it generates, so the home's use would be negative; "
            f"give {option('generation')} all the panels' output, with its unit in its name."
        )
    if share > 0.05:
        notes.append(
            f"{share:.0%} of the export exceeds the generation at the time, as with a battery or "
            "clocks that differ, so the home's use is uncertain by day."
        )


def is_apparent(name: str) -> bool:
    return mentions(name, APPARENT)


def _unwrapped(channel: Channel, notes: list[str]) -> Channel:
    power = channel.power
    if channel.kind == "counter" or channel.role == "circuit":
        return channel
    if channel.kind != "energy":
        return _with_power(channel, unwrapped(power.power_w, repr(channel.name), notes))
    if np.median(power.duration_s) > _HOUR_S:  # a day's watt-hours may truly be so many
        return channel
    hours = power.duration_s / _HOUR_S
    written_wh = power.power_w * hours
    energy_wh = unwrapped(written_wh, repr(channel.name), notes)
    return channel if energy_wh is written_wh else _with_power(channel, energy_wh / hours)


def _in_one_unit(files: list[list[Channel]], notes: list[str]) -> list[list[Channel]]:
    """A series is followed through all files, since its unit may change from one to the next."""
    series: dict[tuple[str, str], list[Channel]] = defaultdict(list)
    for channel in (channel for own in files for channel in own):
        if channel.kind != "counter" and channel.role != "circuit":
            series[channel.name, channel.unit].append(channel)
    mended: dict[Channel, Channel] = {}
    for (name, unit), parts in series.items():
        if all(np.fmin.reduce(p.power.power_w) >= HOME_W[0] * UNITS[unit] for p in parts):
            continue
        parts.sort(key=lambda part: part.power.index[0])
        written = np.concatenate([part.power.power_w for part in parts]) / UNITS[unit]
        duration_s = np.concatenate([part.power.duration_s for part in parts])
        in_kilo = rows_in_kilo(written, duration_s, may_idle=parts[0].role not in _METER_ROLES)
        if in_kilo is None:
            continue
        notes.append(
            f"{name!r} changes its unit by a factor of 1,000 along the way; each stretch was taken "
            "in the unit that fits a home."
        )
        ends = np.cumsum([len(part.power.index) for part in parts])
        powers_w = np.split(np.where(in_kilo, KILO * written, written), ends[:-1])
        mended |= {part: _with_power(part, own) for part, own in zip(parts, powers_w, strict=True)}
    return [[mended.get(channel, channel) for channel in own] for own in files]


def _unfrozen(channel: Channel, notes: list[str]) -> Channel:
    """Some loggers repeat their last reading through an outage."""
    if channel.kind != "power" or channel.role not in _METER_ROLES:
        return channel
    is_frozen = frozen_rows(channel.power.index, channel.power.power_w)
    if is_frozen is None:
        return channel
    notes.append(
        f"{channel.name!r} repeats one high reading for half a day or more, as in an outage; that "
        "time is a gap."
    )
    return _with_power(channel, np.where(is_frozen, np.nan, channel.power.power_w))


def _right_way_round(channels: list[Channel], notes: list[str]) -> list[Channel]:
    """Each clamp is judged alone: a phase, with its import and export if it has both."""
    # A battery may sell at night, and its own column settles the signs by the balance.
    has_battery = any(channel.role in BATTERY_ROLES for channel in channels)
    has_grid = any(channel.role in ("net", "import") for channel in channels)
    clamps: dict[tuple[bool, str], list[Channel]] = defaultdict(list)
    for channel in channels:
        if channel.role == "load" or (channel.role in _GRID_ROLES and not has_battery):
            is_home = channel.role == "load" and has_grid
            clamps[is_home, phase_of(channel.name)].append(channel)

    mended = {}
    for clamp in clamps.values():
        meters = [channel for channel in clamp if channel.role != "export"]
        exports = [channel for channel in clamp if channel.role == "export"]
        is_signed = any(np.fmin.reduce(meter.power.power_w) < 0 for meter in meters)
        if not meters or not (is_signed or exports):
            continue
        names = " and ".join(repr(channel.name) for channel in (meters if is_signed else clamp))
        net = _net(meters, [] if is_signed else exports)
        if not is_signed and net.duration_s.sum() < _DAY_S:
            continue  # registers say which way they count, and a few hours cannot gainsay that
        is_clock_known = not was_zone_guessed(notes)
        turned = reversed_stretch(net) if is_signed and len(meters) == 1 else None
        if turned is not None:
            notes.append(f"{names} is negative day and night, so that sign was reversed.")
            mended[meters[0]] = _with_power(meters[0], np.where(turned, -net.power_w, net.power_w))
            continue
        if not is_reversed(net, names, is_clock_known=is_clock_known):
            if is_signed and len(clamps) == 1 and np.nanmax(net.power_w) <= 0:
                notes.append(f"{names} is never positive, so it was taken as export throughout.")
            elif is_clock_known and exports_in_the_dark(net):
                notes.append(
                    f"{names} shows export at night, which panels cannot give; unless a battery "
                    f"sells then, check the clamp and {option('tz')}."
                )
            continue
        if is_signed:
            notes.append(f"{names} is negative at night, so its sign was reversed.")
            mended |= {meter: _with_power(meter, 0 - meter.power.power_w) for meter in meters}
        else:
            notes.append(f"{names} show export every night, so the two directions were swapped.")
            mended |= {meter: replace(meter, role="export") for meter in meters}
            mended |= {
                export: replace(_with_power(export, np.abs(export.power.power_w)), role="import")
                for export in exports
            }
    return [mended.get(channel, channel) for channel in channels]


def _net(meters: list[Channel], exports: list[Channel]) -> IntervalSeries:
    sent = [export.power.with_power(-np.abs(export.power.power_w)) for export in exports]
    return summed([*(meter.power for meter in meters), *sent], all_needed=False)


def _with_power(channel: Channel, power_w: np.ndarray) -> Channel:
    if power_w is channel.power.power_w:
        return channel
    return replace(channel, power=channel.power.with_power(power_w))
