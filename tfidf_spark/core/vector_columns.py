"""Sparse rows as Arrow columns: the struct behind Spark's VectorUDT, or two plain arrays."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array

from tfidf_spark.core.arrays import narrowed, whole_array
from tfidf_spark.core.weighing import Vectors

LAYOUTS = {"ml": ["features"], "arrays": ["indices", "values"]}
VECTOR_COLUMNS = tuple(name for names in LAYOUTS.values() for name in names)
FINGERPRINT = "tfidf_fingerprint"
"""The key, in a vector column's metadata, of its model's fingerprint."""


def to_columns(vectors: Vectors, terms: int, layout: str) -> list[pa.Array]:
    offsets = pa.array(vectors.offsets, pa.int32())
    lists = [pa.ListArray.from_arrays(offsets, v) for v in (vectors.indices, vectors.values)]
    if layout == "arrays":
        return lists
    sparse, sizes = np.zeros(len(offsets) - 1, np.int8), np.full(len(offsets) - 1, terms, np.int32)
    fields = ["type", "size", *LAYOUTS["arrays"]]
    return [pa.StructArray.from_arrays([sparse, sizes, *lists], fields)]


def to_matrix(rows: pa.RecordBatch | pa.Table, terms: int, layout: str = "arrays") -> csr_array:
    columns = [whole_array(rows.column(name)) for name in LAYOUTS[layout]]
    indices, values = columns[0].flatten()[2:] if layout == "ml" else columns
    offsets = indices.offsets.to_numpy() if len(indices) else np.zeros(1, np.int32)
    arrays = (
        values.flatten().to_numpy(),
        indices.flatten().to_numpy(),
        narrowed(offsets - offsets[0]),
    )
    return csr_array(arrays, (len(rows), terms))
