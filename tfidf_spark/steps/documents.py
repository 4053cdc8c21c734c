"""Documents in the shape that the steps take."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import pyarrow as pa
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, DataType, NullType, StringType, StructField

from tfidf_spark.core.arrays import Ints
from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs.columns import Columns, choose_columns
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.frames import Step, column
from tfidf_spark.steps.numbering import number_rows, take_census

POSITION, NOTE = "_tfidf_position", "_tfidf_note"


@dataclass(frozen=True)
class Carried:
    """The columns that come out beside the vectors. `finish` makes them of those that were read."""

    fields: Sequence[StructField]
    finish: Callable[[pa.Table], pa.Table] = lambda rows: rows


@dataclass(frozen=True)
class Documents:
    """Each of `rows` has a text or its tokens, a number that orders it, and what it carries.

    Row numbers and JSON's types are known only once all files are read. A reader of such input
    leaves notes among its rows, and `carried` is then a function of all those notes.
    """

    rows: Step
    carried: Carried | Callable[[list[str]], Carried]

    @classmethod
    def in_frame(
        cls, frame: DataFrame, text: Column, position: Column, carried: Sequence[Column] = ()
    ) -> Documents:
        columns = [text, position, *carried]
        rows = frame.select(*(c.alias(f"_{place}") for place, c in enumerate(columns)))
        fields = frame.select(*carried).schema.fields
        return cls(Step(rows, lambda batches: batches), Carried(fields))

    @classmethod
    def of(cls, frame: DataFrame, columns: Columns, carry: bool = True) -> Documents:
        """With id and kept columns, if it is to `carry` any. `frame` then needs a POSITION column
        unless it has ids."""
        carried = [id_of(columns), *map(column, columns.keep)] if carry else []
        position = (
            column(POSITION) if POSITION in frame.columns else F.monotonically_increasing_id()
        )
        return cls.in_frame(frame, text_of(frame, columns.text), position, carried)

    def settle(self, notes: list[str]) -> Carried:
        return self.carried if isinstance(self.carried, Carried) else self.carried(notes)


def as_rows(batch: pa.RecordBatch, positions: Ints, columns: Columns) -> pa.RecordBatch:
    """What `Documents.of` selects, from rows that a worker read itself and that have one text."""
    ids = batch[columns.id] if columns.id else positions
    arrays = [batch[columns.text[0]], positions, ids, *(batch[name] for name in columns.keep)]
    return pa.record_batch(arrays, [f"_{place}" for place in range(len(arrays))])


def as_note(note: str) -> pa.RecordBatch:
    return pa.record_batch([[note]], [NOTE])


def id_of(columns: Columns) -> Column:
    return column(columns.id or POSITION).alias("id")


def _is_string(kind: DataType) -> bool:
    return isinstance(kind, StringType) or kind.typeName().startswith(("varchar", "char"))


def _is_tokens(kind: DataType) -> bool:
    return isinstance(kind, ArrayType) and _is_string(kind.elementType)


def columns_of(frame: DataFrame, options: InputOptions, source: str) -> Columns:
    textual = [f.name for f in frame.schema if _is_string(f.dataType) or _is_tokens(f.dataType)]
    return choose_columns(frame.columns, textual, options, source)


def check_text_types(frame: DataFrame, names: Sequence[str]) -> bool:
    """Whether the columns hold token arrays rather than strings. Raises if they hold neither."""
    kinds = {name: frame.schema[name].dataType for name in names}
    if all(map(_is_tokens, kinds.values())):
        return True
    for name, kind in kinds.items():
        if not _is_string(kind) and not isinstance(kind, NullType):
            raise TfidfError(
                f"text column {name!r} is {kind.simpleString()}. Text columns must all be strings, "
                "or all arrays of strings. Cast it, or choose another."
            )
    return False


def text_of(frame: DataFrame, names: Sequence[str]) -> Column:
    """Several texts are joined by a line break, and several token arrays end to end."""
    columns = [column(name) for name in names]
    if check_text_types(frame, names):
        return F.concat(*(F.coalesce(c, F.array().cast("array<string>")) for c in columns))
    return columns[0].cast("string") if len(columns) == 1 else F.concat_ws("\n", *columns)


def with_positions(frame: DataFrame, columns: Columns) -> DataFrame:
    """Number the rows in the DataFrame's own order, which takes one pass to count them."""
    used = frame.select(*map(column, columns.names))
    # Counting every column keeps Spark from planning, and so partitioning, this pass differently.
    census = take_census(used, *(F.count(column(name)) for name in columns.names))
    return number_rows(used, census, POSITION)
