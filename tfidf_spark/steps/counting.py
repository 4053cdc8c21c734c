"""Tokenize and count, a block of documents at a time.

A block becomes a few rows that share a `block` key, each of a few megabytes at most, so that the
JVM never holds a large value:

- rows of `terms` with their counts, where `part` is the place of the row's first term;
- rows of `payload`, numbered by `part`, which together hold the counts and the carried columns.

The `notes` that a task's reader left have a row of their own, with no key.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark import TaskContext
from pyspark.sql import DataFrame

from tfidf_spark.core.arrays import merged, offsets_of, spans, string_buffers
from tfidf_spark.core.blocks import gather, pack
from tfidf_spark.core.counting import Counts, count_terms
from tfidf_spark.errors import InvalidTextError
from tfidf_spark.options import Options
from tfidf_spark.steps.documents import NOTE, Documents
from tfidf_spark.steps.frames import ROW_BYTES, Batches
from tfidf_spark.text.analyzer import Analyzer

BLOCK_ROWS = pa.schema(
    {
        "block": pa.int64(),
        "part": pa.int32(),
        "terms": pa.list_(pa.string()),
        "doc_freq": pa.list_(pa.int32()),
        "term_count": pa.list_(pa.int64()),
        "first_document": pa.list_(pa.int64()),
        "payload": pa.binary(),
        "documents": pa.int64(),
        "tokens": pa.int64(),
        "distinct_terms": pa.int64(),
        "notes": pa.list_(pa.string()),
    }
)
_SMALL_BATCH = 1 << 18


def tokenize_and_count(documents: Documents, options: Options, to_fit: bool) -> DataFrame:
    """Rows of `BLOCK_ROWS`. What only a fit needs is left null unless `to_fit`, and the payload
    is empty if no column is carried, since no vectors can then be wanted."""
    options = replace(options, vocabulary=None, order=options.order if to_fit else "term")

    def count(batches: Batches) -> Batches:
        analyzer, task, notes = Analyzer(options), TaskContext.get(), []

        def without_notes() -> Batches:
            for batch in batches:
                if batch.schema.names == [NOTE]:
                    notes.append(batch[NOTE][0].as_py())
                else:
                    yield batch

        for number, block in enumerate(gather(merged(without_notes(), _SMALL_BATCH), options)):
            place = f"{task and task.partitionId()}/{number}"
            yield from _count_block(block, analyzer, place, to_fit)
        if notes:
            yield _row(notes=notes)

    return documents.rows.then(count, BLOCK_ROWS).frame


def is_utf8(texts: pa.Array | pa.ChunkedArray) -> bool:
    """Spark hands a file's bytes on unchecked."""
    try:
        texts.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return True


def _count_block(
    block: pa.Table, analyzer: Analyzer, place: str, to_fit: bool
) -> Iterator[pa.RecordBatch]:
    if not is_utf8(block.column(0)):
        raise InvalidTextError("the text column holds bytes that are not UTF-8.")
    in_order = analyzer.options.order == "first-seen"
    block = block.sort_by(block.column_names[1]) if in_order else block
    counts = count_terms(block.column(0), analyzer)
    carried = block.drop_columns(block.column_names[:2])
    payload = pack(counts.matrix, carried) if carried.num_columns else pa.py_buffer(b"")
    key = _digest(place, counts, payload)

    lists = {"terms": counts.terms}
    if to_fit:
        lists |= {"doc_freq": counts.doc_freq, "term_count": counts.term_count}
        tokens, terms = counts.term_count.sum(), len(counts.terms)
        totals = {"documents": len(block), "tokens": tokens, "distinct_terms": terms}
    if in_order:
        lists["first_document"] = block.column(1).to_numpy()[counts.first_document]
    for part, start in enumerate(range(0, payload.size or 1, ROW_BYTES)):
        piece = payload[start : start + ROW_BYTES].to_pybytes()
        yield _row(block=key, part=part, payload=piece, **totals if to_fit and not part else {})
    sizes = np.diff(string_buffers(counts.terms)[0]) + 24
    for start, end in spans(offsets_of(sizes), ROW_BYTES):
        sliced = {name: _one_list(name, values[start:end]) for name, values in lists.items()}
        yield _row(block=key, part=start, **sliced)


def _digest(place: str, counts: Counts, payload: pa.Buffer) -> int:
    """A block that is recomputed with other documents gets another key, so that its counts can
    never meet the lookups of its former self."""
    digest = hashlib.sha256(place.encode())
    for part in (*string_buffers(counts.terms), payload):
        digest.update(pa.py_buffer(part))
    return int.from_bytes(digest.digest()[:8], signed=True)


def _one_list(name: str, values: Any) -> pa.Array:
    items = values if isinstance(values, pa.Array) else pa.array(values)
    if pa.types.is_large_string(items.type):
        items = pa.concat_arrays([items])  # A slice would bring its whole buffer along.
    return pa.ListArray.from_arrays(
        [0, len(items)], items.cast(BLOCK_ROWS.field(name).type.value_type)
    )


def _row(**values: Any) -> pa.RecordBatch:
    given = [(values.get(field.name), field.type) for field in BLOCK_ROWS]
    arrays = [v if isinstance(v, pa.Array) else pa.array([v], kind) for v, kind in given]
    return pa.record_batch(arrays, BLOCK_ROWS)
