"""A database that Home Assistant's own recorder wrote; see home_assistant/record.py."""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wattprint import WattprintError, inspect_meter, read_flows, read_meter, read_power_or_capture
from wattprint.timeseries.timeline import resample

pytestmark = pytest.mark.filterwarnings("error")

RECORDED = Path(__file__).with_name("home_assistant")
NAME = "home-assistant_v2.db"
TRUTH = pd.read_csv(RECORDED / "truth.csv", index_col="time", parse_dates=True).astype(float)
MIDNIGHT = TRUTH.index[0]
# The hours of which only statistics are left, and those with states, while all was running.
# A counter's statistics spread what was used during a stop up to the end of the next hour.
PURGED_H = [*range(1, 20), *range(26, 48)]
DETAILED_H = [*range(48, 66), *range(68, 71)]
WRITER = """
import sqlite3, sys
database = sqlite3.connect(sys.argv[1], isolation_level=None)
for statement in sys.stdin:
    database.execute(statement)
    print(flush=True)
"""
OF_HOUSE = "metadata_id = (SELECT metadata_id FROM states_meta WHERE entity_id = 'sensor.house')"


@pytest.fixture
def database(tmp_path):
    folder = tmp_path / "config #1?"
    shutil.copytree(RECORDED / ".storage", folder / ".storage")
    (folder / NAME).write_bytes(gzip.decompress((RECORDED / f"{NAME}.gz").read_bytes()))
    return folder / NAME


def change(database, script):
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(script)


def set_sources(database, *sources):
    stored = {"data": {"energy_sources": sources}}
    (database.parent / ".storage/energy").write_text(json.dumps(stored))


def epoch_s(hour):
    return MIDNIGHT.timestamp() + 3600 * hour


