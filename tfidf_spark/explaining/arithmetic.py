"""One text's weights, step by step, and what became of the tokens that have none."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
import regex

from tfidf_spark.core.arrays import strings
from tfidf_spark.core.formulas import IDF, NORMS, TF
from tfidf_spark.core.in_process import lookup_of
from tfidf_spark.core.pruning import Dropped
from tfidf_spark.core.weighing import Weigher
from tfidf_spark.explaining.settings import spell_value
from tfidf_spark.model import Model
from tfidf_spark.options.spec import flag
from tfidf_spark.text.analyzer import Analyzer


@dataclass(frozen=True)
class TermWeight:
    """`df` and `N` are None for a model from scikit-learn, which keeps only the idf."""

    term: str
    count: int
    df: int | None
    N: int | None
    tf: float
    idf: float
    divisor: float
    weight: float
    tf_formula: str
    idf_formula: str


@dataclass(frozen=True)
class DroppedToken:
    token: str
    count: int
    rule: str


@dataclass(frozen=True)
class Explanation:
    tokens: int
    terms: list[TermWeight]
    divisor_formula: str
    dropped: list[DroppedToken]


def explain(model: Model, text: str, pruned: list[Dropped]) -> Explanation:
    """`pruned` is what each rule dropped when the model was fitted."""
    options, statistics = model.options, model.statistics
    analyzer, weigher = Analyzer(options), Weigher(options, statistics)
    counted = Counter(analyzer.terms(text))
    entries = model.source.matching("term", strings(list(counted)))
    known = {row["term"]: (place, row) for place, row in enumerate(entries.to_pylist())}
    lookup = lookup_of(entries).take(np.array([known.get(t, [-1])[0] for t in counted], int))

    counts, one_row = np.array(list(counted.values()), int), np.array([0, len(counted)])
    tfs = weigher.tf(one_row, counts, np.array([counted.total()]), lookup)
    products = tfs * lookup.idf
    divisor = float(np.ravel(weigher.divisors(one_row, products))[0])
    shared = {
        "L": counted.total(),
        "max_c": counts.max(initial=0),
        "k1": options.k1,
        "b": options.b,
    }
    shared |= {"N": statistics.documents, "V": statistics.terms, "avgL": statistics.average_length}

    terms = []
    for term, tf, product in zip(counted, tfs.tolist(), products.tolist(), strict=True):
        if term in known:
            row = known[term][1]
            values = shared | {"c": counted[term], "df": row["doc_freq"], "cf": row["term_count"]}
            tf_formula = TF[options.tf].spell(options.log_base, **values)
            has_df = row["doc_freq"] is not None
            idf_formula = (
                IDF[options.idf].spell(options.log_base, **values) if has_df else "as fitted"
            )
            numbers = (tf, row["idf"], divisor, product and product / divisor)
            found = (counted[term], row["doc_freq"], statistics.documents or None)
            terms.append(TermWeight(term, *found, *numbers, tf_formula, idf_formula))
    unknown = [
        (term, _why_unknown(term, model, pruned))
        for term in counted.elements()
        if term not in known
    ]
    lost = Counter([*_lost_in_analysis(text, analyzer, bool(counted)), *unknown])
    dropped = [DroppedToken(token, count, rule) for (token, rule), count in lost.items()]
    return Explanation(counted.total(), terms, NORMS[options.norm].spell(options.log_base), dropped)


def _lost_in_analysis(text: str, analyzer: Analyzer, has_terms: bool) -> list[tuple[str, str]]:
    options, lost = analyzer.options, []
    if options.tokenizer == "regex":
        gaps = re.sub(options.token_pattern, " ", analyzer.normalize(text))
        rule = f"--token-pattern {options.token_pattern} does not match it"
        lost += [(word, rule) for word in regex.findall(r"[\w\p{M}]+", gaps)]
    if options.strip_accents == "ascii":
        gone = [word for word in regex.findall(r"\w+", text) if not analyzer.normalize(word)]
        lost += [(word, "--strip-accents ascii leaves nothing of it") for word in gone]
    too_few = (
        f"too short a text for --ngram-range {spell_value('ngram_range', options.ngram_range)}"
    )
    for token in analyzer.tokens(text):
        if token in analyzer.stop_words:
            lost.append((token, "--stop-words lists it"))
        elif not has_terms:
            lost.append((token, too_few))
    return lost


def _why_unknown(term: str, model: Model, pruned: list[Dropped]) -> str:
    """Only some of the terms that each rule dropped are remembered."""
    if model.options.vocabulary:
        return "--vocabulary does not list it"
    suspects = []
    for dropped in pruned:
        rule = f"{flag(dropped.option)} {getattr(model.options, dropped.option)}"
        if term in dropped.examples:
            return f"{rule} dropped it (df = {dropped.examples[term]})"
        suspects += [rule] * (dropped.terms > len(dropped.examples))
    if not model.statistics.documents:
        return "not in the fitted vocabulary"
    return "not in the fitted corpus" + "".join(f", or dropped by {rule}" for rule in suspects)
