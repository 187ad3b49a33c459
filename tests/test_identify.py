import json

import numpy as np
import pandas as pd
import pytest
import soundfile
from sklearn.base import clone
from sklearn.model_selection import GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from waves import CHARGER, HEATER, MOTOR, mains, save

import wattprint
from wattprint import WattprintError, identify, read_capture, train_identifier
from wattprint.identification.methods.table import METHODS
from wattprint.identification.pipeline import identify_in_detail
from wattprint.identification.signal.cleaning import clean
from wattprint.identification.signal.columns import select
from wattprint.identification.signal.features import shape_inputs
from wattprint.identification.training.estimator import ApplianceIdentifier
from wattprint.metrics.labels import confusion, overall_scores
from wattprint.metrics.splits import folds_of
from wattprint.models import Fitted

LABELS = ["007", "Küche, <b>Ofen", "NA"]


def table(seed=0, houses=6):
    """Three kinds of load, each house's unit a little different, and a column that tells."""
    rng = np.random.default_rng(seed)
    kind, house = np.arange(30 * houses) % 3, np.arange(30 * houses) // 30
    size = rng.lognormal(0, 0.05, (houses, 3))[house, kind] * rng.lognormal(0, 0.01, len(kind))
    p = size * np.array([60, 900, 200])[kind]
    columns = {
        "p": p,
        "q": p * np.array([-0.2, 0, 0.8])[kind] + rng.normal(0, 1, len(p)),
        "irms": p / 230,
    }
    harmonics = {
        "i_h1": p / 230,
        "i_h3": p / 230 * (np.array([0.8, 0.01, 0.1])[kind] + rng.uniform(0, 0.01, len(p))),
    }
    return pd.DataFrame(
        {"label": np.array(LABELS)[kind], "label_id": kind, "house": house, **columns, **harmonics}
    )


@pytest.fixture(scope="module")
def model():
    return train_identifier(table(), group="house", method="kelm")


@pytest.mark.parametrize("method", [name for name in METHODS if not METHODS[name].needs_waveforms])
def test_each_method_learns_repeats_and_survives_saving(tmp_path, method):
    for name in "ab":
        train_identifier(table(), group="house", method=method).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()
    unseen = table(seed=1)
    named = identify(unseen.drop(columns="label"), model=tmp_path / "a")
    assert (named["label"] == unseen["label"]).mean() > 0.85
    assert named["confidence"].between(1 / 3, 1).all()
    pd.testing.assert_frame_equal(identify(unseen.iloc[[5]], model=tmp_path / "a"), named.iloc[[5]])


def test_shape_inputs_do_not_depend_on_the_supply_voltage():
    row = pd.DataFrame(
        [
            {
                "s_va": 900,
                "p_w": 800,
                "q_var": 300,
                "thd": 0.2,
                "i_rms": 8,
                "i_peak": 13,
                "h1": 11,
                "h3": 2,
            }
        ]
    )
    halved = row.assign(**{name: row[name] / 2 for name in ("i_rms", "i_peak", "h1", "h3")})
    np.testing.assert_allclose(
        *(shape_inputs(select(rows, list(row))) for rows in (row, halved)), atol=1e-5
    )


def test_metadata_is_not_learnt_from(model):
    assert model.card.inputs["columns"] == ["p", "q", "irms", "i_h1", "i_h3"]


def test_confidence_is_calibrated_on_unseen_groups():
    rows = table(houses=30)
    rows["label"] = np.random.default_rng(0).choice(["a", "b"], (30, 3))[
        rows["house"], rows["label_id"]
    ]
    model = train_identifier(rows, group="house")
    assert model.card.scores["accuracy"] < 0.65
    assert identify(table(seed=1), model=model)["confidence"].mean() < 0.65


def test_the_default_is_whichever_method_validates_best():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.uniform(size=(400, 6)), columns=list("abcdef"))
    card = train_identifier(rows.assign(label=(rows["a"] * 8).astype(int) % 2)).card
    assert card.method == "trees"
    assert card.scores["macro_f1"] == max(
        scores["macro_f1"] for scores in card.scores["methods"].values()
    )


def test_own_models_answer_unless_told_otherwise(model):
    far = table().iloc[:2].assign(p=[1e5, np.nan], q=-1e5)
    assert identify(far, model=model)["note"].tolist() == ["", "a feature is missing"]
    assert identify(far, model=model, min_confidence=0.99)["label"].tolist() == ["unknown"] * 2


