"""Printing. Results go to standard output; progress, warnings and errors to standard error."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

import click

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Users' text must not move the cursor, recolour the terminal or break a table's row."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], text)


def shortened(text: str, length: int = 60) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def say(text: str = "", bold: bool = False, err: bool = False) -> None:
    click.secho(printable(text), bold=bold or None, err=err)


def report(kind: str, message: str) -> None:
    label = click.style(f"{kind}:", fg="red" if kind == "error" else "yellow", bold=True)
    click.echo(f"{label} {printable(message)}", file=sys.stderr)


def print_json(document: Any) -> None:
    click.echo(json.dumps(document, ensure_ascii=False, indent=2, default=str))


def cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.8f}"
    if isinstance(value, str):
        return printable(value if value and value == value.strip() else repr(value))
    return "" if value is None else printable(str(value))


def print_table(header: Sequence[str] | None, rows: Iterable[Sequence[Any]]) -> None:
    """Columns line up by what a terminal shows, where a Chinese character is two cells wide.
    Numbers are set to the right, and nothing is cut or wrapped."""
    from rich.cells import cell_len

    rows = list(rows)
    texts = [list(map(printable, header))] if header else []
    texts += [[cell(value) for value in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    is_number = [
        bool(rows) and all(isinstance(row[place], int | float | None) for row in rows)
        for place in range(len(widths))
    ]
    for number, row in enumerate(texts):
        gaps = (" " * (width - cell_len(text)) for width, text in zip(widths, row, strict=True))
        padded = (
            g + t if right else t + g for g, t, right in zip(gaps, row, is_number, strict=True)
        )
        say("  ".join(padded).rstrip(), bold=bool(header) and not number)
