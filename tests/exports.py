"""Writers of each vendor's layout, from known flows. Each gives text and the options it needs."""

import numpy as np
import pandas as pd

WRITERS = {}


def layout(step_s, zone, *, solar=True, **options):
    """``options`` are those that the file cannot state; a ``tz`` of True is its zone."""

    def register(write):
        WRITERS[write.__name__] = (
            write,
            step_s,
            zone,
            solar,
            options | ({"tz": zone} if options.get("tz") else {}),
        )
        return write

    return register


def known_flows(step_s, zone, solar, start, seed, days=3):
    """Whole watt-hours in and out, by interval start, over whole local days."""
    rng = np.random.default_rng(seed)
    first, last = (pd.Timestamp(start) + pd.Timedelta(days=n) for n in (0, days))
    index = pd.date_range(first, last, freq=f"{step_s}s", tz=zone, inclusive="left", unit="us")
    net_wh = np.rint(rng.uniform(100, 3000, len(index)) * step_s / 3600) + 1
    net_wh *= np.where(solar & (index.hour > 10) & (index.hour < 14), -1, 1)
    return pd.DataFrame({"taken": np.maximum(net_wh, 0), "sent": np.maximum(-net_wh, 0)}, index)


def _table(columns, **options):
    return pd.DataFrame(
        {k: v if np.isscalar(v) else np.asarray(v) for k, v in columns.items()}
    ).to_csv(index=False, **options)


def _step(flows):
    return flows.index[1] - flows.index[0]


def _watts(flows):
    return (flows["taken"] - flows["sent"]) * 3600 / _step(flows).total_seconds()


def _utc(index, spelling):
    return index.tz_convert("UTC").strftime(spelling)


def _iso(index):
    return [stamp.isoformat() for stamp in index]


def _edges(flows):
    return flows.index.append(flows.index[-1:] + _step(flows))


def _counter(wh, start_kwh):
    return (start_kwh + np.r_[0, np.cumsum(wh)] / 1000).round(3)


@layout(60, "Europe/Oslo", unit="W")
def home_assistant_power(flows):
    stamps = _utc(_edges(flows), "%Y-%m-%dT%H:%M:%S.000Z")
    return _table(
        {
            "entity_id": "sensor.mains",
            "state": [*_watts(flows), "unavailable"],
            "last_changed": stamps,
        }
    )


@layout(300, "Europe/Oslo", unit="kWh", column="sensor.in", export="sensor.out")
def home_assistant_counters(flows):
    stamps = list(_utc(_edges(flows), "%Y-%m-%dT%H:%M:%S.000Z"))
    states = [*_counter(flows["taken"], 900), *_counter(flows["sent"], 70), *["heat"] * len(stamps)]
    entities = np.repeat(["sensor.in", "sensor.out", "climate.hall"], len(stamps))
    return _table(
        {
            "entity_id": entities,
            "state": states,
            "last_changed": stamps * 3,
            "current_temperature": 20,
        }
    )


@layout(600, "Europe/Berlin")
def shelly_gen1(flows):
    stamps = _utc(flows.index, "%Y-%m-%d %H:%M")
    return _table(
        {
            "Date/time UTC": stamps,
            "Active energy Wh (1)": flows["taken"],
            "Returned energy Wh (1)": flows["sent"],
            "Min V": 229,
            "Max V": 233,
        }
    )


