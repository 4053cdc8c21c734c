"""JSON Lines: one object a line."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from typing import Any

from tfidf_spark import limits
from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs.columns import choose_columns, find_column, folded
from tfidf_spark.inputs.records import Findings, Layout, Record, TypedNumber
from tfidf_spark.options import InputOptions

_SAMPLE_RECORDS = 1000
_SAMPLE_CHARACTERS = 1 << 24


def _objects(lines: Iterator[str], source: str, above: int) -> Iterator[tuple[int, dict[str, Any]]]:
    # NaN is how Python and pandas write a missing text.
    decoder = json.JSONDecoder(parse_float=TypedNumber, parse_constant=lambda _: None, strict=False)
    for number, line in enumerate(lines, above + 1):
        if line.isspace():
            continue
        try:
            record = decoder.decode(line)
            if not isinstance(record, dict):
                raise ValueError("it is JSON, but not an object")
        except (ValueError, RecursionError) as error:
            cause = (
                f"{error.msg}, at character {error.pos + 1}"
                if isinstance(error, json.JSONDecodeError)
                else error
            )
            if len(line) > limits.DOCUMENT_BYTES:
                cause = f"it is longer than the limit of {limits.DOCUMENT_BYTES:,} bytes"
            raise TfidfError(
                f"{source}, line {number}: {cause}. JSON Lines has one whole object on each line; "
                "`jq -c '.[]'` makes that of an array, and `jq -c .` of indented objects."
            ) from None
        yield len(line), record


def inspect(
    lines: Iterator[str], source: str, options: InputOptions, partitions: Sequence[str]
) -> Layout | None:
    """The layout, with every column, that the top of one file shows. None if it is empty."""
    examples: dict[str, Any] = {}
    wanted = set(map(folded, [*options.text_column, *options.keep])) - set(map(folded, partitions))
    characters = 0
    for count, (size, record) in enumerate(_objects(lines, source, options.skip_rows), 1):
        examples |= {key: value for key, value in record.items() if examples.get(key) is None}
        characters += size
        seen_enough = count >= _SAMPLE_RECORDS and wanted <= set(map(folded, examples))
        if seen_enough or characters > _SAMPLE_CHARACTERS:
            break
    if not characters:
        return None
    textual = [key for key, value in examples.items() if isinstance(value, str | list)]
    columns = choose_columns([*examples, *partitions], textual, options, source)
    has_tokens = isinstance(examples.get(columns.text[0]), list)
    return Layout("jsonl", options, columns, tuple(examples), has_tokens)


def read(lines: Iterator[str], source: str, layout: Layout, found: Findings) -> Iterator[Record]:
    """A key that a record lacks is null. A file in which every record lacks it is refused later."""
    names, found.absent = layout.names, set(layout.names)
    for size, record in _objects(lines, source, layout.options.skip_rows):
        try:
            values = [record[name] for name in names]
            found.absent.clear()
        except KeyError:
            keys = [find_column(name, list(record), source) for name in names]
            values = [None if key is None else record[key] for key in keys]
            found.absent -= {name for name, key in zip(names, keys, strict=True) if key is not None}
        yield found.records, size, values
        found.records += 1
