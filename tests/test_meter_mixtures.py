"""One known home, written with random mixtures of all that makes a meter file easy to misread.

Each file must be read rightly or refused, and nine in ten must be read.
"""

import gzip
import zipfile
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
import pytest

from wattprint import WattprintError, inspect_meter, read_meter
from wattprint.timeseries.timeline import resample

DAYS = 3
# The middle day of the last two has 23 and 25 hours.
PLACES = (
    ("Europe/Lisbon", "2025-05-13"),
    ("America/Denver", "2025-02-18"),
    ("Australia/Sydney", "2025-01-14"),
    ("Europe/Berlin", "2025-03-29"),
    ("Europe/Madrid", "2024-10-26"),
)
KINDS = ("import", "export", "grid", "home", "solar", "battery")
LANGUAGES = (
    ("Import", "Export", "Grid", "Home", "Solar", "Battery"),
    ("Netzbezug", "Einspeisung", "Netz", "Hausverbrauch", "PV-Erzeugung", "Batterie"),
    ("Afname", "Teruglevering", "Net", "Verbruik", "Opwek", "Batterij"),
    ("Soutirage", "Injection", "Réseau", "Consommation", "Production", "Batterie"),
    ("Prelievo", "Immissione", "Rete", "Consumo", "Produzione", "Batteria"),
    ("1.8.0", "2.8.0", "Grid", "Consumption", "PV", "Battery"),
)
BYSTANDERS = {
    "Meter number": lambda rng, rows: 5550123,
    "Cost (EUR)": lambda rng, rows: rng.uniform(0, 1, rows).round(2),
    "Temperature (C)": lambda rng, rows: rng.uniform(5, 20, rows).round(1),
    "Current (A)": lambda rng, rows: rng.uniform(1, 20, rows).round(1),
    "Gas (m3)": lambda rng, rows: rng.uniform(0, 1, rows).round(3),
    "Quality": lambda rng, rows: "Measured",
}


@dataclass
class Case:
    """A file in the making, with the truth about it. ``traits`` tell a failure's story."""

    rng: np.random.Generator
    traits: list = field(default_factory=list)
    options: dict = field(default_factory=dict)

    def pick(self, *choices):
        self.traits.append(choices[self.rng.integers(len(choices))])
        return self.traits[-1]

    def has(self, trait, probability):
        found = self.rng.random() < probability
        self.traits += [trait] * found
        return found


