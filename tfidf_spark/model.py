"""A fitted model, and fitting one to a DataFrame. Spark is imported only where it is used."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix

from tfidf_spark import __version__
from tfidf_spark.core.arrays import python_strings, string_buffers, whole_array
from tfidf_spark.core.in_process import Vectorizer, count_blocks, fit_vocabulary, lookup_of
from tfidf_spark.core.pruning import Dropped
from tfidf_spark.core.weighing import Statistics, Weigher
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import InputOptions, JobOptions, Options, resolve
from tfidf_spark.storage.locations import locate
from tfidf_spark.storage.manifest import write_manifest
from tfidf_spark.storage.model_file import Description, write_description
from tfidf_spark.storage.staging import staged_folder
from tfidf_spark.text.analyzer import Analyzer, Document
from tfidf_spark.vocabularies import InMemory, OnExecutors, Vocabulary

if TYPE_CHECKING:
    from pyspark.sql import DataFrame
    from sklearn.feature_extraction.text import TfidfVectorizer


class Model:
    """Options, corpus statistics and a vocabulary. Get one from `fit` or `load_model`.

    >>> model = Model.from_texts(["oak elm", "oak"])
    >>> model.vocabulary_table["term"].to_pylist()
    ['elm', 'oak']
    >>> model.transform_texts(["Elm, oak and ash"]).toarray().round(4)
    array([[0.8148, 0.5797]])
    """

    def __init__(
        self, description: Description, source: Vocabulary, text_column: Sequence[str] = ()
    ) -> None:
        self.description = description
        self.source = source
        self._text_column = tuple(text_column)

    def __repr__(self) -> str:
        return f"<Model {self.fingerprint}: {self.options.preset}, {self.statistics}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy sent to another process takes its vocabulary along, and builds its own lookup."""
        description = self.description.without_rare_terms()
        return Model, (description, InMemory(self.vocabulary_table), self._text_column)

    @property
    def options(self) -> Options:
        return self.description.options

    @property
    def statistics(self) -> Statistics:
        return self.description.statistics

    @property
    def fingerprint(self) -> str:
        """Vectors are comparable only if their models have the same fingerprint."""
        return self.description.fingerprint

    @property
    def vocabulary(self) -> DataFrame:
        """term, index, doc_freq, term_count and idf, as a DataFrame of the active session."""
        if isinstance(self.source, OnExecutors):
            return self.source.rows
        from pyspark.sql import SparkSession

        if (spark := SparkSession.getActiveSession()) is None:
            raise TfidfError(
                "`vocabulary` needs a SparkSession. Without one, use `vocabulary_table`."
            )
        return self.source.frame(spark)

    @cached_property
    def vocabulary_table(self) -> pa.Table:
        """The vocabulary as an Arrow table in this process, in column order."""
        return self.source.table()

    def transform(
        self,
        frame: DataFrame,
        *,
        text_column: str | Sequence[str] = (),
        id_column: str | None = None,
        keep: str | Sequence[str] = (),
        vectors: str = JobOptions.vectors,
        join: str = JobOptions.join,
    ) -> DataFrame:
        """`id`, the `keep` columns and the vector of each row. Lazy if `frame` has ids; if not,
        its rows are counted once in order to number them."""
        from tfidf_spark.steps import documents, pipeline, writing

        if not text_column and set(self._text_column) <= set(frame.columns):
            text_column = self._text_column
        given = InputOptions.pick(
            {"text_column": text_column, "id_column": id_column, "keep": keep}
        )
        columns = documents.columns_of(frame, given, "the DataFrame")
        rows = frame if columns.id else documents.with_positions(frame, columns)
        transformed = pipeline.transform(
            documents.Documents.of(rows, columns),
            self.description,
            self.source.frame(frame.sparkSession),
            JobOptions(vectors=vectors, join=join),
        )
        return transformed.frame.drop(writing.TALLY)

    def transform_texts(self, texts: Iterable[Document]) -> csr_matrix:
        """A row for each text or list of tokens, computed in this process."""
        if isinstance(texts, str | bytes):
            raise TfidfError("transform_texts takes a list of texts. For one text, pass [text].")
        return self._vectorizer.transform(texts)

    @cached_property
    def _vectorizer(self) -> Vectorizer:
        return self.vectorizer_of(self.vocabulary_table)

    def vectorizer_of(self, entries: pa.Table) -> Vectorizer:
        """An in-process vectorizer that knows these rows of the vocabulary."""
        places = dict(zip(python_strings(entries["term"]), range(len(entries)), strict=True))
        weigher = Weigher(self.options, self.statistics)
        return Vectorizer(Analyzer(self.options), weigher, places, lookup_of(entries).take)

    def save(self, path: str | PathLike[str], overwrite: bool = False) -> None:
        """Write a folder that `load_model` and `tfidf transform --model` read."""
        with staged_folder(locate(path), overwrite) as folder:
            self.source.write(folder / "model" / "vocabulary")
            write_description(folder / "model", self.description)
            stamp = {"command": "save", "version": __version__, "fingerprint": self.fingerprint}
            write_manifest(folder, stamp)

    def to_sklearn(self) -> TfidfVectorizer:
        """A fitted scikit-learn vectorizer that gives the same numbers."""
        from tfidf_spark.sklearn.conversion import to_sklearn

        return to_sklearn(self)

    @classmethod
    def from_sklearn(cls, vectorizer: TfidfVectorizer) -> Model:
        """The model of a fitted scikit-learn vectorizer, to apply with Spark."""
        from tfidf_spark.sklearn.conversion import from_sklearn

        return cls._from_table(*from_sklearn(vectorizer), [])

    @classmethod
    def from_texts(cls, texts: Iterable[Document], **options: Any) -> Model:
        """Fit in this process, without Spark. Takes the same options as `fit`."""
        resolved = resolve(**options)
        fitted = fit_vocabulary(list(count_blocks(texts, Analyzer(resolved))), resolved)
        return cls._from_table(fitted.vocabulary, resolved, fitted.statistics, fitted.dropped)

    @classmethod
    def _from_table(
        cls, table: pa.Table, options: Options, statistics: Statistics, dropped: list[Dropped]
    ) -> Model:
        offsets, data = string_buffers(whole_array(pc.cast(table["term"], pa.large_string())))
        digest = hashlib.sha256(
            b"".join(map(np.ndarray.tobytes, [offsets, data, table["idf"].to_numpy()]))
        ).hexdigest()
        return cls(
            Description.of_fit(options, statistics, dropped, len(data), digest), InMemory(table)
        )


def fit(
    frame: DataFrame,
    *,
    text_column: str | Sequence[str] = (),
    id_column: str | None = None,
    **options: Any,
) -> Model:
    """Fit a model to a column of texts or token arrays. The options are the command's flags, with
    underscores. `id_column` only says which column is not the text.

    >>> reviews = spark.createDataFrame([(1, "oak elm"), (2, "oak")], "id long, text string")
    >>> model = fit(reviews, preset="textbook")
    >>> model.transform(reviews).orderBy("id").first()
    Row(id=1, features=SparseVector(2, {0: 0.3466}))
    """
    from tfidf_spark.steps import documents, pipeline

    resolved = resolve(**options)
    given = InputOptions.pick({"text_column": text_column, "id_column": id_column})
    columns = documents.columns_of(frame, given, "the DataFrame")
    description, vocabulary = pipeline.fit(
        documents.Documents.of(frame, columns, carry=False), resolved
    )
    return Model(description, OnExecutors(vocabulary), columns.text)
