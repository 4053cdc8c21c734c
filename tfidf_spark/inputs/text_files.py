"""Text, CSV, JSON Lines and whole files, parsed on the executors.

Spark's own readers cannot be made strict, so they only carry bytes here. Workers open local files
themselves; bytes from any other file system come through Spark, with its settings and credentials.
"""

from __future__ import annotations

import json
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import accumulate, chain
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from tfidf_spark.core.arrays import runs_of, string_buffers
from tfidf_spark.errors import TfidfError, TfidfWarning
from tfidf_spark.inputs import corpus
from tfidf_spark.inputs.columns import role_of
from tfidf_spark.inputs.listing import InputFile, Listing
from tfidf_spark.inputs.parsing import DELIMITED, parse, plan_layout
from tfidf_spark.inputs.records import Findings
from tfidf_spark.inputs.streams import decompressed, joined, read_range
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.documents import POSITION
from tfidf_spark.steps.frames import Batches, column, map_batches, persisted
from tfidf_spark.storage.local import LocalLocation

PIECE, RECORD, FINDINGS = "_tfidf_piece", "_tfidf_record", "_tfidf_findings"
_START_BITS = 41  # A piece's key is its file's number, then the byte at which it starts.
_OPENING_BYTES = 8192  # What opening a file costs, in bytes read.


