"""What may be asked of an identifying network, and each method's defaults."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace

from wattprint.errors import WattprintError
from wattprint.identification.signal.images import SIZES, STYLES
from wattprint.io.tables.options import PathLike
from wattprint.models import Model

PARTS = ("image", "long-term", "attention", "metric", "enhancement")
# Each method's image, its resolution and the steps that it trains for.
_DEFAULTS = {
    "fusion": ("power", 32, 600),
    "vi-cnn": ("colour", 32, 1000),
    "vi-alexnet": ("colour", 128, 300),
}
_NEW_TYPE_STEPS = 400
_FEW_ROWS, _MOST_TIMES = 500, 5
_ONLY_FOR = {
    **dict.fromkeys(("without", "priors", "marks"), "fusion"),
    **dict.fromkeys(("backbone", "weights"), "vi-alexnet"),
}


@dataclass(frozen=True)
class NetworkOptions:
    """See :func:`wattprint.train_identifier`."""

    steps: int | None = None
    learning_rate: float | None = None
    image: str | None = None
    resolution: int | None = None
    backbone: str | None = None
    weights: PathLike | None = None
    without: Sequence[str] | None = None
    priors: PathLike | None = None
    marks: PathLike | None = None

    def given(self) -> list[str]:
        return [one.name for one in fields(self) if getattr(self, one.name) not in (None, [], ())]

    def settled(
        self, method: str, start: Model | None, rows: int, *, timed: bool
    ) -> "NetworkOptions":
        """These options checked, with defaults or the starting model's in the place of the rest."""
        for name in self.given():
            option = f"--{name.replace('_', '-')}"
            if start and name not in ("steps", "learning_rate"):
                raise WattprintError(f"--from keeps the model's towers as they are; drop {option}.")
            if _ONLY_FOR.get(name, method) != method:
                raise WattprintError(
                    f"{option} is for --method {_ONLY_FOR[name]}; drop one of them."
                )
            if name in ("steps", "learning_rate") and not 0 < getattr(self, name) < math.inf:
                raise WattprintError(
                    f"{option} cannot be {getattr(self, name)}; give a number above zero."
                )
        # More rows need more steps, and a user who names a time would have it used.
        times = _MOST_TIMES if timed else min(max(rows / _FEW_ROWS, 1), _MOST_TIMES)
        if start:
            kept = {
                name: start.card.settings[name]
                for name in ("image", "resolution", "backbone", "without")
            }
            return replace(self, steps=self.steps or round(times * _NEW_TYPE_STEPS), **kept)

        image, resolution, steps = _DEFAULTS[method]
        without = [self.without] if isinstance(self.without, str) else list(self.without or ())
        if set(without) - set(PARTS) or {"image", "long-term"} <= set(without):
            raise WattprintError(f"--without takes {', '.join(PARTS)}, and must leave one tower.")
        if (self.priors or self.marks) and "enhancement" in without:
            raise WattprintError(
                "Priors and marks act through enhancement; drop it from --without."
            )
        if self.image not in (None, *STYLES):
            raise WattprintError(
                f"--image cannot be {self.image!r}; use one of {', '.join(STYLES)}."
            )
        if self.resolution is not None and (
            self.resolution % 16 or not 0 < self.resolution <= SIZES[1]
        ):
            raise WattprintError(
                f"--resolution cannot be {self.resolution}; give a multiple of 16 up to {SIZES[1]}."
            )
        return replace(
            self,
            image=self.image or image,
            resolution=self.resolution or resolution,
            steps=self.steps or round(times * steps),
            without=without,
        )
