"""Tables and views of the session's catalog."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs import corpus
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.documents import POSITION, columns_of, text_of
from tfidf_spark.steps.frames import column, persisted
from tfidf_spark.steps.numbering import number_rows, take_census
from tfidf_spark.storage.locations import locate


class CatalogTables(corpus.Source):
    format = "table"

    def __init__(self, spark: SparkSession, names: Sequence[str], options: InputOptions) -> None:
        tables = [_table(spark, name) for name in names]
        self._columns = columns_of(tables[0], options, names[0])
        for name, table in zip(names, tables, strict=True):
            columns_of(table, InputOptions(text_column=self._columns.names), name)
        selected = [
            corpus.filtered(table, options.where).select(*map(column, self._columns.names))
            for table in tables
        ]
        self._rows = reduce(lambda a, b: a.union(b), selected)
        self._names, self.files = names, []
        folders = {path.rpartition("/")[0] for path in corpus.spark_paths(self._rows)}
        self.in_use = [locate(f if ":/" in f else f"file:{f}") for f in folders]

    @contextmanager
    def read(self, spark: SparkSession, ordered: bool) -> Iterator[corpus.Rows]:
        start = F.substring(text_of(self._rows, self._columns.text).cast("string"), 1, 200)
        first = next((row[0] for row in self._rows.select(start).head(1)), None)
        if self._columns.id and not ordered:
            yield corpus.Rows(self._rows, self._columns, first)
            return
        # A table has no order of its own. Sorting gives one that no partitioning changes.
        order = [self._columns.id] if self._columns.id else self._columns.text
        keys = [*map(column, order), F.to_json(F.struct(*map(column, self._columns.keep or order)))]
        with persisted(self._rows.orderBy(*keys)) as rows:
            yield corpus.Rows(number_rows(rows, take_census(rows), POSITION), self._columns, first)

    def blame(self, spark: SparkSession) -> str:
        return " or ".join(self._names)


def _table(spark: SparkSession, name: str) -> DataFrame:
    try:
        return spark.table(name)
    except AnalysisException:
        raise TfidfError(f"table {name} is not in the session's catalog. Check its name.") from None
