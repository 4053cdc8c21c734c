"""The workers' Parquet files, beside those of Spark's own writer."""

import os

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from chispa import assert_df_equality
from pyspark import TaskContext
from pyspark.sql import functions as F

from tests.corpora import frame_of
from tfidf_spark import Model
from tfidf_spark.options import JobOptions
from tfidf_spark.steps import pipeline
from tfidf_spark.steps.documents import Documents
from tfidf_spark.steps.frames import Step
from tfidf_spark.steps.writing import write_step
from tfidf_spark.storage.locations import locate

PLAIN = ["true", "1Y", "1S", "1", "1L", "1.5F", "1.5D", "'小狗'", "x'00ff'", "cast(null as string)"]


def write(frame, folder, layout="ml", kept=PLAIN):
    carried = [F.col("id"), *(F.expr(sql).alias(f"k.{n}") for n, sql in enumerate(kept))]
    documents = Documents.in_frame(frame, F.col("text"), F.col("id"), carried)
    model = Model.from_texts(["oak elm", "oak"])
    vocabulary, job = model.source.frame(frame.sparkSession), JobOptions(vectors=layout)
    return pipeline.apply(documents, model.description, vocabulary, job, locate(folder))


def writers_of(folder):
    return {pq.read_metadata(file).created_by.split()[0] for file in folder.glob("*/part-*")}


@pytest.mark.portable
@pytest.mark.skipif("TFIDF_TEST_CONNECT" in os.environ, reason="viewfs needs a classic session")
@pytest.mark.parametrize(("layout", "rows"), [("ml", 3), ("arrays", 3), ("ml", 0)])
def test_both_writers_store_the_same(spark, tmp_path, layout, rows):
    frame = frame_of(spark, ["oak elm", "", "elm"], 2).where(F.col("id") < rows)
    ours, sparks = tmp_path / "workers", tmp_path / "spark"
    assert write(frame, ours, layout) == write(frame, f"viewfs://test/disk{sparks}", layout)
    assert (writers_of(ours), writers_of(sparks)) == ({"parquet-cpp-arrow"}, {"parquet-mr"})
    first, second = (spark.read.parquet(f"{folder}/vectors") for folder in (ours, sparks))
    assert first.count() == rows
    assert first.schema == second.schema
    assert_df_equality(first.orderBy("id"), second.orderBy("id"))
    tables = [pq.read_table(folder / "vectors").sort_by("id") for folder in (ours, sparks)]
    assert tables[0].to_pylist() == tables[1].to_pylist()
    assert (ours / "vectors" / "_SUCCESS").exists()


def test_spark_writes_what_its_settings_bear_on(spark, tmp_path):
    frame = frame_of(spark, ["oak"], 1)
    write(frame, tmp_path / "dated", kept=["date'2020-02-29'"])
    spark.conf.set("spark.sql.parquet.compression.codec", "gzip")
    try:
        write(frame, tmp_path / "gzip")
    finally:
        spark.conf.unset("spark.sql.parquet.compression.codec")
    assert writers_of(tmp_path / "dated") == {"parquet-mr"}
    assert len(list(tmp_path.glob("gzip/vectors/*.gz.parquet"))) == 1


def test_the_file_of_a_failed_attempt_is_no_part_of_the_result(spark, tmp_path):
    def leave_a_stump(batches):
        (tmp_path / f".part-{TaskContext.get().partitionId():05d}.999999999").write_bytes(b"PAR1")
        yield from batches

    rows = spark.range(0, 4, 1, 2)
    write_step(Step(rows, leave_a_stump, rows.schema), locate(tmp_path))
    names = ["_SUCCESS", "part-00000.snappy.parquet", "part-00001.snappy.parquet"]
    assert sorted(file.name for file in tmp_path.iterdir()) == names
    assert pq.read_table(tmp_path)["id"] == pa.chunked_array([[0, 1, 2, 3]])
