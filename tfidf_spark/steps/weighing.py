"""Weighing and normalizing each block, once its terms have been looked up."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql.types import ArrayType, DoubleType, IntegerType, LongType, StructField, StructType
from scipy.sparse import csr_array

from tfidf_spark.core.arrays import runs_of
from tfidf_spark.core.blocks import unpack
from tfidf_spark.core.tally import tally_of
from tfidf_spark.core.vector_columns import FINGERPRINT, to_columns
from tfidf_spark.core.weighing import Lookup, Weigher
from tfidf_spark.steps.documents import Carried
from tfidf_spark.steps.frames import Batches, Step
from tfidf_spark.steps.writing import TALLY
from tfidf_spark.storage.model_file import Description


def weigh_and_normalize(
    looked_up: DataFrame, description: Description, carried: Carried, layout: str
) -> Step:
    """The carried columns, the vector, and on one row of each block that block's TALLY."""
    weigher = Weigher(replace(description.options, vocabulary=None), description.statistics)

    def weigh(batches: Batches) -> Batches:
        for rows in runs_of(batches, "block"):
            counts, columns, lookup = reassemble(pa.Table.from_batches(rows))
            yield from _weigh_block(counts, carried.finish(columns), lookup, weigher, layout)

    fields = [*carried.fields, *_vector_fields(description, layout)]
    return Step(looked_up, weigh, StructType([*fields, StructField(TALLY, ArrayType(LongType()))]))


def _vector_fields(description: Description, layout: str) -> list[StructField]:
    stamp = {FINGERPRINT: description.fingerprint}
    if layout == "arrays":
        return [
            StructField("indices", ArrayType(IntegerType(), False), metadata=stamp),
            StructField("values", ArrayType(DoubleType(), False)),
        ]
    from pyspark.ml.linalg import VectorUDT  # Slow to import, and workers load this module too.

    # MLlib's stages read the number of columns from ml_attr, and otherwise run a job to find it.
    size = {"ml_attr": {"num_attrs": description.statistics.terms}}
    return [StructField("features", VectorUDT(), metadata=stamp | size)]


def reassemble(rows: pa.Table) -> tuple[csr_array, pa.Table, Lookup]:
    """A block's counts, carried columns and lookup from its rows, in whatever order they came."""
    is_payload = rows["payload"].is_valid().to_numpy()
    pieces = rows.select(["place", "payload"]).filter(is_payload).sort_by("place")
    _require_all(pieces["place"].to_numpy(), max(len(pieces), 1))
    counts, carried = unpack(b"".join(pieces["payload"].to_pylist()))
    places = rows["place"].to_numpy()[~is_payload]
    _require_all(places, counts.shape[0])

    def in_place(name: str, unknown: int) -> np.ndarray:
        found = rows[name].fill_null(unknown).to_numpy()[~is_payload]
        ordered: np.ndarray = np.empty_like(found)
        ordered[places] = found
        return ordered

    term_count = in_place("term_count", 0) if "term_count" in rows.column_names else None
    return counts, carried, Lookup(in_place("index", -1), in_place("idf", 0), term_count)


def _require_all(places: np.ndarray, expected: int) -> None:
    if len(places) != expected or not np.bincount(places, minlength=expected).all():
        raise RuntimeError(
            "a block's rows are incomplete after the join. This happens when a lost task is "
            "recomputed from input whose order is not repeatable. Run the job again."
        )


def _weigh_block(
    counts: csr_array, carried: pa.Table, lookup: Lookup, weigher: Weigher, layout: str
) -> Iterator[pa.RecordBatch]:
    done, tally = 0, np.zeros(1, np.int64)
    for vectors in weigher.weigh_block(counts, lookup):
        rows = carried.slice(done, len(vectors.tokens))
        done, tally = done + len(rows), tally + tally_of(vectors)
        last = pa.array([tally if done == len(carried) else None], pa.list_(pa.int64()))
        tallies = pa.concat_arrays([pa.nulls(len(rows) - 1, last.type), last])
        columns = [*rows.columns, *to_columns(vectors, weigher.statistics.terms, layout), tallies]
        yield from pa.table(columns, list(map(str, range(len(columns))))).to_batches()
