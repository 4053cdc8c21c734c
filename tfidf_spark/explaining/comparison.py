"""Two ways of computing TF-IDF on one corpus, and a walk from one to the other."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from scipy.sparse import csr_matrix

from tfidf_spark.core.arrays import python_strings
from tfidf_spark.core.formulas import IDF, NORMS, TF
from tfidf_spark.core.in_process import count_blocks, fit_vocabulary, lookup_of, weigh_blocks
from tfidf_spark.core.weighing import Weigher
from tfidf_spark.errors import TfidfError
from tfidf_spark.explaining.settings import differences, spell_value
from tfidf_spark.options import Options
from tfidf_spark.options.presets import SPECS
from tfidf_spark.options.spec import flag
from tfidf_spark.text.analyzer import Analyzer

# Four of the idfs differ in two separate habits: (smoothing, adding 1).
_IDF_HABITS = {"plain": (0, 0), "unsmoothed": (0, 1), "mllib": (1, 0), "smooth": (1, 1)}
_SWITCHES = "|".join(s.name.replace("_", "[-_]") for s in SPECS if not s.kind.arity)
_NEXT_OVERRIDE = re.compile(rf",\s*(?=[a-z][\w-]*=|(?:no[-_])?(?:{_SWITCHES})(?:,|$))")


@dataclass(frozen=True)
class Result:
    """`problem` says why there are no terms, if there are none."""

    terms: list[str]
    weights: csr_matrix
    problem: str | None = None

    def row(self, document: int) -> dict[str, float]:
        row = self.weights[document]
        return {
            self.terms[index]: value
            for index, value in zip(row.indices, row.data.tolist(), strict=True)
        }


@dataclass(frozen=True)
class Step:
    setting: str
    change: str
    result: Result


def parse_side(side: str) -> dict[str, Any]:
    """A preset and its overrides. Only a comma before an option's name separates them.

    >>> parse_side(r"textbook,log-base=10,token-pattern=\\w{2,},no-lowercase")
    {'preset': 'textbook', 'log_base': '10', 'token_pattern': '\\\\w{2,}', 'lowercase': False}
    """
    preset, *overrides = _NEXT_OVERRIDE.split(side)
    given: dict[str, Any] = {"preset": preset.strip()}
    for override in overrides:
        name, has_value, value = override.partition("=")
        name = name.replace("-", "_")
        given[name if has_value else name.removeprefix("no_")] = (
            value if has_value else name[:3] != "no_"
        )
    return given


def weigh(documents: Sequence[str], options: Options, **changes: Any) -> Result:
    """The job's own core functions, in this process."""
    try:
        options = replace(options, **changes)
        blocks = list(count_blocks(documents, Analyzer(options)))
        fit = fit_vocabulary(blocks, options)
    except TfidfError as error:
        return Result([], csr_matrix((len(documents), 0)), str(error))
    placed = zip(blocks, fit.columns, strict=True)
    weights = weigh_blocks(placed, lookup_of(fit.vocabulary).take, Weigher(options, fit.statistics))
    return Result(python_strings(fit.vocabulary["term"]), weights)


def count(documents: Sequence[str], options: Options, weighed: Result) -> Result:
    """The bag of words over the terms that weighing with `options` kept."""
    if weighed.problem:
        return weighed
    plain = {"tf": "count", "idf": "none", "norm": "none", "normalize_lists": False}
    stop_words = tuple(Analyzer(options).stop_words)
    return weigh(documents, options, **plain, vocabulary=weighed.terms, stop_words=stop_words)


def walk(documents: Sequence[str], start: Options, end: Options) -> list[Step]:
    steps = []
    changed: dict[str, Any] = {}
    for setting, change, changes in _changes(start, end):
        changed |= changes
        steps.append(Step(setting, change, weigh(documents, start, **changed)))
    return steps


def _changes(start: Options, end: Options) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """One setting at a time, in the order in which they act, leaving out any that do not."""
    different = differences(end, start)
    tokenizing: dict[str, Any] = {
        name: different.pop(name) for name in ("tokenizer", "token_pattern") if name in different
    }
    if _tokens_of(start) != _tokens_of(end):
        setting = "token pattern" if start.tokenizer == end.tokenizer else "tokenizer"
        yield setting, f"{_tokens_of(start)} -> {_tokens_of(end)}", tokenizing
    if not (end.stop_words or end.vocabulary):
        different.pop("normalize_lists", None)
    for name, value in different.items():
        old = getattr(start, name)
        if name == "idf" and {old, value} <= _IDF_HABITS.keys():
            yield from _idf_changes(old, value, start.log_base)
        elif table := {"tf": TF, "idf": IDF, "norm": NORMS}.get(name):
            before, after = (table[key].spell(start.log_base) for key in (old, value))
            yield name, f"{old}, {before} -> {value}, {after}", {name: value}
        else:
            setting = flag(name).lstrip("-").replace("-", " ")
            yield setting, f"{spell_value(name, old)} -> {spell_value(name, value)}", {name: value}


def _tokens_of(options: Options) -> str:
    return options.token_pattern if options.tokenizer == "regex" else options.tokenizer


def _idf_changes(start: str, end: str, base: str) -> Iterator[tuple[str, str, dict[str, Any]]]:
    names = {habits: name for name, habits in _IDF_HABITS.items()}
    between = names[_IDF_HABITS[start][0], _IDF_HABITS[end][1]]
    for setting, old, new in (("idf + 1", start, between), ("idf smoothing", between, end)):
        if old != new:
            yield setting, f"{IDF[old].spell(base)} -> {IDF[new].spell(base)}", {"idf": new}
