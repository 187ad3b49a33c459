import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from imblearn.pipeline import make_pipeline
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupShuffleSplit, KFold, cross_val_score
from sklearn.preprocessing import FunctionTransformer

import wattprint
from wattprint import WattprintError, classify, recurrence_plots, train_classifier
from wattprint.classification.estimator import CurveClassifier
from wattprint.classification.features.patterns import _KERNELS, pattern_features
from wattprint.classification.methods.table import METHODS
from wattprint.classification.methods.training_set import TrainingSet
from wattprint.models.runtime import Graph
from wattprint.models.trees import forest_graph
from wattprint.reports import curve_results as results

HOURS = np.arange(24)
PEAKS = {"007": [8, 19], "Küche, <b>Ofen": [13], "NA": [2, 9, 16]}
POINTS = [f"h{hour:02}" for hour in HOURS]


def customers(seed=0, each=(8, 8, 8), days=14, noise=0.15, peaks=PEAKS):
    rng, rows = np.random.default_rng(seed), []
    for (label, at), count in zip(peaks.items(), each, strict=False):
        for _ in range(count):
            shape = 0.3 + sum(
                np.exp(-((HOURS - peak - rng.normal(0, 0.5)) ** 2) / 4) for peak in at
            )
            values = rng.lognormal() * shape * rng.lognormal(0, noise, (days, 24))
            about = {
                "id": f"{len(rows):03}",
                "date": pd.date_range("2024-01-01", periods=days),
                "label": label,
            }
            rows.append(pd.DataFrame(about).join(pd.DataFrame(values, columns=POINTS)))
    return pd.concat(rows, ignore_index=True)


@pytest.fixture(scope="module")
def model():
    return train_classifier(customers(), group="id")


@pytest.mark.parametrize("method", list(METHODS))
def test_each_method_learns_and_survives_saving(tmp_path, method):
    options = {"steps": 80, "balance": "weights"} if "cnn" in method else {}
    train_classifier(customers(each=(6, 6, 3), days=5), method=method, group="id", **options).save(
        tmp_path / "m"
    )
    unseen = customers(1, days=3)
    answers = classify(unseen.drop(columns="label"), tmp_path / "m")
    assert (answers["label"] == unseen["label"]).mean() > 0.9
    assert answers["confidence"].between(1 / 3, 1).all()
    pd.testing.assert_frame_equal(
        classify(unseen.iloc[[40]], tmp_path / "m"), answers.iloc[[40]], atol=1e-4
    )


def test_a_customer_gets_one_label_from_many_days_or_few(model):
    assert "customer_votes" in model.card.settings
    for days in (14, 2):
        unseen = customers(1, days=days).sample(frac=1, random_state=0)
        answers, truth = classify(unseen, model, group="ID"), unseen.drop_duplicates("id")
        assert (
            answers[["id", "label"]].to_numpy().tolist()
            == truth[["id", "label"]].to_numpy().tolist()
        )
        assert (answers["curves"] == days).all()


def test_size_and_weekends_tell_apart_what_shape_cannot():
    def alike(seed):
        curves = customers(seed, peaks=dict.fromkeys(("usual", "large", "closed"), (12,)))
        curves.loc[curves["label"] == "large", POINTS] *= 300
        curves.loc[
            (curves["label"] == "closed") & (curves["date"].dt.day_of_week > 4), POINTS[8:17]
        ] *= 0.3
        return curves

    def recall(**options):
        trained = train_classifier(alike(0), group="id", **options)
        return wattprint.evaluate_classifier(alike(1), trained, group="id").by_class["recall"]

    assert recall().mean() > 0.8
    assert recall(without="size")[["usual", "large"]].mean() < 0.75


