"""Moving data between Python, NumPy, SciPy and Arrow with few copies."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

Ints = NDArray[Any]
STRING = pa.large_string()


def strings(texts: Sequence[str | None]) -> pa.Array:
    """Arrow refuses lone surrogates, which Python allows, so those go in unchecked."""
    try:
        return pa.array(texts, STRING)
    except UnicodeEncodeError:
        encoded = [text and text.encode(errors="surrogatepass") for text in texts]
        return pa.array(encoded, pa.large_binary()).view(STRING)


def python_strings(texts: pa.Array) -> list[str]:
    try:
        decoded: list[str] = texts.to_pylist()
    except UnicodeDecodeError:
        encoded = texts.cast(pa.large_binary()).to_pylist()
        return [text and text.decode(errors="surrogatepass") for text in encoded]
    return decoded


def string_buffers(texts: pa.Array) -> tuple[Ints, NDArray[np.uint8]]:
    """The offsets, from 0, and the bytes of an array of `STRING`."""
    _, offsets_buffer, data = texts.buffers()
    offsets = np.frombuffer(offsets_buffer, np.int64, len(texts) + 1, 8 * texts.offset)
    return offsets - offsets[0], np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]


def strings_from_buffers(offsets: Ints, data: Any, validity: bytes | None = None) -> pa.Array:
    buffers = [validity and pa.py_buffer(validity), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(STRING, len(offsets) - 1, buffers)


def whole_array(column: pa.Array | pa.ChunkedArray) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def offsets_of(lengths: Ints | Sequence[int]) -> Ints:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def narrowed(offsets: Ints) -> Ints:
    """32-bit where that is enough: SciPy widens every index of a matrix to match its offsets."""
    return offsets.astype(np.int32, copy=False) if offsets[-1] < 2**31 else offsets


def reduce_rows(reduce: np.ufunc, values: NDArray[Any], offsets: Ints, dtype: Any) -> NDArray[Any]:
    """`reduce` over each of the rows that `offsets` cut `values` into; 0 for an empty row."""
    reduced = np.zeros(len(offsets) - 1, dtype)
    filled = offsets[1:] > offsets[:-1]
    reduced[filled] = reduce.reduceat(values, offsets[:-1][filled], dtype=dtype)
    return reduced


def ranks_within(groups: Ints) -> Ints:
    """Each item's place, from 0, in its run of equal and sorted `groups`."""
    ranks: Ints = np.arange(len(groups)) - offsets_of(np.bincount(groups))[groups]
    return ranks


def spans(offsets: Ints, size: int) -> Iterator[tuple[int, int]]:
    """Ranges of rows that each hold about `size` items, and at least one row."""
    cuts = np.searchsorted(offsets, np.arange(size, offsets[-1], size))
    return pairwise(sorted({0, *cuts.tolist(), len(offsets) - 1}))


def to_bytes(table: pa.Table | pa.RecordBatch) -> pa.Buffer:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write(table)
    return sink.getvalue()


def from_bytes(data: bytes | pa.Buffer) -> pa.Table:
    return pa.ipc.open_stream(data).read_all()


def bundles(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.Table]:
    """Consecutive batches, as tables of at least `size` bytes but for the last."""
    bundle, filled = [], 0
    for batch in batches:
        bundle.append(batch)
        if (filled := filled + batch.nbytes) >= size:
            yield pa.Table.from_batches(bundle)
            bundle, filled = [], 0
    if bundle:
        yield pa.Table.from_batches(bundle)


def merged(batches: Iterable[pa.RecordBatch], size: int) -> Iterator[pa.RecordBatch]:
    """Batches under `size` bytes are copied together, since each costs the same to set up."""
    for bundle in bundles(batches, size):
        yield from bundle.combine_chunks().to_batches()


def smallest(best: pa.Table | None, more: pa.Table, count: int, order: Any) -> pa.Table:
    """The first `count` rows of both by `order`: the best so far, as batches go by."""
    rows = more if best is None else pa.concat_tables([best, more])
    return rows.take(pc.sort_indices(rows, order)[:count])


def runs_of(batches: Iterable[pa.RecordBatch], key: str) -> Iterator[Iterator[pa.RecordBatch]]:
    """The batches of each run of consecutive rows that have the same whole number in `key`."""

    def cut() -> Iterator[tuple[int, pa.RecordBatch]]:
        for batch in filter(len, batches):
            keys = batch.column(key).to_numpy()
            starts = (np.flatnonzero(keys[1:] != keys[:-1]) + 1).tolist()
            for start, end in pairwise([0, *starts, len(keys)]):
                yield keys[start], batch.slice(start, end - start)

    for _, run in groupby(cut(), itemgetter(0)):
        yield (batch for _, batch in run)
