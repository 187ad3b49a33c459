"""A model's card: what it is, what it learnt from and how well it did."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from typing import Any

_MOST_NAMED = 8


@dataclass(frozen=True, repr=False)
class Card:
    """What a model is, what it learnt from and how well it did.

    Attributes
    ----------
    job : str
        ``"disaggregate"``, ``"identify"`` or ``"classify"``.
    method : str
        The name of the method that made the model and runs it.
    classes : list of str
        Its appliances or labels.
    inputs, settings : dict
        What the method needs in order to run, such as columns and thresholds.
    training_data : list of dict
        A record for each data set or home: its name, any credit and licence, and fingerprints.
    scores : dict
        Held-out scores, with a ``protocol`` that says how they were taken.

    Examples
    --------
    >>> import wattprint
    >>> card = wattprint.load_model("default").card
    >>> card.job
    'disaggregate'
    >>> "kettle" in card.classes
    True
    """

    job: str
    method: str
    classes: list[str]
    inputs: dict[str, Any]
    settings: dict[str, Any] = field(default_factory=dict)
    training_data: list[dict[str, Any]] = field(default_factory=list)
    scores: dict[str, Any] = field(default_factory=dict)

    @property
    def taught(self) -> list[str]:
        """The names of the appliances that a user has taught it."""
        return [one["name"] for one in self.settings.get("taught", [])]

    def describe(self) -> str:
        """The job, the method and the first few classes, in a line."""
        names = list(dict.fromkeys([*self.classes, *self.taught]))
        return f"{self.job} by {self.method}: {_first_few(names) or 'no classes'}"

    def __repr__(self) -> str:
        return f"<Card to {self.describe()}>"

    def _repr_html_(self) -> str:
        sources = [str(record["name"]) for record in self.training_data if "name" in record]
        rows = {
            "Job": self.job,
            "Method": self.method,
            "Classes": ", ".join(self.classes),
            "Taught": ", ".join(self.taught),
            "Learnt from": _first_few(sources),
            **_headline_scores(self.scores),
            "Protocol": self.scores.get("protocol"),
        }
        cells = [
            f'<tr><th>{escape(title)}</th><td style="text-align: left">{escape(text)}</td></tr>'
            for title, text in rows.items()
            if text
        ]
        return f"<table>{''.join(cells)}</table>"


def _first_few(names: list[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _headline_scores(scores: Mapping[str, Any]) -> dict[str, str]:
    figures = {"Accuracy": scores.get("accuracy"), "Macro-F1": scores.get("macro_f1")}
    for name, own in scores.get("appliances", {}).items():
        figures[f"F1, {name}"] = own.get("f1")
    return {title: f"{value:.2f}" for title, value in figures.items() if value is not None}
