from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import wattprint
from wattprint.cli.terminal import show_summary
from wattprint.reports.page import PART_COLOURS, looks_of, span
from wattprint.timeseries.timeline import Grid

MARKUP = "<img src=x onerror=alert(1)></script><b>x"


@pytest.fixture(scope="module")
def result(home, tmp_path_factory):
    """A report over a spring clock change, with a gap and without a dishwasher."""
    meter = (home["aggregate"] - home["dishwasher"]).copy()
    meter.index = pd.date_range("2025-03-06", periods=len(meter), freq="6s", tz="America/New_York")
    meter = meter.drop(meter.index[20_000:23_600])
    meter.attrs["source"] = MARKUP
    folder, breakdown = tmp_path_factory.mktemp("report"), wattprint.disaggregate(meter)
    return (
        folder / "report.html",
        breakdown,
        wattprint.write_results(breakdown, folder, price=0.5, currency="$"),
    )


def shown_range(page):
    return [
        pd.Timestamp(stamp)
        for stamp in page.evaluate("document.getElementById('timeline').layout.xaxis.range")
    ]


def test_the_page_states_the_summarys_figures(open_page, result):
    path, _, summary = result
    page = open_page(path)
    assert f"${summary['appliances']['kettle']['cost']:.2f}" in page.inner_text(
        "#totals tr:has-text('Kettle')"
    )
    assert page.inner_text("#not-found").startswith("Not found: Dishwasher")
    assert f"${summary['always_on']['yearly_cost']:,.2f}" in page.inner_text("#always-on")
    assert page.inner_text("#covered") == "95.8%"
    precision = summary["model"]["scores"]["appliances"]["kettle"]["precision"]
    assert f"{precision:.0%}" in page.inner_text("#trust tr:has-text('Kettle')")
    daily_kwh = page.evaluate("document.getElementById('days').data.flatMap(bar => bar.y)")
    assert sum(daily_kwh) == pytest.approx(summary["energy_kwh"], rel=1e-3)
    assert page.evaluate("document.getElementById('coverage').data[0].y")[:4] == [24, 18, 24, 23]


def test_picking_a_run_shows_it_at_its_local_time(open_page, result):
    path, breakdown, _ = result
    run = breakdown.runs.query("appliance == 'kettle'").iloc[-1]
    page = open_page(path)
    page.select_option("#run-choice", "kettle")
    assert f"{run.start:%H:%M}" in page.inner_text("#runs tbody tr")
    page.click("#runs tbody tr")
    assert shown_range(page)[0] == run.start.tz_localize(None) - pd.Timedelta(minutes=30)
    kettle = page.evaluate(
        "document.getElementById('timeline').data.find(line => line.name == 'Kettle')"
    )
    drawn_w = pd.Series(kettle["customdata"], pd.DatetimeIndex(kettle["x"]))
    assert drawn_w[run.start.tz_localize(None)] == pytest.approx(
        breakdown.power["kettle"][run.start], abs=1
    )


def test_the_timeline_zooms(open_page, result):
    page = open_page(result[0])
    assert shown_range(page) == [pd.Timestamp("2025-03-11"), pd.Timestamp("2025-03-12")]
    page.click("text=Earlier")
    assert shown_range(page)[0] == pd.Timestamp("2025-03-10")
    page.click("button:text-is('All')")
    assert None in page.evaluate("document.getElementById('timeline').data[0].y")
    page.locator("#timeline").scroll_into_view_if_needed()
    box = page.locator("#timeline").bounding_box()
    page.mouse.move(box["x"] + 400, box["y"] + 100)
    page.mouse.down()
    page.mouse.move(box["x"] + 480, box["y"] + 100, steps=4)
    page.mouse.up()
    page.wait_for_function(
        "() => { const x = document.getElementById('timeline').data[0].x; "
        "return new Date(x[1]) - new Date(x[0]) <= 6e4 }"
    )
    first, last = shown_range(page)
    assert pd.Timedelta(hours=8) < last - first < pd.Timedelta(hours=20)


