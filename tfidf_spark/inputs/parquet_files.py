"""Parquet files, through Spark's reader, once their footers show that each has the columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import accumulate

import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType, NullType

from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs import corpus
from tfidf_spark.inputs.columns import Columns, require_column, role_of
from tfidf_spark.inputs.listing import InputFile, Listing
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.counting import is_utf8
from tfidf_spark.steps.documents import POSITION, columns_of
from tfidf_spark.storage.parquet import read_batches, read_footer

ROW = "_tfidf_row"


@dataclass(frozen=True)
class Footer:
    rows: int
    group_bytes: list[int]
    schema: str

    @classmethod
    def of(cls, file: InputFile) -> Footer:
        footer = read_footer(file.location)
        groups = [footer.row_group(i).total_byte_size for i in range(footer.num_row_groups)]
        return cls(footer.num_rows, groups, str(footer.schema).partition("\n")[2])


class ParquetFiles(corpus.Source):
    format = "parquet"

    def __init__(self, listing: Listing, options: InputOptions) -> None:
        self.files, self.in_use, self._options = listing.files, listing.named, options
        self._footers: dict[InputFile, Footer] = {}
        self._selected = self.files

    @contextmanager
    def read(self, spark: SparkSession, ordered: bool) -> Iterator[corpus.Corpus]:
        where = self._options.where
        if where and any(file.partitions for file in self.files):
            self._selected = self._files_that_match(spark, where)
        footers = self._read_footers(self._selected)
        sizes = [size for footer in footers for size in footer.group_bytes]
        tasks = corpus.task_count(spark, sum(sizes))
        if spark.conf.get("spark.sql.files.minPartitionNum", None) is None:
            spark.conf.set("spark.sql.files.minPartitionNum", tasks)
        alike: dict[object, list[InputFile]] = defaultdict(list)
        for file, footer in zip(self._selected, footers, strict=True):
            alike[footer.schema, _table_of(file)].append(file)
        frames = {str(files[0].location): _load(spark, files) for files in alike.values()}
        source, first = next(iter(frames.items()))
        self._columns = columns_of(first.drop(ROW, corpus.FILE_PATH), self._options, source)
        rows = corpus.filtered(_union(frames, self._columns), where)
        is_lopsided = corpus.is_lopsided(spark, sizes)
        if ordered or is_lopsided or not self._columns.id:
            rows = self._numbered(rows, self._selected if self._columns.id else self.files)
        rows = corpus.spread(rows, sum(sizes)) if is_lopsided else rows
        yield corpus.Corpus(rows, self._columns, self._first_document())

    def _files_that_match(self, spark: SparkSession, where: str) -> list[InputFile]:
        """One day of a large table should not open the files of all the others. At least one file
        is returned, so that an empty result has the right columns."""
        tables: dict[object, list[InputFile]] = defaultdict(list)
        for file in reversed(self.files):
            tables[_table_of(file)].append(file)
        matching: set[str] = set()
        for files in tables.values():
            self._read_footers(files[:1])
            rows = _load(spark, files, like=files[0])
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


def _load(spark: SparkSession, files: list[InputFile], like: InputFile | None = None) -> DataFrame:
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
