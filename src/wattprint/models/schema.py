"""What ``card.json`` must hold. Pydantic is slow to import, so only reading a file imports this.

Entries that are read outside a method, as by the reports, have their types here. What else a
method keeps in the card is its own affair, under :func:`explaining_damage`.
"""

from collections.abc import Callable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator

from wattprint.errors import WattprintError

Name = Annotated[str, Field(min_length=1)]
NotNegative = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]


class _Entries(BaseModel):
    model_config = ConfigDict(strict=True, extra="allow")


class _Appliance(_Entries):
    on_w: NotNegative
    shortest_run_s: NotNegative = 0
    shortest_pause_s: NotNegative = 0
    continuous: bool = False


class _TaughtAppliance(_Appliance):
    name: Name
    runs: int


class _Settings(_Entries):
    appliances: dict[str, _Appliance] = {}
    taught: list[_TaughtAppliance] = []


class _TrainingRecord(_Entries):
    name: Any  # the user's own key for a home, which may be a number
    homes: list[str] = []
    day_marks: list[str] = []
    row_marks: list[str] = []


class _ApplianceScores(_Entries):
    __pydantic_extra__: dict[str, float | None]

    f1: Share | None = None


class _Scores(_Entries):
    protocol: str
    accuracy: Share = 0
    macro_f1: Share = 0
    appliances: dict[str, _ApplianceScores] = {}
    periods: dict[Annotated[str, Field(pattern=r"^[1-9][0-9]*$")], "_Scores"] = {}


class _StoredCard(_Entries):
    model_config = ConfigDict(extra="forbid")

    format_version: Annotated[int, Field(ge=1)]
    members: list[str]
    job: Name
    method: Name
    classes: list[str]
    inputs: dict[str, Any]
    settings: _Settings = _Settings()
    training_data: list[_TrainingRecord] = []
    scores: _Scores = _Scores(protocol="")

    @field_validator("scores", mode="wrap")
    @classmethod
    def _scored_or_empty(
        cls, scores: Any, check: Callable[[Any], Any], info: ValidationInfo
    ) -> Any:
        if scores == {}:
            return None
        checked = check(scores)
        if info.data.get("job") == "identify" and "accuracy" not in scores:
            raise ValueError("the accuracy is missing")
        return checked

    @field_validator("classes")
    @classmethod
    def _all_differ(cls, classes: list[str]) -> list[str]:
        if len(set(classes)) < len(classes):
            raise ValueError("a class is listed twice")
        return classes


def check_card(fields: dict[str, Any], source: str) -> None:
    """Refuse the contents of a ``card.json``, naming the first entry that is wrong."""
    try:
        _StoredCard.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        cause = "Input should be an object" if first["type"] == "model_type" else first["msg"]
        raise WattprintError(
            f"{source} has a damaged card (at {place!r}: {cause}); copy or train it again."
        ) from error
