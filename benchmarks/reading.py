"""Speed of each meter layout beside a plain CSV: ``python -m benchmarks.reading layouts``."""

import tempfile
from functools import partial
from pathlib import Path

import wattprint
from benchmarks.common import best_seconds, main, print_table
from tests.exports import WRITERS, known_flows

_READINGS = 100_000


def layouts() -> None:
    """Each layout with up to 100,000 readings, and the same readings as a plain table of watts."""
    with tempfile.TemporaryDirectory() as folder:
        own, plain = Path(folder) / "own", Path(folder) / "plain"

        def row(name: str) -> list[str]:
            writer, step_s, zone, solar, options = WRITERS.get(name, WRITERS["octopus"])
            flows = known_flows(step_s, zone, solar, "2014-01-13", 0, _READINGS * step_s // 86_400)
            table = flows["taken"].rename("power_w").tz_localize(None)
            table.to_csv(plain)
            if name == "xlsx":
                with own.open("wb") as file:
                    table.to_excel(file, engine="openpyxl")
            else:
                own.write_text(writer(flows), "utf-8")
            lines = len(flows) if name == "xlsx" else own.read_bytes().count(b"\n")
            options = {"tz": zone} if name == "xlsx" else options
            seconds, base = (
                best_seconds(partial(wattprint.read_meter, path, **given), 5)
                for path, given in ((own, options), (plain, {"tz": zone}))
            )
            # A layout with several lines to a reading is counted by its lines.
            return [
                name,
                f"{1000 * seconds:.0f}",
                f"{seconds / max(lines, len(flows)) / base * len(flows):.1f}",
            ]

        print_table(["Layout", "ms", "Times a plain CSV's row"], map(row, [*WRITERS, "xlsx"]))


if __name__ == "__main__":
    main(layouts)
