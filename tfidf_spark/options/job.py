"""The options that say where documents come from and how the job runs. No model stores them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tfidf_spark.options.spec import (
    COLUMNS,
    SWITCH,
    Checked,
    Kind,
    choice,
    names,
    option,
    require,
    text,
    whole,
)


def _encoding(value: Any) -> str:
    try:
        "".encode(value)
    except LookupError:
        raise ValueError(value) from None
    return str(value)


def _delimiter(value: Any) -> str:
    character = "\t" if value in ("\\t", "tab") else str(value)
    return require(len(character) == 1 and character not in '"\r\n', character)


def _properties(value: Any) -> tuple[tuple[str, str], ...]:
    if isinstance(value, Mapping):
        value = [f"{k}={str(v).lower() if isinstance(v, bool) else v}" for k, v in value.items()]
    return tuple((key, setting) for key, setting in (pair.split("=", 1) for pair in names(value)))


HEADER = Kind(
    "names separated by commas",
    lambda value: names(value.split(",") if isinstance(value, str) else value),
    "A,B,C",
)


@dataclass(frozen=True)
class InputOptions(Checked):
    format: str | None = option(
        None,
        choice(["text", "files", "csv", "tsv", "jsonl", "parquet", "table"]),
        "text is a document a line, files a document a file. By default, from the extension.",
    )
    text_column: tuple[str, ...] = option(
        (), COLUMNS, "The column of text or tokens. Repeat it to join a title and a body."
    )
    id_column: str | None = option(
        None, text("COLUMN"), "The column of ids. By default `id`, else the position from 0."
    )
    keep: tuple[str, ...] = option((), COLUMNS, "A column to copy to the output. May be repeated.")
    where: str | None = option(None, text("SQL"), "Read only the rows that meet this condition.")
    encoding: str = option(
        "utf-8", Kind("a Python encoding name", _encoding, "NAME"), "The text files' encoding."
    )
    encoding_errors: str = option(
        "strict", choice(["strict", "replace"]), "Refuse undecodable bytes, or read them as U+FFFD."
    )
    delimiter: str | None = option(
        None,
        Kind("one character", _delimiter, "CHAR"),
        "The CSV field separator. By default, the comma, semicolon, tab or bar in the header.",
    )
    quoting: bool = option(True, SWITCH, "Read double quotes in CSV and TSV as quoting, not text.")
    columns: tuple[str, ...] = option((), HEADER, "Column names, for CSV that has no header.")
    skip_rows: int = option(0, whole(0), "Lines to skip at the top of each file, such as a title.")


@dataclass(frozen=True)
class JobOptions(Checked):
    vectors: str = option(
        "ml",
        choice(["ml", "arrays"]),
        "Write a pyspark.ml `features` vector, or plain `indices` and `values` for SQL engines.",
    )
    join: str = option(
        "auto",
        choice(["auto", "broadcast", "shuffle"]),
        "How the idf table is joined back. auto broadcasts it when it fits in memory.",
    )
    overwrite: bool = option(False, SWITCH, "Replace an earlier result, once the new one is whole.")
    master: str | None = option(
        None, text("URL"), "The Spark master. By default spark-submit's, else every local core."
    )
    conf: tuple[tuple[str, str], ...] = option(
        (),
        Kind("KEY=VALUE", _properties, "KEY=VALUE", repeats=True),
        "A Spark property. May be repeated.",
    )
    quiet: bool = option(False, SWITCH, "Print only warnings and errors.")
    verbose: bool = option(False, SWITCH, "Show Spark's log and full stack traces.")


def runs_locally(master: str) -> bool:
    """Whether this master has its executor inside the driver."""
    return master.partition("[")[0] == "local"
