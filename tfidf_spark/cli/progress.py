"""Phases, and how far Spark is through the current one."""

from __future__ import annotations

import sys
import threading
import time
from typing import TYPE_CHECKING, Any, Self

from tfidf_spark.cli import terminal

if TYPE_CHECKING:
    from tfidf_spark.inputs.corpus import Corpus

PHASES = {
    "start": "Starting Spark",
    "read": "Reading the input",
    "count": "Tokenizing and counting",
    "vocabulary": "Building the vocabulary",
    "vectors": "Weighing and writing vectors",
}


class Progress:
    """A live bar on a terminal, a line for each phase in a log, nothing if quiet."""

    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._bar: Any = None
        self._current: tuple[str, float] | None = None
        self._done = threading.Event()

    def __enter__(self) -> Self:
        if sys.stderr.isatty() and not self._quiet:
            from rich import console, progress

            columns = (progress.SpinnerColumn(), "{task.description}", progress.BarColumn())
            self._bar = progress.Progress(
                *columns,
                "{task.fields[tasks]}",
                console=console.Console(stderr=True),
                transient=True,
            )
            self._task = self._bar.add_task("Checking the input", total=None, tasks="")
            self._bar.start()
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if error is not None:
            self._current = None
        self.finish()

    def finish(self) -> None:
        """Take the bar away, so that results can be printed."""
        self._done.set()
        if self._bar:
            self._tick_off()
            self._bar.stop()

    def phase(self, name: str) -> None:
        title = PHASES.get(name, name)
        if self._bar:
            self._tick_off()
            self._bar.update(self._task, description=title)
            self._current = (title, time.monotonic())
        else:
            self._say(f"{title} ...")

    def show_input(self, format: str, files: int, corpus: Corpus) -> None:
        columns = corpus.columns
        read = f"{files:,} file{'s' * (files != 1)} as {format}" if format != "table" else "table"
        kept = f"; keep: {', '.join(columns.keep)}" if columns.keep else ""
        self._say(
            f"  {read}; text: {' + '.join(columns.text)}; id: {columns.id or 'position'}{kept}"
        )
        if corpus.first_document is not None:
            self._say(f"  first document: {terminal.shortened(corpus.first_document)}")

    def follow(self, context: Any) -> None:
        """Fill the bar from a SparkContext's running stages."""
        if self._bar:
            threading.Thread(target=self._poll, args=[context.statusTracker()], daemon=True).start()

    def _poll(self, tracker: Any) -> None:
        while not self._done.wait(0.3):
            stages = list(filter(None, map(tracker.getStageInfo, tracker.getActiveStageIds())))
            done, total = sum(s.numCompletedTasks for s in stages), sum(s.numTasks for s in stages)
            if total:
                self._bar.update(
                    self._task, completed=done, total=total, tasks=f"{done}/{total} tasks"
                )

    def _tick_off(self) -> None:
        if self._current:
            self._say(f"{self._current[0]}: {time.monotonic() - self._current[1]:.1f} s")
            self._current = None

    def _say(self, line: str) -> None:
        if self._bar:
            self._bar.console.print(
                terminal.printable(line), markup=False, highlight=False, emoji=False
            )
        elif not self._quiet:
            terminal.say(line, err=True)
