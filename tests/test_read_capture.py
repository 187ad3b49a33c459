import json

import nptdms
import numpy as np
import pandas as pd
import pytest
import soundfile
from waves import HEATER, MOTOR, mains, save

import wattprint
from wattprint import WattprintError, read_capture

VOLTAGE, CURRENT = mains(0.5, [(MOTOR, 0, 1)])
TIME_S = np.arange(5000) / 10_000
SCALES = {"voltage_scale": 0.02, "current_scale": 0.0001}
COUNTS = np.column_stack([VOLTAGE / 0.02, CURRENT / 0.0001]).round().astype(np.int16)


def rows(*columns, sep=","):
    return "".join(
        sep.join(f"{value:.6g}" for value in row) + "\n" for row in zip(*columns, strict=True)
    )


def sound(name, samples, **settings):
    def write(folder):
        soundfile.write(folder / name, samples, 10_000, **settings)
        return folder / name

    return write


def text(name, content):
    def write(folder):
        (folder / name).write_text(content)
        return folder / name

    return write


def array(samples):
    def write(folder):
        np.save(folder / "a.npy", samples)
        return folder / "a.npy"

    return write


def tdms(folder):
    channels = [
        nptdms.ChannelObject("g", name, wave, {"wf_increment": 1e-4, "unit_string": unit})
        for name, wave, unit in (("clamp", 1000 * CURRENT, "mA"), ("probe", VOLTAGE, "Volts"))
    ]
    with nptdms.TdmsWriter(folder / "a.tdms") as writer:
        writer.write_segment(channels)
    return folder / "a.tdms"


def comtrade(folder):
    channels = (
        "1,IA,A,,A,0.00001,0,0,-32768,32767,10,1,S\n2,VA,A,,kV,0.00002,0,0,-32768,32767,1,1,P\n"
    )
    stamps = "01/01/2024,00:00:00.000000\n" * 2
    (folder / "a.cfg").write_text(
        f"Site,1,1999\n2,2A,0D\n{channels}50\n1\n10000,5000\n{stamps}ASCII\n1\n"
    )
    (folder / "a.dat").write_text(
        "".join(f"{n + 1},{100 * n},{i},{v}\n" for n, (v, i) in enumerate(COUNTS))
    )
    return folder / "a.cfg"


def plaid(folder, kinds=("Fan",), loads=([(MOTOR, 0, 1)],), seconds=0.5):
    (folder / "CSV").mkdir()
    records = []
    for number, (kind, load) in enumerate(zip(kinds, loads, strict=True), 1):
        voltage, current = mains(seconds, load, seed=number - 1)
        (folder / "CSV" / f"{number}.csv").write_text(rows(current, voltage))
        header = {"sampling_frequency": "10000Hz", "collection_time": "July"}
        meta = {"appliance": {"type": kind}, "header": header, "location": f"house{number % 2}"}
        records.append({"id": str(number), "meta": meta})
    (folder / "meta1.json").write_text(json.dumps(records))
    return folder / "CSV" / "1.csv"


def scope_by_channel(folder):
    for channel, unit, wave in (("CH1", "V", VOLTAGE), ("CH2", "A", CURRENT)):
        keys = [
            "Record Length,5000",
            "Sample Interval,1e-4",
            f"Source,{channel}",
            f"Vertical Units,{unit}",
        ]
        keys += [","] * (len(wave) - len(keys))
        lines = (
            f"{key},,{t:.5f}, {value:.5f},\n"
            for key, t, value in zip(keys, TIME_S, wave, strict=True)
        )
        (folder / f"F0001{channel}.CSV").write_text("".join(lines))
    return folder / "F0001CH2.CSV"