def test_confidence_is_calibrated_on_unseen_customers():
    # Each customer is easy to recognise, so a leak between folds would score nearly 1.
    curves = customers(each=(20, 20), days=7, noise=0.02)
    curves["label"] = np.random.default_rng(0).permutation(["a", "b"] * 20)[
        curves["id"].astype(int)
    ]
    trained = train_classifier(curves, group="id")
    assert trained.card.scores["accuracy"] < 0.75
    assert classify(customers(1, noise=0.02), trained, group="id")["confidence"].mean() < 0.75


def test_the_default_lifts_a_rare_class():
    peaks = {"common": [12], "other": [20], "rare": [13]}
    curves, unseen = (
        customers(seed, each, days=1, noise=0.3, peaks=peaks)
        for seed, each in ((0, (200, 200, 10)), (1, (100,) * 3))
    )
    plain, lifted = (
        wattprint.evaluate_classifier(unseen, train_classifier(curves, **options))
        for options in ({"balance": "none"}, {})
    )
    assert lifted.by_class.loc["rare", "recall"] > plain.by_class.loc["rare", "recall"] + 0.1
    assert lifted.scores["macro_f1"] > plain.scores["macro_f1"]


def test_balancing_never_sees_the_held_out_curves(monkeypatch):
    seen, resample = [], TrainingSet._resampled
    monkeypatch.setattr(
        TrainingSet,
        "_resampled",
        lambda self, shapes: seen.append(set(self.groups)) or resample(self, shapes),
    )
    trained = train_classifier(
        customers(each=(8, 8, 4), days=3), group="id", method="svm", balance="smote"
    )
    assert [len(groups) for groups in seen] == [16, 20]
    assert "Scored on 4 values of 'id'" in trained.card.scores["protocol"]


@pytest.mark.parametrize(("name", "tolerance"), [("VAESampler", 0.1), ("GANSampler", 0.3)])
def test_the_samplers_follow_the_small_class_and_fit_a_pipeline(name, tolerance):
    curves = customers(each=(60, 20), days=1)
    values = curves[POINTS].div(curves[POINTS].max(axis=1), axis=0)
    sampler = getattr(wattprint, name)(steps=200, random_state=0)
    grown, labels = sampler.fit_resample(values, curves["label"])
    assert labels.value_counts().tolist() == [60, 60]
    pd.testing.assert_frame_equal(grown.iloc[:80], values)
    assert (grown.iloc[80:].mean() - values.iloc[60:].mean()).abs().max() < tolerance
    assert len(grown.drop_duplicates()) == 120
    pipeline = make_pipeline(sampler.set_params(steps=5), LogisticRegression())
    assert pipeline.fit(values, curves["label"]).score(values, curves["label"]) == 1


def test_a_recurrence_plot_worked_by_hand():
    curve = np.array([10, 12, 14, 10, 12])
    half, more = 0.5**0.5, 1.25**0.5
    expected = [
        [0, half, more, 0],
        [half, 0, more, half],
        [more, more, 0, more],
        [0, half, more, 0],
    ]
    np.testing.assert_allclose(
        recurrence_plots(curve, dimension=2, delay=1)[0], expected, atol=1e-6
    )
    np.testing.assert_array_equal(
        recurrence_plots(curve, dimension=2, delay=1, threshold=0.8)[0], np.less(expected, 0.8)
    )
    assert recurrence_plots(np.arange(48)).shape == (1, 42, 42)


def test_patterns_equal_plain_convolution():
    curves = np.random.default_rng(0).normal(size=(3, 12)).astype(np.float32)
    features = pattern_features(curves, np.full((2, 1, 84), 0.5, np.float32))
    responses = np.array(
        [[np.correlate(curve, kernel, "same") for kernel in _KERNELS] for curve in curves]
    )
    np.testing.assert_allclose(
        features[:, :168] ** 2, np.c_[(responses > 0.5).mean(2), responses.max(2)], atol=1e-5
    )


