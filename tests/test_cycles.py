import numpy as np
import pandas as pd
import pytest
from waves import mains, save

from wattprint import measure_cycles, read_capture
from wattprint.identification.signal import cycles

LOAD = {1: (2.0, 0.5), 2: (0.1, 1.0), 3: (0.6, -1.0), 11: (0.2, 2.0), 25: (0.1, 0.0)}


@pytest.mark.parametrize("rate_hz", [2000, 6400, 12_000, 44_100, 250_000])
@pytest.mark.parametrize("mains_hz", [50, 60])
def test_known_signals_under_a_drifting_frequency(tmp_path, rate_hz, mains_hz):
    load = {order: part for order, part in LOAD.items() if order * mains_hz < 0.4 * rate_hz}
    waves = mains(2, [(load, 0, 9)], rate_hz=rate_hz, mains_hz=mains_hz - 0.5, drift_hz=1)
    measured = measure_cycles(read_capture(save(tmp_path / "a.npz", *waves, rate_hz)))
    assert len(measured) >= 2 * mains_hz - 2
    np.testing.assert_allclose(
        measured["frequency_hz"], mains_hz - 0.5 + measured.index / 2, atol=0.06
    )

    amperes = np.linalg.norm([size for size, _ in load.values()])
    expected = {
        "vrms": 230,
        "irms": amperes,
        "p": 460 * np.cos(0.5),
        "q": 460 * np.sin(0.5),
        "s": 230 * amperes,
    }
    expected["pf"] = expected["p"] / expected["s"]
    for name, value in expected.items():
        np.testing.assert_allclose(measured[name], value, rtol=0.006, err_msg=name)
    highest = min(25, int(0.45 * rate_hz / mains_hz))
    harmonics = measured.filter(like="i_h").mean()
    np.testing.assert_allclose(
        harmonics, [load.get(order, [0])[0] for order in range(1, highest + 1)], atol=0.003
    )


def test_blocks_do_not_change_the_answer(tmp_path, monkeypatch):
    capture = read_capture(save(tmp_path / "a.npz", *mains(3, [(LOAD, 1, 2)], drift_hz=0.3)))
    whole = measure_cycles(capture)
    monkeypatch.setattr(cycles, "_BLOCK_SAMPLES", 1500)
    pd.testing.assert_frame_equal(measure_cycles(capture), whole, atol=1e-3)


@pytest.mark.parametrize("name", ["ElectricMoka", "Fan3", "Laptop", "LightBulb", "Microwave2"])
def test_agrees_with_the_tabanelli_frames(shared, name):
    frames = pd.read_parquet(shared / "states" / "tabanelli_states.parquet")
    frames = frames[(frames["recording"] == f"2/0312_1000/{name}") & (frames["t_ms"] >= 25_000)]
    path = shared / "waveforms" / "tabanelli" / "0312_1000" / f"{name}.flac"
    ours = (
        measure_cycles(read_capture(path, voltage_scale=0.0556396, current_scale=-0.00104037))
        .loc[25:]
        .mean()
    )
    for column in ("vrms", "irms", "p", "s", "pf", "i_h1"):
        assert ours[column] == pytest.approx(frames[column].mean(), rel=0.01), column
    assert ours["q"] == pytest.approx(frames["q"].mean(), abs=0.01 * ours["s"])
    assert ours["i_h3"] == pytest.approx(frames["i_h3"].mean(), abs=0.01 * ours["i_h1"])