def test_it_fits_a_phone_and_keeps_markup_as_text(open_page, result):
    page = open_page(result[0], width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert page.evaluate(
        "[...document.querySelectorAll('.scroll')].every(box => box.scrollWidth <= box.clientWidth)"
    )
    assert MARKUP in page.inner_text("main")
    assert page.locator("img").count() == 0


def test_parts_keep_their_colours_and_share_none():
    names = [*PART_COLOURS, *(f"load_{n}" for n in range(1, 9)), "always_on", "unexplained"]
    looks = looks_of(names)
    assert len({look["colour"] for look in looks.values()}) == len(names) == 21
    assert looks_of(["load_1", "cooling"])["cooling"] == looks["cooling"]


@pytest.mark.parametrize(
    ("supply", "on_page", "printed"),
    [
        ("solar", "Solar power is estimated", "Solar power, estimated: 14.4 kWh"),
        ("hidden_solar", "Solar panels hide", "Solar panels hide"),
        ("battery", "A battery hides", "A battery hides"),
    ],
)
def test_ranges_and_what_lies_behind_the_meter_are_shown(
    breakdown, open_page, tmp_path, capsys, supply, on_page, printed
):
    ranges = {"fine": {"short": {"other": [0.5, 1.5]}}}
    use_w = breakdown.power["aggregate"]
    flows = pd.DataFrame({"import_w": use_w - 100, "export_w": 0.0, "generation_w": 100.0})
    behind = replace(
        breakdown,
        card=replace(breakdown.card, settings=breakdown.card.settings | {"ranges": ranges}),
        profile=replace(breakdown.profile, supply=supply),
        flows=flows if supply == "solar" else None,
    )
    summary = wattprint.write_results(behind, tmp_path, price=1)
    bought_kwh = summary["energy_kwh"] - 14.4 * (supply == "solar")
    assert summary["bill"]["energy"] == pytest.approx(bought_kwh, abs=1e-3)
    show_summary(summary, tmp_path)
    stdout = capsys.readouterr().out
    likely = span(summary["appliances"]["kettle"]["range_kwh"])
    assert " to " in likely
    assert likely in stdout
    assert printed in stdout
    page = open_page(tmp_path / "report.html", width=360)
    if supply == "solar":
        made_kwh = page.evaluate("document.getElementById('made').data[0].y")
        assert made_kwh == pytest.approx([2.4] * 6)
    assert on_page in page.inner_text("#solar")
    assert likely in page.inner_text("#totals tr:has-text('Kettle')")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_always_on_is_given_by_the_months_of_the_homes_clock(breakdown, open_page, tmp_path):
    start = pd.Timestamp("2025-01-29", tz="Asia/Tokyo")
    grid = replace(breakdown.grid, start_s=int(start.timestamp()))
    power = breakdown.power.set_axis(grid.index(start.tz))
    power["always_on"] = np.where(power.index.month == 1, 80.0, 200.0)
    moved = replace(breakdown, power=power, grid=grid, runs=breakdown.runs[:0])
    summary = wattprint.write_results(moved, tmp_path)
    assert summary["always_on"]["by_month_w"] == {"2025-01": 80, "2025-02": 200}
    assert "80 to 200 W" in open_page(tmp_path / "report.html").inner_text("#always-on")


def test_the_demo_shows_truth_beside_the_estimate(open_page, run, tmp_path):
    run("demo", "--out", tmp_path, "--days", 2)
    page = open_page(tmp_path / "report.html")
    assert "Simulated home" in page.inner_text(".notice")
    page.select_option("#truth", "fridge")
    estimate, truth = page.evaluate("document.getElementById('timeline').data")
    assert truth["name"] == "Truth"
    assert 0.6 < np.corrcoef(estimate["y"][:-1], truth["y"][:-1])[0, 1] < 1


def test_a_year_of_noise_stays_under_8_mb(breakdown, tmp_path):
    grid = Grid(breakdown.grid.start_s, 30, 366 * 2880)
    noise = (
        np.random.default_rng(0)
        .exponential(1, (grid.size // 8 + 1, breakdown.power.shape[1]))
        .astype(np.float32)
    )
    power = pd.DataFrame(
        3000 * noise.repeat(8, axis=0)[: grid.size], grid.index("UTC"), breakdown.power.columns
    )
    year = replace(breakdown, power=power, grid=grid, runs=pd.concat([breakdown.runs] * 100))
    wattprint.write_results(year, tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 8_000_000


def test_the_evaluation_page_draws_truth_over_each_model(open_page, home, tmp_path):
    baseline = wattprint.train_disaggregator(wattprint.simulate_home(days=3, seed=1), method="co")
    evaluation = wattprint.evaluate({"flat": home}, {"default": "default", MARKUP: baseline})
    wattprint.write_evaluation(evaluation, tmp_path)
    page = open_page(tmp_path / "report.html", width=360)
    f1 = evaluation.scores.loc[("kettle", "default"), "f1"]
    assert f"{f1:.3f}" in page.inner_text(".scores tbody tr")
    page.select_option("#trace", label="flat: dishwasher")
    page.wait_for_function(
        "() => new Date(document.getElementById('timeline').layout.xaxis.range[0]).getDate() == 3"
    )
    assert page.locator(".legendtext").all_text_contents() == ["Truth", "default", MARKUP]
    truth_w = page.evaluate("document.getElementById('timeline').data.at(-1).y")
    assert np.mean(truth_w[:-1]) == pytest.approx(home["dishwasher"].mean(), rel=0.02)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
