"""Blocks: as many documents as are counted at once, and the form in which their counts travel."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tfidf_spark import limits
from tfidf_spark.core.arrays import (
    Ints,
    from_bytes,
    offsets_of,
    reduce_rows,
    to_bytes,
    whole_array,
)
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import Options

BLOCK_BYTES = 68 * 2**20
"""Of text that is cut into single words. Larger blocks repeat fewer terms, and need more memory."""

_ROW_BYTES = 48


def gather(batches: Iterable[pa.RecordBatch], options: Options) -> Iterator[pa.Table]:
    """Regroup rows, whose first column is the document, into blocks of about equal work."""
    least, most = options.ngram_range
    lengths = most - least + 1
    cost = {"char": 4 * lengths + 2, "char_wb": lengths + 1}.get(options.tokenizer, most)
    pending: list[pa.RecordBatch] = []
    room = BLOCK_BYTES
    for batch in filter(len, batches):
        sizes = _document_bytes(batch.column(0))
        _refuse_oversized(int(sizes.max()), lengths)
        carried = (batch.nbytes - batch.column(0).nbytes) // len(batch)
        work = offsets_of(sizes * cost + carried + _ROW_BYTES)
        start = 0
        while start < len(batch):
            end = min(len(batch), int(np.searchsorted(work, work[start] + room)))
            pending.append(batch.slice(start, end - start))
            room -= work[end] - work[start]
            start = end
            if room <= 0:
                yield pa.Table.from_batches(pending)
                pending, room = [], BLOCK_BYTES
    if pending:
        yield pa.Table.from_batches(pending)


def _document_bytes(documents: pa.Array) -> Ints:
    if not pa.types.is_nested(documents.type):
        return np.asarray(pc.binary_length(documents).fill_null(0), np.int64)
    offsets = offsets_of(pc.list_value_length(documents).fill_null(0).to_numpy())
    return reduce_rows(np.add, _document_bytes(documents.flatten()) + 1, offsets, np.int64)


def _refuse_oversized(size: int, ngram_lengths: int) -> None:
    limit = min(limits.DOCUMENT_BYTES, limits.DOCUMENT_NGRAM_WORK // ngram_lengths)
    if size > limit:
        remedy = "Split it" + (", or narrow --ngram-range" if limit < limits.DOCUMENT_BYTES else "")
        raise TfidfError(f"a document has {size:,} bytes, and the limit is {limit:,}. {remedy}.")


def pack(matrix: csr_array, carried: pa.Table) -> pa.Buffer:
    """A block's counts, in the narrowest integers that hold them, and its other columns."""
    arrays = {"offsets": matrix.indptr, "documents": matrix.indices, "counts": matrix.data}
    columns = {
        name: pa.LargeListArray.from_arrays(
            [0, len(values)], values.astype(np.min_scalar_type(values.max(initial=0)))
        )
        for name, values in arrays.items()
    }
    rows = to_bytes(carried)
    as_binary = [None, pa.py_buffer(np.array([0, rows.size])), rows]
    columns["carried"] = pa.Array.from_buffers(pa.large_binary(), 1, as_binary)
    return to_bytes(pa.table(columns))


def unpack(payload: bytes) -> tuple[csr_array, pa.Table]:
    offsets, documents, counts, rows = map(whole_array, from_bytes(payload).columns)
    carried = from_bytes(rows[0].as_buffer())
    arrays = tuple(np.asarray(lists.values) for lists in (counts, documents, offsets))
    return csr_array(arrays, (len(arrays[2]) - 1, len(carried))), carried
