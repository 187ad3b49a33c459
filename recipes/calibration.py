"""What the shipped networks need beside their weights, derived on homes that the folds lacked."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import expit, logit

from recipes.held_out import HeldOutHome, mixed_homes, recorded_homes
from wattprint.disaggregation.features.fine import SLOT_S
from wattprint.disaggregation.inputs.appliances import LARGE, STANDARD
from wattprint.disaggregation.methods.base import Estimate, Estimator
from wattprint.disaggregation.methods.chunks import plan_chunks, run_chunks
from wattprint.disaggregation.methods.presence import BLOCK_DAYS, STATISTICS, block_statistics
from wattprint.disaggregation.profile.survey import estimate_home, survey
from wattprint.timeseries.timeline import resample

# To be named at a period, a part's totals must be this near the truth in unseen homes, and
# subtracting it from the meter must leave no more than this share of its credit.
MOST_MONTHLY_ERROR = 0.35
MOST_CREDIT_LEFT = 0.1
# A part may need more than even odds of being there, for an absent one to get no credit.
LEAST_PRESENCE = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95)

_BLOCKS_DAYS = (1, 3, 7, 14, 20)
_BLOCKS_OF_A_LENGTH = 4
# The share of homes taken to have each appliance, before their meter is seen.
_PRIOR = dict.fromkeys(STANDARD, 0.7) | dict.fromkeys(LARGE, 0.45)
_ON_PROBABILITIES = np.arange(0.2, 0.81, 0.05).round(2)
_LONG_DAYS = 20
_SHORT_DAYS = 2
# In logits: how far a limit stays below the least presence of a part that is there.
_MARGIN = 0.5
# More of these must never make an appliance less likely.
_EVIDENCE = ("score", "sure_power", "sure_time", "sure_days")
# The blocks of a home say much the same, so they count as about this many examples in all.
_EFFECTIVE_EXAMPLES = 300

Reading = Callable[[HeldOutHome], HeldOutHome]
"""A home as one kind of meter would read it."""


class Verdict(NamedTuple):
    """Medians over the held-out homes that have the part."""

    monthly_error: float
    credit_left: float

    @property
    def passes(self) -> bool:
        return self.monthly_error <= MOST_MONTHLY_ERROR and self.credit_left <= MOST_CREDIT_LEFT


def _run(
    estimator: Estimator, home: HeldOutHome, level_w: dict[str, float]
) -> tuple[dict[str, np.ndarray], Estimate]:
    """The truth by class and the estimate, over the estimator's measured slots."""
    meter = home.meter
    names = [appliance.name for appliance in estimator.appliances]
    levels_w = np.array([level_w.get(name, np.nan) for name in names])
    grids = plan_chunks(meter, estimator.chunk_slots, estimator.slot_s)
    chunks = list(run_chunks(estimator, meter, grids, levels_w))
    measured = ~np.isnan(np.concatenate([chunk.meter_w for chunk in chunks]))
    truth_w = {}
    for name in home.table.columns.intersection(names):
        power_w = home.table[name].to_numpy(float)
        parts_w = [meter.timeline.mean(power_w, grid) for grid in grids]
        truth_w[name] = np.concatenate(parts_w)[measured]
    parts = np.concatenate([chunk.estimate for chunk in chunks], axis=-1)
    return truth_w, Estimate(*parts.compress(measured, axis=-1))


def _shown(estimator: Estimator, period_s: float) -> dict[str, int]:
    """The row of each appliance that the estimator names at this period."""
    rows = np.flatnonzero(estimator.resolves(period_s))
    return {estimator.appliances[row].name: row for row in rows}


def presence_weights(
    estimators: dict[str, Estimator], readings: list[Reading]
) -> dict[str, dict[str, float]]:
    """Each appliance's logistic model, from blocks of a day or more with it and without it."""
    examples = []
    for fold, estimator in estimators.items():
        for home in _presence_homes(fold, readings):
            examples += _examples(estimator, home)
    table = pd.DataFrame(examples, columns=["name", "recorded", "present", "weight", *STATISTICS])
    return {str(name): _fit_presence(str(name), rows) for name, rows in table.groupby("name")}


def _presence_homes(fold: str, readings: list[Reading]) -> Iterator[HeldOutHome]:
    for home in recorded_homes(fold):
        # Few homes meter all their cold appliances, so subtraction does not make one without any.
        subtracted = [name for name in home.running() if name != "fridge"]
        for reading in readings:
            read = reading(home)
            yield read
            yield from map(read.without, subtracted)
    for count, home in enumerate(mixed_homes(fold)):
        yield readings[count % len(readings)](home)


