"""Which terms stay, and in what order: rules as data, which both Spark and Arrow apply."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from tfidf_spark import limits
from tfidf_spark.core.arrays import python_strings
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import Options
from tfidf_spark.options.spec import flag
from tfidf_spark.text.analyzer import Analyzer

SortKeys = list[tuple[str, Literal["ascending", "descending"]]]

ORDERS: dict[str, SortKeys] = {
    "term": [("term", "ascending")],
    "frequency": [("term_count", "descending"), ("term", "ascending")],
    "first-seen": [("first_document", "ascending"), ("first_place", "ascending")],
}
COMMONEST: SortKeys = [("doc_freq", "descending"), ("term", "ascending")]
EXAMPLES = 1000
"""How many of the commonest terms that a rule dropped are remembered."""


@dataclass(frozen=True)
class Rule:
    """Drops the terms for which `compare(doc_freq, bound)` holds."""

    option: str
    compare: Callable[[Any, int], Any]
    bound: int


@dataclass(frozen=True)
class Dropped:
    """What one option removed. `examples` are the commonest, with their document counts."""

    option: str
    terms: int
    examples: dict[str, int]


def frequency_rules(options: Options, documents: int) -> list[Rule]:
    """The rules that can drop something. A term is charged to the first that drops it."""
    least, most = (
        bound if isinstance(bound, int) else bound * documents
        for bound in (options.min_df, options.max_df)
    )
    rules = [Rule("min_df", operator.lt, math.ceil(least))] if least > 1 else []
    return rules + ([Rule("max_df", operator.gt, math.floor(most))] if most < documents else [])


def apply_rules(terms: pa.Table, rules: Sequence[Rule]) -> tuple[pa.Table, list[Dropped]]:
    """The terms that stay, and what the rules removed."""
    dropped = []
    for rule in rules:
        drops = rule.compare(terms["doc_freq"].to_numpy(), rule.bound)
        dropped += describe(rule.option, terms.select(["term", "doc_freq"]).filter(drops))
        terms = terms.filter(~drops)
    return terms, dropped


def describe(option: str, lost: pa.Table) -> list[Dropped]:
    """Nothing if no term was lost."""
    if not len(lost):
        return []
    top = lost.take(pc.select_k_unstable(lost, EXAMPLES, COMMONEST))
    examples = zip(python_strings(top["term"]), top["doc_freq"].to_pylist(), strict=True)
    return [Dropped(option, len(lost), dict(examples))]


def max_features_order(options: Options) -> SortKeys:
    return COMMONEST if options.tf == "binary" else ORDERS["frequency"]


def fixed_terms(options: Options) -> list[str]:
    seen: dict[str, str] = {}
    as_listed = Analyzer(options).as_listed
    for listed in options.vocabulary or ():
        if (other := seen.setdefault(as_listed(listed), listed)) != listed:
            raise TfidfError(
                f"--vocabulary lists both {other!r} and {listed!r}, which are one term once "
                "normalized. Remove one, or pass --no-lowercase."
            )
    return list(seen)


def refuse_no_documents(documents: int) -> None:
    if not documents:
        raise TfidfError(
            "empty vocabulary: the input holds no documents, so nothing can be fitted."
        )


def check_size(terms: int, dropped: list[Dropped], options: Options, documents: int) -> None:
    if terms > limits.TERMS:
        raise TfidfError(
            f"the vocabulary has {terms:,} terms, and the limit is {limits.TERMS:,}. "
            "Raise --min-df or set --max-features."
        )
    if terms:
        return
    culprits = [
        f"{flag(d.option)} {getattr(options, d.option)} dropped {d.terms:,}"
        for d in dropped
        if d.terms
    ]
    if culprits:
        raise TfidfError(
            f"after pruning, no terms remain in {documents:,} documents: {' and '.join(culprits)}. "
            "Lower --min-df or raise --max-df."
        )
    raise TfidfError(f"empty vocabulary: {_why_no_terms(options)}")


def _why_no_terms(options: Options) -> str:
    least, most = options.ngram_range
    steps = [f"--tokenizer {options.tokenizer} found no token"]
    if options.tokenizer == "regex":
        steps = [f"--token-pattern {options.token_pattern} matched nothing"]
        if options.token_pattern == Options.token_pattern:
            steps[0] += " (it needs two word characters in a row; the standard preset does not)"
    if options.stop_words:
        steps.insert(0, "--stop-words removed every token")
    if least > 1:
        unit = "characters" if options.cuts_characters else "tokens"
        steps.insert(
            0, f"no document has the {least} {unit} that --ngram-range {least} {most} needs"
        )
    return ", or ".join(steps) + "."
