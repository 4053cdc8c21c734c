"""Which columns are the text, the id and the kept ones."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tfidf_spark.core.vector_columns import VECTOR_COLUMNS
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import InputOptions


@dataclass(frozen=True)
class Columns:
    """Named as the input names them. Without an `id`, documents are numbered."""

    text: tuple[str, ...]
    id: str | None = None
    keep: tuple[str, ...] = ()

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*self.text, *filter(None, [self.id]), *self.keep]))


def folded(name: str) -> str:
    return name.strip().casefold()


def find_column(name: str, available: Sequence[str], source: str) -> str | None:
    """The column of this name or, failing that, of this name but for case and outer spaces."""
    matches = [c for c in available if c == name] or [
        c for c in available if folded(c) == folded(name)
    ]
    if len(matches) > 1:
        raise TfidfError(
            f"{source} has {len(matches)} columns named {name!r}. Rename one of them, or for CSV "
            "name them all with --columns and --skip-rows 1."
        )
    return matches[0] if matches else None


def require_column(name: str, available: Sequence[str], source: str, role: str) -> str:
    if (found := find_column(name, available, source)) is None:
        remedy = {
            "text": "Pass --text-column",
            "id": "Pass --id-column",
            "input": "Set inputCol",
            "kept": "Check the name; a run holds only the columns given to --keep",
        }[role]
        raise TfidfError(
            f"{role} column {name!r} not found in {source}; it has: {listed(available)}. {remedy}."
        )
    return found


def listed(names: Sequence[str]) -> str:
    shown = [name if len(name) <= 40 else name[:39] + "…" for name in names[:30] if name]
    return (", ".join(shown) + ", …" * (len(names) > 30)) or "no named column"


def role_of(name: str, columns: Columns) -> str:
    return "text" if name in columns.text else "id" if name == columns.id else "kept"


def choose_columns(
    available: Sequence[str], textual: Sequence[str], options: InputOptions, source: str
) -> Columns:
    """`textual` are those of the `available` columns that could be the text."""
    if options.id_column is None:
        ids = find_column("id", available, source)
    else:
        ids = require_column(options.id_column, available, source, "id")
    keep = [require_column(name, available, source, "kept") for name in options.keep]
    keep = [name for name in dict.fromkeys(keep) if not (name == ids and folded(name) == "id")]
    for name in keep:
        if folded(name) in ("id", *VECTOR_COLUMNS):
            raise TfidfError(
                f"cannot keep {name!r}: the output has such a column. Rename it first."
            )
    text = [require_column(name, available, source, "text") for name in options.text_column]
    if not text:
        others = [name for name in textual if name != ids]
        others = [name for name in others if name not in keep] or others
        if (named := find_column("text", available, source)) is None and len(others) != 1:
            raise TfidfError(
                f"cannot tell which column of {source} is the text; it has: {listed(available)}. "
                "Pass --text-column."
            )
        text = [named or others[0]]
    return Columns(tuple(text), ids, tuple(keep))
