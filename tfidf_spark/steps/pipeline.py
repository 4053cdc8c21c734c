"""The job, top to bottom: tokenize, aggregate, idf, join back, normalize, write."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pyspark.sql import DataFrame

from tfidf_spark.core import pruning, tally
from tfidf_spark.core.weighing import Statistics
from tfidf_spark.options import JobOptions, Options
from tfidf_spark.steps.counting import tokenize_and_count
from tfidf_spark.steps.documents import Carried, Documents
from tfidf_spark.steps.frames import Step, persisted, plain_errors
from tfidf_spark.steps.join_back import join_back
from tfidf_spark.steps.vocabulary import (
    Totals,
    add_idf,
    count_across_corpus,
    prune_and_number,
    total_up,
)
from tfidf_spark.steps.weighing import weigh_and_normalize
from tfidf_spark.steps.writing import write_step
from tfidf_spark.storage.locations import Location
from tfidf_spark.storage.model_file import Description, write_description, write_dropped
from tfidf_spark.storage.parquet import require_rows

Phase = Callable[[str], None]
"""Is told the name of each phase as it starts."""


def run(
    documents: Documents, options: Options, job: JobOptions, folder: Location, phase: Phase
) -> tuple[Description, dict[str, Any]]:
    """Fit and transform into `folder`. The text is read and tokenized once."""
    phase("count")
    with persisted(tokenize_and_count(documents, options, to_fit=True)) as blocks:
        totals = total_up(blocks)
        carried = documents.settle(totals.notes)
        phase("vocabulary")
        table = folder / "model" / "vocabulary"
        description, vocabulary = _fit(blocks, options, totals, lambda rows: _stored(rows, table))
        write_description(folder / "model", description)
        write_dropped(folder, description)
        phase("vectors")
        counts = _write(_vectorize(blocks, carried, description, vocabulary, job), folder)
    if counts["documents"] != description.statistics.documents:
        raise RuntimeError("the input changed while it was read. Run the job again.")
    return description, counts


def apply(
    documents: Documents,
    description: Description,
    vocabulary: DataFrame,
    job: JobOptions,
    folder: Location,
) -> dict[str, Any]:
    """Transform into `folder`. The blocks are cached only if their notes have to be read first."""
    if isinstance(documents.carried, Carried):
        return _write(transform(documents, description, vocabulary, job), folder)
    with persisted(tokenize_and_count(documents, description.options, to_fit=False)) as blocks:
        carried = documents.settle(total_up(blocks).notes)
        return _write(_vectorize(blocks, carried, description, vocabulary, job), folder)


def fit(documents: Documents, options: Options) -> tuple[Description, DataFrame]:
    """The vocabulary stays on the executors, until nothing refers to it any more."""
    with plain_errors(), persisted(tokenize_and_count(documents, options, to_fit=True)) as blocks:
        return _fit(blocks, options, total_up(blocks), lambda rows: rows.frame.localCheckpoint())


def transform(
    documents: Documents, description: Description, vocabulary: DataFrame, job: JobOptions
) -> Step:
    """Lazy, and caches nothing. The last column is the TALLY."""
    blocks = tokenize_and_count(documents, description.options, to_fit=False)
    return _vectorize(blocks, documents.settle([]), description, vocabulary, job)


def _fit(
    blocks: DataFrame, options: Options, totals: Totals, keep: Callable[[Step], DataFrame]
) -> tuple[Description, DataFrame]:
    pruning.refuse_no_documents(totals.documents)
    terms = count_across_corpus(blocks, options, totals)
    with prune_and_number(terms, options, totals) as kept:
        vocabulary = keep(add_idf(kept.terms, options, totals.documents))
    statistics = Statistics(totals.documents, totals.tokens, kept.size)
    description = Description.of_fit(
        options, statistics, kept.dropped, kept.term_bytes, kept.digest
    )
    return description, vocabulary


def _vectorize(
    blocks: DataFrame,
    carried: Carried,
    description: Description,
    vocabulary: DataFrame,
    job: JobOptions,
) -> Step:
    looked_up = join_back(blocks, vocabulary, description, job.join)
    return weigh_and_normalize(looked_up, description, carried, job.vectors)


def _write(vectors: Step, folder: Location) -> dict[str, Any]:
    """Returns the sum of the blocks' tallies."""
    counts = tally.add_up(write_step(vectors, folder / "vectors"))
    require_rows(folder / "vectors", counts["documents"])
    return counts


def _stored(rows: Step, folder: Location) -> DataFrame:
    """Write `rows`, and read them from there from now on."""
    write_step(rows, folder)
    return rows.source.sparkSession.read.schema(rows.schema).parquet(folder.escaped_uri)
