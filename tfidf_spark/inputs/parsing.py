"""Reading the text formats, in one pass that decodes, parses and numbers. Needs no Spark."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

import pyarrow as pa

from tfidf_spark import limits
from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs import delimited, json_lines
from tfidf_spark.inputs.columns import Columns, choose_columns, folded
from tfidf_spark.inputs.listing import InputFile
from tfidf_spark.inputs.records import Findings, Layout, Record, to_columns
from tfidf_spark.inputs.streams import decoded_lines, joined, read_range, reading
from tfidf_spark.options import InputOptions

DELIMITED = ("csv", "tsv")


def partition_names(files: Sequence[InputFile]) -> list[str]:
    return list(dict.fromkeys(name for file in files for name in file.partitions))


def plan_layout(files: Sequence[InputFile], format: str, options: InputOptions) -> Layout:
    """Choose the columns from the top of the first file that holds anything."""
    partitions = partition_names(files)
    if format in ("text", "files"):
        own = ["text", "id"] if format == "files" else ["text"]
        columns = choose_columns([*own, *partitions], ["text"], options, f"{format} input")
        return Layout(format, options, columns, tuple(own))
    for file in (file for file in files if file.size):
        source = str(file.location)
        with reading(source, options), closing(read_range(file, 0, file.size)) as data:
            lines = decoded_lines(joined(data), source, options, format in DELIMITED, at_top=True)
            if format in DELIMITED:
                found = delimited.inspect(lines, source, format, options, partitions)
            else:
                found = json_lines.inspect(lines, source, options, partitions)
        if found:
            tested = [name for name in found.names if folded(name) in folded(options.where or "")]
            names = [name for name in (*found.columns.names, *tested) if name in found.names]
            return replace(found, names=tuple(dict.fromkeys(names)))
    columns = Columns(options.text_column or ("text",), options.id_column, options.keep)
    return Layout(format, replace(options, where=None), columns, columns.names)


def parse(
    data: Iterable[Any], file: InputFile, start: int, root: str, layout: Layout, found: Findings
) -> Iterator[list[pa.Array]]:
    """Batches of record numbers and `layout.names`, from the bytes of a file from `start` on."""
    source = str(file.location) + (f", counting lines from byte {start:,}" if start else "")
    if start:
        layout = replace(layout, options=replace(layout.options, skip_rows=0))
    with reading(source, layout.options):
        if layout.format == "files":
            text = _whole_text(joined(data), source, layout.options)
            records: Iterable[Record] = [
                (0, len(text), [text, file.location.path.removeprefix(root)])
            ]
            found.records = 1
        else:
            is_delimited = layout.format in DELIMITED
            lines = decoded_lines(joined(data), source, layout.options, is_delimited, not start)
            read = {"text": _read_plain, "jsonl": json_lines.read}.get(
                layout.format, delimited.read
            )
            records = read(lines, source, layout, found)
        yield from to_columns(records, source, layout, found)


def _whole_text(stream: io.BufferedReader, source: str, options: InputOptions) -> str:
    lines, size = [], 0
    for line in decoded_lines(stream, source, options, any_ending=True, at_top=True):
        lines.append(line.rstrip("\r\n"))
        size += len(line)
        if size > limits.DOCUMENT_BYTES:
            raise TfidfError(f"{source} is over the limit of {limits.DOCUMENT_BYTES:,} bytes.")
    return "\n".join(lines)


def _read_plain(lines: Iterator[str], _: str, layout: Layout, found: Findings) -> Iterator[Record]:
    """A blank or skipped line keeps its number, so that ids match line numbers."""
    for number, line in enumerate(lines, layout.options.skip_rows):
        found.records = number + 1
        if not line.isspace():
            yield number, len(line), (line.rstrip("\r\n"),)
