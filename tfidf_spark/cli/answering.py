"""What the answering commands share: open the run, start Spark if need be, write or print."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

from tfidf_spark import __version__
from tfidf_spark.cli import flags, terminal
from tfidf_spark.cli.session import Session
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import JobOptions
from tfidf_spark.storage.locations import Location, locate
from tfidf_spark.storage.manifest import write_manifest
from tfidf_spark.storage.staging import staged_file, staged_folder

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

    from tfidf_spark.runs import Run

PRINTED_ROWS = 50


class Answering:
    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values, self._job = values, JobOptions.pick(flags.given(values))
        self._cleanup = ExitStack()
        paths = [values.get(name) for name in ("path", "output", "against", "queries")]
        self.session = Session(self._job, paths)
        self.in_use: list[Location] = []
        self._runs: list[Run] = []

    def __enter__(self) -> Self:
        with ExitStack() as cleanup:
            cleanup.enter_context(self.session)
            self.run = self.open(self._values["path"])
            self._cleanup = cleanup.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._cleanup.__exit__(*error)
        if error[0] is None and (output := self._values["output"]):
            if self._values.get("as_json"):
                terminal.print_json({"output": output})
            elif not self._job.quiet:
                terminal.say(f"Wrote {output}")

    def open(self, path: str) -> Run:
        from tfidf_spark.runs import Run

        self._runs.append(run := Run.open(path))
        if run.manifest["fingerprint"] != self._runs[0].manifest["fingerprint"]:
            raise TfidfError(
                f"{path} has a different model from {self.run.folder}, so their columns mean "
                f"different terms. Make it with: tfidf transform --model {self.run.folder}"
            )
        self.in_use += [run.folder, *map(locate, filter(None, [run.manifest.get("model")]))]
        return run

    def file(self, path: str, until: ExitStack | None = None) -> Path:
        """Where to write the file that takes `path` once the command has succeeded."""
        read = [
            folder / part
            for folder in self.in_use
            for part in ("vectors", "model", "_manifest.json")
        ]
        return (until or self._cleanup).enter_context(
            staged_file(locate(path), self._job.overwrite, read)
        )

    @contextmanager
    def folder(self) -> Iterator[Location]:
        with staged_folder(
            locate(self._values["output"]), self._job.overwrite, self.in_use
        ) as folder:
            yield folder
            command = click.get_current_context().info_name
            source = {"run": self.run.folder.uri, "fingerprint": self.run.manifest["fingerprint"]}
            write_manifest(folder, {"command": command, "version": __version__, **source})

    def deliver(self, answer: Callable[[SparkSession], DataFrame]) -> None:
        """Write the answer if there is an output, and otherwise print its first rows."""
        with ExitStack() as stack:
            folder = stack.enter_context(self.folder()) if self._values["output"] else None
            spark = self.session(sum(sum(run.manifest["files"].values()) for run in self._runs))

            from tfidf_spark.steps.frames import column, plain_errors

            self.session.progress.phase("Computing the answer")
            stack.enter_context(plain_errors())
            rows = answer(spark)
            if folder:
                rows.write.parquet(folder.uri)
                return
            first = rows.orderBy(*map(column, rows.columns[:2])).head(PRINTED_ROWS + 1)
        self.session.progress.finish()
        print_rows(
            rows.columns,
            [row.asDict(True) for row in first[:PRINTED_ROWS]],
            self._values["as_json"],
        )
        if len(first) > PRINTED_ROWS:
            terminal.say(
                f"These are the first {PRINTED_ROWS} rows. -o OUT writes them all.", err=True
            )


def print_rows(names: Sequence[str], rows: list[dict[str, Any]], as_json: bool) -> None:
    if as_json:
        terminal.print_json(rows)
    elif not rows:
        terminal.say("Nothing was found.")
    else:
        cells = ([row[name] for name in names] for row in rows)
        short = ([terminal.shortened(v) if isinstance(v, str) else v for v in row] for row in cells)
        terminal.print_table(names, short)
