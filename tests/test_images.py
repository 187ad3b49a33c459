import numpy as np
import pytest
from references import draw_one_image
from waves import CHARGER, HEATER, MOTOR, mains, save

import wattprint
from wattprint import WattprintError, rasterise, read_capture, simulate_capture
from wattprint.identification.events import measure_events
from wattprint.identification.signal.encoding import Encoding
from wattprint.identification.signal.images import STYLES, Scales
from wattprint.identification.signal.long_term import NAMES, long_term_features
from wattprint.identification.signal.noise import paper_noise
from wattprint.identification.signal.waveforms import waveforms_of
from wattprint.simulation.designs import DESIGNS

ANGLE = 2 * np.pi * np.arange(128) / 128


def features_of(capture):
    rows = measure_events(capture)
    return [dict(zip(NAMES, row, strict=True)) for row in long_term_features(waveforms_of(rows))]


def masked(features):
    return {name for name, value in features.items() if np.isnan(value)}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("size", [8, 33, 128])
def test_a_batch_equals_drawing_point_by_point(style, size):
    rng = np.random.default_rng(size)
    voltage = (325 * np.sin(ANGLE) + rng.normal(0, 3, (40, 128))).astype(np.float32)
    current = np.fft.irfft(rng.normal(size=(40, 9, 2)) @ [30, 30j], 128).astype(np.float32)
    options = {"size": size, "style": style, "scales": Scales.of(voltage[:20], current[:20])}
    expected = [draw_one_image(*cycle, **options) for cycle in zip(voltage, current, strict=True)]
    np.testing.assert_allclose(rasterise(voltage, current, **options), expected, atol=1e-4)


def test_a_resistor_draws_a_rising_diagonal_that_only_grey_leaves_broken():
    wave = np.sin(ANGLE)
    joined, dotted = (
        rasterise(wave, wave, size=100, style=s)[0, ..., 0] for s in ("continuous", "grey")
    )
    rows, columns = np.nonzero(joined)
    assert set(columns) == set(range(100))
    assert np.abs(rows + columns - 99).max() <= 1
    assert dotted.sum() < 70


@pytest.mark.parametrize("options", [{"size": 4000}, {"style": "sepia"}])
def test_unusable_images_are_refused(options):
    with pytest.raises(WattprintError):
        rasterise(ANGLE, ANGLE, **options)


def test_long_term_features_of_a_motor_beneath_other_loads(tmp_path):
    inrush = ({1: (3.0, 0.7)}, 4, 4.4)
    loads = [(CHARGER, 0, 99), (MOTOR, 4, 10), inrush, (MOTOR, 19, 25), (HEATER, 13, 16)]
    on, off, heater, *_ = features_of(read_capture(save(tmp_path / "a.npz", *mains(28, loads))))
    power_w, power_var = 230 * np.cos(0.7), 230 * np.sin(0.7)
    expected = {
        "p_mean": power_w,
        "q_min": power_var,
        "pf_max": np.cos(0.7),
        "start_peak": 4 * power_w,
        "working_time": 6,
        "duty_cycle": 6 / 15,
        "spikes": 0,
        "energy_top": 1,
    }
    assert {name: on[name] for name in expected} == pytest.approx(expected, rel=0.02)
    assert on["start_time"] == pytest.approx(0.4, abs=0.05)
    assert off == on
    assert (heater["p_mean"], masked(heater)) == (pytest.approx(920, rel=0.01), {"duty_cycle"})


@pytest.mark.parametrize(
    ("seconds", "on_s", "known"),
    [(0.02, 0, 3), (0.5, 0, 3), (5, 0, 21), (9, 3, 23)],
)
def test_what_a_capture_is_too_short_for_is_masked(tmp_path, seconds, on_s, known):
    (features,) = features_of(
        read_capture(save(tmp_path / "a.npz", *mains(seconds, [(MOTOR, on_s, 99)])))
    )
    assert len(NAMES) - len(masked(features)) == known
    assert features["q_mean"] == pytest.approx(230 * np.sin(0.7), rel=0.02)


def test_a_feature_that_training_never_saw_stays_masked(tmp_path):
    short = waveforms_of(
        measure_events(read_capture(save(tmp_path / "a.npz", *mains(1, [(MOTOR, 0, 9)]))))
    )
    long = waveforms_of(measure_events(simulate_capture(["fridge"])[0]))
    known = Encoding.fit(short[np.zeros(2, int)], "power", 32).features(long)[:, len(NAMES) :]
    assert {NAMES[place] for place in np.nonzero(known)[1]} == {"p_mean", "q_mean", "pf_mean"}


def test_the_papers_noise_is_a_quarter_each():
    seen = waveforms_of(measure_events(simulate_capture(["kettle"])[0]))[np.zeros(2000, int)]
    noisy = paper_noise(seen, np.arange(2000), np.random.default_rng(0))
    assert (noisy.current == seen.current).all(axis=1).mean() == pytest.approx(0.25, abs=0.04)
    spread = (noisy.voltage - seen.voltage).var(axis=1)
    assert np.median(spread[(spread > 0) & (spread < 1)]) == pytest.approx(0.1, rel=0.05)


@pytest.mark.parametrize("kind", DESIGNS)
def test_each_simulated_load_switches_when_and_as_it_should(kind):
    capture, truth = simulate_capture([kind], brand=3)
    events = wattprint.detect_events(capture)
    np.testing.assert_allclose(events["time_s"], truth["time_s"], atol=0.25)
    least_w, most_w = DESIGNS[kind].power_w
    assert events["delta_w"].abs().between(0.85 * least_w, 1.25 * most_w).all()


def test_simulated_circuits_have_their_textbook_signatures():
    def measured(kind, brand=0, seed=0):
        return measure_events(
            simulate_capture([kind], brand=brand, runs=1, seed=seed)[0], waveforms=False
        ).iloc[0]

    assert measured("kettle")["pf"] > 0.999
    assert measured("fan")["q_var"] > 0.3 * measured("fan")["p_w"]
    assert measured("hair_dryer")["h2"] > 0.2 * measured("hair_dryer")["h1"]
    assert measured("laptop")["thd"] > 1 > 0.3 > measured("computer")["thd"]
    assert measured("fan", seed=1)["p_w"] == pytest.approx(measured("fan")["p_w"], rel=0.15)
    assert np.ptp([measured("fan", brand)["p_w"] for brand in range(4)]) > 20


def test_the_waveform_demo_is_marked_as_simulated(run, tmp_path, open_page):
    result = run("demo", "--waveforms", "--out", tmp_path)
    assert int(result.stdout.split("Simulated: ")[1].split()[0]) >= 10
    assert "is simulated" in open_page(tmp_path / "report.html").inner_text(".notice")