def test_a_forests_graph_answers_as_the_forest_does():
    rng = np.random.default_rng(0)
    rows, classes = rng.normal(size=(300, 5)).astype(np.float32), rng.choice([0, 1, 3], 300)
    forest = ExtraTreesClassifier(10, min_samples_leaf=3, random_state=0).fit(
        rows[:200], classes[:200]
    )
    np.testing.assert_allclose(
        Graph(forest_graph(forest, 4))(rows)[0][:, [0, 1, 3]], forest.predict_proba(rows), atol=1e-6
    )


def test_unusable_days_keep_their_rows_and_are_counted(model):
    curves = customers(1, days=1)
    curves.loc[1, POINTS], curves.loc[2, POINTS], curves.loc[3, POINTS] = 0, 2.5, np.nan
    with pytest.warns(UserWarning) as caught:
        answers = classify(curves, model)
    assert [str(one.message)[:13] for one in caught] == ["1 curves lack", "2 curves are "]
    assert answers["note"][:5].tolist() == [
        "",
        "the day is flat",
        "the day is flat",
        "too many points are missing",
        "",
    ]
    assert (answers["label"] == "unknown").sum() == 3
    with pytest.warns(UserWarning):
        assert classify(curves, model, group="id")["note"][1] == "it has no usable curve"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda curves: curves.drop(columns=POINTS[12:]), "12 points and the model's have 24"),
        (lambda curves: curves.drop(columns="date"), 'without="date"'),
        (lambda curves: curves.assign(**(curves[POINTS] * 1000)), "same unit"),
    ],
)
def test_curves_unlike_the_models_are_refused(model, change, cause):
    with pytest.raises(WattprintError, match=cause):
        classify(change(customers(1)), model)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda curves: curves.assign(label="a"), {}, "have 1 labels"),
        (
            lambda curves: curves.assign(label=["lone", *curves["label"][1:]]),
            {},
            "'lone' has one curve",
        ),
        (lambda curves: curves.assign(**dict.fromkeys(POINTS, 0.0)), {}, "Every curve is flat"),
        (lambda curves: curves, {"method": "rp-cnn", "delay": 12}, "do not fit in 24 points"),
        (lambda curves: curves, {"delay": 2}, 'is for method="rp-cnn"'),
        (lambda curves: curves, {"names": {"x": "y"}}, "No curve has the label 'x'"),
    ],
)
def test_unusable_training_is_refused(change, options, cause):
    with pytest.raises(WattprintError, match=cause):
        train_classifier(change(customers()), **options)


def test_two_curves_a_class_are_enough():
    assert (
        classify(customers(1, days=1), train_classifier(customers(each=(2, 2, 2), days=1)))[
            "label"
        ].nunique()
        == 3
    )


def test_the_commands_without_pytorch(run, refused, model, tmp_path, open_page):
    model.save(tmp_path / "model")
    unseen = customers(1)
    unseen.to_csv(tmp_path / "a.csv", index=False, sep=";", decimal=",")
    script = "import sys; sys.modules['torch'] = None; from wattprint.cli import main; main()"
    command = [
        "classify",
        tmp_path / "a.csv",
        "--model",
        tmp_path / "model",
        "--out",
        tmp_path / "labels.csv",
    ]
    subprocess.run([sys.executable, "-c", script, *command], check=True)
    labels = pd.read_csv(tmp_path / "labels.csv", dtype=str, keep_default_na=False)
    assert labels[["id", "date", "label"]].equals(unseen[["id", "date", "label"]].astype(str))
    assert run(*command, "--group", "id", "--report", tmp_path / "page").returncode == 0
    assert pd.read_csv(tmp_path / "labels.csv", dtype=str).columns.tolist() == [
        "id",
        "label",
        "confidence",
        "note",
        "curves",
    ]
    assert "<b>Ofen" in open_page(tmp_path / "page" / "report.html").inner_text("main")
    assert "was not written by Wattprint" in refused(*command[:-1], tmp_path / "a.csv")
    assert (
        "accuracy 1.000"
        in run(
            "evaluate",
            tmp_path / "a.csv",
            "--model",
            tmp_path / "model",
            "--out",
            tmp_path / "scores",
        ).stdout
    )