def known_flows(case, minutes_w):
    """Whole watts by interval start. ``aggregate`` is what the reader should give."""
    zone, first = case.pick(*PLACES)
    period_s = case.pick(60, 300, 900, 1800, 3600)
    supply = case.pick("grid", "grid", "net", "solar", "battery")
    last = pd.Timestamp(first) + pd.Timedelta(days=DAYS)
    index = pd.date_range(first, last, freq=f"{period_s}s", tz=zone, inclusive="left", unit="us")
    use_w = minutes_w[: len(index) * period_s // 60].reshape(len(index), -1).mean(axis=1).round()
    hour = index.hour + index.minute / 60 + period_s / 7200
    sun = np.maximum(np.cos((hour - 12.5) / 13 * np.pi), 0) * case.rng.uniform(0.9, 1, len(index))
    solar_w = np.round(3500 * sun.to_numpy()) * (supply != "grid")
    battery_w = np.zeros(len(index))
    stored_wh = 0
    hours = period_s / 3600
    for row in range(len(index) * (supply == "battery")):
        wanted_w = np.clip(use_w[row] - solar_w[row], -2000, 2000)
        battery_w[row] = np.round(np.clip(wanted_w, (stored_wh - 4000) / hours, stored_wh / hours))
        stored_wh -= battery_w[row] * hours
    grid_w = use_w - solar_w - battery_w
    columns = (grid_w.clip(0), (-grid_w).clip(0), grid_w, use_w, solar_w, battery_w)
    flows = pd.DataFrame(dict(zip(KINDS, columns, strict=True)), index)
    flows["aggregate"] = grid_w if supply == "net" else use_w
    case.options["tz"] = zone
    return flows, period_s, supply


def recorded(case, flows, supply, unit):
    """The watts of each column, with a logger's faults in them."""
    name = dict(zip(KINDS, LANGUAGES[case.rng.integers(len(LANGUAGES))], strict=True))
    is_counter = unit == "counter"
    if supply == "grid":
        if not is_counter and case.has("phases", 0.3):
            sign = -1 if case.has("backwards clamp", 0.5) else 1
            return {"Mains L1": 0.75 * flows["home"], "Mains L2": sign * 0.25 * flows["home"]}
        columns = {name[case.pick("import", "home")]: flows["home"]}
    elif is_counter or case.has("two registers", 0.5):
        sign = -1 if not is_counter and case.has("negative export", 0.3) else 1
        columns = {name["import"]: flows["import"], name["export"]: sign * flows["export"]}
    else:
        columns = {name["grid"]: flows["grid"]}

    meter = next(iter(columns))
    if len(columns) == 1 and not is_counter and case.has("reversed sign", 0.3):
        columns[meter] = -columns[meter]
    if len(columns) == 1 and unit == "W" and case.has("wrap", 0.3):
        columns[meter] = columns[meter] % 2**16
    if supply in ("solar", "battery"):
        columns[name["solar"]] = flows["solar"]
        if case.has("home column", 0.5):
            columns[name["home"]] = flows["home"]
    if supply == "battery" and is_counter:
        columns["Battery charge"] = (-flows["battery"]).clip(0)
        columns["Battery discharge"] = flows["battery"].clip(0)
    elif supply == "battery":
        columns[name["battery"]] = case.pick(1, -1) * flows["battery"]
    return columns


def in_unit(case, columns, unit, period_s):
    """The columns as they are written, by the start of each interval or a counter's instants."""
    table = pd.DataFrame(columns)
    hours = period_s / 3600
    table *= {"W": 1, "kW": 1e-3, "Wh": hours, "kWh": hours / 1000, "counter": hours / 1000}[unit]
    if unit == "counter":
        table.loc[table.index[-1] + pd.Timedelta(seconds=period_s)] = 0
        table = table.cumsum().shift(fill_value=0) + 4321
        if case.has("dip to zero", 0.3):
            table.iloc[len(table) // 3] = 0
    is_plain = table.shape[1] == 1 and "wrap" not in case.traits
    if is_plain and case.has("change of unit", 0.25):
        later = np.arange(len(table)) > len(table) * case.rng.uniform(0.4, 0.8)
        table[later] *= 1e-3 if unit in ("W", "Wh") else 1e3
    return table.round(8)


def stamp_columns(case, index, period_s, is_counter):
    edge = "start" if is_counter else case.pick("start", "start", "end", "24:00", "both")
    if edge == "end" and period_s == index[0].utcoffset().total_seconds():
        edge = "both"  # in UTC these ends would be the very starts of whole days
        case.traits.append(edge)
    ends = index + pd.Timedelta(seconds=period_s)
    if edge == "24:00":
        local = ends.tz_localize(None)
        times = local.strftime("%H:%M").str.replace("00:00", "24:00")
        return {"Date": (local - pd.Timedelta("1s")).strftime("%Y/%m/%d"), "Time": times}
    spelling = case.pick("offset", "utc", "epoch", "%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M:%S")

    def spelt(stamps):
        if spelling == "epoch":
            return (stamps.asi8 // 10**6).astype(str)
        if spelling == "utc":
            return stamps.tz_convert(None).astype(str) + "Z"
        return stamps.astype(str) if spelling == "offset" else stamps.strftime(spelling)

    if edge == "both":
        return {"Start time": spelt(index), "End time": spelt(ends)}
    return {"Timestamp": spelt(ends if edge == "end" else index)}


def as_table(case, flows, period_s, supply):
    unit = case.pick("W", "kW", "Wh", "kWh", "counter")
    values = in_unit(case, recorded(case, flows, supply, unit), unit, period_s)
    stamps = pd.DataFrame(stamp_columns(case, values.index, period_s, unit == "counter"))
    values = values.reset_index(drop=True)
    times = list(stamps)
    written_unit = "kWh" if unit == "counter" else unit

    if "both" in case.traits and unit in ("Wh", "kWh") and case.has("total row", 0.5):
        stamps.loc[len(stamps)] = [stamps.iloc[0, 0], stamps.iloc[-1, 1]]
        values.loc[len(values)] = values.sum()
    if values.shape[1] > 1 and case.has("long", 0.3):
        table = pd.concat([stamps, values], axis=1).melt(times, var_name="Register")
        table = table.assign(Unit=written_unit)
    elif case.has("unit column", 0.2):
        table = pd.concat([stamps, values], axis=1).assign(Unit=written_unit)
    else:
        table = pd.concat([stamps, values.add_suffix(f" ({written_unit})")], axis=1)
    for name, make in BYSTANDERS.items():
        if case.has(name, 0.15):
            table[name] = make(case.rng, len(table))

    if case.has("stray stamp", 0.2):
        stray = table.iloc[[20]].copy()
        stray[times[0]] = stray[times[0]].replace(
            {r"202[45]": "1999", r"^\d{10}$": "0"}, regex=True
        )
        table = pd.concat([table.iloc[:20], stray, table.iloc[20:]])
    if case.has("repeated rows", 0.2):
        table = pd.concat([table.iloc[:15], table.iloc[5:]])
    return table.iloc[::-1] if case.has("newest first", 0.2) else table


def as_history(case, flows):
    """Rows on change, as Home Assistant keeps them. An outage leaves the truth unknown."""
    states = flows["aggregate"].copy()
    if case.has("reversed sign", 0.3):
        states = -states
    if case.has("change of unit", 0.3):
        states.iloc[len(states) * 3 // 4 :] /= 1000
    kept = states.diff() != 0
    if case.has("outage", 0.6):
        silent = flows.index[len(flows) // 3 : len(flows) * 2 // 3]
        kept[silent[1:]] = False
        flows.loc[silent] = np.nan
    stamps = states.index[kept].append(states.index[-1:] + states.index.freq)
    case.options["unit"] = "W"
    columns = {
        "entity_id": "sensor.power",
        "state": [*states[kept], "unavailable"],
        "last_changed": (stamps + pd.Timedelta("1ms")).tz_convert(None).astype(str) + "Z",
    }
    return pd.DataFrame(columns)


def saved(case, table, folder):
    form = case.pick("csv", "csv", "semicolons", "gzip", "zip", "json", "parquet")
    path = folder / f"meter.{form}"
    text = table.to_csv(index=False)
    if form == "semicolons":
        table.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252")
    elif form == "gzip":
        path.write_bytes(gzip.compress(text.encode(), 1))
    elif form == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("read me.html", "<html><body>Your data</body></html>")
            archive.writestr("usage.csv", text)
    elif form == "json":
        table.to_json(path, orient="records")
    elif form == "parquet":
        table.astype({"state": str} if "state" in table else {}).to_parquet(path, index=False)
    else:
        path.write_text(text, "utf-8")
    return path


def outcome_of(seed, minutes_w, folder):
    """The word "right", or else the refusal or the error, with the file's traits."""
    case = Case(np.random.default_rng(seed))
    flows, period_s, supply = known_flows(case, minutes_w)
    is_history = supply in ("grid", "net") and period_s <= 300 and case.has("history", 0.4)
    table = as_history(case, flows) if is_history else as_table(case, flows, period_s, supply)
    path = saved(case, table, folder)
    try:
        found = inspect_meter(path, **case.options)
        read_w = resample(read_meter(path, **case.options), 3600)
    except WattprintError as error:
        return f"refused {seed} {case.traits}: {error}"
    if found["refusal"]:
        return f"refused {seed} {case.traits}: {found['refusal']}"

    true_w = resample(flows["aggregate"], 3600)
    read_w, true_w = read_w.dropna().align(true_w.dropna())
    # A counter's lost reading blurs two intervals, and an outage's edges one each.
    wrong_hours = np.count_nonzero(~np.isclose(read_w, true_w, rtol=0.02, atol=5))
    true_kwh = flows[["import", "export"]].sum() * period_s / 3.6e6
    read_kwh = [found["import_kwh"], found["export_kwh"]]
    blurred_hours = 2 * len({"dip to zero", "outage"} & set(case.traits))
    if wrong_hours > blurred_hours or not np.allclose(read_kwh, true_kwh, rtol=0.01):
        return f"wrong {seed} {case.traits}: {wrong_hours} hours, {read_kwh} for {list(true_kwh)}"
    return "right"


@pytest.fixture(scope="module")
def minutes_w(home):
    return home["aggregate"].resample("min").mean().to_numpy(float)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seeds", [range(80), range(80, 160)], ids=str)
def test_a_known_home_is_read_rightly_or_refused(minutes_w, tmp_path, seeds):
    outcomes = [outcome_of(seed, minutes_w, tmp_path) for seed in seeds]
    assert [outcome for outcome in outcomes if outcome.startswith("wrong")] == []
    refusals = [outcome for outcome in outcomes if outcome != "right"]
    assert len(refusals) <= 0.1 * len(seeds), refusals
