"""A run in the single-file formats of other tools. These are written without Spark."""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy.sparse import save_npz

from tfidf_spark.errors import TfidfError, TfidfWarning
from tfidf_spark.inputs.columns import require_column
from tfidf_spark.runs import Run


def write_npz(run: Run, matrix_file: Path, rows_file: Path, terms_file: Path) -> None:
    """Row i of the matrix is row i of the rows' file, and column j is row j of the terms'."""
    rows, matrix = run.read()
    with matrix_file.open("wb") as stream:
        save_npz(stream, matrix, compressed=False)
    pq.write_table(rows, rows_file)
    pq.write_table(run.model.vocabulary_table, terms_file)


def write_libsvm(run: Run, file: Path, label_column: str | None) -> None:
    """In id order, with columns counted from 1. Without a label column, every label is 0."""
    from sklearn.datasets import dump_svmlight_file

    name = label_column and require_column(label_column, ["id", *run.kept], str(run.folder), "kept")
    rows, matrix = run.read()
    labels = _numbers(rows[name], name) if name else np.zeros(len(rows))
    with file.open("wb") as stream:
        if len(rows):
            dump_svmlight_file(matrix, labels, stream, zero_based=False)


def _numbers(labels: pa.ChunkedArray, name: str) -> np.ndarray:
    try:
        trimmed = pc.utf8_trim_whitespace(labels) if pa.types.is_string(labels.type) else labels
        numbers: np.ndarray = trimmed.cast(pa.float64()).to_numpy()
        if not np.isfinite(numbers).all():
            raise pa.ArrowInvalid("one is missing")
    except pa.ArrowException as error:
        raise TfidfError(
            f"libsvm labels are numbers, and those in {name!r} are not: {error}."
        ) from None
    return numbers


def write_jieba_idf(run: Run, file: Path) -> None:
    """A term and its idf on each line. jieba splits a line at spaces, so no term may hold one."""
    left_out = 0
    with file.open("w", encoding="utf-8", newline="\n") as stream:
        for batch in run.model.source.batches():
            entries = zip(batch["term"].to_pylist(), batch["idf"].to_pylist(), strict=True)
            lines = [f"{term} {idf!r}\n" for term, idf in entries if term.split() == [term]]
            stream.writelines(lines)
            left_out += len(batch) - len(lines)
    if left_out:
        message = f"{left_out:,} terms hold white space, which jieba cannot read, and are left out."
        warnings.warn(message, TfidfWarning, stacklevel=2)