def _examples(estimator: Estimator, home: HeldOutHome) -> Iterator[list]:
    truth_w, estimate = _run(estimator, home, {})
    period_s = home.meter.output_step_s
    slots = estimate.confidence.shape[1]
    rows = _shown(estimator, period_s)
    lengths = {min(days * 86_400 // estimator.slot_s, slots) for days in _BLOCKS_DAYS}
    for length in sorted(lengths):
        count = min(slots // length, _BLOCKS_OF_A_LENGTH)
        for start in np.linspace(0, slots - length, count).astype(int):
            block = slice(start, start + length)
            statistics = block_statistics(
                estimate.confidence[:, block],
                estimate.running_w[:, block],
                estimator.slot_s,
                period_s,
            )
            for name in rows.keys() & truth_w.keys():
                power_w = truth_w[name][block]
                ran = (power_w >= estimator.on_w[rows[name]]).sum() > 1
                if ran or np.isnan(power_w).mean() < 0.005:
                    yield [name, home.name is not None, ran, 1 / count, *statistics[rows[name]]]


def _fit_presence(name: str, rows: pd.DataFrame) -> dict[str, float]:
    """Recorded and mixed homes weigh the same, and each answer by its prior."""
    share = rows["weight"] / rows.groupby(["recorded", "present"])["weight"].transform("sum")
    share /= share.groupby(rows["present"]).transform("sum")
    present = rows["present"].to_numpy(float)
    weight = share.to_numpy() * np.where(present, _PRIOR[name], 1 - _PRIOR[name])
    statistics = rows[list(STATISTICS)].to_numpy()
    penalty = statistics.var(axis=0) / _EFFECTIVE_EXAMPLES

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits = statistics @ weights
        loss = weight @ (np.logaddexp(0, logits) - present * logits) + penalty @ weights**2 / 2
        return loss, (weight * (expit(logits) - present)) @ statistics + penalty * weights

    bounds = [(0 if key in _EVIDENCE else None, None) for key in STATISTICS]
    fitted = minimize(loss_and_gradient, np.zeros(len(STATISTICS)), jac=True, bounds=bounds)
    return dict(zip(STATISTICS, fitted.x.round(3).tolist(), strict=True))


def on_probabilities(estimators: dict[str, Estimator], reading: Reading) -> dict[str, float]:
    """The probability from which to call each appliance on, for the best F1 of state and energy.

    Coarse readings give totals rather than runs, so there the totals' error counts instead of the
    state. Recorded homes decide it for the first five; for the large loads, mixed ones help.
    """
    tallies: dict[str, np.ndarray] = defaultdict(lambda: np.zeros((5, len(_ON_PROBABILITIES))))
    for fold, estimator in estimators.items():
        names = [appliance.name for appliance in estimator.appliances]
        for home in [*recorded_homes(fold), *mixed_homes(fold)[::3]]:
            read = reading(home)
            meter = read.meter
            truth_w, estimate = _run(estimator, read, survey(estimator, meter, has=names).level_w)
            rows = _shown(estimator, meter.output_step_s)
            for name in rows.keys() & set(home.running()):
                if home.name or name in LARGE:
                    tally = _tally(estimate, rows[name], truth_w[name], estimator.on_w[rows[name]])
                    tallies[name] += tally / home.days**0.7
    is_coarse = any(estimator.slot_s > SLOT_S for estimator in estimators.values())
    best = {}
    for name, (right, both, right_w, both_w, error_w) in tallies.items():
        merit = right_w / both_w + (-error_w / both_w if is_coarse else right / both)
        best[name] = float(_ON_PROBABILITIES[np.argmax(merit)])
    return best


def _tally(estimate: Estimate, row: int, truth_w: np.ndarray, on_w: float) -> np.ndarray:
    """At each probability: slots on in both and in each, likewise power, and the total's error."""
    known = ~np.isnan(truth_w)
    truth_w = truth_w[known]
    truly_on = truth_w >= on_w
    on = estimate.confidence[row, known] >= _ON_PROBABILITIES[:, None]
    power_w = on * estimate.running_w[row, known]
    return np.array(
        [
            (on & truly_on).sum(axis=1),
            on.sum(axis=1) + truly_on.sum(),
            np.minimum(power_w, truth_w).sum(axis=1),
            power_w.sum(axis=1) + truth_w.sum(),
            np.abs(power_w.sum(axis=1) - truth_w.sum()),
        ]
    )


def energies(
    estimators: dict[str, Estimator],
    reading: Reading,
    names: Collection[str],
    *,
    mixed: bool = True,
) -> pd.DataFrame:
    """A row for each of these parts in each home that has it and was recorded for weeks."""
    rows = []
    for fold, estimator in estimators.items():
        for home in [*recorded_homes(fold), *(mixed_homes(fold)[::3] if mixed else [])]:
            wanted = [one for one in home.running() if one in names]
            if home.name == "ideal_65":  # its plugs report too seldom to be subtracted
                wanted = [one for one in wanted if one in LARGE]
            if wanted and (home.name is None or home.days > _LONG_DAYS):
                rows += _energies(estimator, reading(home), wanted)
    return pd.DataFrame(rows)


def _energies(estimator: Estimator, home: HeldOutHome, names: list[str]) -> Iterator[dict]:
    """The truth, monthly errors and credit if it is not ruled out, with it and once subtracted."""
    everything = [appliance.name for appliance in estimator.appliances]
    estimate_w = estimate_home(estimator, home.meter, has=everything)
    presence = survey(estimator, home.meter).presence
    for name in names:
        without = home.without(name).meter
        columns = {
            "truth": resample(home.table[name], estimator.slot_s),
            "credit": estimate_w[name],
            "left": estimate_home(estimator, without, has=everything)[name],
        }
        both = pd.DataFrame(columns).dropna()
        months = both.groupby([both.index.year, both.index.month]).sum()
        yield {
            "name": name,
            "group": (home.name or "mixed").removesuffix("_8s"),
            **months.sum(),
            "error": (months["credit"] - months["truth"]).abs().sum(),
            "presence": presence[name],
            "presence_without": survey(estimator, without).presence[name],
        }


def verdicts(table: pd.DataFrame, least_presence: float = 0.5) -> dict[str, Verdict]:
    """How the parts in a table of ``energies`` fare. The mixed homes count as one."""
    found = table["presence"] >= least_presence
    table = table.assign(
        error=table["error"].where(found, table["truth"]),
        credit=table["credit"] * found,
        left=table["left"] * (table["presence_without"] >= least_presence),
    )
    sums = table.groupby(["name", "group"]).sum()
    errors = (sums["error"] / sums["truth"]).groupby("name").median()
    left = (sums["left"] / (sums["credit"] + 1e-9)).groupby("name").median()
    return {name: Verdict(float(errors[name]), float(left[name])) for name in errors.index}


def with_limits(estimators: dict[str, Estimator]) -> list[dict[str, float]]:
    """The fine network's presence weights, moved so that even odds decide as they should.

    Over a fortnight, the limit is the least at which subtraction removes a part's credit, but never
    near to losing it in a recorded home. Over two days, it keeps the part in every short home.
    """
    first = next(iter(estimators.values()))
    names = [appliance.name for appliance in first.appliances]
    long = energies(estimators, lambda home: home, names, mixed=False)
    short = defaultdict(list)
    for fold, estimator in estimators.items():
        for home in recorded_homes(fold):
            if home.days <= _SHORT_DAYS:
                presence = survey(estimator, home.meter).presence
                for name in STANDARD.keys() & set(home.running()):
                    short[name].append(logit(presence[name]) - _MARGIN)

    moved = []
    for name, weights in zip(names, first.presence or [], strict=True):
        own = long[long["name"] == name]
        lowest = logit(own["presence"].min())  # NaN for a part that no recorded home has
        safe = [limit for limit in LEAST_PRESENCE if logit(limit) <= lowest - _MARGIN]
        enough = [one for one in safe if verdicts(own, one)[name].credit_left <= MOST_CREDIT_LEFT]
        limit = min(enough, default=max(safe, default=0.5))
        logits = [logit(limit), min([0, *short[name]])]
        slope, intercept = np.polyfit([BLOCK_DAYS**-0.5, _SHORT_DAYS**-0.5], logits, 1)
        changes = {"bias": intercept, "brevity": slope}
        moved.append(
            {key: round(float(one - changes.get(key, 0)), 3) for key, one in weights.items()}
        )
    return moved
