"""The image networks and fusion: ``python -m benchmarks.deep_identification PART``."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from safetensors.torch import save_file
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from torch.utils.flop_counter import FlopCounterMode

import wattprint
from benchmarks import waveform_sets
from benchmarks.common import best_seconds, main, print_table
from benchmarks.fusion_baselines import BASELINES, train_baseline
from recipes.shared_data import BUILD
from tests.references import draw_one_image, harm_of_removing
from wattprint.identification.methods.fusion import PARTS
from wattprint.identification.methods.table import METHODS
from wattprint.identification.networks.batches import LabelledWaveforms
from wattprint.identification.networks.image_networks import Backbone
from wattprint.identification.signal.encoding import Encoding
from wattprint.identification.signal.images import Scales
from wattprint.identification.signal.noise import paper_noise
from wattprint.identification.signal.waveforms import COLUMN, waveforms_of
from wattprint.ml.estimators.balancing import smote

Namer = Callable[[pd.DataFrame], np.ndarray]
Trainer = Callable[[pd.DataFrame, str | None], Namer]
_FUSION_STEPS = 600


def product(method: str, **options: Any) -> Trainer:
    def train(rows: pd.DataFrame, group: str | None) -> Namer:
        model = wattprint.train_identifier(rows, group=group, method=method, **options)
        return lambda unseen: wattprint.identify(unseen, model=model)["label"].to_numpy()

    return train


def baseline(name: str) -> Trainer:
    def train(rows: pd.DataFrame, group: str | None) -> Namer:
        names, classes = np.unique(rows["label"], return_inverse=True)
        answer = train_baseline(name, LabelledWaveforms(waveforms_of(rows), classes), _FUSION_STEPS)
        return lambda unseen: names[answer(waveforms_of(unseen))]

    return train


def classical(estimator: Any) -> Trainer:
    """Huan and others' baselines see the colour image's pixels, after SMOTE."""

    def train(rows: pd.DataFrame, group: str | None) -> Namer:
        encoding = Encoding.fit(waveforms_of(rows), "colour", 32)

        def pixels(table: pd.DataFrame) -> np.ndarray:
            return encoding.images(waveforms_of(table)).reshape(len(table), -1)

        names, classes = np.unique(rows["label"], return_inverse=True)
        estimator.fit(*smote(pixels(rows), classes, 0))
        return lambda unseen: names[estimator.predict(pixels(unseen))]

    return train


def _noisy(rows: pd.DataFrame, copies: int) -> pd.DataFrame:
    rows = pd.concat([rows] * copies, ignore_index=True)
    noisy = paper_noise(waveforms_of(rows), rows["label"].to_numpy(str), np.random.default_rng(0))
    return rows.assign(**{COLUMN: list(noisy.packed)})


def _by_session(trainers: dict[str, Trainer]) -> None:
    events = waveform_sets.tabanelli()
    mixtures = waveform_sets.tabanelli_mixtures()

    def row(name: str) -> list[str]:
        right = np.zeros(3)
        seconds = []
        for session, own in events.groupby("session"):
            started = time.perf_counter()
            answer = trainers[name](events[events["session"] != session], "session")
            seconds.append(time.perf_counter() - started)
            tests = (own, _noisy(own, 20), mixtures[mixtures["session"] == session])
            right += [(answer(rows) == rows["label"]).sum() for rows in tests]
        shares = right / [len(events), 20 * len(events), len(mixtures)]
        return [name, *(f"{share:.1%}" for share in shares), f"{np.median(seconds):.1f}"]

    print(f"{len(events)} events; {len(mixtures)} found in {mixtures.attrs['sums']} mixtures")
    print_table(
        ["Tabanelli", "Alone", "With noise", "In mixtures", "Training (s)"], map(row, trainers)
    )


def _fusions() -> dict[str, Trainer]:
    fusion = partial(product, "fusion", steps=_FUSION_STEPS)
    return {
        "fusion": fusion(),
        **{f"without {part}": fusion(without=[part]) for part in PARTS},
        **{name: baseline(name) for name in BASELINES},
    }


def sessions() -> None:
    """Fusion, its ablations and its baselines, with each recording session left out in turn."""
    _by_session(_fusions())


def _untrained_resnet() -> Path:
    path = BUILD / "untrained_resnet18.safetensors"
    BUILD.mkdir(exist_ok=True)
    torch.manual_seed(0)
    save_file(Backbone(64, 3, 2, "resnet18", download=False).body.state_dict(), path)
    return path


def images(*chosen: str) -> None:
    """The image networks and their baselines, likewise. Any further words name the rows to run."""
    resnet = partial(product, "vi-alexnet", backbone="resnet18.a1_in1k", resolution=64, steps=150)
    trainers = {
        "vi-alexnet": product("vi-alexnet"),
        "vi-alexnet, short": product("vi-alexnet", steps=100),
        "vi-alexnet, short, continuous": product("vi-alexnet", steps=100, image="continuous"),
        "vi-alexnet, short, 32 cells": product("vi-alexnet", steps=100, resolution=32),
        "ResNet-18 from ImageNet": resnet(),
        "ResNet-18 from nothing": resnet(weights=_untrained_resnet()),
        "vi-cnn": product("vi-cnn"),
        "vi-cnn, short": product("vi-cnn", steps=400),
        **{
            f"vi-cnn, short, {image}": product("vi-cnn", steps=400, image=image)
            for image in ("grey", "continuous", "power")
        },
        **{
            f"vi-cnn, short, {size} cells": product("vi-cnn", steps=400, resolution=size)
            for size in (16, 64)
        },
        "k-NN": classical(KNeighborsClassifier(3)),
        "naive Bayes": classical(GaussianNB(var_smoothing=0.01)),
        "logistic regression": classical(LogisticRegression(max_iter=500)),
        "SVM": classical(SVC(C=10)),
        "decision tree": classical(DecisionTreeClassifier(random_state=0)),
        "random forest": classical(RandomForestClassifier(random_state=0)),
    }
    _by_session({name: one for name, one in trainers.items() if not chosen or name in chosen})


def brands() -> None:
    """Simulated: every brand of every type is held out once, in three folds."""
    events = waveform_sets.simulated()
    trainers = _fusions() | {"kelm": product("kelm")}

    def row(name: str) -> list[str]:
        right = np.zeros(2)
        for fold in range(3):
            unseen = events["brand"] % 3 == fold
            answer = trainers[name](events[~unseen], "brand")
            tests = (events[unseen], _noisy(events[unseen], 1))
            right += [(answer(rows) == rows["label"]).sum() for rows in tests]
        clean, noisy = (f"{count / len(events):.1%}" for count in right)
        return [name, clean, "" if name == "kelm" else noisy]

    print_table(["Simulated", "Unseen brands", "With noise"], map(row, trainers))


def few_shot() -> None:
    """Towers from Tabanelli, new types from a few records, scored on all their other records."""
    start = wattprint.train_identifier(waveform_sets.tabanelli(), group="session", method="fusion")
    trainers = {
        "fusion, towers frozen": product("fusion", start_from=start),
        "fusion, afresh": product("fusion", steps=_FUSION_STEPS),
        "recurrence graph CNN, afresh": baseline("recurrence graph CNN"),
        "kelm, afresh": product("kelm"),
    }
    cases = (("hfhad_c", 5), ("hfhad_c", 10), ("plaid_cycles", 5))

    def scores(train: Trainer, name: str, shots: int) -> Iterator[float]:
        records = waveform_sets.steady_records(name)
        for seed in range(3):
            shown = records.sample(frac=1, random_state=seed).groupby("label").head(shots)
            rest = records.drop(shown.index)
            yield (train(shown, None)(rest) == rest["label"]).mean()

    print_table(
        ["", *(f"{name}, {shots}" for name, shots in cases)],
        (
            [name, *(f"{np.mean(list(scores(train, *case))):.1%}" for case in cases)]
            for name, train in trainers.items()
        ),
    )


def explanations() -> None:
    """Fusion's size, and how far its confidence falls without the inputs that it ranks highest."""
    real = waveform_sets.tabanelli()
    simulated = waveform_sets.simulated()
    rows = []
    for name, events, unseen in (
        ("Tabanelli", real, real["session"] == real["session"].max()),
        ("Simulated", simulated, simulated["brand"] < 3),
    ):
        model = wattprint.train_identifier(events[~unseen], method="fusion")
        harm = harm_of_removing(model, events[unseen])
        rows.append([name, *(f"{top:.3f} / {random:.3f}" for top, random in harm.values())])
    print_table(["Highest / random", *harm], rows)

    network = METHODS[model.card.method].restore(model)
    inputs = torch.from_numpy(Encoding.of(model)(waveforms_of(events[:2])))

    def operations(count: int) -> int:
        with FlopCounterMode(display=False) as counter:
            network(inputs[:count])
        return counter.get_total_flops()

    print(f"{sum(p.numel() for p in network.parameters()):,} weights")
    print(f"{operations(2) - operations(1):,} multiplications and additions a sample")


def rasterising() -> None:
    seen = waveforms_of(waveform_sets.steady_records("hfhad_c"))
    scales = Scales.of(seen.voltage, seen.current)
    few = seen[::10]

    def row(style: str, size: int) -> list[str]:
        options = {"size": size, "style": style, "scales": scales}
        cycles = list(zip(few.voltage, few.current, strict=True))
        loop = best_seconds(lambda: [draw_one_image(*cycle, **options) for cycle in cycles]) / len(
            few
        )
        batch = best_seconds(
            partial(wattprint.rasterise, seen.voltage, seen.current, **options), 9
        ) / len(seen)
        return [
            f"{style}, {size}",
            f"{loop * 1e6:,.0f}",
            f"{batch * 1e6:.1f}",
            f"{loop / batch:.0f}",
        ]

    cases = (("grey", 32), ("continuous", 32), ("power", 32), ("colour", 32), ("colour", 128))
    print_table(["Image", "Loop (µs)", "Wattprint (µs)", "Ratio"], (row(*case) for case in cases))


if __name__ == "__main__":
    main(sessions, images, brands, few_shot, explanations, rasterising)
