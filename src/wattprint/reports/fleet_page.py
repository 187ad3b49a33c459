"""A fleet's page: ownership, the spread of use, and the peak."""

from collections.abc import Mapping, Sequence
from typing import Any

from wattprint.reports.page import looks_of, render

_FAILURES_SHOWN = 20


def fleet_page(summary: Mapping[str, Any], failures: Sequence[tuple[str, str]]) -> str:
    """The page for a fleet's ``summary.json``, and its pairs of a meter and why it failed."""
    looks = looks_of(summary["parts"])
    parts = [looks[name] | part for name, part in summary["parts"].items()]
    return render(
        "fleet.html", summary=summary, parts=parts, failures=failures[:_FAILURES_SHOWN], data=parts
    )
