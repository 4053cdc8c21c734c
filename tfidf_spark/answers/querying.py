"""How a query is scored, and answering one without Spark."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tfidf_spark.core.arrays import smallest, strings
from tfidf_spark.core.similarity import DECIMALS, unit_rows
from tfidf_spark.errors import TfidfError
from tfidf_spark.model import Model
from tfidf_spark.options import Options
from tfidf_spark.runs import Run
from tfidf_spark.text.analyzer import Analyzer

HIT_COLUMNS = ("query_id", "rank", "id", "score")
_BEST_FIRST = [("score", "descending"), ("id", "ascending")]


def scores_by_cosine(options: Options) -> bool:
    """A bm25 run is scored by the sum of a document's weights over the query's tokens."""
    return options.tf != "bm25"


def query_model(model: Model) -> Model:
    """The model that turns a query into the vector which documents are multiplied by."""
    if scores_by_cosine(model.options):
        return model
    counting = replace(model.options, tf="count", idf="none", norm="none")
    return Model(replace(model.description, options=counting), model.source)


def hit_names(kept: Sequence[str]) -> list[str]:
    """What kept columns are called beside the hits: one named `score` becomes `kept_score`."""
    return [f"kept_{name}" if name.lower() in HIT_COLUMNS else name for name in kept]


def bad_ids(example: object, what: str) -> TfidfError:
    return TfidfError(
        f"the id {example} is missing or shared by several {what}, so an answer could not say "
        "which one it means. Give each its own id, or choose another --id-column."
    )


def search_one(run: Run, query: str, top: int) -> list[dict[str, Any]]:
    """The best hits, in one pass over the run that keeps only the ids and the best so far."""
    model = query_model(run.model)
    entries = model.source.matching("term", strings(Analyzer(model.options).terms(query)))
    vector = csr_array(model.vectorizer_of(entries).transform([query]))
    cosine = scores_by_cosine(run.model.options)
    weights = (unit_rows(vector) if cosine else vector).toarray()[0]
    ids, best = [], None
    for rows, matrix in run.batches():
        scores = ((unit_rows(matrix) if cosine else matrix) @ weights).round(DECIMALS)
        hits = rows.rename_columns(["id", *hit_names(run.kept)]).add_column(1, "score", [scores])
        best = smallest(best, hits.filter(scores > 0), top, _BEST_FIRST)
        ids.append(rows["id"])
    if ids:
        counted = pc.value_counts(
            pa.chunked_array(chunk for column in ids for chunk in column.chunks)
        )
        values, counts = counted.flatten()
        if len(bad := values.filter(pc.or_(pc.greater(counts, 1), values.is_null()))):
            raise bad_ids(bad[0].as_py() if bad[0].is_valid else "null", "documents")
    found = best.to_pylist() if best else []
    return [{"query_id": 0, "rank": rank, **hit} for rank, hit in enumerate(found, 1)]
