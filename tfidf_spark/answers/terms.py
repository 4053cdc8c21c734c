"""The terms behind the indices: all of them, or the top ones of each document or group."""

from __future__ import annotations

import numpy as np
import pyarrow as pa
from pyspark.sql import Column, DataFrame, Window
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from tfidf_spark import limits
from tfidf_spark.answers.samples import top_entries
from tfidf_spark.answers.vectors import arrays_of, fingerprint_of, require_one_model
from tfidf_spark.core.similarity import DECIMALS
from tfidf_spark.core.vector_columns import VECTOR_COLUMNS, to_matrix
from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs.columns import require_column
from tfidf_spark.model import Model
from tfidf_spark.options.answers import TOP
from tfidf_spark.steps.frames import Batches, column, map_batches
from tfidf_spark.steps.join_back import choose_join

EPSILON = 1e-5
_COARSE, _FINE = 2.0**16, 2.0**30


def to_long(vectors: DataFrame, model: Model) -> DataFrame:
    """id, term, weight: a row for each stored weight."""
    return _with_terms(_entries(vectors, F.col("id")), vectors, model).select(
        "id", "term", "weight"
    )


def keywords(
    vectors: DataFrame, model: Model, top: int = TOP.default, by: str | None = None
) -> DataFrame:
    """id, rank, term, weight: each document's `top` terms. With `by`, the terms that set each group
    apart, weighed as m·ln((m+ε)/(r+ε)): m is the group's mean weight, r the other documents'.

    >>> trees = spark.createDataFrame([(1, "oak elm"), (2, "oak")], "id int, text string")
    >>> model = tfidf_spark.fit(trees)
    >>> keywords(model.transform(trees), model, top=1).orderBy("id").first()
    Row(id=1, rank=1, term='elm', weight=0.814802474667)
    """
    top = TOP.check(top)
    if by is None:
        scored, name = _best_of_documents(vectors, model, top), "id"
    else:
        name = require_column(by, vectors.columns, "the vectors", "kept")
        if name.lower() in ("rank", "term", "weight", *VECTOR_COLUMNS):
            raise TfidfError(f"cannot group by {name!r}: the answer has such a column. Rename it.")
        scored = _score_groups(vectors, column(name))
    # Ties go by term, so the terms are joined before this shuffle ranks them.
    rank = F.row_number().over(Window.partitionBy("key").orderBy(F.desc("weight"), "term"))
    ranked = _with_terms(scored, vectors, model).select(
        "label", rank.alias("rank"), "term", "weight"
    )
    return ranked.where(F.col("rank") <= top).toDF(name, "rank", "term", "weight")


def _entries(vectors: DataFrame, label: Column) -> DataFrame:
    rows = vectors.select(label, *arrays_of(vectors))
    first, exploded = column(rows.columns[0]), F.posexplode("indices").alias("place", "index")
    return rows.select("*", exploded).select(
        first, "index", F.col("values")[F.col("place")].alias("weight")
    )


def _with_terms(rows: DataFrame, vectors: DataFrame, model: Model) -> DataFrame:
    require_one_model(fingerprint_of(vectors), model.fingerprint)
    terms = model.source.frame(rows.sparkSession).select("index", "term")
    fits = choose_join(rows.sparkSession, model.description, "auto") == "broadcast"
    return rows.join(F.broadcast(terms) if fits else terms, "index", "inner")


def _best_of_documents(vectors: DataFrame, model: Model, top: int) -> DataFrame:
    """key, label, index, weight. The key tells apart documents that have the same id."""
    rows = vectors.select(F.monotonically_increasing_id().alias("key"), "id", *arrays_of(vectors))
    in_term_order = model.options.order == "term" and not model.options.vocabulary

    def select(batches: Batches) -> Batches:
        for batch in batches:
            found = top_entries(to_matrix(batch, limits.TERMS), top, keep_ties=not in_term_order)
            documents, indices, weights = found
            columns = [batch["key"].take(documents), batch["id"].take(documents)]
            yield pa.record_batch([*columns, indices.astype(np.int32), weights], list("abcd"))

    schema = StructType().add("key", "long").add("label", rows.schema["id"].dataType)
    return map_batches(rows, select, schema.add("index", "integer").add("weight", "double"))


def _score_groups(vectors: DataFrame, group: Column) -> DataFrame:
    """key, label, index, weight. Weights are summed as pairs of integers, because a sum of doubles
    depends on the order of its terms, and so on the partitioning."""
    scaled = F.col("weight") * _COARSE
    parts = {"coarse": F.floor(scaled), "fine": F.floor((scaled - F.floor(scaled)) * _FINE + 0.5)}
    by_term = _entries(vectors, group.alias("key")).groupBy("key", "index")
    sums = by_term.agg(*(F.sum(part).alias(name) for name, part in parts.items()))
    sizes = vectors.groupBy(group.alias("label")).agg(F.count("*").alias("size"))
    sizes = sizes.crossJoin(F.broadcast(vectors.agg(F.count("*").alias("documents"))))

    def mean(coarse: Column, fine: Column, documents: Column) -> Column:
        return (coarse + fine / _FINE) / _COARSE / F.greatest(documents, F.lit(1))

    own = [F.col(name) for name in parts]
    coarse, fine = (F.sum(part).over(Window.partitionBy("index")) - part for part in own)
    m = mean(own[0], own[1], F.col("size"))
    r = mean(coarse, fine, F.col("documents") - F.col("size"))
    weight = F.round(m * F.log((m + EPSILON) / (r + EPSILON)), DECIMALS)
    joined = sums.join(sizes, F.col("key").eqNullSafe(F.col("label")), "inner")
    return joined.select("key", "label", "index", weight.alias("weight"))
