"""Where a distributed TF-IDF goes wrong without a word."""

import numpy as np
import pyarrow as pa
import pytest
from pyspark.sql import functions as F

from tests.corpora import frame_of
from tfidf_spark import Model, fit
from tfidf_spark.options import resolve
from tfidf_spark.steps.counting import tokenize_and_count
from tfidf_spark.steps.documents import Documents
from tfidf_spark.steps.frames import map_batches, to_table
from tfidf_spark.steps.join_back import choose_join, join_back
from tfidf_spark.steps.numbering import number_rows, take_census
from tfidf_spark.steps.weighing import reassemble


def blocks_of(frame):
    documents = Documents.in_frame(frame, F.col("text"), F.col("id"), [F.col("id")])
    return tokenize_and_count(documents, resolve(), to_fit=False)


def test_400_000_terms_get_exactly_the_indices_from_zero(spark, monkeypatch):
    monkeypatch.setattr("tfidf_spark.steps.vocabulary.TERMS_PER_PARTITION", 60_000)
    documents = spark.range(0, 400_000, 1, 3).select(F.concat(F.lit("w"), "id").alias("text"))
    table = fit(documents).vocabulary_table
    assert np.array_equal(table["index"], np.arange(400_000))
    assert table["term"].to_pylist() == sorted(f"w{n}" for n in range(400_000))


def test_numbering_fails_if_the_partitions_change(spark):
    census = take_census(spark.range(0, 10, 1, 2))
    with pytest.raises(Exception, match="partitioned anew"):
        number_rows(spark.range(0, 10, 1, 3), census, "position").collect()


def test_a_block_with_other_documents_has_another_key(spark):
    def key(*texts):
        return blocks_of(frame_of(spark, texts, 1)).first().block

    assert key("oak", "elm") == key("oak", "elm")
    assert len({key("oak", "elm"), key("oak elm", "elm"), key("oak", "fir")}) == 3


def test_an_incomplete_block_fails(spark):
    model = Model.from_texts(["oak elm fir"])
    blocks = blocks_of(frame_of(spark, ["oak elm", "fir ash"], 1))
    rows = to_table(join_back(blocks, model.source.frame(spark), model.description, "broadcast"))
    *_, lookup = reassemble(rows.take(np.arange(len(rows))[::-1]))
    assert sorted(lookup.index) == [-1, 0, 1, 2]
    for lost in range(len(rows)):
        with pytest.raises(RuntimeError, match="incomplete"):
            reassemble(rows.filter(np.arange(len(rows)) != lost))
    with pytest.raises(RuntimeError, match="incomplete"):
        reassemble(pa.concat_tables([rows[:-1], rows[-2:-1]]))


@pytest.mark.parametrize("join", ["broadcast", "shuffle"])
def test_transform_reads_its_input_once_and_lazily(spark, join):
    seen = spark.sparkContext.accumulator(0)

    def watch(batches):
        for batch in batches:
            seen.add(len(batch))
            yield batch

    documents = frame_of(spark, ["oak", "elm oak", "fir"])
    vectors = Model.from_texts(["oak elm"]).transform(
        map_batches(documents, watch, documents.schema), join=join
    )
    assert seen.value == 0
    assert len(vectors.collect()) == seen.value == 3
    plan = vectors._jdf.queryExecution().executedPlan().toString()
    assert ("BroadcastHashJoin" in plan, "ShuffledHashJoin" in plan) == (
        join == "broadcast",
        join == "shuffle",
    )
    assert not any(step in plan for step in ("SinglePartition", "EvalPython", "InMemory"))
    assert ("concat_ws(/" in plan) == (join == "shuffle")  # The payload rows' salt.


@pytest.mark.portable
def test_equal_and_large_blocks_survive_the_shuffle(spark):
    documents = spark.range(0, 2, 1, 2).select(
        F.lit(7).alias("id"),
        F.lit("oak").alias("text"),
        F.repeat(F.lit("x"), 3_000_000).alias("wide"),
    )
    vectors = Model.from_texts(["oak"]).transform(documents, keep="wide", join="shuffle")
    found = [(row.id, len(row.wide), row.features[0]) for row in vectors.collect()]
    assert found == [(7, 3_000_000, 1.0)] * 2


def test_a_table_too_large_to_broadcast_is_shuffled(spark):
    from dataclasses import replace

    small = Model.from_texts(["oak"]).description
    large = replace(small, statistics=replace(small.statistics, terms=20_000_000))
    assert [choose_join(spark, d, "auto") for d in (small, large)] == ["broadcast", "shuffle"]
