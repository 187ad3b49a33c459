import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.inputs.place import place_of_zone
from wattprint.disaggregation.inputs.temperature import with_temperature

ZONE = "America/Chicago"
HOURS = pd.date_range("2025-01-06", periods=24 * 40, freq="h", tz=ZONE)
RANDOM = np.random.default_rng(0)
FRONTS_C = np.interp(np.arange(len(HOURS)), np.arange(0, 1000, 48), RANDOM.normal(0, 5, 21))
TRUE_C = pd.Series(-2 + FRONTS_C + 4 * np.cos((HOURS.hour - 15) * np.pi / 12), HOURS).round(1)
TRUE_F = TRUE_C * 1.8 + 32
METER_W = pd.Series(RANDOM.uniform(200, 400, len(HOURS)) + 60 * (18 - TRUE_C), HOURS)
LOCAL = HOURS.tz_localize(None)
UTC = HOURS.tz_convert(None)


def given(temperature, readings=METER_W):
    """The mean error of the temperature that the network gets, and the notes."""
    meter = with_temperature(Meter.of(readings), readings, temperature, ZONE, place_of_zone(ZONE))
    errors_c = meter.temperature_on(meter.output_grid) - TRUE_C.rolling(2).mean().shift(-1)
    return errors_c.abs().mean(), " ".join(meter.assumptions)


def table(**columns):
    cells = {name: np.asarray(column) for name, column in columns.items()}
    return pd.DataFrame(cells).to_csv(index=False)


def history(**entities):
    stamps = UTC.strftime("%Y-%m-%dT%H:%M:%S.000Z")
    parts = [
        pd.DataFrame({"entity_id": f"sensor.{name}", "state": list(states), "last_changed": stamps})
        for name, states in entities.items()
    ]
    return pd.concat(parts).to_csv(index=False)


HOURLY_FILES = {
    "open_meteo": "latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation\n"
    "41.9,-87.6,180.0,7200,Europe/Athens,EET\n\n"
    + table(
        **{
            "time": (UTC + pd.Timedelta("2h")).strftime("%Y-%m-%dT%H:%M"),
            "dew_point_2m (°F)": TRUE_F - 9,
            "temperature_2m (°F)": TRUE_F,
        }
    ),
    "home_assistant": history(
        bedroom_temperature=TRUE_C * 0 + 20,
        outside_humidity=TRUE_C * 0 + 70,
        outside_temperature=["unavailable", *TRUE_C[1:]],
    ),
    "meteostat": table(time=LOCAL, temp=TRUE_C, dwpt=TRUE_C - 4, rhum=TRUE_C * 0 + 70),
    "meteostat_bulk": table(
        year=UTC.year,
        month=UTC.month,
        day=UTC.day,
        hour=UTC.hour,
        temp=TRUE_C,
        temp_source=["isd"] * len(UTC),
    ),
    "noaa_local": table(
        STATION=[72530094846] * len(UTC),
        DATE=LOCAL.strftime("%Y-%m-%dT%H:%M:%S"),
        DailyAverageDryBulbTemperature=np.where(LOCAL.hour == 23, "30", ""),
        HourlyDewPointTemperature=TRUE_F - 9,
        HourlyDryBulbTemperature=[f"{f:.0f}{'s' * (f > 40)}" for f in TRUE_F],
    ),
    "noaa_global": table(
        DATE=UTC.strftime("%Y-%m-%dT%H:%M:%S"),
        TMP=["+9999,9", *(f"{10 * c:+05.0f},1" for c in TRUE_C[1:])],
    ),
    "kelvin": table(dt_unix=HOURS.as_unit("s").asi8, temp=TRUE_C + 273.15, feels_like=TRUE_C + 270),
    "german": pd.DataFrame(
        {"Zeit": LOCAL.strftime("%d.%m.%Y %H:%M"), "Außentemperatur": TRUE_C.to_numpy()}
    ).to_csv(index=False, sep=";", decimal=","),
}


@pytest.mark.parametrize("name", HOURLY_FILES)
def test_weather_files_are_read_as_they_come(name, tmp_path):
    (tmp_path / "weather.csv").write_text(HOURLY_FILES[name], "utf-8")
    assert given(tmp_path / "weather.csv")[0] < 0.2


DAYS_C = TRUE_C.resample("D").agg(["mean", "min", "max"])
DATES = DAYS_C.index.strftime("%Y-%m-%d")
DAILY_FILES = {
    "means": table(date=DATES, tavg=DAYS_C["mean"], tmin=DAYS_C["min"], tmax=DAYS_C["max"]),
    "extremes": table(
        DATE=DATES, TMAX=(DAYS_C["max"] * 1.8 + 32).round(), TMIN=(DAYS_C["min"] * 1.8 + 32).round()
    ),
    "tenths": table(DATE=DATES, TAVG=(DAYS_C["mean"] * 10).round()),
}


