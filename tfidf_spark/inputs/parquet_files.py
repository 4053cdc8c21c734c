"""Parquet files, through Spark's reader, once their footers show that each has the columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import IntegralType, LongType, NullType, StringType, StructField

from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs import corpus
from tfidf_spark.inputs.columns import Columns, require_column, role_of
from tfidf_spark.inputs.listing import InputFile, Listing
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.counting import is_utf8
from tfidf_spark.steps.documents import POSITION, Carried, Documents, columns_of
from tfidf_spark.steps.frames import Batches
from tfidf_spark.storage.local import LocalLocation
from tfidf_spark.storage.locations import Location
from tfidf_spark.storage.parquet import PLAIN_TYPES, read_batches, read_footer

ROW = "_tfidf_row"
_BATCH_BYTES = 4 << 20


@dataclass(frozen=True)
class Footer:
    """The rows and the bytes of each row group."""

    groups: list[tuple[int, int]]
    schema: str

    @classmethod
    def of(cls, file: InputFile) -> Footer:
        footer = read_footer(file.location)
        groups = map(footer.row_group, range(footer.num_row_groups))
        sizes = [(group.num_rows, group.total_byte_size) for group in groups]
        return cls(sizes, str(footer.schema).partition("\n")[2])

    @property
    def rows(self) -> int:
        return sum(rows for rows, _ in self.groups)


class ParquetFiles(corpus.Source):
    format = "parquet"

    def __init__(self, listing: Listing, options: InputOptions) -> None:
        self.files, self.in_use, self._options = listing.files, listing.named, options
        self._footers: dict[InputFile, Footer] = {}
        self._selected = self.files
        self._rows: DataFrame | None = None

    @contextmanager
    def read(self, spark: SparkSession, ordered: bool) -> Iterator[corpus.Rows]:
        rows, sizes = corpus.filtered(self._load(spark), self._options.where), self._sizes()
        if spark.conf.get("spark.sql.files.minPartitionNum", None) is None:
            spark.conf.set("spark.sql.files.minPartitionNum", corpus.task_count(spark, sum(sizes)))
        is_lopsided = corpus.is_lopsided(spark, sizes)
        if ordered or is_lopsided or not self._columns.id:
            rows = self._numbered(rows, self._selected if self._columns.id else self.files)
        rows = corpus.spread(rows, sum(sizes)) if is_lopsided else rows
        yield corpus.Rows(rows, self._columns, self._first_document())

    def read_directly(self, spark: SparkSession) -> corpus.Corpus | None:
        schema, columns = self._load(spark).schema, self._columns
        is_plain = (
            all(isinstance(file.location, LocalLocation) for file in self.files)
            and len({footer.schema for footer in self._footers.values()}) == 1
            and not any(name in file.partitions for file in self.files for name in columns.names)
            and all(schema[name].dataType.simpleString() in PLAIN_TYPES for name in columns.names)
            and [schema[name].dataType for name in columns.text] == [StringType()]
        )
        if not is_plain or self._options.where or corpus.is_lopsided(spark, self._sizes()):
            return None
        names = [*columns.text, POSITION, columns.id or POSITION, *columns.keep]
        fields = [schema[n] if n != POSITION else StructField(n, LongType()) for n in names]
        types = [to_arrow_type(field.dataType) for field in fields]
        groups, position = [], 0
        for file in self.files:
            for number, (rows, size) in enumerate(self._footers[file].groups):
                groups.append(((file.location, number, position, size // max(rows, 1)), size))
                position += rows

        def read_group(group: tuple[Location, int, int, int]) -> Batches:
            file, number, first, row_bytes = group
            at_once = _BATCH_BYTES // (row_bytes + 64) + 1
            for batch in read_batches([file], list(columns.names), at_once, number):
                found = pa.table(batch).append_column(POSITION, [np.arange(len(batch)) + first])
                arrays = [found[name].cast(kind) for name, kind in zip(names, types, strict=True)]
                yield from pa.table(arrays, [f"_{i}" for i in range(len(names))]).to_batches()
                first += len(batch)

        ids = StructField("id", fields[2].dataType, metadata=fields[2].metadata)
        documents = Documents(
            corpus.share_out(spark, groups, read_group), Carried([ids, *fields[3:]])
        )
        return corpus.Corpus(documents, columns, self._first_document())

    def _load(self, spark: SparkSession) -> DataFrame:
        """The rows of the files that can match --where. Chooses the columns too."""
        if self._rows is None:
            if (where := self._options.where) and any(file.partitions for file in self.files):
                self._selected = self._files_that_match(spark, where)
            alike: dict[object, list[InputFile]] = defaultdict(list)
            for file, footer in zip(
                self._selected, self._read_footers(self._selected), strict=True
            ):
                alike[footer.schema, _table_of(file)].append(file)
            frames = {str(files[0].location): _load_table(spark, files) for files in alike.values()}
            source, first = next(iter(frames.items()))
            self._columns = columns_of(first.drop(ROW, corpus.FILE_PATH), self._options, source)
            self._rows = _union(frames, self._columns)
        return self._rows

    def _sizes(self) -> list[int]:
        return [size for file in self._selected for _, size in self._footers[file].groups]

    def _files_that_match(self, spark: SparkSession, where: str) -> list[InputFile]:
        """One day of a large table should not open the files of all the others. At least one file
        is returned, so that an empty result has the right columns."""
        tables: dict[object, list[InputFile]] = defaultdict(list)
        for file in reversed(self.files):
            tables[_table_of(file)].append(file)
        matching: set[str] = set()
        for files in tables.values():
            self._read_footers(files[:1])
            rows = _load_table(spark, files, like=files[0])
            found = corpus.filtered(rows, where).select(corpus.FILE_PATH).distinct().collect()
            uris = {row[0] for row in found}
            matching.update(path for path, uri in corpus.spark_paths(rows).items() if uri in uris)
        return [file for file in self.files if file.location.path in matching] or self.files[-1:]

    def _read_footers(self, files: Sequence[InputFile]) -> list[Footer]:
        unread = [file for file in files if file not in self._footers]
        with ThreadPoolExecutor(32) as pool:
            self._footers.update(zip(unread, pool.map(Footer.of, unread), strict=True))
        return [self._footers[file] for file in files]

    def _numbered(self, rows: DataFrame, files: Sequence[InputFile]) -> DataFrame:
        paths = corpus.spark_paths(rows)
        firsts = accumulate((footer.rows for footer in self._read_footers(files)), initial=0)
        by_path = zip((file.location.path for file in files), firsts, strict=False)
        offsets = {paths[path]: first for path, first in by_path if path in paths}
        rows = corpus.look_up(rows, corpus.FILE_PATH, offsets, POSITION)
        return rows.withColumn(POSITION, F.col(POSITION) + F.col(ROW))

    def _first_document(self) -> str | None:
        for file in (file for file in self._selected if self._footers[file].rows):
            with file.location.open() as stream:
                reader = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
                batch = next(reader.iter_batches(1, columns=self._columns.text[:1]))
            return str(batch[0][0].as_py() or "") if batch.columns and is_utf8(batch[0]) else None
        return None

    def blame(self, spark: SparkSession) -> str:
        for file in self._selected:
            batches = read_batches([file.location], list(self._columns.text))
            if not all(is_utf8(texts) for batch in batches for texts in batch.columns):
                return str(file.location)
        return super().blame(spark)


def _table_of(file: InputFile) -> object:
    return (file.table_root, *file.partitions) if file.partitions else None


def _load_table(
    spark: SparkSession, files: list[InputFile], like: InputFile | None = None
) -> DataFrame:
    """Files of one table. With `like`, all are taken to have that file's columns."""
    reader = spark.read
    if like:
        reader = reader.schema(spark.read.parquet(like.location.escaped_uri).schema)
    if files[0].partitions:
        reader = reader.option("basePath", files[0].table_root.uri)
    rows = corpus.load_files(reader, "parquet", files)
    return rows.withColumn(ROW, F.col("_metadata.row_index"))


def _union(frames: dict[str, DataFrame], columns: Columns) -> DataFrame:
    """Spark would fill a missing column with nulls, and turn the id 007 into 7."""
    for name in columns.names:
        kinds = {}
        for source, frame in frames.items():
            own = [c for c in frame.columns if c not in (ROW, corpus.FILE_PATH)]
            found = require_column(name, own, source, role_of(name, columns))
            kind = frame.schema[found].dataType
            if not isinstance(kind, NullType):
                kinds["integer" if isinstance(kind, IntegralType) else kind.simpleString()] = source
        if len(kinds) > 1:
            both = " but ".join(f"{kind} in {source}" for kind, source in kinds.items())
            raise TfidfError(f"column {name!r} is {both}. Give it one type.")
    return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames.values())
