"""What the benchmark scripts share: a command line, timing, and Markdown tables."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any


def main(*parts: Callable[..., None]) -> None:
    """Run the part that the command line names, giving it any further words."""
    named = {part.__name__.replace("_", "-"): part for part in parts}
    parser = argparse.ArgumentParser()
    parser.add_argument("part", choices=named)
    parser.add_argument("words", nargs="*")
    arguments = parser.parse_args()
    named[arguments.part](*arguments.words)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    print(f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


# A child's peak memory starts at its parent's, so a small process in between does the measuring.
_MEASURE = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
"""


def run_process(*command: str | Path) -> tuple[float, float]:
    """A whole process's seconds and its peak memory in MB (Linux)."""
    seconds, megabytes = subprocess.check_output([sys.executable, "-c", _MEASURE, *command]).split()
    return float(seconds), float(megabytes)
