"""Text, CSV, JSON Lines and whole files, as documents with their ids and types."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from tfidf_spark.inputs import corpus
from tfidf_spark.inputs.listing import Listing
from tfidf_spark.inputs.parsing import plan_layout
from tfidf_spark.inputs.pieces import PIECE, RECORD, Piece, Pieces
from tfidf_spark.inputs.survey import ARROW_TYPES, survey
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.documents import NOTE, POSITION, Carried, Documents, as_note, as_rows
from tfidf_spark.steps.frames import Batches, column, persisted
from tfidf_spark.storage.local import LocalLocation

_RECORD_BITS = 36


class TextFiles(corpus.Source):
    def __init__(self, listing: Listing, format: str, options: InputOptions) -> None:
        self.format, self.files, self.in_use = format, listing.files, listing.named
        layout = plan_layout(self.files, format, options)
        self._columns, self._where = layout.columns, layout.options.where
        self._pieces = Pieces(listing, layout)

    @contextmanager
    def read(self, spark: SparkSession, ordered: bool) -> Iterator[corpus.Rows]:
        """Parsed once and cached, because ids and JSON's types depend on all of the files."""
        is_lopsided = self._pieces.is_lopsided(spark)
        with persisted(self._pieces.frame(spark)) as parsed:
            notes = parsed.where(F.col(NOTE).isNotNull()).select(NOTE).collect()
            found = survey([note for (note,) in notes], self.files, self._columns)
            rows = parsed.where(F.col(NOTE).isNull())
            rows = rows.withColumns({n: column(n).cast(kind) for n, kind in found.types.items()})
            if ordered or is_lopsided or not self._columns.id:
                rows = corpus.look_up(rows, PIECE, found.firsts, POSITION)
                rows = rows.withColumn(POSITION, F.col(POSITION) + F.col(RECORD))
            rows = corpus.filtered(rows, self._where)
            rows = corpus.spread(rows, self._pieces.size) if is_lopsided else rows
            yield corpus.Rows(rows, self._columns, self._pieces.first_document())

    def read_directly(self, spark: SparkSession) -> corpus.Corpus | None:
        """Until the notes are in, a position is its piece's place and then its record's number."""
        columns, pieces = self._columns, self._pieces
        is_local = all(isinstance(file.location, LocalLocation) for file in self.files)
        if self._where or len(columns.text) > 1 or not is_local or pieces.is_lopsided(spark):
            return None
        cut = pieces.cut(spark, range(len(self.files)))
        places = {key: place << _RECORD_BITS for place, ((key, _), _) in enumerate(cut)}

        def read_piece(piece: Piece) -> Batches:
            for batch in pieces.read(piece):
                if note := batch[NOTE][0].as_py():
                    yield as_note(note)
                else:
                    yield as_rows(batch, batch[RECORD].to_numpy() + places[piece[0]], columns)

        settle = partial(self._settle, list(places))
        documents = Documents(corpus.share_out(spark, cut, read_piece), settle)
        return corpus.Corpus(documents, columns, pieces.first_document())

    def _settle(self, keys: list[int], notes: list[str]) -> Carried:
        """`keys` are those of the pieces, in the order of their places."""
        columns, found = self._columns, survey(notes, self.files, self._columns)
        firsts = np.array([found.firsts[key] for key in keys], np.int64)
        types = {name: self._pieces.schema.field(name).type for name in columns.names}
        types |= {name: ARROW_TYPES[kind] for name, kind in found.types.items()}
        ids = types[columns.id] if columns.id else pa.int64()
        schema = pa.schema({"id": ids} | {name: types[name] for name in columns.keep})

        def finish(rows: pa.Table) -> pa.Table:
            if not columns.id:
                place, record = np.divmod(rows.column(0).to_numpy(), 1 << _RECORD_BITS)
                rows = rows.set_column(0, "id", [firsts[place] + record])
            return rows.rename_columns(schema.names).cast(schema)

        return Carried(from_arrow_schema(schema).fields, finish)
