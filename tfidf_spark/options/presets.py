"""Presets and shorthands, and how they combine with a user's own options."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from tfidf_spark.errors import TfidfError, TfidfWarning
from tfidf_spark.options.scheme import Options
from tfidf_spark.options.spec import SWITCH, Kind, Spec, choice, flag, refuse_unknown, specs

PRESETS: dict[str, dict[str, Any]] = {
    "standard": {},
    "sklearn": {"tokenizer": "regex", "normalize_lists": False},
    "textbook": {
        "tokenizer": "regex",
        "token_pattern": r"(?u)\b\w+\b",
        "tf": "relative",
        "idf": "plain",
        "norm": "none",
    },
    "corpus-frequency": {
        "tokenizer": "whitespace",
        "lowercase": False,
        "order": "first-seen",
        "tf": "corpus",
        "idf": "unsmoothed",
        "norm": "none",
    },
    "mllib": {
        "tokenizer": "regex",
        "token_pattern": r"[^ \t\n\x0b\f\r]+",
        "order": "frequency",
        "idf": "mllib",
        "norm": "none",
    },
    "gensim": {
        "tokenizer": "regex",
        "token_pattern": r"(?<![^\W\d])[^\W\d_][^\W\d]{1,14}(?![^\W\d])",
        "idf": "plain",
        "log_base": "2",
    },
    "bm25": {"tf": "bm25", "idf": "bm25", "norm": "none"},
}

SMART_LETTERS = {
    "tf": {"n": "count", "t": "count", "l": "log", "a": "augmented", "b": "binary"},
    "idf": {"n": "none", "x": "none", "f": "plain", "t": "plus-one", "p": "probabilistic"},
    "norm": {"n": "none", "x": "none", "c": "l2"},
}


def _smart(triple: str) -> dict[str, str]:
    settings = {"log_base": "2"}
    for letter, (name, letters) in zip(triple, SMART_LETTERS.items(), strict=True):
        if letter not in letters:
            raise TfidfError(
                f"the {name} letter {letter!r} in {triple!r} is not supported. "
                f"Choose: {', '.join(letters)}."
            )
        settings[name] = letters[letter]
    return settings


def _shorthand(name: str, kind: Kind, means: Callable[[Any], dict[str, str]], help: str) -> Spec:
    return Spec(name, None, replace(kind, convert=lambda value: means(kind.convert(value))), help)


SHORTHANDS = [
    _shorthand(
        "smart",
        Kind("three letters, such as ltc", str, "TRIPLE"),
        _smart,
        "tf, idf and norm as gensim's SMART letters, with base-2 logarithms.",
    ),
    _shorthand(
        "smooth_idf",
        SWITCH,
        lambda on: {"idf": "smooth" if on else "unsmoothed"},
        "scikit-learn's name for the smooth idf or, when off, the unsmoothed one.",
    ),
    _shorthand(
        "sublinear_tf",
        SWITCH,
        lambda on: {"tf": "log"} if on else {},
        "scikit-learn's name for the log tf.",
    ),
]
PRESET = replace(specs(Options)[0], kind=choice(PRESETS))
SPECS = [PRESET, *specs(Options)[1:], *SHORTHANDS]
"""All that `resolve` takes."""


def resolve(**given: Any) -> Options:
    """A preset, overridden by the other options given. None means "not given", except that
    `norm=None` means no norm, as it does in scikit-learn.

    >>> resolve(preset="textbook", log_base=10).log_base
    '10'
    """
    overrides = spelled_out(given)
    options = Options(**PRESETS[PRESET.check(overrides.get("preset", PRESET.default))] | overrides)
    for message in _doubts(options, overrides):
        warnings.warn(message, TfidfWarning, stacklevel=2)
    return options


def spelled_out(given: Mapping[str, Any]) -> dict[str, Any]:
    """The options that were given, with those that they imply in place of the shorthands."""
    refuse_unknown(given, [spec.name for spec in SPECS])
    no_norm = {"norm": "none"} if given.get("norm", "") is None else {}
    given = {name: value for name, value in given.items() if value is not None} | no_norm
    if "token_pattern" in given and given.setdefault("tokenizer", "regex") != "regex":
        raise TfidfError(f"--token-pattern needs --tokenizer regex, not {given['tokenizer']}.")
    for shorthand in SHORTHANDS:
        for name, value in (shorthand.check(given.pop(shorthand.name, None)) or {}).items():
            # A triple brings base 2 along, but does not insist on it.
            if given.setdefault(name, value) != value and name != "log_base":
                raise TfidfError(
                    f"{flag(shorthand.name)} means {flag(name)} {value}, but {name} is also set "
                    f"to {given[name]}. Give one of the two."
                )
    return given


def _doubts(options: Options, given: Mapping[str, Any]) -> list[str]:
    pruning = (options.min_df, options.max_df, options.max_features) != (1, 1.0, None)
    doubts = {
        "the token pattern has a capturing group, so only what the group matches becomes a term, "
        "which may be the empty string. To keep whole matches, write the group as (?:...).": (
            options.tokenizer == "regex" and re.compile(options.token_pattern).groups == 1
        ),
        f"--stop-words has no effect on {options.tokenizer} n-grams.": (
            options.stop_words and options.cuts_characters
        ),
        "--min-df, --max-df and --max-features have no effect on a fixed --vocabulary.": (
            options.vocabulary and pruning
        ),
        "--k1 and --b have no effect without --tf bm25.": (
            options.tf != "bm25" and given.keys() & {"k1", "b"}
        ),
    }
    return [message for message, applies in doubts.items() if applies]
