"""Which of a database's sensors are the meter's channels, and each one's power."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from wattprint.errors import WattprintError, option
from wattprint.io.meters.home_assistant.histories import (
    agree,
    counter_history,
    finest,
    power_history,
    refined,
)
from wattprint.io.meters.home_assistant.recorder import (
    ENERGY_UNITS,
    POWER_UNITS,
    Recorder,
    Sensor,
    open_recorder,
)
from wattprint.io.meters.home_assistant.settings import (
    Flow,
    device_sensors,
    energy_flows,
    time_zone,
)
from wattprint.io.meters.power import Channel
from wattprint.io.meters.roles import find_roles, given_roles, listed, named
from wattprint.io.meters.selection import Circuits
from wattprint.io.meters.vocabulary import GRID, IMPORT, is_plain, other_quantity, side_role, stem
from wattprint.io.tables.clock import Clock, place_in_time
from wattprint.io.tables.glossary import mentions
from wattprint.io.tables.options import ReadingOptions
from wattprint.io.tables.stamps import Stamps
from wattprint.io.tables.units import UNIT_NAMES, UnknownUnitError
from wattprint.timeseries.intervals import IntervalSeries, summed

LAYOUT = "Home Assistant database"


def read_channels(
    path: Path, options: ReadingOptions, circuits: Circuits, notes: list[str]
) -> list[Channel]:
    """The sensors that the user names, with those of the Energy settings where they belong."""
    with open_recorder(path) as recorder:
        reader = _Reader(recorder, path.name, options, notes)
        channels = reader.channels(energy_flows(path))
        channels += reader.circuits(device_sensors(path) if circuits.every else [], circuits.names)
    index, zone_notes = place_in_time(
        Stamps(np.zeros(1, np.int64), zone="UTC"),
        Clock(),
        np.zeros(1),
        tz=options.tz or time_zone(path),
        source=path.name,
    )
    notes += zone_notes
    return [
        replace(one, power=replace(one.power, index=one.power.index.tz_convert(index.tz)))
        for one in channels
    ]


class _Reader:
    def __init__(
        self, recorder: Recorder, source: str, options: ReadingOptions, notes: list[str]
    ) -> None:
        self._recorder = recorder
        self._source = source
        self._options = options
        self._notes = notes

    def channels(self, flows: dict[str, Flow]) -> list[Channel]:
        options = self._options
        chosen = named(self._source, self._offered, options.column, "column")
        given = given_roles(self._source, self._offered, options)
        if not chosen and not flows.keys() & {"import", "load"}:
            return self._named(self._roles_by_name())

        grid = flows.get("import", Flow(1))
        if set(chosen) <= {*grid.counters, *grid.powers}:
            if chosen and set(chosen) <= set(grid.powers):
                given["net"] = chosen
            elif chosen and set(chosen) != set(grid.counters):
                given["import"] = chosen
            beside = self._from_settings(flows, self._replaced_by(given))
        else:
            exports = given.pop("export", None) or self._export_beside(chosen)
            given |= {"import": chosen, "export": exports} if exports else {"net": chosen}
            beside = []
        pairs = [(name, role) for role, own in given.items() for name in own]
        channels = [*self._named(pairs), *beside]
        meter_roles = ("net", "import", "load")
        if not any(channel.role in meter_roles for channel in channels):
            raise self._unclear()
        return sorted(channels, key=lambda channel: channel.role not in meter_roles[:2])

    def circuits(self, devices: list[str], asked: Sequence[str]) -> list[Channel]:
        channels = self._named([(name, "circuit") for name in devices if name in self._offered])
        for label in asked:
            names = named(self._source, self._offered, label, "circuits")
            parts = self._named([(name, "circuit") for name in names])
            channels += [replace(part, name=label) for part in parts]
        return channels

    def _replaced_by(self, given: dict[str, list[str]]) -> set[str]:
        roles = set(given)
        if "net" in roles:
            roles |= {"import", "export"}
        if "battery" in roles:
            roles |= {"charge", "discharge"}
        if self._options.generation_file:
            roles.add("generation")
        return roles

    @cached_property
    def _offered(self) -> list[str]:
        """The sensors of power or energy, likely meters first, and any other that is asked for."""
        options = self._options
        wanted = [options.column, options.export, options.generation_column, options.battery]
        asked = "+".join(filter(None, wanted)).split("+")
        names = [
            name for name in self._recorder.names() if name in asked or self._is_electric(name)
        ]
        return sorted(names, key=lambda name: not mentions(_bare(name), IMPORT | GRID))

    def _is_electric(self, name: str) -> bool:
        sensor = self._recorder.sensor(name)
        return sensor is not None and sensor.unit in POWER_UNITS | ENERGY_UNITS

    def _roles_by_name(self) -> list[tuple[str, str]]:
        """Anyone may call a sensor anything, so one of several must say plainly what it is."""
        offered = self._offered
        bare = {_bare(name): name for name in offered if not other_quantity(_bare(name))}
        given = given_roles(self._source, offered, self._options)
        taken = {name for own in given.values() for name in own}
        free = [short for short, name in bare.items() if name not in taken]
        mains = [short for short in free if not side_role(short)]
        if len(mains) > 1:
            mains = [short for short in mains if mentions(short, IMPORT | GRID) and is_plain(short)]
        if not mains:
            raise self._unclear()
        try:
            sides = [short for short in free if side_role(short)]
            roles = find_roles(self._source, mains + sides, ReadingOptions())
        except WattprintError:
            raise self._unclear() from None
        pairs = [(bare[short], role) for short, role in roles.pairs if role not in given]
        pairs += [(name, role) for role, own in given.items() for name in own]
        if given:
            measures = "import" if "export" in given else "net"
            pairs = [(n, measures if _bare(n) in roles.meter else role) for n, role in pairs]
        self._notes.append(
            f"With no Energy settings at hand, the meter was taken as {' + '.join(roles.meter)}; "
            f"{option('column')} picks another."
        )
        return pairs

    def _unclear(self) -> WattprintError:
        offered = self._offered
        if not offered:
            return WattprintError(
                f"{self._source} has no sensor in W, kW, Wh or kWh; if one states no unit, give "
                f"{option('column')} and {option('unit')}."
            )
        return WattprintError(
            f"{self._source} has no Energy settings beside it that name the grid's sensors; pick "
            f"the meter with {option('column')} from {listed(offered)}."
        )

    def _export_beside(self, chosen: list[str]) -> list[str]:
        """The sensors whose names differ from the import's only in their direction."""
        stems = [set(stem(_bare(name))) - IMPORT for name in chosen if mentions(name, IMPORT)]
        exports = [
            name
            for name in self._offered
            if side_role(_bare(name)) == "export" and set(stem(_bare(name))) - {"export"} in stems
        ]
        if exports:
            self._notes.append(f"The export was taken as {' + '.join(exports)}.")
        return exports

    def _named(self, pairs: list[tuple[str, str]]) -> list[Channel]:
        channels = []
        for name, role in pairs:
            sensor = self._recorder.sensor(name)
            tiers = self._history(sensor, self._notes) if sensor else []
            if not sensor or not tiers:
                raise WattprintError(f"{self._source} has no readings of {name}; pick another.")
            channels.append(self._channel([sensor], role, finest(tiers)))
        return channels

    def _from_settings(self, flows: dict[str, Flow], replaced: set[str]) -> list[Channel]:
        found = [self._flow(role, flow) for role, flow in flows.items() if role not in replaced]
        channels = [channel for channel in found if channel]
        if channels:
            self._notes.append(
                "The sensors are those of the Energy settings; "
                f"{option('column')} picks another as the meter."
            )
        return channels

    def _flow(self, role: str, flow: Flow) -> Channel | None:
        """A flow's counters, with the detail of its power sensors if the two agree."""
        counters = self._histories(flow.counters, self._notes)
        # Counters fill the power's gaps, which then need no note.
        powers = self._histories(flow.powers, [] if counters else self._notes)
        if not counters and not powers:
            self._notes.append(f"The Energy settings' sensor of {role} has no readings.")
            return None
        if not counters:
            return self._channel(list(powers), role, _part(_total(powers), flow.sign))
        counted = _total(counters)
        states = {sensor: tiers[-1:] for sensor, tiers in powers.items() if tiers[-1].on_change}
        if states:
            detail = _part(_total(states), flow.sign)
            if agree(counted, detail):
                return self._channel([*counters, *states], role, refined(counted, detail))
            self._notes.append(
                f"The power in {' + '.join(flow.powers)} does not add up to the energy in "
                f"{' + '.join(flow.counters)}, and was left out."
            )
        return self._channel(list(counters), role, counted)

    def _histories(self, names: list[str], notes: list[str]) -> dict[Sensor, list[IntervalSeries]]:
        sensors = filter(None, map(self._recorder.sensor, names))
        histories = {sensor: self._history(sensor, notes) for sensor in sensors}
        return {sensor: tiers for sensor, tiers in histories.items() if tiers}

    def _history(self, sensor: Sensor, notes: list[str]) -> list[IntervalSeries]:
        unit = self._unit(sensor)
        if unit in ENERGY_UNITS:
            return counter_history(self._recorder, sensor, unit, notes)
        if unit.endswith("VA"):
            self._notes.append(f"{sensor.name} is apparent power, so W and kWh are VA and kVAh.")
        return power_history(self._recorder, sensor, unit, notes)

    def _unit(self, sensor: Sensor) -> str:
        unit = sensor.unit or UNIT_NAMES.get(self._options.unit or "")
        if unit is None:
            raise UnknownUnitError(
                f"{sensor.name} in {self._source} does not say its unit; give "
                f"{option('unit', 'W')}, kW, kWh or Wh."
            )
        if unit not in POWER_UNITS | ENERGY_UNITS:
            raise WattprintError(
                f"{sensor.name} in {self._source} is in {unit}, which is no electric power or "
                "energy; pick another."
            )
        return unit

    def _channel(self, sensors: list[Sensor], role: str, power: IntervalSeries) -> Channel:
        unit = self._unit(sensors[0])
        is_counter = unit in ENERGY_UNITS
        kind = "changes" if power.on_change else "power"
        # Results name only four units.
        usual = "kwh" if is_counter else "w"
        shown = unit.lower() if unit in UNIT_NAMES.values() else usual
        return Channel(
            ", ".join(sensor.name for sensor in sensors),
            role,
            shown,
            "counter" if is_counter else kind,
            power,
            int(np.count_nonzero(~np.isnan(power.power_w))),
            None,
        )


def _bare(name: str) -> str:
    return name.removeprefix("sensor.")


def _total(histories: dict[Sensor, list[IntervalSeries]]) -> IntervalSeries:
    return summed([finest(tiers) for tiers in histories.values()], all_needed=False)


def _part(power: IntervalSeries, sign: int) -> IntervalSeries:
    return power.with_power(np.maximum(sign * power.power_w, 0))
