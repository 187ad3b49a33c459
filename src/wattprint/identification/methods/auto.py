"""``auto``: whichever of several methods cross-validates best."""

import time
from collections.abc import Sequence

from wattprint.identification.methods.base import IdentificationMethod, Scorer
from wattprint.identification.methods.training_set import TrainingSet
from wattprint.metrics.splits import Split
from wattprint.ml.training import Validated
from wattprint.ml.validation import best_of, cross_validate, splits_of
from wattprint.models import Fitted, Model

# Cross-validation is noisy, so a later method must beat an earlier one's macro-F1 by this much.
_CLEAR_WIN = 0.02


class Auto(IdentificationMethod):
    """A trained model bears the winner's name, and so runs without this method."""

    name = "auto"

    def __init__(self, *candidates: IdentificationMethod) -> None:
        self.candidates = {method.name: method for method in candidates}

    def fit_validated(self, training_set: TrainingSet, splits: Sequence[Split], /) -> Validated:
        deadline = time.monotonic() + training_set.seconds / 2
        trials = {}
        for name, method in self.candidates.items():
            trials[name] = cross_validate(method, training_set, splits)
            if time.monotonic() > deadline:
                break
        best = list(trials)[best_of(list(trials.values()), margin=_CLEAR_WIN)]
        fitted = self.candidates[best].fit(training_set)
        scores = {name: held_out.overall() for name, held_out in trials.items()}
        return Validated(best, fitted, trials[best], details={"methods": scores})

    def fit(self, training_set: TrainingSet, /) -> Fitted:
        validated = self.fit_validated(training_set, splits_of(training_set, self.splitter))
        return validated.fitted.with_settings(chosen=validated.method)

    def load(self, model: Model, /) -> Scorer:
        return self.candidates[model.card.settings["chosen"]].load(model)