def _shelly_pro(flows):
    """All the solar power is on phase a, which exports while the others import."""
    fields = (
        "total_act_energy fund_act_energy total_act_ret_energy fund_act_ret_energy "
        "lag_react_energy lead_react_energy max_act_power min_act_power max_aprt_power "
        "min_aprt_power max_voltage min_voltage avg_voltage max_current min_current avg_current"
    )
    columns = {"timestamp": flows.index.asi8 // 10**6}
    net = flows["taken"] - flows["sent"]
    for phase, wh in (("a", net - 30), ("b", 0 * net + 10), ("c", 0 * net + 20)):
        columns |= {f"{phase}_{name}": 1 for name in fields.split()}
        columns |= {
            f"{phase}_total_act_energy": wh.clip(lower=0),
            f"{phase}_total_act_ret_energy": (-wh).clip(lower=0),
            f"{phase}_min_act_power": 50 * wh,
        }
    return columns | dict.fromkeys(("n_max_current", "n_min_current", "n_avg_current"), 0)


@layout(60, "Europe/Berlin")
def shelly_pro(flows):
    return _table(_shelly_pro(flows))


@layout(60, "Europe/Berlin")
def shelly_pro_without_keys(flows):
    return _table(_shelly_pro(flows), header=False)


@layout(60, "America/New_York")
def emporia(flows):
    legs = {f"Home-Mains_{leg} (kWatts)": _watts(flows) / 2000 for leg in "AB"}
    stamps = flows.index.strftime("%m/%d/%Y %H:%M:%S")
    return _table(
        {
            "Time Bucket (America/New_York)": stamps,
            **legs,
            "Home-Mains_C (kWatts)": "No CT",
            "Home-Dryer (kWatts)": 0.1,
        }
    )


@layout(60, "America/Denver", solar=False, tz=True, unit="W")
def iotawatt(flows):
    rows = _table(
        {"t": flows.index.strftime("%Y-%m-%dT%H:%M:%S"), "w": _watts(flows)}, header=False
    )
    return rows.replace(",", ", ") + "Limit exceeded at 1571184000"


@layout(60, "Europe/London", solar=False, unit="kWh")
def emoncms_counter(flows):
    return _table(
        {"t": _edges(flows).asi8 // 1000, "kwh": _counter(flows["taken"], 12)}, header=False
    )


@layout(300, "Europe/Berlin", solar=False, column="mains")
def influx(flows):
    def one(number, entity, watts):
        stamps = _utc(flows.index, "%Y-%m-%dT%H:%M:%SZ")
        notes = "#group,false,false,true,true,false,false,true,true,true\n#datatype,string,long,dateTime:RFC3339,dateTime:RFC3339,dateTime:RFC3339,double,string,string,string\n#default,_result,,,,,,,,\n"
        columns = {
            "": "",
            "result": "",
            "table": number,
            "_start": stamps[0],
            "_stop": stamps[-1],
            "_time": stamps,
            "_value": watts,
        }
        return notes + _table(
            columns | {"_field": "value", "_measurement": "W", "entity_id": entity}
        )

    return one(0, "mains", _watts(flows)) + "\n" + one(1, "oven", 0 * _watts(flows))


@layout(300, "Europe/Berlin", solar=False, tz=True)
def grafana(flows):
    cells = [f"{w / 1000} kW" if w >= 1000 else f"{w} W" for w in _watts(flows)]
    return "\ufeffsep=,\n" + _table(
        {"Time": flows.index.strftime("%Y-%m-%d %H:%M:%S"), "mean": cells}
    )


@layout(3600, "Europe/Amsterdam")
def dsmr_reader(flows):
    low, names = (
        flows.index.hour < 12,
        ("1 (Dutch Users: Low Tariff)", "2 (Dutch Users: Normal Tariff)"),
    )
    columns = {
        f"Electricity {name[0]}{way}{name[1:]}": flows[flow] * when / 1000
        for way, flow in (("", "taken"), (" Returned", "sent"))
        for name, when in zip(names, (low, ~low), strict=True)
    }
    return _table({"Hour Start": _iso(flows.index), **columns, "Gas": 0.4})


@layout(900, "Europe/Amsterdam", tz=True)
def homewizard(flows):
    low = flows.index.hour < 12
    columns = {
        f"{way} T{n} kWh": _counter(flows[flow] * when, 100 * n)
        for way, flow in (("Import", "taken"), ("Export", "sent"))
        for n, when in ((1, low), (2, ~low))
    }
    return _table({"time": _edges(flows).strftime("%Y-%m-%d %H:%M"), **columns, "L1 max W": 4000})


@layout(900, "America/Los_Angeles")
def green_button_xml(flows):
    def entry(links, content):
        return f"<entry>{''.join(f'<link rel={r!r} href={h!r}/>' for r, h in links)}<content>{content}</content></entry>"

    def series(name, uom, flow, values):
        space = 'xmlns="http://naesb.org/espi"'
        kind = f"<flowDirection>{flow}</flowDirection><powerOfTenMultiplier>-3</powerOfTenMultiplier><uom>{uom}</uom>"
        readings = "".join(
            f"<IntervalReading><timePeriod><duration>900</duration><start>{t.timestamp():.0f}</start></timePeriod><value>{1000 * v:.0f}</value></IntervalReading>"
            for t, v in values.items()
        )
        return (
            entry([("self", f"T/{name}")], f"<ReadingType {space}>{kind}</ReadingType>")
            + entry(
                [("self", f"M/{name}"), ("related", f"M/{name}/B"), ("related", f"T/{name}")],
                f"<MeterReading {space}/>",
            )
            + entry([("up", f"M/{name}/B")], f"<IntervalBlock {space}>{readings}</IntervalBlock>")
        )

    parts = (
        series("gas", 169, 1, flows["taken"])
        + series("out", 72, 19, flows["sent"])
        + series("in", 72, 1, flows["taken"])
    )
    return f'<feed xmlns="http://www.w3.org/2005/Atom"><title>Jo Private</title>{parts}</feed>'


@layout(900, "America/Los_Angeles", tz=True)
def pge(flows):
    last = (flows.index + pd.Timedelta("14min")).strftime("%H:%M")
    columns = {
        "TYPE": "Electric usage",
        "DATE": flows.index.strftime("%Y-%m-%d"),
        "START TIME": flows.index.strftime("%H:%M"),
        "END TIME": last,
    }
    return "Name,Jo Private\nAccount Number,5550123\n\n" + _table(
        columns
        | {
            "IMPORT (kWh)": flows["taken"] / 1000,
            "EXPORT (kWh)": flows["sent"] / 1000,
            "COST": "$0.10",
        }
    )


@layout(3600, "America/Los_Angeles", solar=False, tz=True)
def pge_older(flows):
    times = {
        "DATE": flows.index.strftime("%m/%d/%y"),
        "START TIME": flows.index.strftime("%H:00"),
        "END TIME": flows.index.strftime("%H:59"),
    }
    return _table(
        {"TYPE": "Electric usage", **times, "USAGE": flows["taken"] / 1000, "UNITS": "kWh"}
    )


@layout(900, "America/Los_Angeles", tz=True)
def sdge(flows):
    columns = {
        "Meter Number": "05550123",
        "Date": flows.index.strftime("%m/%d/%y"),
        "Start Time": flows.index.strftime("%I:%M %p"),
        "Duration": 15,
    }
    energies = {
        "Consumption": flows["taken"] / 1000,
        "Generation": flows["sent"] / 1000,
        "Net": _watts(flows) / 4000,
    }
    return "Name,Jo Private\nMeter Number,05550123\nUOM,kWh\n" + _table(columns | energies)


@layout(900, "America/Los_Angeles", tz=True)
def sce(flows):
    lines = ["For location: Jo Private,,"]
    for day, own in flows.groupby(flows.index.date):
        for way, flow in (("Delivered", "taken"), ("Received", "sent")):
            lines += [
                ",,",
                f"Data for period starting: {day} 00:00:00  for 24 hours,,",
                f"Energy\xa0 {way} time period,Usage {way}(Real energy in "
                "kilowatt-hours),Reading quality",
            ]
            lines += [
                f"{t:%Y-%m-%d %H:%M:%S}\xa0to {t + _step(flows):%Y-%m-%d %H:%M:%S},{wh / 1000},"
                for t, wh in own[flow].items()
            ]
    return "\n".join(lines)


@layout(1800, "Europe/London", solar=False)
def octopus(flows):
    return _table(
        {
            "Consumption (kwh)": flows["taken"] / 1000,
            "Estimated Cost Inc. Tax (p)": 3,
            "Start": _iso(flows.index),
            "End": _iso(_edges(flows)[1:]),
        }
    ).replace(",", ", ")


@layout(1800, "Europe/London", solar=False)
def n3rgy(flows):
    return _table(
        {
            "timestamp (UTC)": _utc(_edges(flows)[1:], "%Y-%m-%d %H:%M"),
            "energyConsumption (kWh)": flows["taken"] / 1000,
            "deviceId": "00-AB",
        }
    )


@layout(1800, "Europe/Paris", solar=False)
def enedis(flows):
    titles = (
        "\ufeffIdentifiant PRM;Type de donnees;Date de debut;Unite;Pas en "
        "minutes\n5550123;Courbe de charge;01/01/2024;W;\n"
    )
    return titles + _table({"Horodate": _iso(_edges(flows)[1:]), "Valeur": _watts(flows)}, sep=";")


@layout(1800, "Etc/GMT-10")
def nem12(flows):
    lines = ["100,NEM12,202401010000,A,B"]
    for suffix, unit, values in (
        ("B1", "Wh", flows["sent"]),
        ("Q1", "kvarh", flows["taken"]),
        ("E1", "KWH", flows["taken"] / 1000),
    ):
        lines += [f"200,5550123,B1Q1E1,{suffix},{suffix},,7,{unit},30,"]
        lines += [
            f"300,{day:%Y%m%d},{','.join(map(str, own))},A,,,,"
            for day, own in values.groupby(flows.index.date)
        ]
    return "\n".join([*lines, "900"])


@layout(60, "Europe/Paris", solar=False, tz=True)
def uci(flows):
    times = {
        "Date": [f"{t.day}/{t.month}/{t.year}" for t in flows.index],
        "Time": flows.index.strftime("%H:%M:%S"),
    }
    return _table(
        times
        | {
            "Global_active_power": _watts(flows) / 1000,
            "Global_reactive_power": 0.1,
            "Voltage": 240,
            "Global_intensity": 2,
            "Sub_metering_1": 1,
        },
        sep=";",
    )


@layout(1800, "UTC", solar=False)
def london(flows):
    return _table(
        {
            "LCLid": "MAC000002",
            "stdorToU": "Std",
            "DateTime": _edges(flows)[1:].strftime("%Y-%m-%d %H:%M:%S.0000000"),
            "KWH/hh (per half hour) ": [f" {wh / 1000} " for wh in flows["taken"]],
        }
    )


@layout(1800, "Europe/Dublin", solar=False)
def irish_trial(flows):
    lines = []
    for day, own in flows["taken"].groupby(flows.index.date):
        slots = [1, 2, *range(5, 49)] if len(own) == 46 else range(1, len(own) + 1)
        number = (pd.Timestamp(day) - pd.Timestamp("2024-01-01")).days + (
            pd.Timestamp("2024-01-01") - pd.Timestamp("2008-12-31")
        ).days
        lines += [
            f"1392 {100 * number + slot} {wh / 1000}" for slot, wh in zip(slots, own, strict=True)
        ]
    return "\n".join(lines)


@layout(900, "Europe/Rome", solar=False, tz=True)
def day_by_slot(flows):
    names = [
        f"{m // 60:02}:{m % 60:02}-{(m + 15) // 60 % 24:02}:{(m + 15) % 60:02}"
        for m in range(0, 1440, 15)
    ]
    rows = [
        f'"{day:%d/%m/%Y}";' + "".join(f'"{wh / 1000}";'.replace(".", ",") for wh in own)
        for day, own in flows["taken"].groupby(flows.index.date)
    ]
    return "\n".join([";".join(["Giorno", *names]), *rows])


@layout(900, "Asia/Shanghai", solar=False, tz=True, unit="kW")
def chinese_points(flows):
    rows = [
        f"5550123,{day:%Y%m%d}," + ",".join(map(str, own / 1000))
        for day, own in _watts(flows).groupby(flows.index.date)
    ]
    return "\n".join([",".join(["ID", "DATA_DATE", *(f"P{n}" for n in range(1, 97))]), *rows])


@layout(900, "Europe/Brussels", tz=True)
def fluvius(flows):
    flows = flows.assign(end=_edges(flows)[1:]).iloc[
        np.argsort(flows.index.tz_localize(None), kind="stable")
    ]
    lines = [
        "From (date);From (time);Until (date);Until (time);EAN "
        "code;Meter;Register;Volume;Unit;Validation status"
    ]
    for t, row in flows.iterrows():
        for register, wh in (("Offtake", row["taken"]), ("Injection", row["sent"])):
            volume = f"{wh / 1000:.3f};kWh;Read".replace(".", ",") if wh else ";kWh;No consumption"
            lines.append(
                f"{t:%d/%m/%Y;%H:%M:%S};{row['end']:%d/%m/%Y;%H:%M:%S};5550123;1SAG;{register} {'Day' if 7 <= t.hour < 22 else 'Night'};{volume}"
            )
    return "\n".join(lines)


@layout(900, "Europe/Madrid", tz=True)
def unlisted(flows):
    ends = _edges(flows)[1:].strftime("%d %b %Y %H:%M")
    return _table(
        {
            "Interval ending": ends,
            "Grid export (Wh)": flows["sent"],
            "Grid import (Wh)": flows["taken"],
            "Import cost": 0.2,
        }
    )
