"""A corpus as Spark holds it, and what every kind of input needs on the way there."""

from __future__ import annotations

import math
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, DataFrameReader, SparkSession
from pyspark.sql import functions as F

from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs.columns import Columns
from tfidf_spark.inputs.listing import InputFile
from tfidf_spark.steps.documents import POSITION, Documents
from tfidf_spark.steps.frames import Batches, Step, to_frame
from tfidf_spark.storage.locations import Location

TASK_BYTES = 128 * 2**20
_SMALL_BYTES = 8 * 2**20
FILE_PATH = "_tfidf_path"
Piece = TypeVar("Piece")


@dataclass(frozen=True)
class Rows:
    """`frame` has the chosen columns, and POSITION if the documents have to be numbered."""

    frame: DataFrame
    columns: Columns
    first_document: str | None


@dataclass(frozen=True)
class Corpus:
    documents: Documents
    columns: Columns
    first_document: str | None


class Source(ABC):
    """Input that has been listed, and checked as far as it can be without running a job."""

    format: str
    files: list[InputFile]
    in_use: list[Location]

    @abstractmethod
    def read(self, spark: SparkSession, ordered: bool) -> AbstractContextManager[Rows]:
        """With `ordered`, the rows have positions even if they have ids."""

    def read_directly(self, spark: SparkSession) -> Corpus | None:
        """The documents, if the workers that count them can read them with no help from Spark.
        That spares every byte of text two trips through the JVM."""
        return None

    @contextmanager
    def open(self, spark: SparkSession, ordered: bool) -> Iterator[Corpus]:
        if corpus := self.read_directly(spark):
            yield corpus
            return
        with self.read(spark, ordered) as rows:
            yield Corpus(Documents.of(rows.frame, rows.columns), rows.columns, rows.first_document)

    def blame(self, spark: SparkSession) -> str:
        """Where the text that turned out not to be UTF-8 is."""
        return "the input"


def task_count(spark: SparkSession, size: int) -> int:
    """Whole waves of tasks, so that no core idles through the last one."""
    cores = min(spark.sparkContext.defaultParallelism, max(1, 8 * size // _SMALL_BYTES))
    return cores * max(1, math.ceil(size / TASK_BYTES / cores))


def share_out(
    spark: SparkSession, pieces: Sequence[tuple[Piece, int]], read: Callable[[Piece], Batches]
) -> Step:
    """A step that reads each piece, given with its size. Tasks get equal shares of the bytes."""
    total = sum(size for _, size in pieces)
    share, done = total // task_count(spark, total) + 1, 0
    shares: dict[int, list[Piece]] = defaultdict(list)
    for piece, size in pieces:
        shares[(done + size // 2) // share].append(piece)
        done += size
    tasks = list(shares.values())

    def read_tasks(batches: Batches) -> Batches:
        for task in (task for batch in batches for task in batch.column(0).to_pylist()):
            for piece in tasks[task]:
                yield from read(piece)

    return Step(spark.range(0, len(tasks), 1, len(tasks) or 1), read_tasks)


def is_lopsided(spark: SparkSession, sizes: Sequence[int]) -> bool:
    """Whether one of these parts, each of which one task must read, would keep the rest waiting."""
    fair_share = sum(sizes) / spark.sparkContext.defaultParallelism
    return max(sizes, default=0) > max(_SMALL_BYTES, 1.5 * fair_share)


def spread(rows: DataFrame, size: int) -> DataFrame:
    """A shuffle that puts every core to work on what one task read. The sort makes a partition
    that is computed again come out the same."""
    tasks = task_count(rows.sparkSession, size)
    return rows.repartition(tasks, POSITION).sortWithinPartitions(POSITION)


def filtered(rows: DataFrame, where: str | None) -> DataFrame:
    try:
        return rows.where(where) if where else rows
    except AnalysisException as error:
        reason = re.split(r" SQLSTATE|;|\n", str(error).strip())[0]
        reason = re.sub(r",? ?`_tfidf_\w+`,?", "", reason)
        raise TfidfError(f"--where {where!r} is not a valid condition: {reason}") from None


def load_files(reader: DataFrameReader, format: str, files: Sequence[InputFile]) -> DataFrame:
    """With each row's FILE_PATH. Refuses if Spark would pass over one of the files."""
    for file in files:
        if ":" in file.location.name:
            raise TfidfError(
                f"Spark cannot open {file.location}, whose name has a colon. Rename it."
            )
    reader = reader.format(format).option("ignoredPathSegmentRegex", "(?!)")
    rows = reader.load([file.location.escaped_uri for file in files])
    seen = spark_paths(rows)
    for file in files:
        if file.location.path not in seen:
            raise TfidfError(
                f"Spark does not see {file.location}. Rename it if its name starts with an "
                "underscore; if the name is not ASCII, start Spark with LC_ALL=C.UTF-8."
            )
    return rows.withColumn(FILE_PATH, F.col("_metadata.file_path"))


def spark_paths(rows: DataFrame) -> dict[str, str]:
    """By our path of each file behind `rows`, its FILE_PATH."""
    uris = [re.sub(r"^(\w+):///", r"\1:/", uri) for uri in rows.inputFiles()]
    return {unquote(uri).removeprefix("file:"): uri for uri in uris}


def look_up(rows: DataFrame, key: str, values: Mapping[Any, int], name: str) -> DataFrame:
    """Add the column `name`, which holds `values[row[key]]`."""
    if len(set(values.values())) <= 1:
        return rows.withColumn(name, F.lit(next(iter(values.values()), 0)).cast("long"))
    table = to_frame(rows.sparkSession, pa.table({key: list(values), name: list(values.values())}))
    unknown = F.raise_error(F.concat(F.lit("rows from an input that was not listed: "), F.col(key)))
    return rows.join(F.broadcast(table), key, "left").withColumn(name, F.coalesce(name, unknown))
