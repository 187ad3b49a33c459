"""A fleet's page: ownership, the spread of use, and the peak."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

from wattprint.reports.page import PALETTE, REST, render, title_of

_FAILURES_SHOWN = 20


def fleet_page(summary: Mapping[str, Any], failures: Sequence[tuple[str, str]]) -> str:
    """The page for a fleet's ``summary.json``, and its pairs of a meter and why it failed."""
    parts = [
        {"name": name, "title": title_of(name), "colour": colour, **part} | REST.get(name, {})
        for (name, part), colour in zip(summary["parts"].items(), cycle(PALETTE))
    ]
    return render(
        "fleet.html", summary=summary, parts=parts, failures=failures[:_FAILURES_SHOWN], data=parts
    )
