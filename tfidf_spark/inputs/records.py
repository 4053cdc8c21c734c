"""What the readers of text files have in common: records in, Arrow batches out."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from tfidf_spark import limits
from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs.columns import Columns
from tfidf_spark.options import InputOptions

Record = tuple[int, int, Sequence[Any]]
"""A document's number within its piece of a file, its size, and a value for each column read."""

_BATCH_CHARACTERS = 1 << 21
_SQL_TYPES = {bool: "boolean", int: "long"}


class TypedNumber(float):
    """A JSON number that remembers its spelling, for 1.50 may be an id."""

    def __init__(self, spelling: str) -> None:
        self.spelling = spelling

    def __str__(self) -> str:
        return self.spelling


@dataclass(frozen=True)
class Layout:
    """`names` are the columns read from inside the files, the text first."""

    format: str
    options: InputOptions
    columns: Columns
    names: tuple[str, ...]
    has_tokens: bool = False

    def type_of(self, name: str) -> pa.DataType:
        is_tokens = self.has_tokens and name in self.columns.text
        return pa.list_(pa.string()) if is_tokens else pa.string()


@dataclass
class Findings:
    """What reading one piece of a file showed. `records` includes blank lines of plain text."""

    piece: int = 0
    records: int = 0
    spilled: int = 0
    is_filled: bool = False
    absent: set[str] = field(default_factory=set)
    sql_types: dict[str, set[str]] = field(default_factory=dict)

    def to_json(self) -> str:
        return json.dumps(vars(self), default=sorted)


def to_columns(
    records: Iterable[Record], source: str, layout: Layout, found: Findings
) -> Iterator[list[pa.Array]]:
    """Batches of record numbers and columns. Values stay as typed; their types go into `found`."""
    pending: list[Record] = []
    size = 0
    for record in records:
        if record[1] > limits.DOCUMENT_BYTES:
            raise TfidfError(
                f"{source} has a document of more than {limits.DOCUMENT_BYTES:,} bytes, which is "
                "the limit. Split it."
            )
        pending.append(record)
        size += record[1] + 32
        if size >= _BATCH_CHARACTERS:
            yield _convert(pending, source, layout, found)
            pending, size = [], 0
    if pending:
        yield _convert(pending, source, layout, found)


def _convert(records: list[Record], source: str, layout: Layout, found: Findings) -> list[pa.Array]:
    numbers, _, rows = zip(*records, strict=True)
    found.is_filled = True
    arrays = [pa.array(numbers, pa.int64())]
    for name, values in zip(layout.names, zip(*rows, strict=True), strict=True):
        kinds = set(map(type, values)) - {type(None)}
        if name in layout.columns.text:
            _check_text(name, kinds, source, layout.has_tokens)
        seen = found.sql_types.setdefault(name, set())
        if kinds <= {str} or layout.type_of(name) != pa.string():
            seen.update(["string"] if kinds else [])
        else:
            seen.update(_sql_type(value) for value in values if value is not None)
            values = tuple(map(_as_typed, values))
        arrays.append(_array(values, name, source, layout))
    return arrays


def _check_text(name: str, kinds: set[type], source: str, has_tokens: bool) -> None:
    if (kinds - {list}) if has_tokens else (kinds & {list, dict}):
        raise TfidfError(
            f"{source}: the values of text column {name!r} must all be strings, or all arrays of "
            "strings. Mend the others, or pass another --text-column."
        )


def _sql_type(value: Any) -> str:
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return "string"
    return "double" if isinstance(value, float) else _SQL_TYPES.get(type(value), "string")


def _as_typed(value: Any) -> str | None:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False)
    return None if value is None else str(value)


def _array(values: Sequence[Any], name: str, source: str, layout: Layout) -> pa.Array:
    try:
        return pa.array(values, layout.type_of(name))
    except pa.ArrowTypeError:
        raise TfidfError(
            f"{source}: an array in {name!r} holds something other than strings."
        ) from None
    except UnicodeEncodeError:  # JSON can spell half of a character, as \ud800.
        if layout.options.encoding_errors == "strict":
            raise
        mended = re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(values, ensure_ascii=False))
        return pa.array(json.loads(mended), layout.type_of(name))
