"""What each Parquet input file holds, without the driver opening every file of a large table."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from tfidf_spark.inputs import corpus
from tfidf_spark.inputs.listing import InputFile
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.documents import columns_of
from tfidf_spark.steps.frames import column
from tfidf_spark.storage.local import LocalLocation
from tfidf_spark.storage.parquet import read_footers

ROW = "_tfidf_row"
MANY_FILES = 200
"""Past this, fetching footers through the JVM takes the driver longer than two jobs do."""


@dataclass(frozen=True)
class Footer:
    """`groups` has the rows and the bytes of each row group."""

    groups: list[tuple[int, int]]
    schema: str

    @property
    def rows(self) -> int:
        return sum(rows for rows, _ in self.groups)


class Footers(dict[InputFile, Footer]):
    def fill(self, spark: SparkSession, files: Sequence[InputFile], options: InputOptions) -> None:
        unread = [file for file in files if file not in self]
        is_remote_table = len(set(map(table_of, unread))) == 1 and not isinstance(
            unread[0].location, LocalLocation
        )
        if is_remote_table and len(unread) > MANY_FILES:
            self._read(unread[:1])
            self._ask_executors(spark, unread, options)
        self._read([file for file in unread if file not in self])

    def _read(self, files: list[InputFile]) -> None:
        for file, footer in zip(files, read_footers([f.location for f in files]), strict=True):
            groups = map(footer.row_group, range(footer.num_row_groups))
            sizes = [(group.num_rows, group.total_byte_size) for group in groups]
            self[file] = Footer(sizes, str(footer.schema).partition("\n")[2])

    def _ask_executors(
        self, spark: SparkSession, files: list[InputFile], options: InputOptions
    ) -> None:
        """Fill in, as one row group each, the files that are like the first. Any other is left to
        be read: one that may lack a column, or whose row groups could hold up the job.

        A missing column reads as null, and Parquet's statistics spare reading one that has none.
        """
        first = load_table(spark, files[:1])
        try:
            rows = load_table(spark, files, merge=True)
        except (PySparkException, Py4JJavaError):
            return  # Types conflict, or a file is damaged. The footers will show which.
        if rows.schema != first.schema:
            return
        source = str(files[0].location)
        names = columns_of(first.drop(ROW, corpus.FILE_PATH), options, source).names
        stored = [column(name).isNull() for name in names if name not in files[0].partitions]
        has_null = rows.where(reduce(operator.or_, stored, F.lit(False)) & (F.col(ROW) == 0))
        counted = rows.groupBy(corpus.FILE_PATH).count()
        found = counted.join(has_null, corpus.FILE_PATH, "anti").collect()
        alike = {row[0]: row[1] for row in found}
        paths, like = corpus.spark_paths(rows), self[files[0]]
        growth = sum(size for _, size in like.groups) / files[0].size
        fair_share = sum(file.size for file in files) / spark.sparkContext.defaultParallelism
        for file in files[1:]:
            if (count := alike.get(paths[file.location.path])) and file.size <= fair_share:
                self[file] = Footer([(count, int(file.size * growth))], like.schema)


def table_of(file: InputFile) -> object:
    return (file.table_root, *file.partitions) if file.partitions else None


def load_table(
    spark: SparkSession, files: list[InputFile], like: InputFile | None = None, merge: bool = False
) -> DataFrame:
    """Files of one table, with each row's ROW in its file. With `like`, all are taken to have that
    file's columns. With `merge`, the executors gather the columns of them all."""
    reader = spark.read.option("mergeSchema", merge)
    if like:
        reader = reader.schema(spark.read.parquet(like.location.escaped_uri).schema)
    if files[0].partitions:
        reader = reader.option("basePath", files[0].table_root.uri)
    rows = corpus.load_files(reader, "parquet", files)
    return rows.withColumn(ROW, F.col("_metadata.row_index"))
