"""Parquet files, once their footers show that each has the columns."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import accumulate

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import to_arrow_schema
from pyspark.sql.types import IntegralType, LongType, NullType, StringType, StructField, StructType

from tfidf_spark.core.arrays import merged
from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs import corpus
from tfidf_spark.inputs.columns import Columns, require_column, role_of
from tfidf_spark.inputs.listing import InputFile, Listing
from tfidf_spark.inputs.parquet_footers import ROW, Footers, load_table, table_of
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.counting import is_utf8
from tfidf_spark.steps.documents import POSITION, Carried, Documents, as_rows, columns_of
from tfidf_spark.steps.frames import Batches
from tfidf_spark.storage.local import LocalLocation
from tfidf_spark.storage.locations import Location
from tfidf_spark.storage.parquet import PLAIN_TYPES, read_batches

_BATCH_BYTES = 1 << 20
_MOST_ROWS = 256  # A footer's sizes say little of a text that a dictionary holds only once.


class ParquetFiles(corpus.Source):
    format = "parquet"

    def __init__(self, listing: Listing, options: InputOptions) -> None:
        self.files, self.in_use, self._options = listing.files, listing.named, options
        self._footers = Footers()
        self._selected = self.files
        self._rows: DataFrame | None = None

    @contextmanager
    def read(self, spark: SparkSession, ordered: bool) -> Iterator[corpus.Rows]:
        rows, sizes = corpus.filtered(self._load(spark), self._options.where), self._sizes()
        if spark.conf.get("spark.sql.files.minPartitionNum", None) is None:
            spark.conf.set("spark.sql.files.minPartitionNum", corpus.task_count(spark, sum(sizes)))
        is_lopsided = corpus.is_lopsided(spark, sizes)
        if ordered or is_lopsided or not self._columns.id:
            rows = self._numbered(rows, self._selected if self._columns.id else self.files)
        rows = corpus.spread(rows, sum(sizes)) if is_lopsided else rows
        yield corpus.Rows(rows, self._columns, self._first_document())

    def read_directly(self, spark: SparkSession) -> corpus.Corpus | None:
        schema, columns = self._load(spark).schema, self._columns
        is_plain = (
            all(isinstance(file.location, LocalLocation) for file in self.files)
            and len({footer.schema for footer in self._footers.values()}) == 1
            and not any(name in file.partitions for file in self.files for name in columns.names)
            and all(schema[name].dataType.simpleString() in PLAIN_TYPES for name in columns.names)
            and [schema[name].dataType for name in columns.text] == [StringType()]
        )
        if not is_plain or self._options.where or corpus.is_lopsided(spark, self._sizes()):
            return None
        wanted = to_arrow_schema(StructType([schema[name] for name in columns.names]))
        groups, position = [], 0
        for file in self.files:
            for number, (rows, size) in enumerate(self._footers[file].groups):
                at_once = min(_MOST_ROWS, _BATCH_BYTES * rows // (size + 1) + 1)
                groups.append(((file.location, number, position, at_once), size))
                position += rows

        def read_group(group: tuple[Location, int, int, int]) -> Batches:
            file, number, first, at_once = group
            for batch in merged(read_batches([file], wanted.names, at_once, number), _BATCH_BYTES):
                arrays = [batch[field.name].cast(field.type) for field in wanted]
                positions, first = np.arange(len(batch)) + first, first + len(batch)
                yield as_rows(pa.record_batch(arrays, wanted.names), positions, columns)

        ids = schema[columns.id] if columns.id else StructField("id", LongType())
        fields = [StructField("id", ids.dataType), *(schema[name] for name in columns.keep)]
        documents = Documents(corpus.share_out(spark, groups, read_group), Carried(fields))
        return corpus.Corpus(documents, columns, self._first_document())

    def _load(self, spark: SparkSession) -> DataFrame:
        """The rows of the files that can match --where. Chooses the columns too."""
        if self._rows is None:
            if (where := self._options.where) and any(file.partitions for file in self.files):
                self._selected = self._files_that_match(spark, where)
            self._footers.fill(spark, self._selected, self._options)
            alike: dict[object, list[InputFile]] = defaultdict(list)
            for file in self._selected:
                alike[self._footers[file].schema, table_of(file)].append(file)
            frames = {str(files[0].location): load_table(spark, files) for files in alike.values()}
            source, first = next(iter(frames.items()))
            self._columns = columns_of(first.drop(ROW, corpus.FILE_PATH), self._options, source)
            self._rows = _union(frames, self._columns)
        return self._rows

    def _sizes(self) -> list[int]:
        return [size for file in self._selected for _, size in self._footers[file].groups]

    def _files_that_match(self, spark: SparkSession, where: str) -> list[InputFile]:
        """One day of a large table should not open the files of all the others. At least one file
        is returned, so that an empty result has the right columns."""
        tables: dict[object, list[InputFile]] = defaultdict(list)
        for file in reversed(self.files):
            tables[table_of(file)].append(file)
        matching: set[str] = set()
        for files in tables.values():
            self._footers.fill(spark, files[:1], self._options)
            rows = load_table(spark, files, like=files[0])
            found = corpus.filtered(rows, where).select(corpus.FILE_PATH).distinct().collect()
            uris = {row[0] for row in found}
            matching.update(path for path, uri in corpus.spark_paths(rows).items() if uri in uris)
        return [file for file in self.files if file.location.path in matching] or self.files[-1:]

    def _numbered(self, rows: DataFrame, files: Sequence[InputFile]) -> DataFrame:
        paths = corpus.spark_paths(rows)
        self._footers.fill(rows.sparkSession, files, self._options)
        firsts = accumulate((self._footers[file].rows for file in files), initial=0)
        by_path = zip((file.location.path for file in files), firsts, strict=False)
        offsets = {paths[path]: first for path, first in by_path if path in paths}
        rows = corpus.look_up(rows, corpus.FILE_PATH, offsets, POSITION)
        return rows.withColumn(POSITION, F.col(POSITION) + F.col(ROW))

    def _first_document(self) -> str | None:
        for file in (file for file in self._selected if self._footers[file].rows):
            with file.location.open() as stream:
                reader = pq.ParquetFile(stream, buffer_size=1 << 16, pre_buffer=False)
                batch = next(reader.iter_batches(1, columns=self._columns.text[:1]))
            return str(batch[0][0].as_py() or "") if batch.columns and is_utf8(batch[0]) else None
        return None

    def blame(self, spark: SparkSession) -> str:
        for file in self._selected:
            batches = read_batches([file.location], list(self._columns.text))
            if not all(is_utf8(texts) for batch in batches for texts in batch.columns):
                return str(file.location)
        return super().blame(spark)


def _union(frames: dict[str, DataFrame], columns: Columns) -> DataFrame:
    """Spark would fill a missing column with nulls, and turn the id 007 into 7."""
    for name in columns.names:
        kinds = {}
        for source, frame in frames.items():
            own = [c for c in frame.columns if c not in (ROW, corpus.FILE_PATH)]
            found = require_column(name, own, source, role_of(name, columns))
            kind = frame.schema[found].dataType
            if not isinstance(kind, NullType):
                kinds["integer" if isinstance(kind, IntegralType) else kind.simpleString()] = source
        if len(kinds) > 1:
            both = " but ".join(f"{kind} in {source}" for kind, source in kinds.items())
            raise TfidfError(f"column {name!r} is {both}. Give it one type.")
    return reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames.values())
