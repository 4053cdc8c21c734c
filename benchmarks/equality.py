"""Checking that a run's output is scikit-learn's, term for term and weight for weight."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pyarrow.parquet as pq

from tfidf_spark.core.vector_columns import to_matrix
from tfidf_spark.runs import Run


def largest_difference(ours: Path, theirs: Path) -> float:
    """Over every weight. The peer's row i is the document with id i."""
    run = Run.open(ours)
    terms = pq.read_table(theirs / "vocabulary.parquet").sort_by("index")["term"]
    if not terms.equals(run.model.vocabulary_table["term"]):
        raise SystemExit(f"{ours} and {theirs} have different terms or columns")
    expected = to_matrix(pq.read_table(theirs / "vectors.parquet"), len(terms))
    if (run.documents, run.manifest["counts"]["non_zeros"]) != (expected.shape[0], expected.nnz):
        raise SystemExit(f"{ours} and {theirs} differ in their documents or non-zeros")
    largest = 0.0
    for rows, matrix in run.batches():
        wanted = expected[rows["id"].to_numpy().astype(np.int64)].sorted_indices()
        if not np.array_equal(wanted.indices, matrix.indices):
            raise SystemExit(f"{ours} and {theirs} hold different terms in some document")
        largest = max(largest, np.abs(wanted.data - matrix.data).max(initial=0))
    if largest > 1e-12:
        raise SystemExit(f"{ours} and {theirs} differ by {largest}")
    return largest
