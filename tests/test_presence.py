"""Whether a home has an appliance."""

import numpy as np
import pytest

import wattprint
from wattprint.disaggregation.inputs.meter import Meter
from wattprint.disaggregation.methods import coarse
from wattprint.disaggregation.methods.loading import estimator_for
from wattprint.disaggregation.methods.presence import (
    STATISTICS,
    always_present,
    block_statistics,
    presence_probability,
    stored_weights,
)
from wattprint.disaggregation.profile.survey import estimate_home, survey
from wattprint.timeseries.timeline import resample

DAY_SLOTS = 2880
BY_SCORE = {"bias": 5.0, "score": 10.0}


@pytest.fixture(scope="module")
def estimator():
    return estimator_for(wattprint.load_model())


def daily_runs(days, probability):
    """The confidence and running power of an appliance that runs for ten minutes a day."""
    running = np.arange(days * DAY_SLOTS) % DAY_SLOTS < 20
    return probability * running[None], np.full((1, len(running)), 1440.0)


def test_statistics_of_a_sure_daily_run():
    statistics = block_statistics(*daily_runs(4, 0.9), 30, 60)[0]
    assert dict(zip(STATISTICS, statistics, strict=True)) == pytest.approx(
        {
            "bias": 1,
            "score": np.log(0.9),
            "brevity": 0.5,
            "slowness": np.log(2),
            "sure_power": np.log(10.1),
            "sure_time": np.log(41),
            "sure_days": 1,
        }
    )


def test_an_appliance_of_one_season_is_not_lost_in_the_year():
    season = daily_runs(112, 0.9)
    doubtful = daily_runs(252, 0.3)
    year = np.concatenate([season, doubtful], axis=-1)
    year[1, :, 112 * DAY_SLOTS :] *= 5
    assert presence_probability([BY_SCORE], *doubtful, 30, 30) < 0.01
    assert presence_probability([BY_SCORE], *year, 30, 30) == pytest.approx(
        presence_probability([BY_SCORE], *season, 30, 30)
    )


def test_a_released_models_limits_still_decide():
    limited, unlimited = stored_weights({"least_sureness": [0.7, 0]})
    assert unlimited == always_present()

    def is_found(days, probability):
        return presence_probability([limited], *daily_runs(days, probability), 30, 30) > 0.5

    assert is_found(14, 0.6)
    assert not is_found(14, 0.5)
    assert is_found(1, 0.5)


def test_what_the_home_has_is_never_ruled_out(estimator, home):
    meter = Meter.of(home["aggregate"] - home["dishwasher"])
    assert "dishwasher" in survey(estimator, meter).absent
    assert "dishwasher" not in survey(estimator, meter, has=["dishwasher"]).absent
    assert not estimate_home(estimator, meter)["dishwasher"].any()


def test_the_coarse_network_does_not_run_where_it_names_nothing(home, monkeypatch):
    shipped = wattprint.load_model()
    settings = {
        name: own | {"longest_period_s": 900}
        for name, own in shipped.card.settings["coarse"].items()
    }
    model = shipped.with_card(settings=shipped.card.settings | {"coarse": settings})
    monkeypatch.setattr(coarse, "open_graph", pytest.fail)
    breakdown = wattprint.disaggregate(resample(home["aggregate"], 3600), model=model)
    assert "fridge" in breakdown.not_resolvable
    assert "fridge" not in breakdown.profile.absent
