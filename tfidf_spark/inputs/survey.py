"""What the pieces of text files, each read on its own, show when they are taken together."""

from __future__ import annotations

import json
import warnings
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import pyarrow as pa

from tfidf_spark.errors import TfidfError, TfidfWarning
from tfidf_spark.inputs.columns import Columns, role_of
from tfidf_spark.inputs.listing import InputFile
from tfidf_spark.inputs.records import Findings

START_BITS = 41
"""A piece's key is its file's number, then the byte at which it starts."""
ARROW_TYPES = {"boolean": pa.bool_(), "long": pa.int64(), "double": pa.float64()}


@dataclass(frozen=True)
class Survey:
    """`firsts` has the position of each piece's first record, by its key. `types` has the SQL type
    of each column that is no string."""

    firsts: dict[int, int]
    types: dict[str, str]


def survey(notes: Sequence[str], files: Sequence[InputFile], columns: Columns) -> Survey:
    """`notes` are the `Findings` of every piece. Refuses, or warns of, a file that looks wrong."""
    pieces = sorted((Findings(**json.loads(note)) for note in notes), key=lambda found: found.piece)
    _check([found for found in pieces if found.is_filled], files, columns)
    starts = accumulate((found.records for found in pieces), initial=0)
    firsts = {found.piece: start for found, start in zip(pieces, starts, strict=False)}
    return Survey(firsts, _types(pieces, columns))


def _check(filled: list[Findings], files: Sequence[InputFile], columns: Columns) -> None:
    by_file: dict[InputFile, list[Findings]] = defaultdict(list)
    for found in filled:
        by_file[files[found.piece >> START_BITS]].append(found)
    for file, pieces in by_file.items():
        for name in (*columns.text, columns.id):
            if name and all(name in found.absent for found in pieces):
                raise TfidfError(
                    f"no record of {file.location} has the {role_of(name, columns)} column "
                    f"{name!r}. Mend or leave out the file."
                )
    if spilled := [file for file, pieces in by_file.items() if any(f.spilled for f in pieces)]:
        _warn(
            f"{sum(found.spilled for found in filled):,} rows of {_name(spilled)} have text in "
            "columns with no name, which is not read. Quote those texts, or name the columns with "
            "--columns and --skip-rows 1 and repeat --text-column."
        )
    if empty := [file for file in files if file not in by_file]:
        _warn(f"no document was found in {_name(empty)}.")


def _types(pieces: list[Findings], columns: Columns) -> dict[str, str]:
    """A JSON column keeps its type if all of its values have the same one."""
    seen: dict[str, set[str]] = defaultdict(set)
    for found in pieces:
        for name, types in found.sql_types.items():
            seen[name].update(types)
    chosen = {}
    for name, types in seen.items():
        types = {"double"} if types == {"long", "double"} else types
        is_spelled = name in columns.text or (name == columns.id and "double" in types)
        if len(types) == 1 and types != {"string"} and not is_spelled:
            chosen[name] = min(types)
    return chosen


def _name(files: list[InputFile]) -> str:
    return f"{files[0].location}" + f" and {len(files) - 1:,} more files" * (len(files) > 1)


def _warn(message: str) -> None:
    warnings.warn(message, TfidfWarning, stacklevel=2)
