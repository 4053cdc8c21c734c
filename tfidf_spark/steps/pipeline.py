"""The job, top to bottom: tokenize, aggregate, idf, join back, normalize, write."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame

from tfidf_spark.core import pruning, tally
from tfidf_spark.core.weighing import Statistics
from tfidf_spark.options import JobOptions, Options
from tfidf_spark.steps.counting import tokenize_and_count
from tfidf_spark.steps.documents import Documents
from tfidf_spark.steps.frames import Step, persisted, plain_errors
from tfidf_spark.steps.join_back import join_back
from tfidf_spark.steps.vocabulary import add_idf, count_across_corpus, prune_and_number, total_up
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
    with persisted(tokenize_and_count(documents, options, to_fit=True)) as blocks:
        table = folder / "model" / "vocabulary"
        description, vocabulary = _fit(blocks, options, lambda rows: _stored(rows, table), phase)
        write_description(folder / "model", description)
        write_dropped(folder, description)
        phase("vectors")
        vectors = _vectorize(blocks, documents, description, vocabulary, job)
        counts = write_vectors(vectors, folder / "vectors")
    if counts["documents"] != description.statistics.documents:
        raise RuntimeError("the input changed while it was read. Run the job again.")
    return description, counts


def fit(documents: Documents, options: Options) -> tuple[Description, DataFrame]:
    """The vocabulary stays on the executors, until nothing refers to it any more."""
    counted = tokenize_and_count(replace(documents, carried=()), options, to_fit=True)
    with plain_errors(), persisted(counted) as blocks:
        return _fit(blocks, options, lambda rows: rows.frame.localCheckpoint(), lambda _: None)


def transform(
    documents: Documents, description: Description, vocabulary: DataFrame, job: JobOptions
) -> Step:
    """Lazy, and caches nothing. The last column is the TALLY."""
    blocks = tokenize_and_count(documents, description.options, to_fit=False)
    return _vectorize(blocks, documents, description, vocabulary, job)


def _fit(
    blocks: DataFrame, options: Options, keep: Callable[[Step], DataFrame], phase: Phase
) -> tuple[Description, DataFrame]:
    phase("count")
    totals = total_up(blocks)
    pruning.refuse_no_documents(totals.documents)
    phase("vocabulary")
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
    documents: Documents,
    description: Description,
    vocabulary: DataFrame,
    job: JobOptions,
) -> Step:
    looked_up = join_back(blocks, vocabulary, description, job.join)
    return weigh_and_normalize(looked_up, description, documents.carried_fields, job.vectors)


def write_vectors(vectors: Step, folder: Location) -> dict[str, Any]:
    """Write, and add up the blocks' tallies."""
    counts = tally.add_up(write_step(vectors, folder))
    require_rows(folder, counts["documents"])
    return counts


def _stored(rows: Step, folder: Location) -> DataFrame:
    """Write `rows`, and read them from there from now on."""
    write_step(rows, folder)
    return rows.source.sparkSession.read.schema(rows.schema).parquet(folder.escaped_uri)