def test_from_no_labels_to_a_named_model_and_its_report(run, tmp_path, open_page):
    curves = customers(each=(12, 8, 4), days=7)
    curves.drop(columns="label").to_parquet(tmp_path / "a.parquet")
    assert (
        run(
            "cluster", tmp_path / "a.parquet", "--group", "id", "--out", tmp_path / "shapes"
        ).returncode
        == 0
    )
    found = pd.read_csv(tmp_path / "shapes" / "labels.csv")["label"]
    assert (
        found.tolist()
        == curves["label"]
        .map(dict(zip(PEAKS, ("shape_1", "shape_2", "shape_3"), strict=True)))
        .tolist()
    )

    options = ("--name", "shape_3=bakery", "--balance", "smote", "--report", tmp_path / "page")
    run(
        "train",
        "classifier",
        tmp_path / "shapes" / "curves.parquet",
        "--out",
        tmp_path / "model",
        *options,
    )
    assert wattprint.load_model(tmp_path / "model").card.classes == ["bakery", "shape_1", "shape_2"]
    page = open_page(tmp_path / "page" / "report.html", width=360)
    assert "bakery\tof 28\t100%" in page.inner_text("#recall")
    assert "56 curves were generated" in page.inner_text("main")
    assert np.argmax(page.evaluate("document.getElementById('band2').data[2].y")) == 13
    assert len(page.evaluate("document.getElementById('plot0').data[0].z")) == 18
    real, made = page.evaluate(
        "document.getElementById('cumulative0').data.map((trace) => trace.x)"
    )
    assert np.abs(np.subtract(real, made)).max() < 0.1
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_labels_that_differ_only_in_case_are_pointed_out(model):
    curves = customers(1, (2, 2), 3, peaks={"NA": [8], "na": [19]})
    with pytest.warns(match="'NA' and 'na' are learnt as two"):
        train_classifier(curves, method="svm")
    assert "no label 'na'" in wattprint.evaluate_classifier(curves, model).warnings[0]


def test_the_estimator_fits_a_pipeline_and_keeps_the_labels_type():
    curves = customers(each=(4, 4, 4), days=3)
    values = curves[POINTS].to_numpy()
    # As text, 10 would sort before 9.
    labels = curves["label"].map(dict(zip(PEAKS, (10, 9, 100), strict=True))).to_numpy()
    pipeline = make_pipeline(FunctionTransformer(np.sqrt), CurveClassifier(method="svm"))
    assert cross_val_score(pipeline, values, labels, cv=2).mean() > 0.8
    fitted = pipeline.fit(values, labels, curveclassifier__groups=curves["id"])[-1]
    assert fitted.classes_.tolist() == [9, 10, 100]
    assert "whole values" in fitted.model_.card.scores["protocol"]
    probabilities = pipeline.predict_proba(values)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1, atol=1e-6)
    answers = classify(np.sqrt(curves[POINTS]), fitted.model_)
    np.testing.assert_allclose(probabilities.max(axis=1), answers["confidence"], atol=1e-6)
    assert pipeline.predict(values).astype(str).tolist() == answers["label"].tolist()
    with pytest.warns(match="1 curves are flat"):
        np.testing.assert_allclose(fitted.predict_proba(np.ones((1, 24))), 1 / 3)


@pytest.mark.parametrize("order", [POINTS[::-1], POINTS[6:] + POINTS[:6]])
def test_reordered_columns_are_read_by_name(order, tmp_path):
    curves = customers(each=(4, 4, 4), days=3)
    train_classifier(curves, method="svm").save(tmp_path / "model")
    model = wattprint.load_model(tmp_path / "model")
    reordered = curves[[*order, *curves.columns.drop(POINTS)]]
    for group in (None, "id"):
        pd.testing.assert_frame_equal(
            classify(reordered, model, group=group), classify(curves, model, group=group)
        )
    reordered.to_csv(tmp_path / "curves.csv", index=False)
    from_file = classify(wattprint.read_curves(tmp_path / "curves.csv"), model)
    assert from_file["label"].tolist() == classify(curves, model)["label"].tolist()


