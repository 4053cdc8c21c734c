"""Numbering rows from 0 without gathering them in one partition."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate

from pyspark.sql import Column, DataFrame, Row
from pyspark.sql import functions as F

_PLACE_BITS = 33  # monotonically_increasing_id is the partition, then the place within it.


def place_in_partition() -> Column:
    return F.monotonically_increasing_id().bitwiseAND(2**_PLACE_BITS - 1)


@dataclass(frozen=True)
class Census:
    """`partitions` has a row for each partition that is not empty; `offsets` has every one's."""

    partitions: list[Row]
    offsets: list[int]

    @property
    def rows(self) -> int:
        return self.offsets[-1]


def take_census(rows: DataFrame, *measures: Column) -> Census:
    """Count each partition's rows. Collects one row a partition."""
    by_partition = rows.groupBy(F.spark_partition_id().alias("partition"))
    partitions = by_partition.agg(F.count("*").alias("rows"), *measures).collect()
    sizes = {row.partition: row.rows for row in partitions}
    in_order = (sizes.get(partition, 0) for partition in range(max(sizes, default=0) + 1))
    return Census(partitions, [0, *accumulate(in_order)])


def number_rows(rows: DataFrame, census: Census, name: str) -> DataFrame:
    """Add each row's position. Should Spark partition the rows otherwise than at the census, some
    partition outgrows its range and this fails: the numbers are exactly 0 to n - 1, or none."""
    offsets = F.split(F.lit(",".join(map(str, census.offsets))), ",").cast("array<long>")
    partition = F.spark_partition_id()
    position = F.get(offsets, partition) + F.col(name)
    failure = F.raise_error("the rows were partitioned anew after they were counted")
    checked = F.when(position < F.get(offsets, partition + 1), position).otherwise(failure)
    return rows.withColumn(name, place_in_partition()).withColumn(name, checked)