def test_columns_may_be_spelled_otherwise(model):
    rows = table(seed=1)
    other = (
        rows.rename(columns={"p": "P_W", "irms": "I_rms"})
        .assign(h1=rows["i_h1"] * 2**0.5)
        .drop(columns="i_h1")
    )
    pd.testing.assert_frame_equal(identify(other, model=model), identify(rows, model=model))
    with pytest.raises(WattprintError, match="no column of numbers for 'q'"):
        identify(rows.drop(columns="q"), model=model)


@pytest.mark.parametrize("spelling", [{}, {"sep": ";", "decimal": ",", "encoding": "utf-16"}])
def test_labels_come_back_verbatim_through_the_commands(run, tmp_path, open_page, spelling):
    table().to_csv(tmp_path / "train.csv", index=False, **spelling)
    table(seed=1).to_csv(tmp_path / "test.csv", index=False, **spelling)
    model = tmp_path / "model"
    assert (
        run(
            "train",
            "identifier",
            tmp_path / "train.csv",
            "--out",
            model,
            "--group",
            "House",
            "--method",
            "kelm",
        ).returncode
        == 0
    )
    assert (
        run(
            "identify", tmp_path / "test.csv", "--model", model, "--out", tmp_path / "named"
        ).returncode
        == 0
    )
    named = pd.read_csv(tmp_path / "named" / "appliances.csv", dtype=str, keep_default_na=False)
    assert named["label"].tolist() == table(seed=1)["label"].tolist()

    result = run("evaluate", tmp_path / "test.csv", "--model", model, "--out", tmp_path / "scores")
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads((tmp_path / "scores" / "summary.json").read_text())["accuracy"] == 1
    assert f"{LABELS[1]}\t\t60" in open_page(tmp_path / "scores" / "report.html").inner_text(
        "#confusion"
    )
    assert (
        "in the training data" in run("evaluate", tmp_path / "train.csv", "--model", model).stderr
    )


