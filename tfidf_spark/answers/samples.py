"""Documents' top terms, without Spark."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, vstack

from tfidf_spark.core.arrays import Ints, ranks_within, smallest
from tfidf_spark.core.formulas import Floats
from tfidf_spark.core.similarity import DECIMALS
from tfidf_spark.runs import Run
from tfidf_spark.storage.parquet import read_batches


def top_entries(matrix: csr_array, top: int, keep_ties: bool) -> tuple[Ints, Ints, Floats]:
    """The row, column and rounded weight of each row's `top` entries. A tie for the last place goes
    to the first column, or with `keep_ties` is left for the caller to break."""
    rows = np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr))
    weights = matrix.data.round(DECIMALS)
    # One quick sort in single precision leaves few entries for the slow, exact one.
    keys = rows << 32 | weights.astype(np.float32).view(np.int32)
    last = np.maximum(matrix.indptr[1:].astype(np.int64) - top, matrix.indptr[:-1])
    entries = np.flatnonzero(keys >= np.sort(keys)[last[rows]])
    entries = entries[np.lexsort((-weights[entries], rows[entries]))]
    entries = entries if keep_ties else entries[ranks_within(rows[entries]) < top]
    return rows[entries], matrix.indices[entries], weights[entries]


def first_documents(run: Run, count: int, top: int) -> list[dict[str, Any]]:
    """The id, kept columns and top terms of the documents with the smallest ids."""
    rows, matrix = _first_rows(run, count)
    documents = [{"id": row.pop("id"), "kept": row, "terms": {}} for row in rows]
    places, indices, weights = top_entries(matrix, top, keep_ties=True)
    entries = run.model.source.matching("index", pa.array(indices, pa.int32()))
    terms = dict(zip(entries["index"].to_pylist(), entries["term"].to_pylist(), strict=True))
    named = zip((-weights).tolist(), map(terms.__getitem__, indices.tolist()), places, strict=True)
    for weight, term, place in sorted(named):
        if len(documents[place]["terms"]) < top:
            documents[place]["terms"][term] = -weight
    return documents


def _first_rows(run: Run, count: int) -> tuple[list[dict[str, Any]], csr_array]:
    """All ids are read, but vectors only from the files, and as far, as those documents lie."""
    best = None
    for number, file in enumerate(run.files):
        done = 0
        for batch in read_batches([file], ["id"], rows=1 << 20):
            found = {
                "id": batch["id"],
                "file": np.full(len(batch), number),
                "row": done + np.arange(len(batch)),
            }
            best = smallest(best, pa.table(found), count, [("id", "ascending")])
            done += len(batch)
    wanted = [(row["file"], row["row"]) for row in (best.to_pylist() if best else [])]
    read = {}
    for number in {file for file, _ in wanted}:
        places, done = {row for file, row in wanted if file == number}, 0
        for rows, matrix in run.batches([run.files[number]], rows=1024):
            for place in places.intersection(range(done, done + len(rows))):
                read[number, place] = (
                    rows[place - done :][:1].to_pylist()[0],
                    matrix[[place - done]],
                )
            if (done := done + len(rows)) > max(places):
                break
    vectors = [csr_array((0, run.terms)), *(read[key][1] for key in wanted)]
    return [read[key][0] for key in wanted], vstack(vectors, format="csr")
