"""Between our options and models and scikit-learn's, through its public API alone."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import text
from sklearn.utils.validation import check_is_fitted

from tfidf_spark.core.arrays import python_strings
from tfidf_spark.core.in_process import VOCABULARY_SCHEMA
from tfidf_spark.core.weighing import Statistics
from tfidf_spark.errors import TfidfError
from tfidf_spark.explaining.settings import sklearn_arguments
from tfidf_spark.options import PRESETS, Options

if TYPE_CHECKING:
    from tfidf_spark.model import Model

_HOOKS = ("build_analyzer", "build_preprocessor", "build_tokenizer")


def custom_code(vectorizer: Any) -> list[str]:
    """The parameters and methods through which a vectorizer runs its user's own code."""
    parameters = ("analyzer", "preprocessor", "tokenizer", "strip_accents")
    overridden = [
        name
        for name in _HOOKS
        if getattr(getattr(vectorizer, name), "__func__", None)
        is not getattr(text.TfidfVectorizer, name)
    ]
    return [name for name in parameters if callable(getattr(vectorizer, name))] + overridden


def options_of(vectorizer: Any) -> Options:
    """With custom code, the options take the vectorizer's own terms as ready tokens."""
    v = vectorizer
    settings = {name: getattr(v, name) for name in ("min_df", "max_df", "max_features")}
    settings["tf"] = "binary" if v.binary else "log" if v.sublinear_tf else "count"
    settings["idf"] = "none" if not v.use_idf else "smooth" if v.smooth_idf else "unsmoothed"
    settings["norm"] = v.norm or "none"
    if not custom_code(v):
        settings |= {"lowercase": v.lowercase, "ngram_range": v.ngram_range}
        settings["strip_accents"] = v.strip_accents or "none"
        if v.analyzer == "word":
            settings |= {"token_pattern": v.token_pattern, "stop_words": v.get_stop_words() or ()}
        else:
            settings["tokenizer"] = v.analyzer
    return Options(preset="sklearn", **PRESETS["sklearn"] | settings)


def from_sklearn(vectorizer: Any) -> tuple[pa.Table, Options, Statistics]:
    """scikit-learn keeps neither N nor the counts, so those are 0 and null."""
    if not isinstance(vectorizer, text.TfidfVectorizer):
        raise TfidfError(f"from_sklearn takes a TfidfVectorizer; got {type(vectorizer).__name__}.")
    if custom := custom_code(vectorizer):
        raise TfidfError(
            f"the vectorizer's {' and '.join(custom)} is Python code, which a model cannot hold. "
            "Use token_pattern, or tokenize first and fit on the token arrays."
        )
    try:
        check_is_fitted(vectorizer)
    except NotFittedError:
        raise TfidfError("the vectorizer is not fitted. Call its fit first.") from None
    terms = vectorizer.get_feature_names_out().tolist()
    idf = np.asarray(vectorizer.idf_ if vectorizer.use_idf else np.ones(len(terms)), np.float64)
    if not np.isfinite(idf).all():
        raise TfidfError(
            f"the idf of {terms[np.argmin(np.isfinite(idf))]!r} is infinite. Use smooth_idf."
        )
    options = options_of(vectorizer)
    if vectorizer.vocabulary is not None:
        options = replace(options, vocabulary=terms)
    unknown = pa.nulls(len(terms), pa.int64())
    columns = [terms, np.arange(len(terms), dtype=np.int32), unknown, unknown, idf]
    return pa.table(columns, schema=VOCABULARY_SCHEMA), options, Statistics(0, 0, len(terms))


def to_sklearn(model: Model) -> text.TfidfVectorizer:
    arguments, table = sklearn_arguments(model.options), model.vocabulary_table
    vectorizer = text.TfidfVectorizer(**arguments | {"vocabulary": python_strings(table["term"])})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # It doubts the idf of this fit, which is thrown away.
        vectorizer.fit([""])
    if vectorizer.use_idf:
        vectorizer.idf_ = table["idf"].to_numpy().copy()
    vectorizer.set_params(vocabulary=arguments.get("vocabulary"))
    vectorizer.fixed_vocabulary_ = "vocabulary" in arguments
    return vectorizer
