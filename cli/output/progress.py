"""A progress bar for long work, on a terminal only."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ...bayes_core.messages import printable
from ...storage.formats.progress import watcher

_PATIENCE_SECONDS = 0.5


@contextmanager
def progress_bar() -> Iterator[None]:
    bar = _Bar()
    token = watcher.set(bar.update if sys.stderr.isatty() else watcher.get())
    try:
        yield
    finally:
        watcher.reset(token)
        bar.close()


class _Bar:
    def __init__(self) -> None:
        self._started, self._display, self._task = time.monotonic(), None, None
        self._name, self._rows, self._all_rows = "", 0, 0

    def update(self, name: str, rows: int, total: int | None) -> None:
        self._all_rows += rows - (self._rows if name == self._name and rows >= self._rows else 0)
        self._name, self._rows = name, rows
        seconds = time.monotonic() - self._started
        if seconds > _PATIENCE_SECONDS:
            rate = f"{self._all_rows:,} rows, {self._all_rows / seconds:,.0f} a second"
            display = self._open()
            display.update(
                self._task, description=printable(name)[-28:], completed=rows, total=total, rate=rate
            )

    def close(self) -> None:
        if self._display is not None:
            self._display.stop()

    def _open(self) -> Any:
        if self._display is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TextColumn

            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(None),
                TextColumn("{task.fields[rate]}"),
            )
            self._display = Progress(
                *columns, console=Console(stderr=True), transient=True, refresh_per_second=4
            )
            self._task = self._display.add_task("", total=None, rate="")
            self._display.start()
        return self._display
