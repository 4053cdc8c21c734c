"""`tfidf show`, `explain` and `compare`. On local files, none of them starts a JVM."""

from __future__ import annotations

from dataclasses import asdict, astuple
from typing import Any

import click

from tfidf_spark.cli import flags, terminal
from tfidf_spark.cli.session import Session
from tfidf_spark.options import InputOptions, JobOptions

_FILE_SPECS = [
    spec for spec in flags.INPUT_SPECS if spec.name not in ("id_column", "keep", "where")
]


@click.command()
@click.argument("path", metavar="RUN")
@click.option("--rows", type=click.IntRange(0), default=5, show_default=True, help="Documents.")
@click.option("--top", type=click.IntRange(1), default=5, show_default=True, help="Terms of each.")
@flags.json_flag
def show(path: str, rows: int, top: int, as_json: bool) -> None:
    """Print a run's summary, and its first documents with their top terms."""
    from tfidf_spark.answers.samples import first_documents
    from tfidf_spark.cli.summary import print_summary, summary_of
    from tfidf_spark.runs import Run

    with Session(JobOptions(quiet=True), [path]):
        run = Run.open(path)
        documents = first_documents(run, rows, top)
        if as_json:
            terminal.print_json(summary_of(run) | {"first_documents": documents})
            return
        print_summary(run)
    terminal.say()
    terminal.print_table(
        ["id", *run.kept, "top terms"],
        (
            [
                document["id"],
                *(
                    terminal.shortened(terminal.cell(value), 30)
                    for value in document["kept"].values()
                ),
                ", ".join(f"{terminal.cell(t)} {w:.4f}" for t, w in document["terms"].items())
                or None,
            ]
            for document in documents
        ),
    )


@click.command()
@click.argument("path", metavar="RUN")
@click.option("--text", required=True, help="The text to weigh with the run's model.")
@flags.json_flag
def explain(path: str, text: str, as_json: bool) -> None:
    """Print the arithmetic behind each weight of a text, and why any token has none."""
    from tfidf_spark.explaining import arithmetic
    from tfidf_spark.explaining.settings import formula_of
    from tfidf_spark.runs import load_model
    from tfidf_spark.storage.locations import locate
    from tfidf_spark.storage.model_file import read_dropped

    with Session(JobOptions(quiet=True), [path]):
        model = load_model(path)
        found = arithmetic.explain(model, text, read_dropped(locate(path), model.description))
    if as_json:
        terminal.print_json({"formula": formula_of(model.options), **asdict(found)})
        return
    terminal.say(formula_of(model.options), bold=True)
    terminal.say(f"The text has L = {found.tokens} tokens.")
    if found.terms:
        terminal.say()
        header = ["term", "count", "df", "N", "tf", "idf", "divisor", "weight", "weight ="]
        divided = "" if model.options.norm == "none" else f" / {found.terms[0].divisor:.8f}"
        rows = (
            [*astuple(t)[:8], f"({t.tf_formula}) * ({t.idf_formula}){divided}"] for t in found.terms
        )
        terminal.print_table(header, rows)
    if found.dropped:
        terminal.say()
        terminal.print_table(["dropped", "count", "because"], map(astuple, found.dropped))


@flags.flags(_FILE_SPECS)
@click.command()
@click.argument("file")
@click.argument("sides", metavar="SIDE SIDE", nargs=2)
@click.option(
    "--doc", type=int, metavar="N", help="The document to follow, by its position from 0."
)
@flags.json_flag
def compare(
    file: str, sides: tuple[str, str], doc: int | None, as_json: bool, **values: Any
) -> None:
    """Show why two formulas disagree on a small file of one document a line.

    A SIDE is a preset with any overrides, such as textbook,log-base=10.
    """
    from tfidf_spark.cli import comparing

    documents = comparing.read_small_file(file, InputOptions.pick(flags.given(values)))
    found = comparing.compare(documents, sides, doc)
    (terminal.print_json if as_json else comparing.print_comparison)(found)


COMMANDS = [show, explain, compare]
