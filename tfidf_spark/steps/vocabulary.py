"""From the blocks' terms to the idf table: aggregate, prune, order, number."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace

import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F

from tfidf_spark.core import pruning
from tfidf_spark.core.in_process import VOCABULARY_SCHEMA
from tfidf_spark.core.weighing import compute_idf
from tfidf_spark.options import Options
from tfidf_spark.steps.frames import Batches, map_batches, persisted, to_frame
from tfidf_spark.steps.numbering import number_rows, place_in_partition, take_census

TERMS_PER_PARTITION = 500_000


@dataclass(frozen=True)
class Totals:
    """`block_terms` counts a term once for each block that holds it: no vocabulary is larger."""

    documents: int
    tokens: int
    block_terms: int


@dataclass(frozen=True)
class Numbered:
    """`terms` has each term's `index`. `digest` depends on every term, count and index."""

    terms: DataFrame
    size: int
    term_bytes: int
    digest: int
    dropped: list[pruning.Dropped]


def total_up(blocks: DataFrame) -> Totals:
    """From the blocks' own columns, since observed metrics undercount after a lost executor."""
    sums = blocks.agg(*map(F.sum, ("documents", "tokens", "distinct_terms"))).collect()[0]
    return Totals(*(total or 0 for total in sums))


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
    return max(1, math.ceil(terms / TERMS_PER_PARTITION))


@contextmanager
def prune_and_number(terms: DataFrame, options: Options, totals: Totals) -> Iterator[Numbered]:
    """The terms that stay, which are cached until the block ends."""
    with ExitStack() as caches:
        order, at_most = pruning.ORDERS[options.order], totals.block_terms
        dropped: list[pruning.Dropped] = []
        if options.vocabulary:
            terms, dropped = _keep_listed(caches.enter_context(persisted(terms)), options)
            order, at_most = [("listed", "ascending")], len(options.vocabulary)
        elif rules := pruning.frequency_rules(options, totals.documents):
            fates = [F.when(rule.drops(F.col("doc_freq")), rule.option) for rule in rules]
            judged = caches.enter_context(persisted(terms.withColumn("fate", F.coalesce(*fates))))
            dropped = _describe(judged, [rule.option for rule in rules])
            terms = judged.where(F.col("fate").isNull()).drop("fate")
        if options.max_features and at_most > options.max_features and not options.vocabulary:
            ranked = _number(terms, pruning.max_features_order(options), at_most, caches).terms
            is_cut = F.col("index") >= options.max_features
            judged = ranked.withColumn("fate", F.when(is_cut, "max_features"))
            dropped += _describe(judged, ["max_features"])
            terms, at_most = ranked.where(~is_cut).drop("index"), options.max_features
        is_ranged = order == pruning.ORDERS["term"] and at_most == totals.block_terms
        numbered = _number(terms, order, None if is_ranged else at_most, caches)
        pruning.check_size(numbered.size, dropped, options, totals.documents)
        yield replace(numbered, dropped=dropped)


def _keep_listed(terms: DataFrame, options: Options) -> tuple[DataFrame, list[pruning.Dropped]]:
    fixed = pruning.fixed_terms(options)
    listed = to_frame(terms.sparkSession, pa.table({"term": fixed, "listed": range(len(fixed))}))
    unlisted = terms.join(listed, "term", "left_anti").withColumn("fate", F.lit("vocabulary"))
    kept = listed.join(terms, "term", "left").fillna(0, ["doc_freq", "term_count"])
    return kept, _describe(unlisted, ["vocabulary"])


def _describe(judged: DataFrame, fates: list[str]) -> list[pruning.Dropped]:
    """Collects a count and a few examples for each fate. Each partition sends only its own best."""
    lost = judged.where(F.col("fate").isNotNull())
    rank = F.row_number().over(Window.partitionBy("fate").orderBy(*_keys(pruning.COMMONEST)))
    examples = lost.withColumn("rank", rank).where(F.col("rank") <= pruning.EXAMPLES)
    counts = lost.groupBy("fate").agg(F.count("*").alias("doc_freq"))
    rows = counts.withColumn("rank", F.lit(0)).unionByName(examples, True).collect()
    by_fate = [sorted((r for r in rows if r.fate == fate), key=lambda r: r.rank) for fate in fates]
    return [
        pruning.Dropped(count.fate, count.doc_freq, {row.term: row.doc_freq for row in top})
        for count, *top in filter(None, by_fate)
    ]


def _keys(order: pruning.SortKeys) -> list[Column]:
    return [F.asc(name) if way == "ascending" else F.desc(name) for name, way in order]


def _number(
    terms: DataFrame, order: pruning.SortKeys, at_most: int | None, caches: ExitStack
) -> Numbered:
    """Range boundaries are sampled anew on each action, so the sorted terms are cached, and both
    the census and the numbering read that one copy. Without `at_most`, a bound on their number,
    the terms already lie in ranges of `order`."""
    if at_most is not None:
        # This shuffle sorts the vocabulary without gathering it.
        terms = terms.repartitionByRange(_partitions(at_most), *_keys(order))
    placed = terms.sortWithinPartitions(*_keys(order)).withColumn("index", place_in_partition())
    in_order = caches.enter_context(persisted(placed))
    row_hash = F.hash("term", "doc_freq", "term_count").cast("long")
    census = take_census(
        in_order,
        F.sum(F.octet_length("term")).alias("term_bytes"),
        F.sum(row_hash).alias("hashes"),
        F.sum((row_hash * F.col("index")).cast("decimal(28)")).alias("placed_hashes"),
    )
    # The sum of hash * (index + 1), which does not depend on where the ranges were cut.
    digest = sum(
        int(part.placed_hashes) + part.hashes * (census.offsets[part.partition] + 1)
        for part in census.partitions
    )
    term_bytes = sum(part.term_bytes for part in census.partitions)
    return Numbered(number_rows(in_order, census, "index"), census.rows, term_bytes, digest, [])


def add_idf(terms: DataFrame, options: Options, documents: int) -> DataFrame:
    """Rows of `VOCABULARY_SCHEMA`."""
    options = replace(options, vocabulary=None)

    def compute(batches: Batches) -> Batches:
        for batch in batches:
            idf = compute_idf(batch["term"], batch["doc_freq"].to_numpy(), documents, options)
            yield pa.record_batch([*batch.columns, idf], VOCABULARY_SCHEMA.names)

    counted = terms.select("term", F.col("index").cast("int"), "doc_freq", "term_count")
    return map_batches(counted, compute, VOCABULARY_SCHEMA)
