"""Answers from vectors, as functions from DataFrames to DataFrames.

Scores are rounded to 12 decimals and ties go to the smaller id or term, so an answer is the same on
any partitioning. Spark is imported when one of these names is first used.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tfidf_spark.answers.grouping import duplicates
    from tfidf_spark.answers.ranking import search, similar
    from tfidf_spark.answers.terms import keywords, to_long

__all__ = ["duplicates", "keywords", "search", "similar", "to_long"]
_MODULES = {"duplicates": "grouping", "search": "ranking", "similar": "ranking"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'terms')}"), name)
