"""CSV and TSV by RFC 4180, strictly: a row is read whole, or the file is refused."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from tfidf_spark import limits
from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs.columns import Columns, choose_columns, folded, require_column, role_of
from tfidf_spark.inputs.records import Findings, Layout, Record
from tfidf_spark.options import InputOptions

_SAMPLE_ROWS = 200
_NUMBER_OR_DATE = re.compile(r"[-+]?[\d.,:/ TZ+-]*\d[\d.,:/ TZ+-]*(e[-+]?\d+)?|true|false|", re.I)
_SENTENCE = re.compile(r"(\S+\s+){3}\S|.{41}|.*[,.!，。！？]|.*[\u3400-\u9fff]{7}", re.DOTALL)
_HEADER_ADVICE = (
    "If the file has no header, name its columns with --columns; if a title stands above the "
    "header, pass --skip-rows."
)


class _Table:
    """One file's header and rows. Rows that are wholly empty are not among them."""

    def __init__(self, lines: Iterator[str], source: str, format: str, options: InputOptions):
        self.source, self._lines_above = source, options.skip_rows
        top = list(islice(lines, 20))
        delimiter = options.delimiter
        if top and (excel := re.fullmatch(r"sep=(.)\s*", top[0])):
            delimiter, top, self._lines_above = (
                delimiter or excel[1],
                top[1:],
                options.skip_rows + 1,
            )
        self.top = top
        delimiter = delimiter or ("\t" if format == "tsv" else _delimiter_in(top, options))
        csv.field_size_limit(limits.DOCUMENT_BYTES)
        quoting: Any = csv.QUOTE_MINIMAL if options.quoting else csv.QUOTE_NONE
        self._reader = csv.reader(
            chain(top, lines), delimiter=delimiter, quoting=quoting, strict=True
        )
        self.line = 0
        self.rows = self._filled_rows()
        self.header = [name.strip() for name in list(options.columns) or next(self.rows, [])]

    def _filled_rows(self) -> Iterator[list[str]]:
        try:
            self.line = self._lines_above + 1
            for row in self._reader:
                if any(map(str.strip, row)):
                    yield row
                self.line = self._lines_above + self._reader.line_num + 1
        except csv.Error as error:
            raise TfidfError(
                f"{self.source}, line {self.line}: the record that starts here has a quote that is "
                f"not closed, or one inside quotes that is not doubled ({error}). Mend it, or pass "
                "--no-quoting if quotes in this file are plain text."
            ) from None


def _delimiter_in(top: Sequence[str], options: InputOptions) -> str:
    """The commonest candidate outside quotes in the header or, without one, in the first row."""
    first = re.sub(r'"[^"]*"', "", next(filter(str.strip, top), ""))
    if options.columns:
        fitting = (c for c in ",;\t|" if first.count(c) + 1 == len(options.columns) > 1)
        return next(fitting, ",")
    return max(",;\t|", key=first.count)


def inspect(
    lines: Iterator[str], source: str, format: str, options: InputOptions, partitions: Sequence[str]
) -> Layout | None:
    """The layout, with every column, that the top of one file shows. None if it is empty."""
    table = _Table(lines, source, format, options)
    if not table.header:
        return None
    sample = list(islice(table.rows, _SAMPLE_ROWS))
    named = [name for name in table.header if name]
    wanted = folded((options.text_column or ("text",))[0])
    is_named = wanted in map(folded, named)
    if not is_named:
        _refuse_title(table, wanted, options)
    textual = [
        name
        for place, name in enumerate(table.header)
        if name and not all(_NUMBER_OR_DATE.fullmatch(c) for row in sample for c in row[place:][:1])
    ]
    try:
        columns = choose_columns([*named, *partitions], textual or named, options, source)
    except TfidfError as error:
        raise TfidfError(str(error) + f" {_HEADER_ADVICE}" * (not is_named)) from None
    is_guess = not (is_named or options.text_column or options.columns)
    if is_guess and not _looks_like_a_header(table.header, sample, columns):
        raise TfidfError(
            f"the first row of {source} does not look like a header: {', '.join(named)[:80]!r}. "
            f"{_HEADER_ADVICE} If it is the header, pass --text-column."
        )
    return Layout(format, options, columns, tuple(named))


def _refuse_title(table: _Table, wanted: str, options: InputOptions) -> None:
    for above, line in enumerate(table.top):
        cells = [folded(cell.strip().strip('"')) for cell in re.split(r"[,;\t|]", line)]
        if above and wanted in cells and not options.columns:
            raise TfidfError(
                f"{table.source} seems to have a title above its header. "
                f"Pass --skip-rows {options.skip_rows + above}."
            )


def _looks_like_a_header(header: list[str], sample: list[list[str]], columns: Columns) -> bool:
    is_data = any(_NUMBER_OR_DATE.fullmatch(name) for name in header if name)
    below_unnamed = sample[0][len(header) :] if sample else []
    if not header[-1] and sample:
        below_unnamed = sample[0][len(header) - 1 :]
    return not (is_data or _SENTENCE.match(columns.text[0]) or any(below_unnamed))


def read(lines: Iterator[str], source: str, layout: Layout, found: Findings) -> Iterator[Record]:
    """Each file is read by its own header, so the order of columns may differ between files."""
    table = _Table(lines, source, layout.format, layout.options)
    header, width = table.header, len(table.header)
    if not header:
        return
    roles = [role_of(name, layout.columns) for name in layout.names]
    places = [
        header.index(require_column(name, header, source, role))
        for name, role in zip(layout.names, roles, strict=True)
    ]
    unnamed = [place for place in range(places[0], width) if not header[place]]
    named = max(place for place, name in enumerate(header) if name) + 1
    for row in table.rows:
        if len(row) != width and (len(row) < named or any(map(str.strip, row[width:]))):
            raise TfidfError(_misfit(table, found.records + 1, len(row)))
        if width > 1 and row == header:  # Files that were put end to end, headers and all.
            continue
        if unnamed and any(row[place].strip() for place in unnamed if place < len(row)):
            found.spilled += 1
        yield found.records, sum(map(len, row)), [row[place] for place in places]
        found.records += 1


def _misfit(table: _Table, record: int, fields: int) -> str:
    cause = "the delimiter" if fields > len(table.header) else "a line break"
    advice = f" Check --delimiter. {_HEADER_ADVICE}" if record == 1 else ""
    return (
        f"{table.source}, record {record} (line {table.line}): {fields} fields where the header "
        f"has {len(table.header)}. A text that holds {cause} must be in double quotes.{advice}"
    )
