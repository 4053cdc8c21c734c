"""The three places where a model's vocabulary can be: in memory, on executors, or in files."""

from __future__ import annotations

import io
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tfidf_spark.core.in_process import VOCABULARY_SCHEMA
from tfidf_spark.storage.locations import Location
from tfidf_spark.storage.manifest import verified_files
from tfidf_spark.storage.parquet import read_batches

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession


class Vocabulary(ABC):
    """Rows of `VOCABULARY_SCHEMA`. Only `frame` imports Spark."""

    @abstractmethod
    def frame(self, spark: SparkSession) -> DataFrame: ...

    @abstractmethod
    def batches(self) -> Iterator[pa.RecordBatch]: ...

    def table(self) -> pa.Table:
        """In column order."""
        return _in_order(list(self.batches()))

    def matching(self, name: str, values: pa.Array) -> pa.Table:
        """The rows whose column `name` is one of `values`, without holding the others."""
        return _in_order([batch.filter(pc.is_in(batch[name], values)) for batch in self.batches()])

    def write(self, folder: Location) -> None:
        file = io.BytesIO()
        pq.write_table(self.table(), file, use_dictionary=False, write_page_checksum=True)
        (folder / "part-00000.parquet").write(file.getvalue())


def _in_order(batches: list[pa.RecordBatch]) -> pa.Table:
    tables = [pa.table(batch).cast(VOCABULARY_SCHEMA) for batch in batches]
    return pa.concat_tables(tables).sort_by("index")


@dataclass(frozen=True)
class InMemory(Vocabulary):
    rows: pa.Table

    def frame(self, spark: SparkSession) -> DataFrame:
        from tfidf_spark.steps.frames import to_frame

        return to_frame(spark, self.table())

    def batches(self) -> Iterator[pa.RecordBatch]:
        yield from self.rows.to_batches()


@dataclass(frozen=True)
class OnExecutors(Vocabulary):
    rows: DataFrame

    def frame(self, spark: SparkSession) -> DataFrame:
        return self.rows

    def batches(self) -> Iterator[pa.RecordBatch]:
        from tfidf_spark.steps.frames import to_table

        yield from to_table(self.rows).to_batches()

    def write(self, folder: Location) -> None:
        from tfidf_spark.steps.writing import write_frame

        write_frame(self.rows, folder)


@dataclass(frozen=True)
class InFiles(Vocabulary):
    """The files are checked each time they are read, in case the model has been replaced."""

    model_folder: Location
    sizes: dict[str, int]

    def files(self) -> list[Location]:
        return verified_files(self.model_folder, self.sizes, "vocabulary")

    def frame(self, spark: SparkSession) -> DataFrame:
        from pyspark.sql.pandas.types import from_arrow_schema

        self.files()
        reader = spark.read.schema(from_arrow_schema(VOCABULARY_SCHEMA))
        return reader.parquet((self.model_folder / "vocabulary").escaped_uri)

    def batches(self) -> Iterator[pa.RecordBatch]:
        return read_batches(self.files(), rows=1 << 18)
