"""Classifying load curves: ``python -m benchmarks.curves PART``."""

import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import ks_2samp
from sklearn.metrics import f1_score, recall_score
from sklearn.model_selection import train_test_split

import wattprint
from benchmarks.common import main, print_table, run_process
from recipes.shared_data import DATA
from wattprint.classification.columns import split_curves
from wattprint.classification.features.days import Days
from wattprint.classification.features.shapes import unit_range
from wattprint.classification.methods.table import DEFAULT, METHODS
from wattprint.classification.methods.training_set import JOB, TrainingSet
from wattprint.metrics.splits import BlockedKFold
from wattprint.ml.validation import splits_of
from wattprint.models import Model

CURVES = DATA / "curves"
SEEDS = range(5)
_SHARING_DAYS = {"Office_Paige": "UnivClass_Peter", "Office_Shari": "Office_Sinead"}
_A_CLASS = 300
_ROWS = (
    *((DEFAULT, balance) for balance in ("none", "weights")),
    *(("rp-cnn", balance) for balance in ("none", "weights", "smote", "vae", "gan")),
    *((method, "vae") for method in ("cnn-1d", "svm", "xgboost")),
)


def _ucr(name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    if name == "ACSF1":  # it comes with aeon
        import aeon

        folder = Path(aeon.__file__).parent / "datasets" / "data" / name
        train, test = (
            wattprint.read_curves(folder / f"{name}_{part}.ts") for part in ("TRAIN", "TEST")
        )
        return train, test
    curves = wattprint.read_curves(CURVES / "ucr" / f"{name}.parquet")
    return curves[curves["split"] == "train"], curves[curves["split"] == "test"]


def _buildings(seed: int) -> tuple[pd.DataFrame, np.ndarray]:
    """All days, and five random folds of whole buildings."""
    curves = wattprint.read_curves(CURVES / "bdg1_daily.parquet")
    units = pd.factorize(curves["building_id"].astype(str).replace(_SHARING_DAYS))[0]
    return curves, np.random.default_rng(seed).permutation(units.max() + 1)[units] % 5


def _by_building(train: pd.DataFrame, test: pd.DataFrame, **options: object) -> pd.DataFrame:
    model = wattprint.train_classifier(train, group="building_id", **options)
    return wattprint.evaluate_classifier(test, model, group="building_id").answers


def buildings() -> None:
    """Every building is held out once, on folds that the design was not chosen on."""
    curves, folds = _buildings(100)
    answers = pd.concat(
        _by_building(curves[folds != fold], curves[folds == fold]) for fold in range(5)
    )
    right = answers["true"] == answers["label"]
    print(
        f"{len(answers)} buildings: accuracy {right.mean():.3f}, "
        f"macro-F1 {f1_score(answers['true'], answers['label'], average='macro'):.3f}"
    )
    bins = pd.cut(answers["confidence"], [0, 0.5, 0.7, 0.9, 1])
    print(
        pd.DataFrame({"stated": answers["confidence"], "right": right})
        .groupby(bins)
        .mean()
        .round(2)
    )


def ucr(*names: str) -> None:
    """Fit and predict on the official splits, beside aeon's MultiRocket-Hydra. Needs aeon."""
    from aeon.classification.convolution_based import MultiRocketHydraClassifier

    def ours(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
        return wattprint.classify(test, wattprint.train_classifier(train))["label"].to_numpy()

    def theirs(train: pd.DataFrame, test: pd.DataFrame) -> np.ndarray:
        seen, unseen = (split_curves(part)[1].values[:, None].copy() for part in (train, test))
        return (
            MultiRocketHydraClassifier(n_jobs=-1, random_state=0)
            .fit(seen, train["label"].to_numpy(str))
            .predict(unseen)
        )

    def timed(method: Callable, train: pd.DataFrame, test: pd.DataFrame) -> list[str]:
        started = time.perf_counter()
        right = method(train, test) == test["label"].to_numpy(str)
        return [f"{right.mean():.3f}", f"{time.perf_counter() - started:.1f}"]

    for method in (ours, theirs):  # imports and compilation are not timed
        method(*_ucr("ItalyPowerDemand"))
    print_table(
        ["", "Wattprint", "s", "MultiRocket-Hydra", "s"],
        (
            [name, *timed(ours, *_ucr(name)), *timed(theirs, *_ucr(name))]
            for name in names or ("ItalyPowerDemand", "PowerCons", "ACSF1", "ElectricDevices")
        ),
    )


def _answers(
    method: str,
    balance: str,
    training_set: TrainingSet,
    unseen: Days,
    grown: dict[str, TrainingSet],
) -> np.ndarray:
    """One fit, without the search and calibration. Each kind of balancing is done once for all."""
    chosen = METHODS[method]
    if chosen.uses_size_and_date:
        own = replace(training_set, balance=balance, sized=True)
        fitted = chosen.fit_validated(own, splits_of(own, BlockedKFold(3))).fitted
    else:
        if balance not in grown:
            grown[balance] = replace(
                training_set, days=training_set.days.undated(), balance=balance
            ).balanced()
        fitted = chosen.fit(grown[balance])
    score = chosen.load(Model.of(JOB, method, training_set.class_names, fitted))
    return score(unseen).argmax(axis=1)


def _cut_training_sets(
    name: str, shares: tuple[float, float]
) -> Iterator[tuple[TrainingSet, Days, np.ndarray, np.ndarray]]:
    """For each seed: 300 curves a class but for two cut classes, unseen curves, and their truth."""
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        if name == "bdg1_daily":
            curves, folds = _buildings(seed)
            train, test = curves[folds >= 2], curves[folds < 2]
        else:
            train, test = _ucr(name)
        names = np.unique(train["label"].to_numpy(str))
        cut = rng.permutation(len(names))[:2]
        sizes = np.full(len(names), _A_CLASS)
        sizes[cut] = np.multiply(shares, _A_CLASS)
        train = pd.concat(
            train[train["label"] == one].sample(size, random_state=seed).sort_index()
            for one, size in zip(names, sizes, strict=True)
        )
        test = test.groupby("label", observed=True).sample(_A_CLASS, random_state=seed)
        seen, truth = (names.searchsorted(part["label"].to_numpy(str)) for part in (train, test))
        groups = pd.factorize(train["building_id"])[0] if "building_id" in train else None
        yield (
            TrainingSet(split_curves(train)[1], seen, names.tolist(), groups, seed=seed),
            split_curves(test)[1],
            truth,
            cut,
        )


def imbalance(name: str) -> None:
    """The paper's imbalance and a harsh one, on ``bdg1_daily`` or ``ElectricDevices``."""
    cells: dict[tuple[str, str], list[str]] = {row: [] for row in _ROWS}
    for shares in ((0.5, 0.25), (0.05, 0.05)):
        scores = np.zeros((len(_ROWS), 2))
        distances = dict.fromkeys(("smote", "vae", "gan"), 0.0)
        for training_set, unseen, truth, cut in _cut_training_sets(name, shares):
            grown: dict[str, TrainingSet] = {}
            for place, row in enumerate(_ROWS):
                answers = _answers(*row, training_set, unseen, grown)
                scores[place] += (
                    recall_score(truth, answers, labels=cut, average="macro"),
                    f1_score(truth, answers, average="macro"),
                )
            for kind in distances:
                made = grown[kind].only(np.arange(len(training_set.days), len(grown[kind].days)))
                for one in cut:
                    both = (made.days.values[made.classes == one], unseen.values[truth == one])
                    distances[kind] += (
                        ks_2samp(
                            *(unit_range(v).ravel().round(2) for v in both), method="asymp"
                        ).statistic
                        / 2
                        / len(SEEDS)
                    )
        for row, (recall, f1) in zip(_ROWS, scores / len(SEEDS), strict=True):
            cells[row].append(f"{recall:.2f} / {f1:.2f}")
        print(
            shares,
            "distance of generated from unseen real points:",
            {k: round(float(v), 3) for k, v in distances.items()},
        )
    print_table([name, "Balance", "Half and quarter", "5%"], ([*row, *cells[row]] for row in _ROWS))


def rare() -> None:
    """The default as users run it, with two classes cut to 5%: of the buildings, or the series."""

    def building_cases() -> Iterator[tuple[pd.DataFrame, pd.DataFrame, np.ndarray]]:
        for seed in SEEDS:
            curves, folds = _buildings(seed)
            train = curves[folds >= 2]
            rng = np.random.default_rng(seed)
            cut = rng.permutation(np.unique(train["label"].to_numpy(str)))[:2]
            for one in cut:
                own = train.loc[train["label"] == one, "building_id"].unique().astype(str)
                train = train[
                    ~train["building_id"].isin(
                        rng.permutation(own)[max(2, round(0.05 * len(own))) :]
                    )
                ]
            yield train, curves[folds < 2], cut

    def device_cases() -> Iterator[tuple[pd.DataFrame, pd.DataFrame, np.ndarray]]:
        train, test = _ucr("ElectricDevices")
        for seed in SEEDS:
            rng = np.random.default_rng(seed)
            cut = rng.permutation(np.unique(train["label"].to_numpy(str)))[:2]
            yield train[~train["label"].isin(cut) | (rng.random(len(train)) < 0.05)], test, cut

    def row(name: str, cases: Iterator, **options: object) -> list[str]:
        scores = np.zeros((2, 2))
        for train, test, cut in cases:
            model = wattprint.train_classifier(train, **options)
            # Without balancing the same base estimators are fitted, and only these factors differ.
            lifts = {
                key: np.ones(len(array))
                for key, array in model.arrays.items()
                if key.endswith("lift")
            }
            for place, one in enumerate((replace(model, arrays=model.arrays | lifts), model)):
                answers = wattprint.evaluate_classifier(
                    test, one, group=options.get("group")
                ).answers
                both = answers["true"], answers["label"]
                scores[place] += (
                    recall_score(*both, labels=cut, average="macro"),
                    f1_score(*both, average="macro"),
                )
        return [name, *(f"{recall:.2f} / {f1:.2f}" for recall, f1 in scores / len(SEEDS))]

    cases = (
        ("bdg1_daily", building_cases(), {"group": "building_id", "minutes": 0.3}),
        ("ElectricDevices", device_cases(), {}),
    )
    print_table(
        ["Recall / macro-F1", "No balancing", "Default"],
        (row(name, one, **options) for name, one, options in cases),
    )


def keel() -> None:
    """The paper's three tables, each column scaled to the training part's range, split 3:2."""
    names = ("coil2000", "texture", "movement_libras")
    rows = [(method, "weights" if method == DEFAULT else "vae") for method in METHODS]
    scores = np.zeros((len(rows), len(names), 2))
    for column, name in enumerate(names):
        about, days = split_curves(wattprint.read_curves(CURVES / "keel" / f"{name}.parquet"))
        classes, labels = pd.factorize(about["label"])
        for seed in SEEDS:
            seen, unseen = train_test_split(
                np.arange(len(classes)), train_size=0.6, stratify=classes, random_state=seed
            )
            seen, unseen = seen[:1500], unseen[:1500]
            scaled = Days(
                (days.values - days.values[seen].min(axis=0))
                / (np.ptp(days.values[seen], axis=0) + 1e-6)
            )
            training_set = TrainingSet(scaled[seen], classes[seen], labels.tolist(), seed=seed)
            grown: dict[str, TrainingSet] = {}
            for place, row in enumerate(rows):
                answers = _answers(*row, training_set, scaled[unseen], grown)
                scores[place, column] += (
                    (answers == classes[unseen]).mean(),
                    f1_score(classes[unseen], answers, average="macro"),
                )
    cells = (
        [method, *(f"{a:.3f} / {f:.3f}" for a, f in one / len(SEEDS))]
        for (method, _), one in zip(rows, scores, strict=True)
    )
    print_table(["Accuracy / macro-F1", *names], cells)


def million() -> None:
    """The command on ElectricDevices' 96-point curves, repeated."""
    train, test = _ucr("ElectricDevices")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        wattprint.train_classifier(train).save(folder / "model")
        header, lines = (
            test.iloc[:5000].drop(columns="split").round(3).to_csv(index=False).split("\n", 1)
        )

        def row(count: int) -> list[str]:
            with (folder / "curves.csv").open("w") as file:
                file.writelines([header, "\n", *[lines] * (count // 5000)])
            command = (
                "classify",
                folder / "curves.csv",
                "--model",
                folder / "model",
                "--out",
                folder / "labels.csv",
            )
            seconds, megabytes = run_process(sys.executable, "-m", "wattprint", *command)
            return [f"{count:,}", f"{seconds:.1f}", f"{megabytes:.0f}"]

        print_table(["Curves", "Seconds", "Peak MB"], map(row, (10_000, 100_000, 1_000_000)))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(buildings, ucr, imbalance, rare, keel, million)
