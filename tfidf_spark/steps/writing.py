"""Writing a step's rows to Parquet.

Spark's writer takes a vector one weight at a time. So where the workers can reach the folder, and
Arrow stores the columns just as Spark would, each worker writes its rows straight from Arrow.
"""

from __future__ import annotations

import json
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark import TaskContext
from pyspark.sql import DataFrame, Observation
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import StructType

from tfidf_spark.core.arrays import bundles
from tfidf_spark.errors import TfidfError
from tfidf_spark.steps.frames import Batches, Step, map_batches
from tfidf_spark.storage.hadoop import hadoop_setting
from tfidf_spark.storage.local import LocalLocation
from tfidf_spark.storage.locations import Location
from tfidf_spark.storage.parquet import PLAIN_TYPES, SHARE_IT

TALLY = "_tfidf_tally"
"""A last column of this name is not stored. Its values, lists of numbers, go to the driver."""

_GROUP_BYTES = 16 << 20
_VECTOR_TYPES = {"array<int>", "array<double>", "vector"}
_SPARKS_DEFAULTS = {
    "spark.sql.parquet.compression.codec": "snappy",
    "spark.sql.parquet.writeLegacyFormat": "false",
    "spark.sql.files.maxRecordsPerFile": "0",
}
_REPORTS = pa.schema({"file": pa.string(), "tallies": pa.list_(pa.list_(pa.int64()))})
_ENCRYPTION = "parquet.crypto.factory.class"


def write_step(step: Step, folder: Location) -> list[list[int]]:
    """Returns the tallies."""
    stored = StructType([field for field in step.schema if field.name != TALLY])
    if isinstance(folder, LocalLocation) and _is_plain(step.source, stored):
        return _write_from_workers(step, stored, folder)
    if stored == step.schema:
        write_frame(step.frame, folder)
        return []
    # Observed directly before the write, where a lost executor cannot make it undercount, and as
    # JSON, because Spark 3.5 hands an observed array over as a Java object.
    observation = Observation()
    observed = step.frame.observe(observation, F.to_json(F.collect_list(TALLY)).alias(TALLY))
    write_frame(observed.drop(TALLY), folder)
    tallies: list[list[int]] = json.loads(observation.get[TALLY])
    return tallies


def write_frame(rows: DataFrame, folder: Location) -> None:
    # Terms and weights seldom repeat, so a dictionary would be built only to be thrown away.
    options: Any = {"parquet.enable.dictionary": False, "parquet.block.size": _GROUP_BYTES}
    rows.write.options(**options).parquet(folder.uri)


def _is_plain(rows: DataFrame, schema: StructType) -> bool:
    """Whether the columns, and the session's settings for Parquet, need nothing of Spark's."""
    spark = rows.sparkSession
    return (
        all(field.dataType.simpleString() in PLAIN_TYPES | _VECTOR_TYPES for field in schema)
        and all(spark.conf.get(key) == value for key, value in _SPARKS_DEFAULTS.items())
        and not (spark.conf.get(_ENCRYPTION, None) or hadoop_setting(_ENCRYPTION))
    )


def _write_from_workers(step: Step, stored: StructType, folder: Location) -> list[list[int]]:
    """Each attempt at a task writes a hidden file, and only those whose results Spark accepts
    are given a name."""
    schema = to_arrow_schema(stored).with_metadata(
        {"org.apache.spark.sql.parquet.row.metadata": stored.json()}
    )
    compute = step.compute

    def write_partition(batches: Batches) -> Batches:
        task, tallies = TaskContext.get(), []
        assert task is not None

        def without_tallies() -> Batches:
            for batch in compute(batches):
                if batch.num_columns > len(schema):
                    tallies.extend(batch.columns[-1].drop_null().to_pylist())
                yield pa.record_batch(batch.columns[: len(schema)], schema=schema)

        if (first := next(rows := without_tallies(), None)) is not None:
            if not folder.exists():
                raise TfidfError(f"an executor does not see the output's folder. {SHARE_IT}")
            name = f".part-{task.partitionId():05d}.{task.taskAttemptId()}"
            _write_file(folder / name, schema, chain([first], rows))
            yield pa.record_batch([[name], [tallies]], _REPORTS)

    (folder / "_SUCCESS").write(b"")
    reports = map_batches(step.source, write_partition, _REPORTS).collect()
    for name, _ in reports:
        if not (folder / name).exists():
            raise TfidfError(f"the driver does not see what the executors wrote. {SHARE_IT}")
        (folder / name).move(folder / f"{name.split('.')[1]}.snappy.parquet")
    for abandoned in (file for file, _ in folder.children() if file.name.startswith(".")):
        abandoned.delete()
    if not reports:
        _write_file(folder / "part-00000.snappy.parquet", schema, iter(()))
    return [tally for _, tallies in reports for tally in tallies]


def _write_file(file: Location, schema: pa.Schema, batches: Batches) -> None:
    flat = [field.name for field in schema if not pa.types.is_nested(field.type)]
    with (
        pa.OSFile(file.path, "wb") as sink,
        pq.ParquetWriter(
            sink,
            schema,
            use_dictionary=False,
            write_statistics=flat,
            write_page_checksum=True,
            write_batch_size=1 << 14,
        ) as writer,
    ):
        for group in bundles(batches, _GROUP_BYTES):
            writer.write_table(group)