def means(power_w, hours, period_s=3600):
    starts = pd.date_range(MIDNIGHT, periods=72 * 3600 // period_s, freq=f"{period_s}s")
    starts = starts[((starts - MIDNIGHT) // pd.Timedelta("1h")).isin(hours)]
    return resample(power_w.tz_convert("UTC"), period_s).reindex(starts).to_numpy()


def assert_follows(power_w, true_w, hours, period_s=3600, atol=5):
    np.testing.assert_allclose(
        means(power_w, hours, period_s), means(true_w, hours, period_s), atol=atol
    )


def test_the_energy_settings_give_the_homes_use_and_the_grids_flows(database):
    flows = read_flows(database)
    assert str(flows.index.tz) == "Europe/Berlin"
    # A counter that is written every other minute is up to that much behind at the hour's end.
    assert_follows(flows["aggregate"], TRUTH["home"], PURGED_H, atol=75)
    errors_w = means(flows["aggregate"], DETAILED_H, 120) - means(TRUTH["home"], DETAILED_H, 120)
    assert np.mean(np.abs(errors_w) < 5) > 0.99
    assert np.abs(errors_w).max() < 100
    found = inspect_meter(database)
    measured = TRUTH[30:]
    assert found["import_kwh"] == pytest.approx(measured["grid"].clip(0).sum() / 30_000, 0.01)
    assert found["export_kwh"] == pytest.approx((-measured["grid"]).clip(0).sum() / 30_000, 0.01)
    assert found["generation_kwh"] == pytest.approx(measured["solar"].sum() / 30_000, 0.01)
    pd.testing.assert_series_equal(read_power_or_capture(database), flows["aggregate"])


def test_a_sensor_is_its_states_and_before_them_its_statistics(database):
    house_w = read_meter(database, column="sensor.house", tz="UTC")
    assert_follows(house_w, TRUTH["home"], [0, 25, *PURGED_H])
    # Its unit changes from W to kW at hour 60.
    assert_follows(house_w, TRUTH["home"], [h for h in DETAILED_H if h != 56], period_s=120)
    stopped_or_unavailable = [20, 21, 22, 23, 24, 56, 66, 67]
    assert np.isnan(means(house_w, stopped_or_unavailable)).all()


def test_a_run_that_crashed_ends_with_its_last_state(database):
    change(
        database,
        """UPDATE recorder_runs SET closed_incorrect = 1,
        "end" = (SELECT max(start) FROM recorder_runs) WHERE run_id = 2""",
    )
    assert np.isnan(means(read_meter(database, column="sensor.house"), [66, 67], 120)).all()


def test_statistics_that_only_hold_a_silent_sensors_value_are_a_gap(database):
    change(
        database,
        f"""UPDATE statistics SET mean = 2500, min = 2500, max = 2500
        WHERE start_ts >= {epoch_s(30)} AND start_ts < {epoch_s(40)} AND mean IS NOT NULL""",
    )
    house_w = read_meter(database, column="sensor.house")
    assert np.isnan(means(house_w, range(30, 40))).all()
    assert_follows(house_w, TRUTH["home"], [29, 40])


@pytest.mark.parametrize("column", ["sensor.meter_in", "sensor.meter_power"])
def test_choosing_a_sensor_of_the_grid_keeps_the_other_flows(database, column):
    use_w = read_meter(database, column=column)
    assert_follows(use_w, TRUTH["home"], PURGED_H + DETAILED_H, atol=75)


def test_older_settings_with_counters_alone(database):
    grid = {
        "type": "grid",
        "flow_from": [{"stat_energy_from": "sensor.meter_in"}],
        "flow_to": [{"stat_energy_to": "sensor.meter_out"}],
    }
    set_sources(database, grid)
    assert_follows(read_meter(database), TRUTH["grid"], PURGED_H + DETAILED_H, atol=75)


def test_a_power_sensor_that_belies_its_counters_is_left_out(database):
    grid = {"stat_energy_from": "sensor.meter_in", "stat_energy_to": "sensor.meter_out"}
    set_sources(database, grid | {"type": "grid", "stat_rate": "sensor.house"})
    net_w = read_meter(database)
    assert_follows(net_w, TRUTH["grid"], DETAILED_H, atol=75)
    assert "sensor.house does not add up" in " ".join(net_w.attrs["assumptions"])


def test_without_settings_the_offered_sensors_work(database):
    shutil.rmtree(database.parent / ".storage")
    with pytest.raises(WattprintError, match=r"no Energy settings.*'sensor.house'") as refusal:
        read_meter(database)
    assert "boiler" not in str(refusal.value)
    assert "garden" not in str(refusal.value)
    use_w = read_meter(
        database,
        column="sensor.meter_power",
        generation="sensor.roof_power",
        battery="sensor.cellar_power",
    )
    # Later the battery stays at its limit for so long that its sensor seems to have stopped.
    assert_follows(use_w, TRUTH["home"], [*PURGED_H, *range(48, 56)])
    with pytest.raises(WattprintError, match="is in m³"):
        read_meter(database, column="sensor.boiler")


def test_without_settings_plain_names_settle_it(database):
    shutil.rmtree(database.parent / ".storage")
    for old, new in {"meter_in": "grid_import", "meter_out": "grid_export"}.items():
        change(
            database,
            f"""UPDATE states_meta SET entity_id = 'sensor.{new}' WHERE entity_id = 'sensor.{old}';
            UPDATE statistics_meta SET statistic_id = 'sensor.{new}'
            WHERE statistic_id = 'sensor.{old}'""",
        )
    for options in ({}, {"column": "sensor.grid_import"}):
        net_w = read_meter(database, tz="Europe/Berlin", **options)
        assert_follows(net_w, TRUTH["grid"], PURGED_H, atol=75)


def test_a_sensor_without_a_unit_or_statistics(database):
    change(
        database,
        f"""UPDATE states SET attributes_id = NULL WHERE {OF_HOUSE};
        DELETE FROM states WHERE {OF_HOUSE} AND last_updated_ts > {epoch_s(56.5)};
        DELETE FROM statistics_meta WHERE statistic_id = 'sensor.house'""",
    )
    with pytest.raises(WattprintError, match="does not say its unit"):
        read_meter(database, column="sensor.house")
    house_w = read_meter(database, column="sensor.house", unit="W")
    assert_follows(house_w, TRUTH["home"], range(48, 56), period_s=120)


def test_a_utilitys_imported_days_and_hours(database):
    hours = [0, 24, 48, 49, 50, 51, 55, 56, 57]
    totals_kwh = np.cumsum([9, 12, 1, 2, 3, 4, 5, 6, 7])
    rows = ", ".join(f"(99, {epoch_s(h)}, {kwh})" for h, kwh in zip(hours, totals_kwh, strict=True))
    change(
        database,
        f"""INSERT INTO statistics_meta (id, statistic_id, source, unit_of_measurement, mean_type)
        VALUES (99, 'utility:use', 'utility', 'kWh', 0);
        INSERT INTO statistics (metadata_id, start_ts, sum) VALUES {rows}""",
    )
    found_w = means(read_meter(database, column="utility:use"), [30, 48, 51, 53, 55, 57])
    np.testing.assert_allclose(found_w, [500, 1000, 4000, np.nan, 5000, 7000])


def contents_of(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@contextmanager
def writing(database):
    """Another process that holds the database open, as Home Assistant does."""
    command = [sys.executable, "-c", WRITER, database]
    with subprocess.Popen(command, stdin=-1, stdout=-1, text=True) as writer:

        def execute(statement):
            print(statement, file=writer.stdin, flush=True)
            assert writer.stdout.readline()

        yield execute


def test_reading_leaves_a_closed_database_and_its_folder_unchanged(database):
    before = contents_of(database.parent)
    read_meter(database)
    assert contents_of(database.parent) == before


def test_reading_while_it_is_written_and_from_a_copy_with_its_log(database, tmp_path):
    at_noon = f"{OF_HOUSE} AND last_updated_ts BETWEEN {epoch_s(60)} AND {epoch_s(60.01)}"

    def noon_w(path):
        before = contents_of(path.parent)
        house_w = read_meter(path, column="sensor.house")
        assert contents_of(path.parent) == before
        return house_w.asof(MIDNIGHT + pd.Timedelta(hours=60, seconds=30))

    with writing(database) as execute:
        execute(f"UPDATE states SET state = '1.5' WHERE {at_noon}")
        assert Path(f"{database}-wal").stat().st_size
        execute("BEGIN IMMEDIATE")
        execute(f"UPDATE states SET state = '2.5' WHERE {at_noon}")
        assert noon_w(database) == 1500
        execute("COMMIT")
        assert noon_w(database) == 2500
        shutil.copytree(database.parent, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
    assert noon_w(tmp_path / "copy" / NAME) == 2500


def test_no_query_goes_through_all_states_or_statistics(database, monkeypatch):
    queries = []
    connect = sqlite3.connect

    def traced(*arguments, **options):
        connection = connect(*arguments, **options)
        connection.set_trace_callback(queries.append)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    read_meter(database)
    with closing(connect(database)) as connection:
        steps = [
            step[-1].split()
            for query in queries
            if query.startswith("SELECT")
            for step in connection.execute(f"EXPLAIN QUERY PLAN {query.replace('Inf', '9e99')}")
        ]
    large = {"states", "statistics", "statistics_short_term", "state_attributes"}
    assert {step[0] for step in steps if large & set(step)} == {"SEARCH"}


def test_true_causes_and_their_remedies(database, tmp_path):
    change(tmp_path / "other.db", "CREATE TABLE readings (time, watts)")
    with pytest.raises(WattprintError, match="SQLite database, but not Home Assistant's"):
        read_meter(tmp_path / "other.db")
    change(tmp_path / "old.db", "CREATE TABLE states (entity_id, state, last_updated)")
    with pytest.raises(WattprintError, match=r"since 2023\.4"):
        read_meter(tmp_path / "old.db")
    (tmp_path / "cut.db").write_bytes(database.read_bytes()[:200_000])
    with pytest.raises(WattprintError, match="is damaged"):
        read_meter(tmp_path / "cut.db", column="sensor.house")
    with pytest.raises(WattprintError, match="unpack it"):
        read_meter(RECORDED / f"{NAME}.gz")
    (database.parent / ".storage/energy").write_text("{")
    with pytest.raises(WattprintError, match="copy of the database in another folder"):
        read_meter(database)
    copy = shutil.copy(database, tmp_path)
    assert_follows(read_meter(copy, column="sensor.house"), TRUTH["home"], PURGED_H)


def test_a_sensor_as_a_circuit(database):
    flows = read_flows(database, circuits=["sensor.house"])
    assert_follows(flows["sensor.house"], TRUTH["home"], range(48, 56), period_s=120)