@pytest.mark.parametrize("name", DAILY_FILES)
def test_a_days_mean_stands_at_its_noon(name, tmp_path):
    (tmp_path / "weather.csv").write_text(DAILY_FILES[name])
    meter = Meter.of(METER_W)
    celsius = with_temperature(
        meter, METER_W, tmp_path / "weather.csv", ZONE, place_of_zone(ZONE)
    ).temperature_c
    assert list(celsius.index) == list(HOURS[12::24].tz_convert("UTC"))
    assert np.abs(celsius.to_numpy() - DAYS_C["mean"].to_numpy()).mean() < 0.6


@pytest.mark.parametrize(
    ("temperature", "note"),
    [
        (TRUE_F, "taken as Fahrenheit"),
        (TRUE_F.rename("temperature_c"), "taken as Fahrenheit"),
        (TRUE_C + 273.15, "taken as kelvin"),
        (TRUE_C.set_axis(UTC), "stamped in UTC"),
        (TRUE_C.set_axis(LOCAL - pd.Timedelta("9h")), "9 hours too early"),
        (TRUE_C.where(HOURS.hour != 5, -9999).where(HOURS.hour != 9, 85), "80 impossible values"),
        (TRUE_C.iloc[: 24 * 20].where(HOURS[: 24 * 20].day != 12).iloc[:-30], "% of the time"),
    ],
)
def test_what_the_values_show_is_set_right_and_said(temperature, note):
    error_c, notes = given(temperature)
    assert note in notes
    assert error_c < 0.4


def test_a_right_series_needs_no_note():
    assert given(TRUE_C.tz_convert("Asia/Tokyo")) == (pytest.approx(0, abs=1e-6), "")
    assert given(TRUE_C.set_axis(LOCAL)) == (pytest.approx(0, abs=1e-6), "")


def test_a_hot_summer_is_not_taken_for_fahrenheit():
    half_a_year = pd.Timedelta(days=182)
    assert given((TRUE_C + 33).shift(freq=half_a_year), METER_W.shift(freq=half_a_year))[1] == ""


@pytest.mark.parametrize(
    ("temperature", "cause"),
    [
        (20 + TRUE_C / 8, "looks like a room's"),
        (68 + TRUE_C / 4, "looks like a room's"),
        (TRUE_C.shift(freq="365D"), "no reading in the meter's time"),
        (TRUE_C.iloc[::240], "every 10 days"),
        (TRUE_C * 0 - 9999, "fewer than two"),
        (TRUE_C * 3 + 150, "unlike any weather"),
        (list(TRUE_C), "cannot be this list"),
    ],
)
def test_what_cannot_be_used_is_refused(temperature, cause):
    with pytest.raises(wattprint.WattprintError, match=cause):
        given(temperature)


def test_the_meters_own_column_is_used_unless_it_is_a_rooms():
    readings = pd.DataFrame({"aggregate": METER_W, "temperature_c": TRUE_C})
    assert given(None, readings) == (pytest.approx(0, abs=1e-6), "")
    error_c, notes = given(None, readings.assign(temperature_c=20 + TRUE_C / 8))
    assert np.isnan(error_c)
    assert notes.endswith("so it was not used.")


def test_the_network_hears_of_it():
    plain = wattprint.learn_home(METER_W)
    told = wattprint.learn_home(METER_W, temperature=TRUE_C)
    assert told.seasons != plain.seasons
    assert wattprint.disaggregate(METER_W, temperature=TRUE_C).profile == told


def test_the_command_takes_a_file(run, refused, tmp_path):
    METER_W.rename("power_w").to_csv(tmp_path / "meter.csv")
    TRUE_F.rename("temperature").to_csv(tmp_path / "weather.csv")
    command = ["disaggregate", tmp_path / "meter.csv", "--tz", ZONE, "--temperature"]
    assert run(*command, tmp_path / "weather.csv", "--out", tmp_path / "a").returncode == 0
    assert "Fahrenheit" in (tmp_path / "a" / "summary.json").read_text("utf-8")
    assert "outdoor temperature" in refused(
        *command, tmp_path / "meter.csv", "--out", tmp_path / "b"
    )


def test_weather_in_utc_meets_a_meter_that_has_no_zone(tmp_path):
    METER_W.set_axis(LOCAL).rename("power_w").to_csv(tmp_path / "meter.csv")
    readings = wattprint.read_meter(tmp_path / "meter.csv")
    meter = with_temperature(Meter.of(readings), readings, TRUE_C, "UTC", None)
    assert list(meter.temperature_c.index.tz_localize(None)) == list(LOCAL)


def test_another_sensors_history_is_no_temperature(tmp_path):
    (tmp_path / "weather.csv").write_text(history(outside_humidity=TRUE_F))
    with pytest.raises(wattprint.WattprintError, match="does not show which of"):
        given(tmp_path / "weather.csv")
