"""scikit-learn's TfidfVectorizer, with this project's counting and weighing inside."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy.sparse import csr_array, csr_matrix
from sklearn import get_config
from sklearn.feature_extraction import text
from sklearn.utils.validation import check_is_fitted

from tfidf_spark.core.arrays import Ints, python_strings
from tfidf_spark.core.counting import Counts
from tfidf_spark.core.in_process import Vectorizer, count_blocks, fit_vocabulary, weigh_blocks
from tfidf_spark.core.weighing import Lookup, Statistics, Weigher
from tfidf_spark.sklearn.conversion import custom_code, options_of
from tfidf_spark.text.analyzer import Analyzer, Document


class _ParametersAreValidError(Exception):
    pass


def _no_documents() -> Iterator[str]:
    raise _ParametersAreValidError
    yield


class TfidfVectorizer(text.TfidfVectorizer):  # type: ignore[misc]
    """Takes scikit-learn's parameters, sets its attributes and gives its numbers, in process.

    Ties at the `max_features` cut go to the earlier term, None is an empty document, and a fixed
    term with an infinite idf is refused.

    >>> vectorizer = TfidfVectorizer(ngram_range=(1, 2))
    >>> vectorizer.fit_transform(["oak elm", "oak"]).toarray().round(4)
    array([[0.6317, 0.4494, 0.6317],
           [0.    , 1.    , 0.    ]])
    >>> vectorizer.get_feature_names_out().tolist()
    ['elm', 'oak', 'oak elm']
    """

    def fit(self, raw_documents: Iterable[Any], y: Any = None) -> Self:
        """Learn the vocabulary and the idf."""
        self._fit(raw_documents)
        return self

    def fit_transform(self, raw_documents: Iterable[Any], y: Any = None) -> Any:
        """Learn the vocabulary and the idf, and return the documents' weights."""
        return self._as_asked(
            weigh_blocks(self._fit(raw_documents), self._look_up, self._weigher())
        )

    def transform(self, raw_documents: Iterable[Any]) -> Any:
        """The weights of new documents."""
        check_is_fitted(self, msg="The TF-IDF vectorizer is not fitted")
        weigher = self._weigher()
        vectorizer = Vectorizer(Analyzer(weigher.options), weigher, self.vocabulary_, self._look_up)
        return self._as_asked(vectorizer.transform(self._documents(raw_documents)))

    def _fit(self, raw_documents: Iterable[Any]) -> list[tuple[Counts, Ints]]:
        # scikit-learn checks its parameters, and warns of them, before it reads a document.
        with suppress(_ParametersAreValidError):
            super().fit(_no_documents())
        options = options_of(self)
        if self.fixed_vocabulary_:
            options = replace(options, vocabulary=tuple(self.get_feature_names_out()))
        blocks = list(count_blocks(self._documents(raw_documents), Analyzer(options)))
        fit = fit_vocabulary(blocks, options)
        terms = python_strings(fit.vocabulary["term"])
        self.vocabulary_: dict[str, int] = dict(zip(terms, range(len(terms)), strict=True))
        if self.use_idf:
            self.idf_ = fit.vocabulary["idf"].to_numpy().astype(self._dtype())
        return list(zip(blocks, fit.columns, strict=True))

    def _documents(self, raw_documents: Iterable[Any]) -> Iterable[Document]:
        if isinstance(raw_documents, str):
            raise ValueError("Iterable over raw text documents expected, string object received.")
        if custom_code(self):
            return map(list, map(self.build_analyzer(), raw_documents))
        documents = map(self.decode, raw_documents)
        is_short = isinstance(raw_documents, list | tuple) and len(raw_documents) < 100
        return list(documents) if is_short else documents

    def _weigher(self) -> Weigher:
        return Weigher(options_of(self), Statistics(0, 0, len(self.vocabulary_)))

    def _look_up(self, columns: Ints) -> Lookup:
        """From `idf_` as it is now, since users may set it."""
        idf = np.asarray(self.idf_)[columns] if self.use_idf else 1.0
        return Lookup(columns.astype(np.int32), np.where(columns < 0, 0.0, idf))

    def _dtype(self) -> type:
        return np.float32 if np.dtype(self.dtype) == np.float32 else np.float64

    def _as_asked(self, matrix: csr_matrix) -> Any:
        matrix = matrix.astype(self._dtype(), copy=False)
        return csr_array(matrix) if get_config().get("sparse_interface") == "sparray" else matrix
