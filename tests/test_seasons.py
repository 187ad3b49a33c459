"""The simulators of the large loads, and the plain functions beneath the seasonal network."""

import numpy as np
import pandas as pd
import pytest

from wattprint.disaggregation.inputs.place import place_of_zone, zone_name
from wattprint.disaggregation.training_set.seasonal_windows import SeasonalWindows
from wattprint.disaggregation.training_set.years import YearMixer
from wattprint.metrics.monthly import by_month, monthly_error, named_rightly
from wattprint.simulation.seasons import buildings, control
from wattprint.simulation.seasons.panels import solar_panels, with_battery
from wattprint.simulation.seasons.site import simulate_site
from wattprint.timeseries.filling import fill_level
from wattprint.timeseries.sun import sun_direction

NEW_YEAR = 19_723  # of 2024


def site_at(latitude, seed=0):
    rng = np.random.default_rng(seed)
    return simulate_site(
        rng, 364, first_day=NEW_YEAR, latitude=latitude, longitude=0, summer_time=False
    )


@pytest.mark.parametrize(
    ("date", "utc_hour", "latitude", "longitude", "elevation"),
    [
        ("2024-06-21", 12.03, 51.5, 0, 90 - 51.5 + 23.44),
        ("2024-12-21", 11.97, 51.5, 0, 90 - 51.5 - 23.44),
        ("2024-12-21", 1.89, -33.9, 151.2, 90 - 33.9 + 23.44),
        ("2024-03-20", 6.12, 0, 0, 0),
    ],
)
def test_the_sun_stands_where_geometry_puts_it(date, utc_hour, latitude, longitude, elevation):
    day = np.array([date], "datetime64[D]").astype(int)
    sun = sun_direction(day, np.array([utc_hour]), latitude=latitude, longitude=longitude)
    assert np.degrees(np.arcsin(sun.up[0])) == pytest.approx(elevation, abs=0.7)
    assert np.linalg.norm(sun) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("zone", "latitude"),
    [("Europe/London", 51.5), ("US/Eastern", 40.7), ("Australia/Perth", -32), ("+10:00", -33.9)],
)
def test_a_zone_suggests_a_place(zone, latitude):
    assert place_of_zone(zone).latitude == pytest.approx(latitude, abs=0.1)


def test_an_offset_is_nowhere():
    stamp = pd.Timestamp("2024-01-01T00:00-05:00")
    assert place_of_zone(zone_name(stamp.tz, stamp.timestamp())) is None
    assert place_of_zone("UTC") is None


def test_a_need_waits_for_its_timer():
    need_w = np.array([[300, 300, 300, 300, 0, 0]], float)
    limit_w = np.array([[0, 0, 500, 500, 500, 500]], float)
    assert control.serve(need_w, limit_w).tolist() == [[0, 0, 500, 500, 200, 0]]


def test_a_thermostat_meets_the_need_at_its_rating():
    need_w = np.full((200, 96), 400.0)
    power_w = control.in_cycles(np.random.default_rng(0), need_w, 2000, 1500)
    assert power_w.mean() == pytest.approx(400, rel=0.02)
    assert power_w.max() == pytest.approx(2000)
    assert (power_w < 1).mean() > 0.7


def test_a_session_keeps_its_energy_across_quarters_and_midnight():
    power_w = control.sessions(2, np.array([23.6]), np.array([0.8]), 1000)
    assert power_w.ravel()[94:99] == pytest.approx([600, 1000, 1000, 600, 0], abs=0.01)


@pytest.mark.parametrize(("latitude", "cold_days"), [(52, slice(0, 45)), (-42, slice(175, 220))])
@pytest.mark.parametrize(
    "heater", [buildings.heat_pump, buildings.direct_heaters, buildings.storage_heaters]
)
def test_heating_follows_each_hemispheres_winter(heater, latitude, cold_days):
    power_w = sum(heater(np.random.default_rng(seed), site_at(latitude, seed)) for seed in range(4))
    assert power_w[cold_days].mean() > 3 * np.roll(power_w, 182, axis=0)[cold_days].mean()


def test_panels_yield_what_real_ones_do_and_nothing_by_night():
    for latitude, (least_h, most_h) in {52: (650, 1200), 33: (1100, 1900)}.items():
        sites = [site_at(latitude, seed) for seed in range(6)]
        power_w = np.array([solar_panels(np.random.default_rng(1), one, 1000) for one in sites])
        assert least_h < power_w.mean() * 8.76 < most_h
        assert power_w[..., :12].max() == 0


def test_a_battery_moves_the_surplus_to_the_night():
    net_w = 400 - solar_panels(np.random.default_rng(0), site_at(35), 5000)
    grid_w = with_battery(np.random.default_rng(3), net_w)
    assert grid_w.mean() == pytest.approx(net_w.mean(), abs=25)
    assert grid_w.clip(0).mean() < 0.7 * net_w.clip(0).mean()


@pytest.mark.parametrize("seed", range(8))
def test_mixed_years_are_seeded_and_their_parts_fit_under_the_meter(seed):
    windows = SeasonalWindows(YearMixer(), 2)
    inputs, truth_kw, present = windows.batch(np.random.default_rng(seed))
    np.testing.assert_array_equal(inputs, windows.batch(np.random.default_rng(seed))[0])
    assert np.isfinite(inputs).all()
    assert np.nanmin(truth_kw, initial=0) >= -1e-3
    use_kw = inputs[:, :4] + truth_kw[:, -1]
    assert np.nansum(truth_kw[:, :-1]) <= np.nansum(use_kw)
    assert set(np.unique(present[~np.isnan(present)])) <= {0, 1}


def test_energy_finds_its_level_under_the_room():
    room_w = np.array([100.0, 900, 900, 0, 50, 50])
    given_w = fill_level(room_w, np.array([0, 0, 0, 0, 1, 1]), np.array([1000.0, 500]))
    assert given_w.tolist() == pytest.approx([100, 450, 450, 0, 50, 50])


def test_monthly_scores_of_a_worked_example():
    index = pd.to_datetime(["2024-01-05", "2024-01-06", "2024-02-05", "2024-02-06"], utc=True)
    months = by_month(pd.Series([10, 30, 60, 5], index), pd.Series([30, 20, 30, None], index))
    assert monthly_error(months) == pytest.approx((10 + 30) / 100)
    assert named_rightly([months]) == pytest.approx((40 + 30) / (50 + 60))
