"""Numbering rows from 0 without gathering them in one partition."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from itertools import accumulate

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

_PLACE_BITS = 33  # monotonically_increasing_id is the partition, then the place within it.


def take_census(rows: DataFrame, *measures: Column) -> list[int]:
    """Where each partition starts, and where the last one ends. Collects one row a partition."""
    by_partition = rows.groupBy(F.spark_partition_id().alias("partition"))
    counted = by_partition.agg(F.count("*").alias("rows"), *measures).collect()
    return offsets_of_partitions((row.partition, row.rows) for row in counted)


def offsets_of_partitions(sizes: Iterable[tuple[int, int]]) -> list[int]:
    """From counts of rows, each with its partition's number."""
    totals: Counter[int] = Counter()
    for partition, size in sizes:
        totals[partition] += size
    return [0, *accumulate(totals[partition] for partition in range(max(totals, default=0) + 1))]


def number_rows(rows: DataFrame, census: list[int], name: str) -> DataFrame:
    """Add each row's position. Should Spark partition the rows otherwise than at the census, some
    partition outgrows its range and this fails: the numbers are exactly 0 to n - 1, or none."""
    offsets = F.split(F.lit(",".join(map(str, census))), ",").cast("array<long>")
    partition = F.spark_partition_id()
    place = F.monotonically_increasing_id().bitwiseAND(2**_PLACE_BITS - 1)
    position = F.get(offsets, partition) + F.col(name)
    failure = F.raise_error("the rows were partitioned anew after they were counted")
    checked = F.when(position < F.get(offsets, partition + 1), position).otherwise(failure)
    return rows.withColumn(name, place).withColumn(name, checked)