def test_from_a_list_of_captures_to_named_events(run, tmp_path, open_page):
    lines = ["File;Label;p_w;year;price"]
    for name, load in (("heater", HEATER), ("motor", MOTOR), ("charger", CHARGER)):
        for seed in range(2):
            save(tmp_path / f"{name}{seed}.npz", *mains(6, [(load, 2, 4)], seed=seed))
            lines.append(f"{name}{seed}.npz;{name};5;2020;9")
    (tmp_path / "list.csv").write_text("\n".join(lines))
    assert (
        run("train", "identifier", tmp_path / "list.csv", "--out", tmp_path / "model").returncode
        == 0
    )

    mixture = save(
        tmp_path / "all.npz", *mains(12, [(HEATER, 2, 99), (CHARGER, 4, 9), (MOTOR, 7, 99)], seed=7)
    )
    result = run("identify", mixture, "--model", tmp_path / "model", "--out", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "appliances.csv")["label"].tolist() == [
        "heater",
        "charger",
        "motor",
        "charger",
    ]
    assert "motor" in result.stdout
    page = open_page(tmp_path / "out" / "report.html", width=360)
    page.click("#rows tbody tr:nth-child(2)")
    assert page.inner_text("#event-title").startswith("charger: 45.")
    assert page.evaluate("document.getElementById('harmonics').data[0].y")[:3] == pytest.approx(
        [0.2, 0, 0.18], abs=0.003
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.parametrize("stored", ["counts", "amperes"])
def test_a_clipped_event_gets_no_label(tmp_path, model, stored):
    voltage, current = mains(9, [(MOTOR, 2, 99), (HEATER, 5, 99)])
    if stored == "counts":
        counts = np.column_stack([voltage * 50, np.clip(current * 5000, -32768, 32767)]).astype(
            np.int16
        )
        soundfile.write(tmp_path / "a.wav", counts, 10_000)
        capture = read_capture(tmp_path / "a.wav", voltage_scale=1 / 50, current_scale=1 / 5000)
    else:
        capture = read_capture(
            save(
                tmp_path / "a.npz",
                voltage,
                current.clip(-5, 5) + np.random.default_rng(0).normal(0, 0.005, len(current)),
            )
        )
    named = identify(capture, model=model)
    assert named["label"].tolist() == ["NA", "unknown"]
    assert named.loc[1, ["confidence", "note"]].tolist() == [0, "the signal is clipped"]


def test_empty_cells_and_rows_keep_their_places(run, model, tmp_path):
    model.save(tmp_path / "model")
    rows = table().iloc[:9, 3:].copy()
    rows.iloc[0, 0] = np.nan
    rows.to_csv(tmp_path / "a.csv", index=False)
    rows.iloc[0] = np.nan
    rows.to_parquet(tmp_path / "a.parquet")
    for name in ("a.csv", "a.parquet"):
        run("identify", tmp_path / name, "--model", tmp_path / "model", "--out", tmp_path / "out")
        labels = pd.read_csv(tmp_path / "out" / "appliances.csv", dtype=str, keep_default_na=False)[
            "label"
        ]
        assert labels.tolist() == ["unknown", *(LABELS * 3)[1:]]


def test_a_bad_cell_in_a_feature_is_named(refused, tmp_path):
    table().astype({"q": str}).assign(q=lambda rows: ["about 3", *rows["q"][1:]]).to_csv(
        tmp_path / "a.csv"
    )
    assert "'about 3' in column 'q' at line 2" in refused(
        "train", "identifier", tmp_path / "a.csv", "--out", tmp_path / "m"
    )


@pytest.mark.parametrize("keep_attrs", [True, False])
def test_a_damaged_feature_is_refused_whatever_became_of_attrs(tmp_path, model, keep_attrs):
    damaged = table().astype({"q": str})
    damaged.loc[4, "q"] = "about 3"
    damaged.to_csv(tmp_path / "a.csv", index=False)
    rows = wattprint.read_examples(tmp_path / "a.csv")
    if not keep_attrs:
        rows.attrs = {}
    with pytest.raises(WattprintError, match="'about 3' in column 'q'"):
        train_identifier(rows, method="kelm")
    with pytest.raises(WattprintError, match="'about 3' in column 'q'"):
        identify(rows, model=model)

    rows["q"] = table()["q"]
    assert "q" in train_identifier(rows, method="kelm").card.inputs["columns"]


def test_the_estimator_works_in_a_pipeline_and_gives_the_functions_model(model):
    rows = table()
    features = rows.drop(columns=["label", "label_id", "house"])
    pipeline = make_pipeline(StandardScaler(), ApplianceIdentifier("kelm"))
    scores = cross_val_score(
        pipeline, features.to_numpy(), rows["label_id"], groups=rows["house"], cv=GroupKFold(3)
    )
    assert scores.min() > 0.9

    fitted = clone(pipeline[-1]).fit(features, rows["label"], groups=rows["house"])
    unseen = table(seed=1)[features.columns]
    named = identify(unseen, model=model)
    assert fitted.predict(unseen).tolist() == named["label"].tolist()
    np.testing.assert_allclose(fitted.predict_proba(unseen).max(axis=1), named["confidence"])
    with pytest.raises(WattprintError, match="Row 0 of `X` lacks a feature"):
        fitted.predict(unseen.assign(p=np.nan))


def test_a_harmonics_number_may_be_padded():
    values = np.repeat([[1, 0.1, 0.0], [1, 0.8, 0.5]], 6, axis=0) * np.arange(1, 13)[:, None]
    labels = np.repeat(["heater", "laptop"], 6)
    plain = pd.DataFrame(values, columns=["h1", "h3", "h5"])
    padded = pd.DataFrame(values, columns=["h01", "h03", "h05"])
    np.testing.assert_allclose(
        ApplianceIdentifier("kelm").fit(padded, labels).predict_proba(padded),
        ApplianceIdentifier("kelm").fit(plain, labels).predict_proba(plain),
    )


class NearestPower:
    name = "nearest-power"

    def fit(self, training_set):
        power_w = pd.Series(training_set.inputs.features["p"])
        return Fitted(arrays={"means": power_w.groupby(training_set.classes).mean().to_numpy()})

    def load(self, model):
        return lambda seen: -abs(np.log(seen.features["p"][:, None] / model.arrays["means"]))


def test_an_outsiders_method_trains_runs_and_is_compared():
    method = NearestPower()
    model = train_identifier(table(), group="house", method=method, splitter=GroupKFold(2))
    assert model.card.scores["protocol"].endswith("split by GroupKFold.")
    unseen = table(seed=1)
    assert (identify(unseen, model=model, method=method)["label"] == unseen["label"]).all()
    assert wattprint.leave_one_group_out(table(), "house", method=method).scores["accuracy"] == 1


def test_an_identification_shows_itself_briefly_and_safely(model):
    result = identify_in_detail(table(), model=model)
    assert len(repr(result)) < 120
    assert "&lt;b&gt;Ofen" in result._repr_html_()
    assert "<b>" not in result._repr_html_()


def test_a_capture_of_nothing_names_nothing(run, tmp_path, open_page):
    run("identify", save(tmp_path / "a.npz", *mains(3, [])), "--out", tmp_path / "out")
    assert pd.read_csv(tmp_path / "out" / "appliances.csv").empty
    assert "No lasting load" in open_page(tmp_path / "out" / "report.html").inner_text("main")


def test_the_shipped_model_ignores_the_supply_and_declines_unknown_types(tmp_path):
    def answer(load, volts, mains_hz):
        load = {order: (amperes * 230 / volts, lag) for order, (amperes, lag) in load.items()}
        waves = mains(1, [(load, 0, 9)], volts=volts, mains_hz=mains_hz)
        return identify(read_capture(save(tmp_path / "a.npz", *waves))).iloc[0]

    low, high = answer(CHARGER, 120, 60), answer(CHARGER, 230, 50)
    assert (low["likeliest"], high["likeliest"], low["event"]) == ("laptop", "laptop", "steady")
    assert low["confidence"] == pytest.approx(high["confidence"], abs=0.02)
    assert answer(HEATER, 230, 50)[["label", "note"]].tolist() == [
        "unknown",
        "a plain heating element",
    ]
    assert answer({1: (9, -1.2), 5: (8, 0)}, 230, 50)[["label", "note"]].tolist() == [
        "unknown",
        "unlike any known load",
    ]


def test_the_shipped_model_names_real_230_volt_loads(shared):
    for name, label in (
        ("Laptop", "laptop"),
        ("Fan3", "fan"),
        ("Microwave3", "microwave"),
        ("ElectricMoka", "unknown"),
    ):
        path = shared / "waveforms" / "tabanelli" / "0312_1500" / f"{name}.flac"
        assert (
            identify(read_capture(path, voltage_scale=0.0556396, current_scale=0.00104037))[
                "label"
            ][0]
            == label
        )


def test_leaving_a_group_out_cannot_learn_its_own_label():
    rows = table()
    rows.loc[rows["house"] == 0, "label"] = "only here"
    by_class = wattprint.leave_one_group_out(rows, "house", method="kelm").by_class
    assert by_class.loc["only here", "recall"] == 0


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda rows: rows.assign(label="a"), "have 1 labels"),
        (lambda rows: rows.assign(label=["lone", *rows["label"][1:]]), "'lone' has one example"),
        (lambda rows: rows.drop(columns="label"), "no column 'label'"),
        (lambda rows: rows[["label", "house"]], "`columns`"),
    ],
)
def test_unusable_examples_are_refused(change, cause):
    with pytest.raises(WattprintError, match=cause):
        train_identifier(change(table()))


def test_the_papers_cleaning():
    rows = pd.DataFrame({"vrms": [230, 231, 90, 229, 230], "p": [10, np.nan, 30, 9000, 50]})
    assert clean(rows, rated_w=3000)["p"].to_dict() == {0: 10, 1: 10, 4: 50}


def test_label_scores_of_a_case_worked_by_hand():
    counts = confusion(pd.Series(list("aaabb")), pd.Series(["a", "a", "b", "b", "unknown"]))
    expected = {
        "accuracy": 0.6,
        "macro_f1": (0.8 + 0.5) / 2,
        "answered": 0.8,
        "accuracy_when_answered": 0.75,
    }
    assert overall_scores(counts) == pytest.approx(expected)


def test_folds_keep_groups_and_neighbours_together():
    groups = np.random.default_rng(0).integers(12, size=200)
    folds = folds_of(np.zeros(200, int), groups, 5)
    assert (pd.Series(folds).groupby(groups).nunique() == 1).all()
    assert set(folds) == set(range(5))
    assert folds_of(np.array([0, 0, 1, 0, 0, 1]), None, 2).tolist() == [0, 0, 0, 1, 1, 1]
