"""How far a run is, on stderr."""

from collections.abc import Iterable
from typing import Self

from rich.console import Console
from rich.progress import Progress

from wattprint.fleet.work import Outcome


class ProgressBar:
    """Counts the outcomes and, if ``visible``, shows the counts."""

    def __init__(self, *, visible: bool) -> None:
        self.done = 0
        self.unchanged = 0
        self.failed = 0
        self._bar = Progress(console=Console(stderr=True), disable=not visible)
        self._task = self._bar.add_task("Starting", total=1)
        # A log gets no moving bar, so it gets a line for each hundredth.
        self._prints_lines = visible and not self._bar.console.is_terminal
        self._percent = 0

    def __enter__(self) -> Self:
        self._bar.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.__exit__(None, None, None)

    def update(self, outcomes: Iterable[Outcome], share_done: float) -> None:
        for outcome in outcomes:
            if outcome.fault:
                self.failed += 1
            elif outcome.totals:
                self.done += 1
            else:
                self.unchanged += 1
        text = f"{self.done:,} done, {self.unchanged:,} unchanged, {self.failed:,} failed"
        self._bar.update(self._task, completed=share_done, description=text)
        percent = int(100 * share_done)
        if self._prints_lines and self._percent < percent < 100:
            self._bar.console.print(f"{percent}%: {text}")
        self._percent = percent
