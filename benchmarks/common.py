"""What the benchmark scripts share: a command line, timing, and Markdown tables."""

import argparse
import os
import subprocess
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


def run_process(*command: str | Path) -> tuple[float, float]:
    """A whole process's seconds and its peak memory in MB (Linux)."""
    started = time.perf_counter()
    # Plain fork would charge the child with this process's memory, so a shell starts it afresh.
    process = subprocess.Popen(
        ["sh", "-c", '"$@" & wait $!', "-", *command], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return time.perf_counter() - started, usage.ru_maxrss / 1024
