import gzip

import numpy as np
import pandas as pd
import pytest

from wattprint import WattprintError, read_curves, read_meter
from wattprint.classification.columns import split_curves
from wattprint.io.tables import table as table_module


def days(seed=0, points=48, count=6, start="2024-05-13"):
    """Two customers' days, and the readings that make them up."""
    rng = np.random.default_rng(seed)
    values = rng.gamma(2, 0.2, (2 * count, points)).round(3)
    about = pd.DataFrame(
        {
            "id": np.repeat(["007", "Küche"], count),
            "date": np.tile(pd.date_range(start, periods=count), 2),
            "label": np.repeat(["1", "NA"], count),
        }
    )
    return about, values


def as_long(about, values):
    offsets = pd.to_timedelta(np.arange(values.shape[1]) * 86_400 // values.shape[1], unit="s")
    rows = about.loc[about.index.repeat(values.shape[1])].reset_index(drop=True)
    return rows.assign(date=rows["date"] + np.tile(offsets, len(about)), kwh=values.ravel()).rename(
        columns={"date": "time"}
    )


def check(curves, about, values):
    read, arrays = split_curves(curves)
    np.testing.assert_allclose(arrays.values, values, rtol=1e-6)
    np.testing.assert_array_equal(arrays.dates, about["date"].to_numpy("datetime64[D]").astype(int))
    read = read.rename(columns=str.lower)
    for name in about.columns.drop("date"):
        assert read[name].tolist() == about[name].tolist()


def save(table, path, rng):
    """In one of the ways that people save a table."""
    table = table.rename(columns=rng.choice([str, lambda name: str(name).upper()]))
    kind = rng.choice(["plain", "european", "parquet", "xlsx", "gzip", "titled"])
    if kind == "parquet":
        table.to_parquet(path)
    elif kind == "xlsx":
        with path.open("wb") as file:
            table.to_excel(file, index=False, startrow=2, engine="openpyxl")
    elif kind == "european":
        table.to_csv(
            path, index=False, sep=";", decimal=",", date_format="%d.%m.%Y %H:%M", encoding="cp1252"
        )
    else:
        text = table.to_csv(
            index=False, date_format="%m/%d/%Y %I:%M %p" if kind == "titled" else None
        )
        if kind == "titled":
            first, second, rest = text.split("\n", 2)
            text = f"Load export 2024\n\n{first}\n{second}\n{',' * (table.shape[1] - 1)}\n\n{rest}"
        path.write_bytes(gzip.compress(text.encode()) if kind == "gzip" else text.encode("utf-16"))
    return path


@pytest.mark.parametrize("seed", range(24))
def test_wide_tables_read_back_however_they_are_saved(tmp_path, seed):
    rng = np.random.default_rng(seed)
    points = rng.choice([24, 48, 96])
    about, values = days(seed, points)
    minutes = np.arange(points) * 1440 // points
    names = [
        [f"h{n:02}" for n in range(points)],
        [f"P{n + 1}" for n in range(points)],
        list(map(str, range(points))),
        [f"{m // 60}:{m % 60:02}" for m in minutes],
    ][seed % 4]
    about = about.drop(columns="label") if seed % 3 == 0 else about
    check(
        read_curves(save(about.join(pd.DataFrame(values, columns=names)), tmp_path / "a", rng)),
        about,
        values,
    )


@pytest.mark.parametrize("seed", range(12))
def test_long_tables_read_back_in_any_order(tmp_path, seed):
    rng = np.random.default_rng(seed)
    about, values = days(seed, rng.choice([24, 48, 96]))
    rows = as_long(about, values)
    rows = pd.concat([rows.iloc[:1], rows.iloc[1:].sample(frac=1, random_state=seed)])
    check(read_curves(save(rows, tmp_path / "a", rng)), about, values)


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_reading_in_parts_changes_nothing(tmp_path, monkeypatch, layout):
    monkeypatch.setattr(table_module, "_PART_BYTES", 2000)
    monkeypatch.setattr(table_module, "_PART_CELLS", 1000)
    about, values = days(count=40, start="2024-01-01")
    rows = (
        as_long(about, values)
        if layout == "long"
        else about.join(pd.DataFrame(values).add_prefix("p"))
    )
    rows.to_csv(
        tmp_path / "a.csv", index=False, date_format="%m/%d/%Y %H:%M" if layout == "wide" else None
    )
    check(read_curves(tmp_path / "a.csv"), about, values)


def test_clock_changes_and_gaps_are_mended_and_counted(tmp_path):
    stamps = pd.date_range(
        "2024-03-30", "2024-10-29", freq="30min", tz="Europe/Paris", inclusive="left"
    )
    kwh = pd.Series(stamps.hour + stamps.minute / 60 + 1.0, stamps)
    kwh["2024-05-01 10:00":"2024-05-01 11:00"] = kwh["2024-05-02 08:00":"2024-05-02 20:00"] = np.nan
    kwh.rename("kwh").rename_axis("time").to_csv(tmp_path / "long.csv")
    lines = [
        ",".join([str(day), *own.astype(str).fillna("")]) for day, own in kwh.groupby(stamps.date)
    ]
    (tmp_path / "wide.csv").write_text(
        "\n".join([",".join(["date", *(f"p{n}" for n in range(48))]), *lines])
    )
    for name in ("long.csv", "wide.csv"):
        curves = read_curves(tmp_path / name, kind="intervals")  # a daily ramp is like a counter
        values = split_curves(curves)[1].values
        assert len(values) == 213
        assert np.isnan(values[33]).all()
        np.testing.assert_allclose(
            np.delete(values, 33, 0), np.tile(np.arange(48) / 2 + 1, (212, 1))
        )
        notes = " ".join(curves.attrs["assumptions"])
        assert all(
            part in notes
            for part in ("1 days of 23", "1 days of 25", "1 curves had a few", "1 curves lack")
        )


def test_london_stamps_the_end_and_repeats_midnight(tmp_path):
    about, values = days(count=2)
    rows = as_long(about, values)
    lines = [
        f"MAC{r.id},Std,{r.time + pd.Timedelta('30min')}.0000000, {r.kwh} "
        for r in rows.itertuples()
    ]
    lines[48:48] = [lines[47], "MAC007,Std,2024-05-14 00:13:27.0000000,Null"]
    (tmp_path / "a.csv").write_text(
        "\n".join(["LCLid,stdorToU,DateTime,KWH/hh (per half hour) ", *lines])
    )
    curves = read_curves(tmp_path / "a.csv")
    check(curves, about[["date"]].assign(lclid="MAC" + about["id"], **{"stdortou": "Std"}), values)
    assert "1 readings repeat" in curves.attrs["assumptions"][-1]


def test_irish_codes_with_their_odd_days(tmp_path):
    slots = {297: range(1, 49), 298: range(1, 51), 452: [1, *range(4, 49)]}
    lines = [f"1392 {day}{slot:02} {slot / 10}" for day, own in slots.items() for slot in own]
    (tmp_path / "File1.txt").write_text("\n".join(lines))
    curves, plain = read_curves(tmp_path / "File1.txt"), np.arange(1, 49) / 10
    about = pd.DataFrame(
        {"customer": "1392", "date": pd.to_datetime(["2009-10-24", "2009-10-25", "2010-03-28"])}
    )
    check(curves, about, [plain, np.r_[0.1, 0.2, 0.4, 0.5, plain[4:] + 0.2], plain])


def test_a_column_a_customer(tmp_path):
    about, values = days(points=24)
    as_long(about, values).pivot(index="time", columns="id", values="kwh").add_prefix(
        "site "
    ).to_csv(tmp_path / "a.csv")
    check(
        read_curves(tmp_path / "a.csv"),
        about[["date"]].assign(customer="site " + about["id"]),
        values,
    )


def test_chinese_tables(tmp_path):
    about, values = days(points=96)
    names = [f"T{m // 60:02}{m % 60:02}" for m in range(0, 1440, 15)]
    rows = pd.DataFrame({"用户类型": "居民用电", "YMD": about["date"].dt.strftime("%Y%m%d")}).join(
        pd.DataFrame(values, columns=names)
    )
    rows.to_csv(tmp_path / "a.csv", index=False, encoding="gbk")
    check(read_curves(tmp_path / "a.csv"), about[["date"]].assign(用户类型="居民用电"), values)


@pytest.mark.parametrize("kind", ["tsv", "ts", "txt", "arff", "parquet"])
def test_ucr_files(tmp_path, kind):
    values, labels, path = (
        np.random.default_rng(0).normal(size=(5, 2000)).round(4),
        [1, 2, -1, 2, 1],
        tmp_path / f"A_TRAIN.{kind}",
    )
    if kind == "parquet":
        pd.DataFrame({"label": labels, "x": list(values)}).to_parquet(path)
    elif kind in ("ts", "arff"):
        mark = ":" if kind == "ts" else ","
        path.write_text(
            "@problemName A\n@data\n"
            + "".join(
                f"{','.join(map(str, row))}{mark}{n}\n"
                for row, n in zip(values, labels, strict=True)
            )
        )
    else:
        np.savetxt(path, np.c_[labels, values], *(("%g", "\t") if kind == "tsv" else ("%15.7e",)))
    curves = read_curves(path)
    assert curves["label"].tolist() == list(map(str, labels))
    np.testing.assert_allclose(split_curves(curves)[1].values, values, rtol=1e-6)


def test_mixed_lengths_are_refused_or_counted(tmp_path):
    def read(*lengths):
        pd.DataFrame({"x": [np.arange(n, dtype=float) for n in lengths]}).to_parquet(
            tmp_path / "a.parquet"
        )
        return read_curves(tmp_path / "a.parquet")

    with pytest.raises(WattprintError, match="different lengths, such as 24, 48"):
        read(24, 48, 24, 48)
    assert read(*[24] * 9, 48).attrs["assumptions"] == [
        "1 curves are longer than the others and cannot be used."
    ]


def test_the_public_samples(shared):
    italy = read_curves(shared / "formats" / "curves" / "ItalyPowerDemand_TRAIN.tsv")
    assert (italy.shape, set(italy["label"])) == ((67, 25), {"1", "2"})
    abbey = read_curves(shared / "formats" / "curves" / "bdg1_Office_Abbey.csv")
    assert (len(abbey), abbey["02:00"][0]) == (365, pytest.approx(27.13))
    rome = split_curves(read_curves(shared / "formats" / "exports" / "edistribuzione_96_wide.csv"))[
        1
    ]
    assert (rome.values.shape, rome.values.sum()) == ((30, 96), pytest.approx(269.281))


@pytest.mark.parametrize("unit", ["kWh", "(kW)", "-"])
@pytest.mark.parametrize("first", ["id", "label"])
def test_a_spreadsheets_units_total_and_day_numbers(tmp_path, unit, first):
    header = f"{first},date," + ",".join(f"h{hour:02}" for hour in range(24))
    rows = [f"a,{45382 + day}," + ",".join(map(str, range(day, day + 24))) for day in range(3)]
    lines = [header, ",," + ",".join([unit] * 24), *rows, "Total,," + ",".join(["99"] * 24)]
    (tmp_path / "a.csv").write_text("\n".join(lines))
    curves = read_curves(tmp_path / "a.csv")
    assert curves.iloc[:, 2].tolist() == [0, 1, 2]
    assert curves["date"].iloc[0] == pd.Timestamp("2024-03-31")


def test_a_column_of_ends_is_read_as_ends(tmp_path):
    about, values = days()
    rows = as_long(about, values)
    rows["time"] += pd.Timedelta("30min")
    rows.rename(columns={"time": "interval_end"}).to_csv(tmp_path / "a.csv", index=False)
    curves = read_curves(tmp_path / "a.csv")
    check(curves, about, values)
    assert 'stamp="start"' in curves.attrs["assumptions"][0]
    assert read_curves(tmp_path / "a.csv", stamp="start")["00:30"][0] == pytest.approx(values[0, 0])


def test_an_end_beside_the_start_is_no_customer(tmp_path):
    about, values = days()
    rows = as_long(about[:6], values[:6])[["time", "kwh"]].rename(columns={"time": "start"})
    rows.assign(end=rows["start"] + pd.Timedelta("30min")).to_csv(tmp_path / "a.csv", index=False)
    check(read_curves(tmp_path / "a.csv"), about[:6][["date"]], values[:6])


@pytest.mark.parametrize("layout", ["wide", "long"])
@pytest.mark.parametrize("marker", [-9999, 2**32 - 1])
def test_a_loggers_marker_is_a_missing_point(tmp_path, layout, marker):
    about, values = days()
    written = values.copy()
    written[3, 20] = marker
    wide = about.join(pd.DataFrame(written).add_prefix("p"))
    (wide if layout == "wide" else as_long(about, written)).to_csv(tmp_path / "a.csv", index=False)
    values[3, 20] = values[3, [19, 21]].mean()
    check(read_curves(tmp_path / "a.csv"), about, values)


def as_counters(about, values):
    """Each customer's total at the start of each slot, and at the end of the last."""
    rows = as_long(about, values)
    last = rows.groupby("id").tail(1)
    rows = pd.concat([rows, last.assign(time=last["time"] + pd.Timedelta("30min"))])
    total = rows.groupby("id")["kwh"].cumsum() - rows["kwh"]
    return rows.assign(kwh=(54_321 + total).round(3)).reset_index(drop=True)


@pytest.mark.parametrize("order", ["id", "time"])
@pytest.mark.parametrize("name", ["kwh", "reading"])
def test_a_counter_gives_the_energy_in_each_slot(tmp_path, monkeypatch, order, name):
    monkeypatch.setattr(table_module, "_PART_BYTES", 2000)
    monkeypatch.setattr(table_module, "_PART_CELLS", 500)
    about, values = days()
    rows = as_counters(about, values)
    rows.loc[100, "kwh"] = 0  # a glitch, whose two slots share their energy
    values[2, 3:5] = values[2, 3:5].mean()
    rows = rows.sort_values(order, kind="stable").rename(columns={"kwh": name})
    rows.to_csv(tmp_path / "a.csv", index=False)
    curves = read_curves(tmp_path / "a.csv")
    check(curves, about, values)
    assert "2 customers' readings were taken as counters" in curves.attrs["assumptions"][0]
    assert read_curves(tmp_path / "a.csv", kind="intervals")["00:00"][0] == 54_321


def test_one_counter_among_curves_and_a_silence_that_gets_no_shape(tmp_path):
    about, values = days()
    counter = as_counters(about[:6], values[:6]).drop(range(49, 96))
    pd.concat([counter, as_long(about[6:], values[6:])]).to_csv(tmp_path / "a.csv", index=False)
    check(read_curves(tmp_path / "a.csv"), about.drop(1), np.delete(values, 1, axis=0))


@pytest.mark.parametrize("start", ["2024-03-30", "2024-10-26"])
@pytest.mark.parametrize("heading", ["time", "interval_end", "Time (UTC)", "counter time"])
def test_curves_agree_with_the_meter_across_clock_changes(tmp_path, start, heading):
    zone = "Europe/London"
    edges = pd.date_range(start, pd.Timestamp(start) + pd.Timedelta("3D"), freq="30min", tz=zone)
    kwh = np.random.default_rng(0).gamma(2, 0.2, len(edges) - 1).round(3)
    stamps = edges.tz_convert("UTC" if "UTC" in heading else zone).tz_localize(None)
    if heading == "counter time":
        rows = pd.DataFrame({heading: stamps, "kwh": 700 + np.r_[0, kwh.cumsum()]})
    else:
        rows = pd.DataFrame({heading: stamps[1:] if "end" in heading else stamps[:-1], "kwh": kwh})
    rows.to_csv(tmp_path / "meter.csv", index=False)
    pd.concat([rows.assign(mpan=mpan) for mpan in (7, 8)]).to_csv(tmp_path / "a.csv", index=False)

    meter_kwh = read_meter(tmp_path / "meter.csv", tz=zone) / 2000
    np.testing.assert_allclose(meter_kwh, kwh, atol=1e-9)
    by_slot = meter_kwh.groupby([meter_kwh.index.date, meter_kwh.index.time]).mean().unstack()
    expected = np.tile(by_slot.interpolate(axis=1), (2, 1))
    values = split_curves(read_curves(tmp_path / "a.csv", tz=zone))[1].values
    np.testing.assert_allclose(values, expected, rtol=1e-5)


@pytest.mark.parametrize("name", ["meter_id", "MPRN", "house", "Serial number", "户号"])
def test_the_customer_is_found_beside_other_descriptions(tmp_path, name):
    about, values = days()
    about = about.assign(id=np.repeat(["7", "8"], 6), **{"site type": "flat"})
    rows = as_long(about, values)[["site type", "id", "time", "kwh"]].rename(columns={"id": name})
    rows.to_csv(tmp_path / "a.csv", index=False)
    check(
        read_curves(tmp_path / "a.csv"),
        about[["date"]].assign(**{name.lower(): about["id"]}),
        values,
    )
