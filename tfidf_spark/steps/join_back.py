"""Joining the idf table back to each block's terms."""

from __future__ import annotations

import re

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from tfidf_spark.core.formulas import TF
from tfidf_spark.options.job import runs_locally
from tfidf_spark.storage.model_file import Description

_BYTES_PER_ENTRY = 80
_ENTRIES_PER_PARTITION = 400_000
_LARGEST_BROADCAST = 2 * 2**30


def join_back(
    blocks: DataFrame, vocabulary: DataFrame, description: Description, join: str
) -> DataFrame:
    """A row for each term of each block, with its `place` there and its entry in the vocabulary,
    and the block's payload rows among them. A block's rows are consecutive.

    Terms and payload go down one stream, so the blocks are read once and need no cache.
    """
    entry = ["index", "idf"] + ["term_count"] * ("cf" in TF[description.options.tf].symbols)
    table = vocabulary.select("term", *entry)
    exploded = blocks.where(F.col("block").isNotNull()).select(
        "block", "part", "payload", F.posexplode_outer("terms").alias("offset", "term")
    )
    place = (F.col("part") + F.coalesce("offset", F.lit(0))).alias("place")
    result = [F.col("block"), place, *map(F.col, ["payload", *entry])]
    spark = blocks.sparkSession
    if choose_join(spark, description, join) == "broadcast":
        # A broadcast join keeps the stream's order. The weighing step checks that it did.
        return exploded.join(F.broadcast(table), "term", "left").select(*result)
    # Null keys would all reach one partition. What a payload row's salt matches is ignored.
    salted = exploded.withColumn("term", F.coalesce("term", F.concat_ws("/", "block", "part")))
    # Hashing needs no sort, and enough partitions keep each share of the table small.
    configured = spark.conf.get("spark.sql.shuffle.partitions") or ""
    needed = description.statistics.terms // _ENTRIES_PER_PARTITION + 1
    partitions = max(needed, int(configured) if configured.isdigit() else 1)
    shares = table.repartition(partitions, "term").hint("shuffle_hash")
    joined = salted.repartition(partitions, "term").join(shares, "term", "left").select(*result)
    # The join scattered each block by term, and this shuffle gathers it again.
    return joined.repartition("block").sortWithinPartitions("block")


def choose_join(spark: SparkSession, description: Description, join: str) -> str:
    """A hinted broadcast that is too large fails with no fallback, so its size is estimated."""
    if join != "auto":
        return join
    heap = _setting_bytes(spark, "spark.driver.memory")
    if not runs_locally(spark.conf.get("spark.master", None) or ""):
        heap = min(heap, _setting_bytes(spark, "spark.executor.memory"))
    result_size = _setting_bytes(spark, "spark.driver.maxResultSize") or _LARGEST_BROADCAST
    needed = description.term_bytes + _BYTES_PER_ENTRY * description.statistics.terms
    return "broadcast" if needed <= min(heap / 5, result_size, _LARGEST_BROADCAST) else "shuffle"


def _setting_bytes(spark: SparkSession, key: str) -> int:
    """All three settings read here default to 1g, and a bare number is of mebibytes."""
    found = re.match(r"(\d+)([bkmgt]?)", (spark.conf.get(key, None) or "1g").strip().lower())
    return int(found[1]) << 10 * "bkmgt".index(found[2] or "m") if found else 2**30
