"""Crossing between DataFrames and Arrow, in ways that Spark 3.5 and Spark Connect also have."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import pyarrow as pa
from pyspark import StorageLevel
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import StructType

from tfidf_spark import errors
from tfidf_spark.core.arrays import from_bytes, to_bytes
from tfidf_spark.errors import TfidfError

Batches = Iterator[pa.RecordBatch]
ROW_BYTES = 1 << 20
"""About the most that a packed row holds, so that the JVM never has a large value."""
_WORKER_ERROR = re.compile(r"tfidf_spark\.errors\.(\w*Error): (.+)")


def column(name: str) -> Column:
    """The column of exactly this name, dots and backticks included."""
    return F.col("`" + name.replace("`", "``") + "`")


def map_batches(
    rows: DataFrame, step: Callable[[Batches], Batches], schema: pa.Schema | StructType
) -> DataFrame:
    with warnings.catch_warnings():
        # Spark doubts its own support for pandas 3, but no data here passes through pandas.
        warnings.filterwarnings("ignore", message="PySpark does not yet fully support pandas")
        declared = schema if isinstance(schema, StructType) else from_arrow_schema(schema)
        return rows.mapInArrow(step, declared)


@dataclass(frozen=True)
class Step:
    """The rows that `compute` makes of `source` in Python. A step that follows another runs in
    the same worker, so the rows between the two never cross into the JVM. The last step must have
    a `schema`."""

    source: DataFrame
    compute: Callable[[Batches], Batches]
    schema: StructType = field(default_factory=StructType)

    @property
    def frame(self) -> DataFrame:
        return map_batches(self.source, self.compute, self.schema)

    def then(self, second: Callable[[Batches], Batches], schema: pa.Schema) -> Step:
        first = self.compute
        return Step(self.source, lambda batches: second(first(batches)), from_arrow_schema(schema))


def to_frame(spark: SparkSession, table: pa.Table) -> DataFrame:
    """The rows of `table`, which never become Python objects."""
    pieces = [(bytearray(to_bytes(batch)),) for batch in table.to_batches(1 << 16)]

    def unpack(batches: Batches) -> Batches:
        for piece in (piece for batch in batches for piece in batch.column(0).to_pylist()):
            yield from from_bytes(piece).to_batches()

    return map_batches(spark.createDataFrame(pieces, "piece binary"), unpack, table.schema)


def to_table(rows: DataFrame) -> pa.Table:
    """Bring all of `rows`, which must not be empty, to the driver as Arrow data."""
    schema = pa.schema({"piece": pa.binary()})

    def pack(batches: Batches) -> Batches:
        return (pa.record_batch([[to_bytes(batch).to_pybytes()]], schema) for batch in batches)

    pieces = map_batches(rows, pack, schema).collect()
    return pa.concat_tables(from_bytes(bytes(row.piece)) for row in pieces)


@contextmanager
def persisted(rows: DataFrame) -> Iterator[DataFrame]:
    """On the executors' disks, whose page cache is as quick as the heap and never runs out."""
    try:
        yield rows.persist(StorageLevel.DISK_ONLY)
    finally:
        rows.unpersist()


@contextmanager
def plain_errors() -> Iterator[None]:
    """Raise a TfidfError from a worker as itself, not as a line in Spark's stack trace."""
    try:
        yield
    except TfidfError:
        raise
    except Exception as error:
        if found := _WORKER_ERROR.search(str(error)):
            raise getattr(errors, found[1])(found[2]) from None
        raise
