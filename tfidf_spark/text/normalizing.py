"""Lowercasing and accent stripping, as scikit-learn defines them."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable

from tfidf_spark.options import Options


def _without_marks(text: str) -> str:
    if text.isascii():
        return text
    return "".join([c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c)])


def _ascii_only(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


STRIP_ACCENTS: dict[str, Callable[[str], str]] = {
    "none": str,
    "unicode": _without_marks,
    "ascii": _ascii_only,
}


def lowercase_then_strip(options: Options) -> Callable[[str], str]:
    lower: Callable[[str], str] = str.lower if options.lowercase else str
    strip = STRIP_ACCENTS[options.strip_accents]
    return lower if strip is str else lambda text: strip(lower(text))
