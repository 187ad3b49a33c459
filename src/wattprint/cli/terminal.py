"""Results go to stdout and warnings to stderr. A user's text is never read as markup or codes."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any


def warn(message: str) -> None:
    print(_printable(message), file=sys.stderr)


def show_notes(assumptions: Iterable[str]) -> None:
    for assumption in assumptions:
        warn(f"Note: {assumption}")


def say(message: str) -> None:
    print(_printable(message))


def show_table(headings: Sequence[str], rows: Iterable[Sequence[str]], *, names: int = 1) -> None:
    """Print a table whose first ``names`` columns are text and whose others are numbers."""
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD)
    for place, heading in enumerate(headings):
        table.add_column(heading, justify="left" if place < names else "right")
    for row in rows:
        table.add_row(*map(_printable, row))
    # A figure cut short to fit the window would be a wrong figure.
    Console(markup=False, emoji=False, highlight=False, width=1000).print(table)


def show_counts(counts: Mapping[str, int]) -> None:
    show_table(["Label", "Count"], ([label, f"{count:,}"] for label, count in counts.items()))


def show_summary(summary: Mapping[str, Any], folder: Path) -> None:
    show_notes(summary["assumptions"])
    total = {"energy_kwh": summary["energy_kwh"], "share": 1, "cost": summary["cost"]}
    parts = {
        **dict(sorted(summary["appliances"].items(), key=lambda item: -item[1]["energy_kwh"])),
        "always_on": summary["always_on"],
        "unexplained": summary["unexplained"],
        "aggregate": total,
    }
    rows = [_summary_row(name, part, summary) for name, part in parts.items()]
    headings = [heading for heading in rows[0] if any(row[heading] for row in rows)]
    say(f"{summary['source']}: {summary['measured_s'] / 86_400:.1f} days measured")
    show_table(headings, ([row[heading] for heading in headings] for row in rows))
    show_missing(summary["not_found"], summary["not_resolvable"])
    if summary["solar"]:
        _show_solar(summary["solar"])
    if summary["bill"] and summary["bill"]["total"] != summary["cost"]:
        say(f"Bill: {summary['currency']}{summary['bill']['total']:,.2f}")
    say(f"Always on: {summary['always_on']['power_w']:.0f} W. Report: {folder / 'report.html'}")


def show_missing(not_found: Sequence[str], not_resolvable: Sequence[str]) -> None:
    """The parts that have no row, in a line of each kind."""
    from wattprint.reports.page import title_of

    if not_found:
        say(f"Looked for but not found: {', '.join(map(title_of, not_found))}.")
    if not_resolvable:
        say(f"From these readings, not resolvable: {', '.join(map(title_of, not_resolvable))}.")


def _show_solar(solar: Mapping[str, Any]) -> None:
    from wattprint.reports.page import figure

    titles = {
        "import_kwh": "From the grid",
        "export_kwh": "Sent to it",
        "generation_kwh": "Solar power, estimated" if solar["estimated"] else "Solar power",
    }
    known = [key for key in titles if solar[key] is not None]
    say(" ".join(f"{titles[key]}: {figure(solar[key])} kWh." for key in known))
    if solar["hidden_by"]:
        hides = "A battery hides" if solar["hidden_by"] == "battery" else "Solar panels hide"
        say(f"{hides} some of the home's use, so the table is only of what was bought.")


def _summary_row(name: str, part: Mapping[str, Any], summary: Mapping[str, Any]) -> dict[str, str]:
    """The cells under their headings. Those that do not apply are empty."""
    from wattprint.disaggregation.loads.signature import is_unnamed
    from wattprint.reports.page import figure, span, title_of

    def money(key: str) -> str:
        return "" if part.get(key) is None else f"{summary['currency']}{part[key]:,.2f}"

    title = "Total" if name == "aggregate" else title_of(name)
    if is_unnamed(name) and "pattern" in part:
        title += f" ({part['power_w'] / 1000:.1f} kW, {part['pattern']})"
    true_kwh = summary.get("true_kwh", {})
    return {
        "": title,
        "kWh": figure(part["energy_kwh"]),
        "Likely range": "measured" if part.get("measured") else span(part.get("range_kwh")),
        "True kWh": figure(true_kwh[name]) if name in true_kwh else "",
        "Share": f"{part['share']:.0%}",
        "Cost": money("cost"),
        "Could save": money("saving"),
        "Runs": str(part.get("runs", "")),
    }


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
