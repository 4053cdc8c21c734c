"""The in-process classes beside scikit-learn's, call by call."""

from __future__ import annotations

import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import pyarrow.parquet as pq
from sklearn.feature_extraction import text

from benchmarks.cases import SMALL
from tfidf_spark import Model
from tfidf_spark.sklearn import TfidfVectorizer


def time_calls(cache: Path, repeats: int) -> Iterator[str]:
    documents = pq.read_table(SMALL.build(cache))["text"].to_pylist()
    for count, calls, target in ((4, 100, None), (1000, 5, 1), (len(documents), 1, 3)):
        fits = [
            partial(_fit, kind, documents[:count])
            for kind in (text.TfidfVectorizer, TfidfVectorizer)
        ]
        yield _compare(f"fit_transform, {count:,} documents", fits, calls, repeats, target)
    corpus = [*documents[:1000], *(" ".join(f"w{i}x{j}" for j in range(1000)) for i in range(1000))]
    theirs, ours = text.TfidfVectorizer().fit(corpus), Model.from_texts(corpus, preset="sklearn")
    short = [documents[0][:100]]
    ours.transform_texts(short)
    transforms = [partial(theirs.transform, short), partial(ours.transform_texts, short)]
    title = f"transform_texts, one short text, {ours.statistics.terms:,} terms"
    yield _compare(title, transforms, 500, repeats, 1)


def _fit(kind: Any, documents: list[str]) -> None:
    kind().fit_transform(documents)


def _compare(
    title: str, pair: list[partial[Any]], calls: int, repeats: int, target: float | None
) -> str:
    def seconds(call: Callable[[], Any]) -> float:
        return timeit.timeit(call, "import gc; gc.enable()", number=calls) / calls

    rounds = [list(map(seconds, pair)) for _ in range(repeats)]
    theirs, ours = map(median, zip(*rounds, strict=True))
    times = f"scikit-learn {theirs * 1e3:.2f} ms, ours {ours * 1e3:.2f} ms"
    return f"{title}: {times}, {theirs / ours:.2f}x" + (f" (target {target}x)" if target else "")
