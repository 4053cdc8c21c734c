"""The options that decide the numbers: what a model stores."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from tfidf_spark import limits
from tfidf_spark.core import formulas
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import word_lists
from tfidf_spark.options.spec import (
    COUNT_OR_SHARE,
    SWITCH,
    Checked,
    Kind,
    choice,
    number,
    option,
    require,
    text,
    whole,
)


def _pattern(value: Any) -> str:
    try:
        groups = re.compile(require(isinstance(value, str), value)).groups
    except re.error as error:
        raise TfidfError(f"{value!r} is not a Python regular expression: {error}.") from None
    if groups > 1:
        raise TfidfError(
            f"{value!r} has {groups} capturing groups, and at most one can be the token. "
            "Write the others as (?:...)."
        )
    return str(value)


def _ngram_range(value: Any) -> tuple[int, int]:
    given = re.split(r"[\s:-]+", value.strip()) if isinstance(value, str) else value
    least, most = map(whole(1, limits.LONGEST_NGRAM).convert, given)
    return require(least <= most, (least, most))


PATTERN = Kind("a regular expression", _pattern, "REGEX")
NGRAM_RANGE = Kind(
    f"two whole numbers with 1 <= MIN <= MAX <= {limits.LONGEST_NGRAM}", _ngram_range, "MIN MAX", 2
)


@dataclass(frozen=True)
class Options(Checked):
    """Resolved text, vocabulary and weight options. The defaults are the `standard` preset."""

    preset: str = option("standard", text("NAME"), "The preset that the other options refine.")

    tokenizer: str = option(
        "words",
        choice(["words", "regex", "whitespace", "char", "char_wb"]),
        "How text is cut: words in any language, matches of the token pattern, your own "
        "segmentation, or character n-grams across or inside words.",
    )
    token_pattern: str = option(
        r"(?u)\b\w\w+\b",
        PATTERN,
        "A Python regular expression for one token; implies the regex tokenizer. "
        "With a capturing group, the group is the token.",
    )
    lowercase: bool = option(True, SWITCH, "Lowercase the text.")
    strip_accents: str = option(
        "none",
        choice(["none", "unicode", "ascii"]),
        "Remove combining marks (unicode), or all that has no ASCII form (ascii).",
    )
    user_dict: tuple[str, ...] = option(
        (), word_lists.USER_DICT, "Words that the words tokenizer keeps whole, in jieba's format."
    )
    stop_words: tuple[str, ...] = option(
        (), word_lists.STOP_WORDS, "Words to drop: a language's list, or a file of one a line."
    )
    normalize_lists: bool = option(
        True, SWITCH, "Normalize stop words and a fixed vocabulary as the text is."
    )
    stemmer: str | None = option(None, word_lists.STEMMER, "Stem tokens with Snowball.")
    ngram_range: tuple[int, int] = option((1, 1), NGRAM_RANGE, "The shortest and longest n-gram.")

    min_df: int | float = option(1, COUNT_OR_SHARE, "Drop terms in fewer documents than this.")
    max_df: int | float = option(1.0, COUNT_OR_SHARE, "Drop terms in more documents than this.")
    max_features: int | None = option(
        None, whole(1, limits.TERMS), "Keep only this many of the most frequent terms."
    )
    vocabulary: tuple[str, ...] | None = option(
        None, word_lists.VOCABULARY, "Use exactly these terms, one a line, in this order."
    )
    order: str = option(
        "term", choice(["term", "frequency", "first-seen"]), "The order of the columns."
    )

    tf: str = option("count", choice(formulas.TF), "The term-frequency formula.")
    idf: str = option("smooth", choice(formulas.IDF), "The inverse-document-frequency formula.")
    log_base: str = option("e", choice(formulas.LOGS), "The base of the logarithms in tf and idf.")
    norm: str = option("l2", choice(formulas.NORMS), "What each document's weights are divided by.")
    k1: float = option(1.5, number(0), "How slowly the bm25 tf saturates.")
    b: float = option(0.75, number(0, 1), "How much the bm25 tf corrects for length.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if type(self.min_df) is type(self.max_df) and self.max_df < self.min_df:
            raise TfidfError(f"--max-df {self.max_df} is below --min-df {self.min_df}.")
        if self.user_dict and self.tokenizer != "words":
            raise TfidfError(f"--user-dict needs --tokenizer words; it is {self.tokenizer}.")
        if self.stemmer and self.cuts_characters:
            raise TfidfError(f"--stemmer needs words, and --tokenizer is {self.tokenizer}.")

    @property
    def cuts_characters(self) -> bool:
        return self.tokenizer in ("char", "char_wb")
