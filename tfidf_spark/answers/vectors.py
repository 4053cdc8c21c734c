"""The vectors that an answer starts from, and the checks on what is asked of them."""

from __future__ import annotations

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from tfidf_spark.core.vector_columns import FINGERPRINT, LAYOUTS
from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs.columns import listed


def arrays_of(vectors: DataFrame) -> list[Column]:
    """`indices` and `values`, from either layout."""
    if "id" not in vectors.columns or not {"features", "indices"} & set(vectors.columns):
        raise TfidfError(
            f"vectors need `id` and `features`, or `id`, `indices` and `values`; these have: "
            f"{listed(vectors.columns)}."
        )
    if "features" not in vectors.columns:
        return list(map(F.col, LAYOUTS["arrays"]))
    vector = F.unwrap_udt("features")
    # A dense vector has no indices, and VectorAssembler may well have made one.
    indices = F.coalesce(vector["indices"], F.sequence(F.lit(0), F.size(vector["values"]) - 1))
    return [indices.alias("indices"), vector["values"].alias("values")]


def fingerprint_of(vectors: DataFrame) -> str | None:
    stamps = (field.metadata.get(FINGERPRINT) for field in vectors.schema)
    return next(filter(None, stamps), None)


def require_one_model(*fingerprints: str | None) -> None:
    if len(known := sorted(set(filter(None, fingerprints)))) > 1:
        raise TfidfError(
            f"these come from different models ({' and '.join(known)}), whose columns mean "
            "different terms. Fit once, and make the other vectors with `transform`."
        )