TEKTRONIX = "Model,DPO\nSample Interval,0.0001,\nVertical Units,V,V\nTIME,CH1,CH2\n" + rows(
    TIME_S, CURRENT / 10, VOLTAGE
)
RIGOL = "X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-0.25,1.0e-04\n" + rows(
    range(5000), VOLTAGE, CURRENT / 10
).replace("\n", ",\n")
FORMATS = {
    "wav": (sound("a.wav", COUNTS), SCALES),
    "flac with offsets and current first": (
        sound("a.FLAC", COUNTS[:, ::-1] + np.int16(900)),
        SCALES,
    ),
    "24-bit wav": (sound("a.wav", COUNTS.astype(np.int32) << 8, subtype="PCM_24"), SCALES),
    "npy by rows": (array(np.stack([CURRENT, VOLTAGE])), {"rate_hz": 10_000}),
    "npy counts": (array(COUNTS), {"rate_hz": 10_000, **SCALES}),
    "npz": (lambda folder: save(folder / "a.npz", VOLTAGE, CURRENT), {}),
    "tdms": (tdms, {}),
    "comtrade": (comtrade, {}),
    "plaid": (plaid, {}),
    "tektronix": (text("a.csv", TEKTRONIX), {"current_scale": 10}),
    "tektronix by channel": (scope_by_channel, {}),
    "rigol": (text("a.csv", RIGOL), {"current_scale": 10}),
    "plain table": (
        text(
            "a.csv",
            "Time (ms);Current (A);Voltage (V)\n"
            + rows(1000 * TIME_S, CURRENT, VOLTAGE, sep=";").replace(".", ","),
        ),
        {},
    ),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same_volts_and_amperes(tmp_path, kind):
    write, options = FORMATS[kind]
    capture = read_capture(write(tmp_path), **options)
    assert (capture.mains_hz, round(capture.rate_hz)) == (50, 10_000)
    waves = capture.to_frame()
    np.testing.assert_allclose(waves["voltage_v"], VOLTAGE, atol=0.1)
    np.testing.assert_allclose(waves["current_a"], CURRENT, atol=0.001)


def test_a_reversed_clamp_is_flipped_and_said(tmp_path):
    capture = read_capture(save(tmp_path / "a.npz", VOLTAGE, -CURRENT))
    np.testing.assert_allclose(capture.to_frame()["current_a"], CURRENT, atol=0.001)
    assert any("reversed" in note for note in capture.assumptions)


def test_a_heater_that_switches_is_not_taken_for_the_voltage(tmp_path):
    voltage, current = mains(4, [(HEATER, 2, 9)])
    path = sound("a.wav", np.column_stack([current / 0.0002, voltage / 0.02]).astype(np.int16))(
        tmp_path
    )
    capture = read_capture(path, voltage_scale=0.02, current_scale=0.0002)
    assert (capture.places, capture.assumptions) == ((1, 0), [])


NOISE = np.random.default_rng(0).integers(-9000, 9000, (5000, 2), np.int16)
REFUSALS = {
    "counts without scales": (sound("a.wav", COUNTS), {}, "uncalibrated.*`current_scale`"),
    "no current scale": (sound("a.wav", COUNTS), {"voltage_scale": 0.02}, "`current_scale`"),
    "counts in text": (
        text("a.csv", "time_s,CH1,CH2\n" + rows(TIME_S, *(COUNTS.T // 40 + 512))),
        {},
        "`current_scale`",
    ),
    "probe volts": (text("a.csv", TEKTRONIX), {}, "stored in v; give `current_scale`"),
    "wrong scale": (sound("a.wav", COUNTS), {**SCALES, "voltage_scale": 2}, "not mains"),
    "one channel": (sound("a.wav", COUNTS[:, 0]), SCALES, "one channel"),
    "no mains": (sound("a.wav", NOISE), SCALES, "50 or 60 Hz"),
    "silence": (sound("a.wav", 0 * COUNTS), SCALES, "50 or 60 Hz"),
    "under a cycle": (sound("a.wav", COUNTS[:150]), SCALES, "shorter than one mains cycle"),
    "no rate": (array(np.stack([CURRENT, VOLTAGE])), {}, "`rate_hz`"),
    "a rate of zero": (sound("a.wav", COUNTS), {"rate_hz": 0}, "`rate_hz` cannot be 0"),
    "three channels": (sound("a.wav", COUNTS[:, [0, 1, 1]]), SCALES, "`current_channel`"),
    "absent": (lambda folder: folder / "a.flac", {}, "No such file"),
    **{
        f"damaged {suffix}": (text(f"a.{suffix}", "rubbish"), {}, "damaged")
        for suffix in ("wav", "npy", "npz", "tdms", "cfg")
    },
}


@pytest.mark.parametrize("case", REFUSALS)
def test_unusable_captures_are_refused(tmp_path, case):
    write, options, cause = REFUSALS[case]
    with pytest.raises(WattprintError, match=cause):
        read_capture(write(tmp_path), **options)


def test_the_command_names_the_flag_where_python_names_the_parameter(refused, tmp_path):
    path = array(np.stack([CURRENT, VOLTAGE]))(tmp_path)
    assert "give --rate in hertz" in refused("events", path, "--out", tmp_path / "events.csv")


def test_a_captures_notebook_view_escapes_its_name(tmp_path):
    view = read_capture(save(tmp_path / "R&D.npz", VOLTAGE, -CURRENT))._repr_html_()
    assert "R&amp;D.npz" in view
    assert "its sign flipped." in view


def test_a_plaid_folder_gives_labelled_examples(tmp_path):
    plaid(tmp_path, ("Fan", "Heater"), ([(MOTOR, 1.5, 9)], [(HEATER, 1.5, 9)]), seconds=3)
    examples = wattprint.read_examples(tmp_path)
    assert examples[["label", "house"]].to_numpy().tolist() == [
        ["Fan", "July_house1"],
        ["Heater", "July_house0"],
    ]
    np.testing.assert_allclose(examples["h1"], [2**0.5, 4 * 2**0.5], rtol=0.01)


def test_instruments_own_files(shared):
    folder = shared / "formats" / "captures"
    scope = wattprint.measure_cycles(read_capture(folder / "tektronix_tbs1102b_rectifier_CH1.CSV"))
    raw = pd.read_csv(folder / "tektronix_tbs1102b_rectifier_CH2.CSV", header=None)[4][:1667]
    assert scope["irms"].item() == pytest.approx(raw.std(), rel=0.01)
    generator = wattprint.measure_cycles(
        read_capture(folder / "comtrade_1999_binary_generator.cfg")
    )
    assert generator["vrms"].median() == pytest.approx(6000 / 3**0.5, rel=0.02)
    assert read_capture(folder / "pq_analyser_cfl_on.txt").mains_hz == 60
    fridge = read_capture(
        folder / "tektronix_dpo2024b_fridge.CSV", voltage_scale=235, current_scale=1
    )
    assert round(fridge.rate_hz) == 26_040
    for name, cause in (
        ("rigol_ds1054z.csv", "shorter"),
        ("rigol_ds1102e.csv", "shorter"),
        ("labview_raw1.tdms", "mains"),
    ):
        with pytest.raises(WattprintError, match=cause):
            read_capture(folder / name)


@pytest.mark.parametrize(
    ("header", "scales"),
    [
        ("time,voltage,current,power", (1, 1, 1, 1)),
        ("Time,Channel A,Channel B\n(ms),(V),(mA)", (1e3, 1, 1e3)),
    ],
)
def test_a_power_column_or_a_row_of_units_leaves_a_capture_a_capture(run, tmp_path, header, scales):
    time_s = np.arange(5000) / 10_000
    wave = np.sin(2 * np.pi * 50 * time_s)
    columns = np.column_stack([time_s, 325 * wave, 2 * wave, 650 * wave**2])[:, : len(scales)]
    np.savetxt(tmp_path / "a.csv", columns * scales, "%.4f", ",", header=header, comments="")
    assert "+325" in run("identify", tmp_path / "a.csv", "--out", tmp_path / "out").stdout
