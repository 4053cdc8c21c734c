"""`tfidf run` and `tfidf transform`."""

from __future__ import annotations

from typing import Any

import click

from tfidf_spark.cli import flags
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import InputOptions, JobOptions, Options, resolve
from tfidf_spark.options.presets import SPECS
from tfidf_spark.options.spec import names


@flags.flags(flags.INPUT_SPECS, SPECS, flags.JOB_SPECS)
@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option("-o", "--output", metavar="RUN", help="The folder for the vectors and the model.")
@flags.config_flag
@flags.json_flag
def run(**values: Any) -> None:
    """Fit a model to the input, and write its vectors.

    An INPUT is a file, a folder, a pattern or a URI. The defaults shown are the standard preset's.
    """
    settings = flags.settings_of(values)
    _execute(settings, resolve(**flags.scheme_in(settings)))


@flags.flags(flags.INPUT_SPECS, flags.JOB_SPECS)
@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1)
@click.option("--model", metavar="RUN", help="The run whose model to apply.")
@click.option("-o", "--output", metavar="OUT", help="The folder for the vectors.")
@flags.config_flag
@flags.json_flag
def transform(**values: Any) -> None:
    """Write the vectors of new documents with a saved model."""
    settings = flags.settings_of(values)
    _execute(settings, _required(settings, "model", "--model RUN")[0])


def _required(settings: dict[str, Any], key: str, usage: str) -> tuple[str, ...]:
    try:
        return names(settings[key]) or names(None)
    except (KeyError, TypeError, ValueError):
        raise TfidfError(
            f"missing {usage}. Give it, or set `{key}` in the --config file."
        ) from None


def _execute(settings: dict[str, Any], scheme: Options | str) -> None:
    reading, job = InputOptions.pick(settings), JobOptions.pick(settings)
    inputs, (output, *_) = (
        _required(settings, "inputs", "INPUT"),
        _required(settings, "output", "-o FOLDER"),
    )

    from tfidf_spark.cli.session import Session
    from tfidf_spark.cli.summary import print_summary
    from tfidf_spark.job import run_job
    from tfidf_spark.runs import Run

    catalog = {"spark.sql.catalogImplementation": "hive"} if reading.format == "table" else {}
    with Session(job, [*inputs, output, settings.get("model")], catalog) as session:
        run_job(session, inputs, output, scheme, reading, job)
        session.keep_classes()
        session.progress.finish()
        if settings.get("as_json") or not job.quiet:
            print_summary(Run.open(output), bool(settings.get("as_json")))


COMMANDS = [run, transform]
