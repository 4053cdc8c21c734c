"""The commands that answer questions from a finished run."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import click

from tfidf_spark.cli import flags
from tfidf_spark.cli.answering import Answering, print_rows
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import InputOptions
from tfidf_spark.options.answers import DUPLICATE_SCORE, MIN_SCORE, TOP

run_argument = click.argument("path", metavar="RUN")
output_flag = click.option(
    "-o",
    "--output",
    metavar="OUT",
    help="A Parquet folder. Without it, the first rows are printed.",
)
_QUERY_SPECS = [spec for spec in flags.INPUT_SPECS if spec.name != "keep"]


@flags.flags([TOP], flags.SESSION_SPECS)
@click.command()
@run_argument
@click.option(
    "--by", metavar="COLUMN", help="A kept column: find what sets each of its groups apart."
)
@output_flag
@flags.json_flag
def keywords(by: str | None, **values: Any) -> None:
    """The top terms of each document, or of each group."""
    top = flags.value_of(TOP, values)
    with Answering(values) as answering:
        from tfidf_spark import answers
        from tfidf_spark.inputs.columns import require_column

        run = answering.run
        model, group = run.model, by and require_column(by, run.kept, str(run.folder), "kept")
        answering.deliver(lambda spark: answers.keywords(run.frame(spark), model, top, group))


@flags.flags([TOP, MIN_SCORE], flags.SESSION_SPECS)
@click.command()
@run_argument
@click.option("--against", metavar="OTHER_RUN", help="Match with this run, which shares the model.")
@output_flag
@flags.json_flag
def similar(**values: Any) -> None:
    """Each document's exact nearest others, by cosine."""
    top, min_score = flags.value_of(TOP, values), flags.value_of(MIN_SCORE, values)
    with Answering(values) as answering:
        from tfidf_spark import answers

        run, other = answering.run, answering.open(values["against"]) if values["against"] else None
        answering.deliver(
            lambda spark: answers.similar(
                run.frame(spark), top, min_score, other.frame(spark) if other else None
            )
        )


@flags.flags([DUPLICATE_SCORE], flags.SESSION_SPECS)
@click.command()
@run_argument
@output_flag
@flags.json_flag
def duplicates(**values: Any) -> None:
    """Groups of near-duplicates. Keeping `id = group_id` keeps one of each.

    The output has every document. Printed rows are only those that duplicate an earlier one.
    """
    min_score = flags.value_of(DUPLICATE_SCORE, values)
    with Answering(values) as answering:
        from tfidf_spark import answers

        shown = "true" if values["output"] or values["as_json"] else "id != group_id"
        answering.deliver(
            lambda spark: answers.duplicates(answering.run.frame(spark), min_score).where(shown)
        )


@flags.flags([TOP], _QUERY_SPECS, flags.SESSION_SPECS)
@click.command()
@run_argument
@click.argument("query", required=False)
@click.option(
    "--queries", metavar="FILE", help="Queries with `id` and `text`, in any input format."
)
@output_flag
@flags.json_flag
def search(query: str | None, **values: Any) -> None:
    """Rank documents for a QUERY, or for a file of them.

    The score is the cosine or, for a bm25 run, the BM25 sum.
    """
    top, reading = flags.value_of(TOP, values), InputOptions.pick(flags.given(values))
    if (query is None) == (values["queries"] is None):
        raise TfidfError("give either a QUERY or --queries FILE.")
    with Answering(values) as answering, ExitStack() as caches:
        from tfidf_spark import answers
        from tfidf_spark.answers.querying import HIT_COLUMNS, hit_names, search_one

        run = answering.run
        if query is not None and not values["output"]:
            hits = search_one(run, query, top)
            answering.session.progress.finish()
            print_rows([*HIT_COLUMNS, *hit_names(run.kept)], hits, values["as_json"])
            return

        from tfidf_spark.job import find_source
        from tfidf_spark.steps.documents import id_of, text_of

        source = (
            None
            if query is not None
            else find_source(answering.session, [values["queries"]], reading)
        )
        answering.in_use += source.in_use if source else []

        def answer(spark: Any) -> Any:
            if source is None:
                asked = spark.createDataFrame([(0, query)], "id long, text string")
            else:
                corpus = caches.enter_context(source.read(spark, ordered=False))
                text = text_of(corpus.frame, corpus.columns.text).alias("text")
                asked = corpus.frame.select(id_of(corpus.columns), text)
            return answers.search(run.frame(spark), run.model, asked, top)

        answering.deliver(answer)


@flags.flags(flags.SESSION_SPECS)
@click.command()
@run_argument
@click.option("--to", required=True, type=click.Choice(["long", "npz", "libsvm", "jieba-idf"]))
@click.option(
    "--label-column", metavar="COLUMN", help="The kept column that libsvm's labels come from."
)
@click.option("-o", "--output", metavar="OUT", required=True)
def export(to: str, label_column: str | None, **values: Any) -> None:
    """Write a run in another tool's format.

    long is a Parquet folder of id, term and weight. npz is X.npz with X.rows.parquet and
    X.terms.parquet beside it or, if OUT does not end in .npz, a folder of the three. libsvm and
    jieba-idf are single files.
    """
    if label_column and to != "libsvm":
        raise TfidfError("--label-column applies only to --to libsvm.")
    with Answering(values) as answering:
        from tfidf_spark import answers
        from tfidf_spark.answers import exports

        run, output = answering.run, values["output"]
        if to == "long":
            answering.deliver(lambda spark: answers.to_long(run.frame(spark), run.model))
        elif to == "libsvm":
            exports.write_libsvm(run, answering.file(output), label_column)
        elif to == "jieba-idf":
            exports.write_jieba_idf(run, answering.file(output))
        elif output.endswith(".npz"):
            beside = (f"{output[:-4]}.{name}.parquet" for name in ("rows", "terms"))
            exports.write_npz(run, *map(answering.file, [output, *beside]))
        else:
            with answering.folder() as folder:
                names = ("matrix.npz", "rows.parquet", "terms.parquet")
                with ExitStack() as files:
                    exports.write_npz(
                        run, *(answering.file((folder / name).uri, files) for name in names)
                    )


@flags.flags(flags.SESSION_SPECS)
@click.command()
@run_argument
@click.option("-o", "--output", metavar="FILE.html", required=True)
def report(**values: Any) -> None:
    """Write one HTML page about a run, to help in choosing its options."""
    with Answering(values) as answering:
        from tfidf_spark.answers.report import render_report

        answering.file(values["output"]).write_text(render_report(answering.run), "utf-8")


COMMANDS = [keywords, similar, duplicates, search, export, report]
