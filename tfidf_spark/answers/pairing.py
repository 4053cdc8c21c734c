"""Bringing every block of vectors together with every other, one pair of blocks to a task."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import StructType
from scipy.sparse import csr_array

from tfidf_spark import limits
from tfidf_spark.answers.querying import bad_ids
from tfidf_spark.answers.vectors import arrays_of
from tfidf_spark.core.arrays import from_bytes, runs_of, to_bytes, whole_array
from tfidf_spark.core.similarity import unit_rows
from tfidf_spark.core.vector_columns import to_matrix
from tfidf_spark.errors import TfidfError, TfidfWarning
from tfidf_spark.steps.frames import Batches, map_batches

_BLOCK_WEIGHTS = 3_000_000
_BLOCK_NEIGHBOURS = 1_000_000
_MOST_TASKS = 20_000
_MANY_PAIRS = 10**11
_PRUNING_SCORE = 0.5
_PIECES = pa.schema({"block": pa.int64(), "piece": pa.binary()})


@dataclass(frozen=True)
class Side:
    """Vectors as packed pieces, each of which belongs to one of `blocks` blocks."""

    pieces: DataFrame
    blocks: int
    documents: int


@dataclass(frozen=True)
class Block:
    """Sorted by id."""

    ids: pa.Array
    matrix: csr_array


def pack_side(vectors: DataFrame, top: int, what: str = "documents") -> Side:
    """Runs one pass over `vectors`, to size the blocks and to check that the ids are unique."""
    rows = vectors.select("id", *arrays_of(vectors))
    # Grouping by id is the shuffle that finds repeats. It moves only ids and sizes.
    by_id = rows.groupBy("id").agg(
        F.count("*").alias("rows"), F.sum(F.size("values")).alias("size")
    )
    is_bad = (F.col("rows") > 1) | F.col("id").isNull()
    bad_id = F.min(F.when(is_bad, F.coalesce(F.col("id").cast("string"), F.lit("null"))))
    documents, weights, bad = by_id.agg(F.count("*"), F.sum("size"), bad_id).collect()[0]
    if bad is not None:
        raise bad_ids(bad, what)
    needed = max(
        (weights or 0) / _BLOCK_WEIGHTS, documents * min(top, documents) / _BLOCK_NEIGHBOURS
    )
    blocks = max(math.ceil(min(needed, documents / 100)), 1 if documents < 10_000 else 3)
    in_blocks = rows.withColumn("block", F.pmod(F.xxhash64("id"), F.lit(blocks)))
    return Side(map_batches(in_blocks, _pack, _PIECES), blocks, documents)


def _pack(batches: Batches) -> Batches:
    """As bytes, a block costs the JVM one copy for each task that needs it, not one per weight."""
    for batch in batches:
        for rows in runs_of([batch.sort_by("block")], "block"):
            table = pa.Table.from_batches(rows)
            piece = to_bytes(table.drop_columns("block")).to_pybytes()
            yield pa.record_batch([table["block"][:1].combine_chunks(), [piece]], _PIECES)


def warn_if_quadratic(left: Side, right: Side | None, min_score: float) -> None:
    pairs = left.documents * right.documents if right else left.documents**2 // 2
    prunes = min_score >= _PRUNING_SCORE
    if pairs > _MANY_PAIRS * (100 if prunes else 1):
        advice = "Pruning spares most of them" if prunes else "A --min-score of 0.8 spares most"
        message = f"this is quadratic and large: {pairs:.1e} pairs of documents. {advice}."
        warnings.warn(message, TfidfWarning, stacklevel=3)


def map_block_pairs(
    left: Side,
    right: Side | None,
    compute: Callable[[Block, Block | None], Iterable[list[pa.Array]]],
    schema: StructType,
    cosine: bool = True,
) -> DataFrame:
    """Without `right`, each pair of left blocks comes once, and each block once by itself."""
    width = (right or left).blocks
    block, other = F.col("block"), F.col("other")

    def copies(side: Side, count: int, pair: Column, is_right: Column) -> DataFrame:
        others = F.explode(F.sequence(F.lit(0), F.lit(count - 1))).alias("other")
        return side.pieces.select("*", others).select(
            pair.alias("pair"), is_right.alias("is_right"), "piece"
        )

    if right is None:
        pieces = copies(
            left, width, F.least(block, other) * width + F.greatest(block, other), block > other
        )
    else:
        pieces = copies(left, width, block * width + other, F.lit(False))
        pieces = pieces.union(copies(right, left.blocks, other * width + block, F.lit(True)))

    def compute_pairs(batches: Batches) -> Batches:
        for run in runs_of(batches, "pair"):
            table = pa.Table.from_batches(run)
            is_right = table["is_right"].to_numpy()
            first, second = (
                _unpack(table["piece"].filter(side), cosine) for side in (~is_right, is_right)
            )
            row, column = divmod(table["pair"][0].as_py(), width)
            if first and (second or (right_is_absent and row == column)):
                for columns in compute(first, second):
                    yield pa.record_batch(columns, schema.names)

    right_is_absent = right is None
    pairs = left.blocks * width
    # The shuffle that brings two blocks together. Spare partitions make it rare for pairs to share.
    together = pieces.repartition(min(3 * pairs - 2, _MOST_TASKS), "pair").sortWithinPartitions(
        "pair"
    )
    return map_batches(together, compute_pairs, schema)


def _unpack(pieces: pa.ChunkedArray, cosine: bool) -> Block | None:
    if not len(pieces):
        return None
    rows = pa.concat_tables(from_bytes(piece.as_buffer()) for piece in pieces).sort_by("id")
    matrix = to_matrix(rows, limits.TERMS)
    if not np.all(matrix.data >= 0):
        raise TfidfError(
            "some weights are negative or not numbers, so these are not TF-IDF vectors."
        )
    return Block(whole_array(rows["id"]), unit_rows(matrix) if cosine else matrix)
