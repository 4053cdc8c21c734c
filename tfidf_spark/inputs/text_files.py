"""Text, CSV, JSON Lines and whole files, parsed on the executors.

Spark's own readers cannot be made strict, so they only carry bytes here. Workers open local files
themselves; bytes from any other file system come through Spark, with its settings and credentials.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from tfidf_spark.core.arrays import runs_of, string_buffers
from tfidf_spark.inputs import corpus
from tfidf_spark.inputs.listing import InputFile, Listing
from tfidf_spark.inputs.parsing import DELIMITED, parse, partition_names, plan_layout
from tfidf_spark.inputs.records import Findings
from tfidf_spark.inputs.streams import decompressed, joined, read_range
from tfidf_spark.inputs.survey import ARROW_TYPES, START_BITS, survey
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.documents import NOTE, POSITION, Carried, Documents, as_note
from tfidf_spark.steps.frames import Batches, column, map_batches, persisted
from tfidf_spark.storage.local import LocalLocation

PIECE, RECORD = "_tfidf_piece", "_tfidf_record"
Piece = tuple[int, int]
"""A range of a file: its key, and the byte at which it ends."""
_RECORD_BITS = 36
_OPENING_BYTES = 8192  # What opening a file costs, in bytes read.


class TextFiles(corpus.Source):
    def __init__(self, listing: Listing, format: str, options: InputOptions) -> None:
        self.format, self.files, self.in_use = format, listing.files, listing.named
        self._root = listing.root
        self._layout = plan_layout(self.files, format, options)
        self._partitions = [n for n in partition_names(self.files) if n not in self._layout.names]
        self._has_byte_lines = "\n".encode(options.encoding).removeprefix(b"\xef\xbb\xbf") == b"\n"
        fields = {
            name: self._layout.type_of(name) for name in [*self._layout.names, *self._partitions]
        }
        self._schema = pa.schema(
            {PIECE: pa.int64(), NOTE: pa.string(), RECORD: pa.int64()} | fields
        )

    @contextmanager
    def read(self, spark: SparkSession, ordered: bool) -> Iterator[corpus.Rows]:
        """Parsed once and cached, because ids and JSON's types depend on all of the files."""
        columns, is_lopsided = self._layout.columns, self._is_lopsided(spark)
        with persisted(self._parse(spark)) as parsed:
            notes = parsed.where(F.col(NOTE).isNotNull()).select(NOTE).collect()
            found = survey([note for (note,) in notes], self.files, columns)
            rows = parsed.where(F.col(NOTE).isNull())
            rows = rows.withColumns({n: column(n).cast(kind) for n, kind in found.types.items()})
            if ordered or is_lopsided or not columns.id:
                rows = corpus.look_up(rows, PIECE, found.firsts, POSITION)
                rows = rows.withColumn(POSITION, F.col(POSITION) + F.col(RECORD))
            rows = corpus.filtered(rows, self._layout.options.where)
            size = sum(map(_work, self.files))
            yield corpus.Rows(
                corpus.spread(rows, size) if is_lopsided else rows, columns, found.first
            )

    def read_directly(self, spark: SparkSession) -> corpus.Corpus | None:
        """A position is at first the place of its piece, and then the record's number there."""
        columns = self._layout.columns
        is_local = all(isinstance(file.location, LocalLocation) for file in self.files)
        needs_spark = self._layout.options.where or len(columns.text) > 1
        if needs_spark or not is_local or self._is_lopsided(spark):
            return None
        pieces = self._cut(spark, range(len(self.files)))
        places = {key: place << _RECORD_BITS for place, ((key, _), _) in enumerate(pieces)}
        carried = [columns.id or POSITION, *columns.keep]

        def read_piece(piece: Piece) -> Batches:
            for batch in self._parse_range(piece):
                if note := batch[NOTE][0].as_py():
                    yield as_note(note)
                else:
                    position = pa.array(batch[RECORD].to_numpy() + places[piece[0]])
                    arrays = [position if name == POSITION else batch[name] for name in carried]
                    arrays = [batch[columns.text[0]], position, *arrays]
                    yield pa.record_batch(arrays, [f"_{i}" for i in range(len(arrays))])

        def settle(notes: list[str]) -> Carried:
            found = survey(notes, self.files, columns)
            firsts = np.array([found.firsts[key] for key in places], np.int64)
            kinds = {name: self._schema.field(name).type for name in columns.names}
            kinds |= {name: ARROW_TYPES[kind] for name, kind in found.types.items()}
            names = ["id", *columns.keep]
            schema = pa.schema(zip(names, (kinds.get(n, pa.int64()) for n in carried), strict=True))

            def finish(rows: pa.Table) -> pa.Table:
                if not columns.id:
                    place, record = np.divmod(rows.column(0).to_numpy(), 1 << _RECORD_BITS)
                    rows = rows.set_column(0, "id", [firsts[place] + record])
                return rows.rename_columns(names).cast(schema)

            return Carried(from_arrow_schema(schema).fields, finish)

        documents = Documents(corpus.share_out(spark, pieces, read_piece), settle)
        return corpus.Corpus(documents, columns, self._first_document())

    def _first_document(self) -> str | None:
        for number, file in enumerate(self.files):
            batch = next(self._parse_range((number << START_BITS, file.size)))
            if not batch[NOTE][0].is_valid:
                return str(batch[self._layout.columns.text[0]][0].as_py() or "")
        return None

    def _is_lopsided(self, spark: SparkSession) -> bool:
        sizes = list(map(_work, self.files))
        return not all(map(self._can_split, self.files)) and corpus.is_lopsided(spark, sizes)

    def _can_split(self, file: InputFile) -> bool:
        return self.format in ("text", "jsonl") and self._has_byte_lines and not file.compression

    def _parse(self, spark: SparkSession) -> DataFrame:
        direct: list[int] = []
        through_spark: dict[str, list[int]] = defaultdict(list)
        for number, file in enumerate(self.files):
            if isinstance(file.location, LocalLocation) or not file.size:
                direct.append(number)
            elif self.format != "files" and self._has_byte_lines and file.compression != ".xz":
                through_spark["text"].append(number)
            else:
                through_spark["binaryFile"].append(number)
        ranges = corpus.share_out(spark, self._cut(spark, direct), self._parse_range)
        parsed = map_batches(ranges.source, ranges.compute, self._schema)
        for format, numbers in through_spark.items():
            parsed = parsed.union(self._parse_through_spark(spark, format, numbers))
        return parsed

    def _cut(self, spark: SparkSession, numbers: Sequence[int]) -> list[tuple[Piece, int]]:
        """Pieces and their sizes. A file is cut, if it can be, where one task's share ends."""
        total = sum(_work(self.files[number]) for number in numbers)
        share, done = total // corpus.task_count(spark, total) + 1, 0
        pieces = []
        for number in numbers:
            file = self.files[number]
            cuts = list(range(share - done % share, file.size, share)) * self._can_split(file)
            cuts = [cut for cut in cuts if cut > _OPENING_BYTES * 8]
            for start, end in pairwise([0, *cuts, file.size]):
                size = (end if end < file.size else _work(file)) - start
                pieces.append(((number << START_BITS | start, end), size))
            done += _work(file)
        return pieces

    def _parse_range(self, piece: Piece) -> Batches:
        key, end = piece
        number, start = divmod(key, 1 << START_BITS)
        return self._parse_piece(key, read_range(self.files[number], start, end) if end else ())

    def _parse_through_spark(
        self, spark: SparkSession, format: str, numbers: list[int]
    ) -> DataFrame:
        reader = spark.read.option("lineSep", "\n").option("recursiveFileLookup", True)
        rows = corpus.load_files(reader, format, [self.files[number] for number in numbers])
        paths = corpus.spark_paths(rows)
        keys = {paths[self.files[number].location.path]: number << START_BITS for number in numbers}
        line = F.concat(F.col("value").cast("binary"), F.lit(b"\n"))
        rows = rows.select(
            corpus.FILE_PATH,
            (line if format == "text" else F.col("content")).alias("data"),
            F.col("_metadata.file_block_start").alias("start"),
            F.monotonically_increasing_id().alias("order"),
        )
        rows = corpus.look_up(rows, corpus.FILE_PATH, keys, PIECE)
        if format == "text" and self.format in DELIMITED:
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
                    data = decompressed(joined(data), self.files[key >> START_BITS])
                yield from self._parse_piece(key, data)

        return map_batches(rows.select(PIECE, "data"), parse_runs, self._schema)

    def _parse_piece(self, key: int, data: Iterable[Any]) -> Batches:
        """The piece's documents, and then a note of its findings."""
        number, start = divmod(key, 1 << START_BITS)
        file, found = self.files[number], Findings(key)
        values = [file.partitions.get(name) for name in self._partitions]
        for arrays in parse(data, file, start, self._root, self._layout, found):
            rows = len(arrays[0])
            constants = [pa.repeat(pa.scalar(value, pa.string()), rows) for value in values]
            leading = [np.full(rows, key), pa.nulls(rows, pa.string())]
            yield pa.record_batch([*leading, *arrays, *constants], self._schema)
        yield pa.RecordBatch.from_pylist([{PIECE: key, NOTE: found.to_json()}], self._schema)


def _work(file: InputFile) -> int:
    return file.likely_size + _OPENING_BYTES
