"""The job, top to bottom: tokenize, aggregate, idf, join back, normalize, write."""

from __future__ import annotations

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F

from tfidf_spark.core import pruning, tally
from tfidf_spark.core.weighing import Statistics
from tfidf_spark.options import JobOptions, Options
from tfidf_spark.steps.counting import tokenize_and_count
from tfidf_spark.steps.documents import Documents
from tfidf_spark.steps.frames import persisted, plain_errors
from tfidf_spark.steps.join_back import join_back
from tfidf_spark.steps.vocabulary import add_idf, count_across_corpus, prune_and_number, total_up
from tfidf_spark.steps.weighing import TALLY, weigh_and_normalize
from tfidf_spark.storage.locations import Location
from tfidf_spark.storage.model_file import Description, write_description, write_dropped
from tfidf_spark.storage.parquet import require_rows

_PARQUET: dict[str, Any] = {
    # Terms and weights seldom repeat, so a dictionary would be built only to be thrown away.
    "parquet.enable.dictionary": False,
    "parquet.block.size": 16 << 20,
}

Phase = Callable[[str], None]
"""Is told the name of each phase as it starts."""


def run(
    documents: Documents, options: Options, job: JobOptions, folder: Location, phase: Phase
) -> tuple[Description, dict[str, Any]]:
    """Fit and transform into `folder`. The text is read and tokenized once."""
    with persisted(tokenize_and_count(documents, options, to_fit=True)) as blocks:
        table = folder / "model" / "vocabulary"
        description, vocabulary = _fit(blocks, options, lambda rows: stored(rows, table), phase)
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
        return _fit(blocks, options, lambda rows: rows.localCheckpoint(), lambda _: None)


def transform(
    documents: Documents, description: Description, vocabulary: DataFrame, job: JobOptions
) -> DataFrame:
    """Lazy, and caches nothing. The last column is the TALLY."""
    blocks = tokenize_and_count(documents, description.options, to_fit=False)
    return _vectorize(blocks, documents, description, vocabulary, job)


def _fit(
    blocks: DataFrame, options: Options, keep: Callable[[DataFrame], DataFrame], phase: Phase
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
) -> DataFrame:
    looked_up = join_back(blocks, vocabulary, description, job.join)
    return weigh_and_normalize(looked_up, description, documents.carried_fields, job.vectors)


def write_vectors(vectors: DataFrame, folder: Location) -> dict[str, Any]:
    """Write, and add up the tallies: one for each block, observed directly before the write."""
    observation = Observation()
    # As JSON, because Spark 3.5 hands an observed array over as a Java object.
    observed = vectors.observe(observation, F.to_json(F.collect_list(TALLY)).alias("tallies"))
    write_parquet(observed.drop(TALLY), folder)
    counts = tally.add_up(json.loads(observation.get["tallies"]))
    require_rows(folder, counts["documents"])
    return counts


def write_parquet(rows: DataFrame, folder: Location) -> None:
    rows.write.options(**_PARQUET).parquet(folder.uri)


def stored(rows: DataFrame, folder: Location) -> DataFrame:
    """Write `rows`, and read them from there from now on."""
    write_parquet(rows, folder)
    return rows.sparkSession.read.schema(rows.schema).parquet(folder.escaped_uri)
