"""Sorting terms and numbering them from 0, without gathering them in one partition."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark import TaskContext
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegerType, StructField, StructType

from tfidf_spark.core import pruning
from tfidf_spark.core.arrays import from_bytes, offsets_of, spans, to_bytes
from tfidf_spark.steps.frames import ROW_BYTES, Batches, Step, map_batches, persisted
from tfidf_spark.steps.numbering import offsets_of_partitions

_PAGES = pa.schema(
    {
        "partition": pa.int32(),
        "first": pa.int64(),
        "size": pa.int64(),
        "term_bytes": pa.int64(),
        "hashes": pa.int64(),
        "placed_hashes": pa.int64(),
        "dropped_by": pa.string(),
        "examples": pa.map_(pa.string(), pa.int64()),
        "terms": pa.binary(),
    }
)
"""A page holds sorted terms from place `first` of its partition on, or what one rule dropped."""
_MOST_SENDERS = 64


@dataclass(frozen=True)
class Ranked:
    """`terms` gives the terms with their `index`. `digest` depends on every term, count and
    index, and not on where the partitions were cut."""

    terms: Step
    size: int
    term_bytes: int
    digest: int
    dropped: list[pruning.Dropped]


def sort_columns(order: pruning.SortKeys) -> list[Column]:
    return [F.asc(name) if way == "ascending" else F.desc(name) for name, way in order]


@contextmanager
def ranked(
    terms: DataFrame, order: pruning.SortKeys, rules: Sequence[pruning.Rule] = ()
) -> Iterator[Ranked]:
    """The terms that `rules` leave. `terms` must already be partitioned in ranges of `order`.

    Range boundaries are sampled anew on each action, so the sorted pages are cached, and both
    their sizes and their terms are read from that one copy. Collects one small row a page.
    """

    def paginate(batches: Batches) -> Batches:
        if rows := list(filter(len, batches)):
            kept, dropped = pruning.apply_rules(pa.Table.from_batches(rows), rules)
            for page in (*_pages(kept.sort_by(order)), *map(_page_of_dropped, dropped)):
                yield pa.RecordBatch.from_pylist([page], _PAGES)

    hashed = terms.withColumn("hash", F.hash("term", "doc_freq", "term_count"))
    with persisted(map_batches(hashed, paginate, _PAGES)) as pages:
        census = pages.drop("examples", "terms").collect()
        kept = [page for page in census if not page.dropped_by]
        offsets = offsets_of_partitions((page.partition, page.size) for page in kept)
        # The sum of hash * (index + 1).
        digest = sum(
            p.placed_hashes + p.hashes * (offsets[p.partition] + p.first + 1) for p in kept
        )
        dropped = [
            describe(rule.option, count, _examples(pages, rule.option))
            for rule in rules
            if (count := sum(page.size for page in census if page.dropped_by == rule.option))
        ]
        numbered = _numbered(pages, terms.schema, offsets)
        yield Ranked(numbered, offsets[-1], sum(p.term_bytes for p in kept), digest, dropped)


def _pages(terms: pa.Table) -> Iterator[dict[str, object]]:
    task, hashes = TaskContext.get(), terms["hash"].to_numpy().astype(np.int64)
    lengths = pc.binary_length(terms["term"]).to_numpy()
    for start, end in spans(offsets_of(lengths + 32), ROW_BYTES):
        yield {
            "partition": task and task.partitionId(),
            "first": start,
            "size": end - start,
            "term_bytes": lengths[start:end].sum(),
            "hashes": hashes[start:end].sum(),
            "placed_hashes": hashes[start:end] @ np.arange(end - start),
            "terms": to_bytes(terms.drop_columns("hash")[start:end]).to_pybytes(),
        }


def _page_of_dropped(dropped: pruning.Dropped) -> dict[str, object]:
    examples = list(dropped.examples.items())
    return {"dropped_by": dropped.option, "size": dropped.terms, "examples": examples}


def _examples(pages: DataFrame, option: str) -> DataFrame:
    charged = pages.where(F.col("dropped_by") == option)
    return charged.select(F.explode("examples").alias("term", "doc_freq"))


def describe(option: str, count: int, lost: DataFrame) -> pruning.Dropped:
    """Collects the commonest of the `lost` terms. Each of a few tasks sends only its own best."""
    in_order = lost.coalesce(_MOST_SENDERS).orderBy(*sort_columns(pruning.COMMONEST))
    examples = in_order.select("term", "doc_freq").limit(pruning.EXAMPLES).collect()
    return pruning.Dropped(option, count, {row.term: row.doc_freq for row in examples})


def _numbered(pages: DataFrame, schema: StructType, offsets: list[int]) -> Step:
    def number(batches: Batches) -> Batches:
        for page in (page for batch in batches for page in batch.to_pylist()):
            terms = from_bytes(page["terms"])
            start = offsets[page["partition"]] + page["first"]
            if start + len(terms) > offsets[page["partition"] + 1]:
                raise RuntimeError("the terms were partitioned anew after they were counted")
            index = np.arange(start, start + len(terms), dtype=np.int32)
            yield from terms.append_column("index", [index]).to_batches()

    kept = pages.where(F.col("dropped_by").isNull()).select("partition", "first", "terms")
    return Step(kept, number, StructType([*schema, StructField("index", IntegerType())]))
