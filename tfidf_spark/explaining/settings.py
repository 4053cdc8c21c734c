"""Options put into words: as flags, as a formula, and as scikit-learn's arguments."""

from __future__ import annotations

import shlex
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from tfidf_spark.core.formulas import IDF, NORMS, TF
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import PRESETS, Options
from tfidf_spark.options.spec import flag

WORD_LISTS = ("stop_words", "user_dict", "vocabulary")
_SKLEARN_IDF = {"smooth": {}, "unsmoothed": {"smooth_idf": False}, "none": {"use_idf": False}}
_SKLEARN_TF = {"count": {}, "log": {"sublinear_tf": True}, "binary": {"binary": True}}


def differences(options: Options, base: Options) -> dict[str, Any]:
    """What `options` has where `base` has something else. A count of 1 is not a share of 1.0."""
    pairs = {f.name: (getattr(options, f.name), getattr(base, f.name)) for f in fields(Options)[1:]}
    return {name: a for name, (a, b) in pairs.items() if a != b or type(a) is not type(b)}


def spell_value(name: str, value: Any) -> str:
    if name in WORD_LISTS:
        return f"<{len(value):,} words>" if value else "none"
    if isinstance(value, tuple):
        return " ".join(map(str, value))
    return (
        "none" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )


def flags_for(options: Options, list_sources: Mapping[str, Any] | None = None) -> str:
    """The flags that give these options. A word list is named by its source, if that is known."""
    words = ["--preset", options.preset]
    for name, value in differences(options, Options(**PRESETS.get(options.preset, {}))).items():
        if isinstance(value, bool):
            words.append(flag(name if value else f"no_{name}"))
        elif name == "token_pattern" or (name in WORD_LISTS and name in (list_sources or {})):
            words += [flag(name), shlex.quote((list_sources or {}).get(name, value))]
        else:
            words += [flag(name), spell_value(name, value)]
    return " ".join(words)


def formula_of(options: Options) -> str:
    constants = {"k1": options.k1, "b": options.b}
    tf = TF[options.tf].spell(options.log_base, **constants)
    formula = f"tf = {tf}, idf = {IDF[options.idf].spell(options.log_base)}, w = tf*idf"
    divisor = NORMS[options.norm].spell(options.log_base)
    return formula if options.norm == "none" else f"{formula}, divided by {divisor}"


def sklearn_arguments(options: Options) -> dict[str, Any]:
    """The arguments, other than defaults, of a TfidfVectorizer that weighs and tokenizes like this.
    Raises if there are none. Column order is left to the caller."""
    from tfidf_spark.text.analyzer import Analyzer

    uses_log = "log" in TF[options.tf].symbols | IDF[options.idf].symbols
    lacking = {
        "tokenizer": options.tokenizer == "words",
        "stemmer": options.stemmer is not None,
        "tf": options.tf not in _SKLEARN_TF,
        "idf": options.idf not in _SKLEARN_IDF,
        "log_base": uses_log and options.log_base != "e",
    }
    if settings := [f"{flag(name)} {getattr(options, name)}" for name in lacking if lacking[name]]:
        raise TfidfError(f"scikit-learn's TfidfVectorizer cannot express {', '.join(settings)}.")
    changed = differences(options, Options())
    same_name = ("lowercase", "strip_accents", "ngram_range", "min_df", "max_df", "max_features")
    arguments = {name: changed[name] for name in same_name if name in changed}
    if options.cuts_characters:
        arguments["analyzer"] = options.tokenizer
    elif options.tokenizer == "whitespace" or "token_pattern" in changed:
        arguments["token_pattern"] = (
            options.token_pattern if options.tokenizer == "regex" else r"\S+"
        )
    if options.stop_words and not options.cuts_characters:
        arguments["stop_words"] = sorted(Analyzer(options).stop_words)
    if options.vocabulary:
        arguments["vocabulary"] = list(map(Analyzer(options).as_listed, options.vocabulary))
    if options.norm != "l2":
        arguments["norm"] = None if options.norm == "none" else options.norm
    return arguments | _SKLEARN_TF[options.tf] | _SKLEARN_IDF[options.idf]
