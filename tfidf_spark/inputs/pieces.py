"""Text files as pieces that tasks parse: whole files, or ranges of those that can be cut.

Spark's own readers cannot be made strict, so they only carry bytes here. Workers open local files
themselves; bytes from any other file system come through Spark, with its settings and credentials.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from tfidf_spark.core.arrays import runs_of, string_buffers
from tfidf_spark.inputs import corpus
from tfidf_spark.inputs.listing import InputFile, Listing
from tfidf_spark.inputs.parsing import DELIMITED, parse, partition_names
from tfidf_spark.inputs.records import Findings, Layout
from tfidf_spark.inputs.streams import decompressed, joined, read_range
from tfidf_spark.inputs.survey import START_BITS
from tfidf_spark.steps.documents import NOTE
from tfidf_spark.steps.frames import Batches, map_batches
from tfidf_spark.storage.local import LocalLocation

PIECE, RECORD = "_tfidf_piece", "_tfidf_record"
Piece = tuple[int, int]
"""A range of a file: its key, and the byte at which it ends."""
_OPENING_BYTES = 8192  # What opening a file costs, in bytes read.


class Pieces:
    """A piece is parsed into rows of `schema`: its documents, and then a note of its findings."""

    def __init__(self, listing: Listing, layout: Layout) -> None:
        self._files, self._root, self._layout = listing.files, listing.root, layout
        self._partitions = [n for n in partition_names(self._files) if n not in layout.names]
        newline = "\n".encode(layout.options.encoding).removeprefix(b"\xef\xbb\xbf")
        self._has_byte_lines = newline == b"\n"
        fields = {name: layout.type_of(name) for name in [*layout.names, *self._partitions]}
        self.schema = pa.schema({PIECE: pa.int64(), NOTE: pa.string(), RECORD: pa.int64()} | fields)
        self.size = sum(map(_work, self._files))

    def is_lopsided(self, spark: SparkSession) -> bool:
        sizes = list(map(_work, self._files))
        return not all(map(self._can_cut, self._files)) and corpus.is_lopsided(spark, sizes)

    def _can_cut(self, file: InputFile) -> bool:
        is_by_line = self._layout.format in ("text", "jsonl")
        return is_by_line and self._has_byte_lines and not file.compression

    def cut(self, spark: SparkSession, numbers: Sequence[int]) -> list[tuple[Piece, int]]:
        """The pieces of these files, and their sizes. A cut falls where one task's share ends."""
        total = sum(_work(self._files[number]) for number in numbers)
        share, done = total // corpus.task_count(spark, total) + 1, 0
        pieces = []
        for number in numbers:
            file = self._files[number]
            cuts = list(range(share - done % share, file.size, share)) * self._can_cut(file)
            cuts = [cut for cut in cuts if cut > _OPENING_BYTES * 8]
            for start, end in pairwise([0, *cuts, file.size]):
                size = (end if end < file.size else _work(file)) - start
                pieces.append(((number << START_BITS | start, end), size))
            done += _work(file)
        return pieces

    def read(self, piece: Piece) -> Batches:
        key, end = piece
        number, start = divmod(key, 1 << START_BITS)
        return self._parse(key, read_range(self._files[number], start, end) if end else ())

    def first_document(self) -> str | None:
        for number, file in enumerate(self._files):
            batch = next(self.read((number << START_BITS, file.size)))
            if not batch[NOTE][0].is_valid:
                return str(batch[self._layout.columns.text[0]][0].as_py() or "")
        return None

    def frame(self, spark: SparkSession) -> DataFrame:
        """The rows of every piece."""
        direct: list[int] = []
        through_spark: dict[str, list[int]] = defaultdict(list)
        has_lines = self._layout.format != "files" and self._has_byte_lines
        for number, file in enumerate(self._files):
            if isinstance(file.location, LocalLocation) or not file.size:
                direct.append(number)
            elif has_lines and file.compression != ".xz":
                through_spark["text"].append(number)
            else:
                through_spark["binaryFile"].append(number)
        ranges = corpus.share_out(spark, self.cut(spark, direct), self.read)
        parsed = map_batches(ranges.source, ranges.compute, self.schema)
        for format, numbers in through_spark.items():
            parsed = parsed.union(self._through_spark(spark, format, numbers))
        return parsed

    def _through_spark(self, spark: SparkSession, format: str, numbers: list[int]) -> DataFrame:
        reader = spark.read.option("lineSep", "\n").option("recursiveFileLookup", True)
        rows = corpus.load_files(reader, format, [self._files[number] for number in numbers])
        paths = corpus.spark_paths(rows)
        keys = {
            paths[self._files[number].location.path]: number << START_BITS for number in numbers
        }
        line = F.concat(F.col("value").cast("binary"), F.lit(b"\n"))
        rows = rows.select(
            corpus.FILE_PATH,
            (line if format == "text" else F.col("content")).alias("data"),
            F.col("_metadata.file_block_start").alias("start"),
            F.monotonically_increasing_id().alias("order"),
        )
        rows = corpus.look_up(rows, corpus.FILE_PATH, keys, PIECE)
        if format == "text" and self._layout.format in DELIMITED:
            # Quotes can span lines, so this shuffle brings each file's lines together, in order.
            rows = rows.repartition(PIECE).sortWithinPartitions(PIECE, "start", "order")
        else:
            rows = rows.withColumn(PIECE, F.col(PIECE) + F.col("start"))

        def parse_runs(batches: Batches) -> Batches:
            for run in runs_of(batches, PIECE):
                key = (first := next(run))[PIECE][0].as_py()
                pieces = (b["data"].cast(pa.large_binary()) for b in chain([first], run))
                data: Iterable[Any] = (string_buffers(piece)[1] for piece in pieces)
                if format == "binaryFile":
                    data = decompressed(joined(data), self._files[key >> START_BITS])
                yield from self._parse(key, data)

        return map_batches(rows.select(PIECE, "data"), parse_runs, self.schema)

    def _parse(self, key: int, data: Iterable[Any]) -> Batches:
        number, start = divmod(key, 1 << START_BITS)
        file, found = self._files[number], Findings(key)
        values = [file.partitions.get(name) for name in self._partitions]
        for arrays in parse(data, file, start, self._root, self._layout, found):
            rows = len(arrays[0])
            constants = [pa.repeat(pa.scalar(value, pa.string()), rows) for value in values]
            leading = [np.full(rows, key), pa.nulls(rows, pa.string())]
            yield pa.record_batch([*leading, *arrays, *constants], self.schema)
        yield pa.RecordBatch.from_pylist([{PIECE: key, NOTE: found.to_json()}], self.schema)


def _work(file: InputFile) -> int:
    return file.likely_size + _OPENING_BYTES
