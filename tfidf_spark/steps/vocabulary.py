"""From the blocks' terms to the idf table: aggregate, prune, order, number."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from tfidf_spark.core import pruning
from tfidf_spark.core.in_process import VOCABULARY_SCHEMA
from tfidf_spark.core.weighing import compute_idf
from tfidf_spark.options import Options
from tfidf_spark.steps.frames import Batches, Step, persisted, to_frame
from tfidf_spark.steps.ranking import Ranked, describe, ranked, sort_columns

TERMS_PER_PARTITION = 500_000
_MANY_PARTITIONS, _MOST_GROWTH = 2000, 8


@dataclass(frozen=True)
class Totals:
    """`block_terms` counts a term once for each block that holds it: no vocabulary is larger.
    `notes` are the reader's."""

    documents: int
    tokens: int
    block_terms: int
    notes: list[str]


def total_up(blocks: DataFrame) -> Totals:
    """From the blocks' own columns, since observed metrics undercount after a lost executor."""
    sums = (F.coalesce(F.sum(name), F.lit(0)) for name in ("documents", "tokens", "distinct_terms"))
    return Totals(*blocks.agg(*sums, F.flatten(F.collect_list("notes"))).collect()[0])


def count_across_corpus(blocks: DataFrame, options: Options, totals: Totals) -> DataFrame:
    """One row per term: in how many documents it occurs, how often, and if asked where first."""
    counts = ["doc_freq", "term_count"]
    place = F.col("place")
    first = F.struct(
        F.col("first_document")[place].alias("first_document"),
        (F.col("part") + place).alias("first_place"),
    )
    exploded = blocks.select("*", F.posexplode("terms").alias("place", "term")).select(
        "term", *(F.col(name)[place].alias(name) for name in counts), first.alias("first")
    )
    # The shuffle that every TF-IDF needs: a term's counts are spread over all the blocks. Ranges
    # of terms serve as well as hashes, and spare the usual column order a second shuffle.
    by_term = exploded.repartitionByRange(_partitions(totals.block_terms), "term").groupBy("term")
    sums = [F.sum(name).alias(name) for name in counts]
    if options.order != "first-seen":
        return by_term.agg(*sums)
    return by_term.agg(*sums, F.min("first").alias("first")).select("term", *counts, "first.*")


def _partitions(terms: int) -> int:
    """Every task writes a piece for every partition, so past a point these grow, not multiply."""
    small = math.ceil(terms / TERMS_PER_PARTITION)
    return max(1, min(small, _MANY_PARTITIONS), small // _MOST_GROWTH)


@contextmanager
def prune_and_number(terms: DataFrame, options: Options, totals: Totals) -> Iterator[Ranked]:
    """The terms that stay, which are cached until the block ends."""
    with ExitStack() as caches:

        def rank(rows: DataFrame, order: pruning.SortKeys, size: int) -> Ranked:
            # This shuffle sorts the vocabulary without gathering it.
            ranges = rows.drop("index").repartitionByRange(_partitions(size), *sort_columns(order))
            return caches.enter_context(ranked(ranges, order))

        if options.vocabulary:
            listed, dropped = _keep_listed(caches.enter_context(persisted(terms)), options)
            kept = rank(listed, [("listed", "ascending")], len(options.vocabulary))
        else:
            rules = pruning.frequency_rules(options, totals.documents)
            kept = caches.enter_context(ranked(terms, pruning.ORDERS["term"], rules))
            order, dropped = pruning.ORDERS[options.order], kept.dropped
            if (most := options.max_features) and kept.size > most:
                best = rank(kept.terms.frame, pruning.max_features_order(options), kept.size)
                rows, is_cut = best.terms.frame, F.col("index") >= most
                dropped = [*dropped, describe("max_features", best.size - most, rows.where(is_cut))]
                kept = rank(rows.where(~is_cut), order, most)
            elif options.order != "term":
                kept = rank(kept.terms.frame, order, kept.size)
        pruning.check_size(kept.size, dropped, options, totals.documents)
        yield replace(kept, dropped=dropped)


def _keep_listed(terms: DataFrame, options: Options) -> tuple[DataFrame, list[pruning.Dropped]]:
    fixed = pruning.fixed_terms(options)
    listed = to_frame(terms.sparkSession, pa.table({"term": fixed, "listed": range(len(fixed))}))
    unlisted = terms.join(listed, "term", "left_anti")
    kept = listed.join(terms, "term", "left").fillna(0, ["doc_freq", "term_count"])
    return kept, [describe("vocabulary", count, unlisted)] if (count := unlisted.count()) else []


def add_idf(terms: Step, options: Options, documents: int) -> Step:
    """Rows of `VOCABULARY_SCHEMA`."""
    options = replace(options, vocabulary=None)
    *counted, _ = names = VOCABULARY_SCHEMA.names

    def compute(batches: Batches) -> Batches:
        for batch in batches:
            idf = compute_idf(batch["term"], batch["doc_freq"].to_numpy(), documents, options)
            yield pa.record_batch([*batch.select(counted).columns, idf], names)

    return terms.then(compute, VOCABULARY_SCHEMA)
