"""Each document's, or each query's, best matches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import pyarrow as pa
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType, StructField, StructType

from tfidf_spark.answers.pairing import Block, map_block_pairs, pack_side, warn_if_quadratic
from tfidf_spark.answers.querying import hit_names, query_model, scores_by_cosine
from tfidf_spark.answers.vectors import fingerprint_of, require_one_model
from tfidf_spark.core.neighbours import nearest
from tfidf_spark.core.vector_columns import VECTOR_COLUMNS
from tfidf_spark.model import Model
from tfidf_spark.options.answers import MIN_SCORE, TOP
from tfidf_spark.steps.frames import column


def similar(
    vectors: DataFrame,
    top: int = TOP.default,
    min_score: float = MIN_SCORE.default,
    against: DataFrame | None = None,
) -> DataFrame:
    """id, rank, other_id, score: each document's exact `top` others by cosine, among those that
    share a term with it. With `against`, the others are that DataFrame's documents.

    >>> trees = spark.createDataFrame([(1, "oak elm"), (2, "oak"), (3, "fir")], ["id", "text"])
    >>> vectors = tfidf_spark.fit(trees).transform(trees)
    >>> similar(vectors, top=1).orderBy("id").first()
    Row(id=1, rank=1, other_id=2, score=0.605348508106)
    """
    require_one_model(fingerprint_of(vectors), None if against is None else fingerprint_of(against))
    return _best_matches(vectors, against, TOP.check(top), MIN_SCORE.check(min_score), cosine=True)


def search(
    vectors: DataFrame,
    model: Model,
    queries: DataFrame,
    top: int = TOP.default,
    *,
    text_column: str | Sequence[str] = (),
    id_column: str | None = None,
) -> DataFrame:
    """query_id, rank, id, score and the other columns of `vectors`, for each row of `queries`.
    The score is the cosine or, for a bm25 model, the BM25 sum."""
    require_one_model(fingerprint_of(vectors), model.fingerprint)
    asked = query_model(model).transform(queries, text_column=text_column, id_column=id_column)
    hits = _best_matches(
        asked, vectors, TOP.check(top), 0, scores_by_cosine(model.options), "queries"
    )
    hits = hits.toDF("query_id", "rank", "id", "score")
    kept = [name for name in vectors.columns if name not in ("id", *VECTOR_COLUMNS)]
    if not kept:
        return hits
    names = hit_names(kept)
    shown = vectors.select("id", *map(column, kept)).toDF("id", *names)
    return hits.join(shown, "id", "inner").select(*hits.columns, *map(column, names))


def _best_matches(
    left: DataFrame,
    right: DataFrame | None,
    top: int,
    min_score: float,
    cosine: bool,
    what: str = "documents",
) -> DataFrame:
    sides = pack_side(left, top, what), None if right is None else pack_side(right, 1)
    warn_if_quadratic(*sides, min_score)
    both_ways = right is None

    def best_in_pair(first: Block, second: Block | None) -> Iterator[list[pa.Array]]:
        found = nearest(first.matrix, second and second.matrix, top, min_score, both_ways)
        directions = [(first, second or first), (second or first, first)]
        for (rows, others, scores), (source, target) in zip(found, directions, strict=False):
            yield [source.ids.take(rows), target.ids.take(others), pa.array(scores)]

    other_id = StructField("other_id", (left if right is None else right).schema["id"].dataType)
    schema = StructType([left.schema["id"], other_id, StructField("score", DoubleType())])
    candidates = map_block_pairs(*sides, best_in_pair, schema, cosine)
    # A document's best in each block meet in this shuffle.
    rank = F.row_number().over(Window.partitionBy("id").orderBy(F.desc("score"), "other_id"))
    ranked = candidates.select("id", rank.alias("rank"), "other_id", "score")
    return ranked.where(F.col("rank") <= top)
