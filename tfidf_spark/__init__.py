"""Exact TF-IDF on Apache Spark. Names load on first use, so importing this starts nothing."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tfidf_spark.errors import TfidfError, TfidfWarning

if TYPE_CHECKING:
    from tfidf_spark.model import Model, fit
    from tfidf_spark.runs import load_model, read_matrix, read_vectors

__version__ = "0.1.0"
__all__ = [
    "Model",
    "TfidfError",
    "TfidfWarning",
    "fit",
    "load_model",
    "read_matrix",
    "read_vectors",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module(f"{__name__}.{'model' if name in ('Model', 'fit') else 'runs'}"), name
    )