@pytest.mark.parametrize("names", [POINTS, HOURS])
@pytest.mark.parametrize(
    ("estimator", "method"), [("CurveClassifier", "svm"), ("ApplianceIdentifier", "kelm")]
)
def test_both_estimators_hold_to_the_columns_that_they_saw(estimator, method, names):
    curves = customers(each=(4, 4, 4), days=3)
    table = curves[POINTS].set_axis(names, axis=1)
    fitted = getattr(wattprint, estimator)(method, random_state=np.random.RandomState(0))
    fitted.fit(table, curves["label"])
    assert fitted.n_features_in_ == 24
    with pytest.raises(ValueError, match="same order"):
        fitted.predict(table.iloc[:, ::-1])
    with pytest.warns(match="feature names"):
        assert fitted.predict(table.to_numpy()).tolist() == fitted.predict(table).tolist()


def test_too_few_points_are_counted():
    with pytest.raises(WattprintError, match="`X` has 3 columns; give curves of 8"):
        CurveClassifier("svm").fit(np.eye(6, 3), [0, 1] * 3)


@pytest.mark.parametrize("method", ["ensemble", "svm"])
def test_the_splitter_is_the_users(method):
    curves = customers(days=7)
    splitter = GroupShuffleSplit(2, test_size=5, random_state=0)
    trained = train_classifier(curves, group="id", method=method, splitter=splitter)
    assert trained.card.scores["protocol"] == (
        "Scored on 10 values of 'id' that it had not seen, split by GroupShuffleSplit."
    )
    assert trained.validation.scores["accuracy"] > 0.7


@pytest.mark.filterwarnings("ignore:The groups parameter")
def test_a_splitter_that_parts_a_customers_days_is_refused():
    with pytest.raises(WattprintError, match="on both sides"):
        train_classifier(customers(), group="id", splitter=KFold(shuffle=True, random_state=0))


def test_python_writes_every_file_from_a_plain_table(model, tmp_path):
    curves = customers(1, days=2)
    curves.index = np.zeros(len(curves), int)
    answers = classify(curves, model)
    results.write_labels(answers, curves, tmp_path / "labels.csv")
    written = pd.read_csv(tmp_path / "labels.csv", dtype=str, keep_default_na=False)
    assert written["id"].tolist() == curves["id"].tolist()
    assert written["label"].tolist() == answers["label"].tolist()
    with pytest.raises(WattprintError, match="different rows"):
        results.write_labels(answers[1:], curves, tmp_path / "labels.csv")

    by_customer = classify(curves, model, group="id").iloc[::-1]
    shapes = wattprint.cluster_curves(curves, clusters=3)
    scores = wattprint.evaluate_classifier(curves, model)
    summaries = [
        results.write_labels_report(by_customer, curves, tmp_path / "a", group="id"),
        results.write_clusters(shapes, curves, tmp_path / "b"),
        results.write_classifier_evaluation(scores, curves, tmp_path / "c"),
    ]
    assert [sum(summary["labels"].values()) for summary in summaries] == [48, 48, 48]
    assert results.write_classifier_report(model, customers(), tmp_path / "d")["curves"] == 336


def test_a_model_that_lacks_a_part_gets_a_sentence(model):
    arrays = {name: array for name, array in model.arrays.items() if name != "curve.kernel.mean"}
    with pytest.raises(WattprintError, match="copy or train it again"):
        classify(customers(1, days=1), replace(model, arrays=arrays))


def test_scores_show_a_label_as_text_in_a_notebook(model):
    assert "&lt;b&gt;Ofen" in model.validation._repr_html_()
    assert len(repr(model.validation)) < 100
