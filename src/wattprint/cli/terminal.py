"""Results go to stdout and warnings to stderr. A user's text is never read as markup or codes."""

import re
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
    from wattprint.reports.page import figure

    show_notes(summary["assumptions"])
    total = {"energy_kwh": summary["energy_kwh"], "share": 1, "cost": summary["cost"]}
    parts = [
        *summary["appliances"].items(),
        *((name, None) for name in (*summary["not_found"], *summary["not_resolvable"])),
        *((name, summary[name]) for name in ("always_on", "unexplained")),
        ("aggregate", total),
    ]
    rows = [_summary_row(name, part, summary) for name, part in parts]
    say(f"{summary['source']}: {summary['measured_s'] / 86_400:.1f} days measured")
    show_table(list(rows[0]), (list(row.values()) for row in rows))
    solar = summary["solar"]
    if solar:
        say(
            f"From the grid: {figure(solar['import_kwh'])} kWh. Sent to it: "
            f"{figure(solar['export_kwh'])} kWh."
        )
        for month, (first, last) in solar["unresolved_hours"].items():
            say(f"Not resolved in {month}: {first} to {last}.")
    if summary["bill"] and summary["bill"]["total"] != summary["cost"]:
        say(f"Bill: {summary['currency']}{summary['bill']['total']:,.2f}")
    say(f"Always on: {summary['always_on']['power_w']:.0f} W. Report: {folder / 'report.html'}")


def _summary_row(
    name: str, part: Mapping[str, Any] | None, summary: Mapping[str, Any]
) -> dict[str, str]:
    from wattprint.reports.page import figure, title_of

    def money(key: str) -> str:
        return f"{summary['currency']}{part[key]:,.2f}" if part and key in part else ""

    row = {"": "Total" if name == "aggregate" else title_of(name)}
    if part and re.fullmatch(r"load_\d+", name) and "guess" in part:
        guess = f", {part['guess']}?" if part["guess"] else ""
        row[""] += f" ({part['power_w'] / 1000:.1f} kW{guess})"
    if part:
        row["kWh"] = figure(part["energy_kwh"])
    else:
        row["kWh"] = "not found" if name in summary["not_found"] else "not resolvable"
    true_kwh = summary.get("true_kwh")
    if true_kwh:
        row["True kWh"] = figure(true_kwh[name]) if name in true_kwh else ""
    row["Share"] = f"{part['share']:.0%}" if part else ""
    if summary["cost"] is not None:
        row["Cost"] = money("cost")
    if summary["bands"]:
        row["Could save"] = money("saving")
    row["Runs"] = str(part.get("runs", "")) if part else ""
    return row


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