class TextFiles(corpus.Source):
    def __init__(self, listing: Listing, format: str, options: InputOptions) -> None:
        self.format, self.files, self.in_use = format, listing.files, listing.named
        self._root = listing.root
        self._layout = plan_layout(self.files, format, options)
        names = dict.fromkeys(name for file in self.files for name in file.partitions)
        self._partitions = [name for name in names if name not in self._layout.names]
        self._has_byte_lines = "\n".encode(options.encoding).removeprefix(b"\xef\xbb\xbf") == b"\n"
        fields = {
            name: self._layout.type_of(name) for name in [*self._layout.names, *self._partitions]
        }
        self._schema = pa.schema(
            {PIECE: pa.int64(), FINDINGS: pa.string(), RECORD: pa.int64()} | fields
        )

    @contextmanager
    def read(self, spark: SparkSession, ordered: bool) -> Iterator[corpus.Corpus]:
        """Parsed once and cached, because ids and JSON's types depend on all of the files."""
        columns = self._layout.columns
        with persisted(self._parse(spark)) as parsed:
            reports = parsed.where(F.col(FINDINGS).isNotNull()).select(PIECE, FINDINGS).collect()
            findings = {key: Findings(**json.loads(report)) for key, report in sorted(reports)}
            self._report(findings)
            rows = self._typed(parsed.where(F.col(FINDINGS).isNull()), findings.values())
            sizes = list(map(_work, self.files))
            can_split = all(map(self._can_split, self.files))
            is_lopsided = not can_split and corpus.is_lopsided(spark, sizes)
            if ordered or is_lopsided or not columns.id:
                firsts = accumulate((found.records for found in findings.values()), initial=0)
                rows = corpus.look_up(
                    rows, PIECE, dict(zip(findings, firsts, strict=False)), POSITION
                )
                rows = rows.withColumn(POSITION, F.col(POSITION) + F.col(RECORD))
            rows = corpus.filtered(rows, self._layout.options.where)
            first = next((f.first for f in findings.values() if f.first is not None), None)
            yield corpus.Corpus(
                corpus.spread(rows, sum(sizes)) if is_lopsided else rows, columns, first
            )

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
        parsed = self._parse_directly(spark, direct)
        for format, numbers in through_spark.items():
            parsed = parsed.union(self._parse_through_spark(spark, format, numbers))
        return parsed

    def _parse_directly(self, spark: SparkSession, numbers: list[int]) -> DataFrame:
        """Tasks get equal shares of the bytes: parts of a large file, or many small files."""
        total = sum(_work(self.files[number]) for number in numbers)
        share = total // corpus.task_count(spark, total) + 1
        pieces: dict[int, list[tuple[int, int, int]]] = defaultdict(list)
        done = 0
        for number in numbers:
            file = self.files[number]
            cuts = list(range(share - done % share, file.size, share)) * self._can_split(file)
            cuts = [cut for cut in cuts if cut > _OPENING_BYTES * 8]
            for start, end in zip([0, *cuts], [*cuts, file.size], strict=True):
                middle = (start + end) // 2 if cuts else _work(file) // 2
                pieces[(done + middle) // share].append((number, start, end))
            done += _work(file)
        tasks = list(pieces.values())

        def parse_tasks(batches: Batches) -> Batches:
            for task in (task for batch in batches for task in batch.column(0).to_pylist()):
                for number, start, end in tasks[task]:
                    data = read_range(self.files[number], start, end) if end else ()
                    yield from self._parse_piece(number << _START_BITS | start, data)

        return map_batches(
            spark.range(0, len(tasks), 1, len(tasks) or 1), parse_tasks, self._schema
        )

    def _parse_through_spark(
        self, spark: SparkSession, format: str, numbers: list[int]
    ) -> DataFrame:
        reader = spark.read.option("lineSep", "\n").option("recursiveFileLookup", True)
        rows = corpus.load_files(reader, format, [self.files[number] for number in numbers])
        paths = corpus.spark_paths(rows)
        keys = {
            paths[self.files[number].location.path]: number << _START_BITS for number in numbers
        }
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
                    data = decompressed(joined(data), self.files[key >> _START_BITS])
                yield from self._parse_piece(key, data)

        return map_batches(rows.select(PIECE, "data"), parse_runs, self._schema)

    def _parse_piece(self, key: int, data: Iterable[Any]) -> Batches:
        """The piece's documents, and then one row with its findings."""
        number, start = divmod(key, 1 << _START_BITS)
        file, found = self.files[number], Findings()
        values = [file.partitions.get(name) for name in self._partitions]
        for arrays in parse(data, file, start, self._root, self._layout, found):
            rows = len(arrays[0])
            constants = [pa.repeat(pa.scalar(value, pa.string()), rows) for value in values]
            leading = [np.full(rows, key), pa.nulls(rows, pa.string())]
            yield pa.record_batch([*leading, *arrays, *constants], self._schema)
        yield pa.RecordBatch.from_pylist([{PIECE: key, FINDINGS: found.to_json()}], self._schema)

    def _report(self, findings: dict[int, Findings]) -> None:
        by_file: dict[int, list[Findings]] = defaultdict(list)
        for key, found in findings.items():
            by_file[key >> _START_BITS] += [found] if found.first is not None else []
        columns = self._layout.columns
        for number, pieces in by_file.items():
            for name in (*columns.text, columns.id):
                if name and pieces and all(name in found.absent for found in pieces):
                    raise TfidfError(
                        f"no record of {self.files[number].location} has the "
                        f"{role_of(name, columns)} column {name!r}. Mend or leave out the file."
                    )
        spills = {n: sum(found.spilled for found in pieces) for n, pieces in by_file.items()}
        if spilled := [number for number, rows in spills.items() if rows]:
            _warn(
                f"{sum(spills.values()):,} rows of {self._name(spilled)} have text in columns with "
                "no name, which is not read. Quote those texts, or name the columns with --columns "
                "and --skip-rows 1 and repeat --text-column."
            )
        if empty := [number for number in range(len(self.files)) if not by_file[number]]:
            _warn(f"no document was found in {self._name(empty)}.")

    def _name(self, numbers: list[int]) -> str:
        others = f" and {len(numbers) - 1:,} more files" if len(numbers) > 1 else ""
        return f"{self.files[numbers[0]].location}{others}"

    def _typed(self, rows: DataFrame, findings: Iterable[Findings]) -> DataFrame:
        """A JSON column keeps its type if all of its values have the same one."""
        seen: dict[str, set[str]] = defaultdict(set)
        for found in findings:
            for name, types in found.sql_types.items():
                seen[name].update(types)
        columns = self._layout.columns
        for name, types in seen.items():
            types = {"double"} if types == {"long", "double"} else types
            is_spelled = name in columns.text or (name == columns.id and "double" in types)
            if len(types) == 1 and not is_spelled:
                rows = rows.withColumn(name, column(name).cast(*types))
        return rows


def _work(file: InputFile) -> int:
    return file.likely_size + _OPENING_BYTES


def _warn(message: str) -> None:
    warnings.warn(message, TfidfWarning, stacklevel=2)
