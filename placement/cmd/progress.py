"""Showing how far long work has got, on standard error: as a bar on a terminal, and as a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

SECONDS_BETWEEN_LINES = 5


class Bar:
    def __init__(self, display: "Progress", text: str, total: int | None) -> None:
        self._display = display
        self._task = display.add_task(text, total=total)
        self._last_line = time.monotonic()

    def restart(self, text: str, total: int | None = None) -> None:
        """Begin the next stage of the work."""
        self._display.remove_task(self._task)
        self._task = self._display.add_task(text, total=total)

    def advance(self, steps: int = 1) -> None:
        self._display.advance(self._task, steps)
        if not sys.stderr.isatty() and time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            (task,) = self._display.tasks
            of_total = f" of {task.total:,}" if task.total else ""
            print(f"{task.description}: {task.completed:,}{of_total}", file=sys.stderr)


@contextmanager
def progress(text: str, total: int | None = None) -> Iterator[Bar]:
    """With no total, the bar only shows that work goes on. What is printed meanwhile appears above it."""
    # Imported only now, so that commands which show no progress start quickly.
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

    display = Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),  # output that is piped must stay in its pipe
    )
    with display if sys.stderr.isatty() else nullcontext():
        yield Bar(display, text, total)
