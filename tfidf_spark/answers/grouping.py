"""Groups of near-duplicate documents."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StructField, StructType

from tfidf_spark.answers.pairing import Block, map_block_pairs, pack_side, warn_if_quadratic
from tfidf_spark.core.neighbours import linked_groups
from tfidf_spark.options.answers import DUPLICATE_SCORE


def duplicates(vectors: DataFrame, min_score: float = DUPLICATE_SCORE.default) -> DataFrame:
    """id, group_id for every document. A group is linked by cosines of at least `min_score`, and
    is named for its smallest id, so `id = group_id` keeps one of each. Not lazy.

    >>> trees = spark.createDataFrame([(1, "oak"), (2, "Oak!"), (3, "fir")], ["id", "text"])
    >>> sorted(map(tuple, duplicates(tfidf_spark.fit(trees).transform(trees)).collect()))
    [(1, 1), (2, 1), (3, 3)]
    """
    min_score = DUPLICATE_SCORE.check(min_score)
    side = pack_side(vectors, top=1)
    warn_if_quadratic(side, None, min_score)

    def links_in_pair(first: Block, second: Block | None) -> Iterator[list[pa.Array]]:
        """One link a document, to its group's smallest id here, however many pairs there are."""
        rows, labels = linked_groups(first.matrix, second and second.matrix, min_score)
        ids = pa.concat_arrays([first.ids, *([second.ids] if second else [])]).take(rows)
        order = pc.sort_indices(ids).to_numpy()
        _, firsts, groups = np.unique(labels[order], return_index=True, return_inverse=True)
        is_link = firsts[groups] != np.arange(len(order))
        yield [ids.take(order[is_link]), ids.take(order[firsts[groups]][is_link])]

    kind = vectors.schema["id"].dataType
    schema = StructType([StructField("id", kind), StructField("group_id", kind)])
    stars = _to_stars(map_block_pairs(side, None, links_in_pair, schema))
    grouped = vectors.select("id").join(stars, "id", "left")
    return grouped.select("id", F.coalesce("group_id", "id").alias("group_id"))


def _to_stars(links: DataFrame) -> DataFrame:
    """Rewire links, each from a larger id to a smaller, until all point at their group's smallest.

    These are the large-star and small-star steps of Kiveris et al., "Connected Components in
    MapReduce and Beyond", which take a logarithmic number of rounds even on a long chain.
    """
    smallest = F.least("id", F.min("group_id").over(Window.partitionBy("id")))
    while not _are_stars(links := links.distinct().localCheckpoint()):
        both_ways = links.union(links.select("group_id", "id")).withColumn("smallest", smallest)
        larger = both_ways.where(F.col("group_id") > F.col("id"))
        moved = (
            larger.select("group_id", "smallest")
            .toDF("id", "group_id")
            .withColumn("smallest", smallest)
        )
        ends = moved.select(F.explode(F.array("id", "group_id")), "smallest").toDF("id", "group_id")
        links = ends.where(F.col("id") != F.col("group_id"))
    return links


def _are_stars(links: DataFrame) -> bool:
    """No id links to two others, and none that is linked to has a link of its own."""
    ends = links.select("id").union(links.select("group_id").distinct())
    return ends.groupBy("id").count().where(F.col("count") > 1).isEmpty()
