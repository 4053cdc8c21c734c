"""What a run's summary says of its vectors, as counts that add up across blocks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfidf_spark.core.arrays import Ints
from tfidf_spark.core.weighing import Vectors

_NAMES = ("documents", "empty_documents", "non_zeros", "tokens", "unknown_tokens")
_BINS = 40


def doubling_histogram(counts: Ints) -> Ints:
    """How many of `counts` are 0, 1, 2 to 3, 4 to 7, and so on."""
    return np.bincount(np.frexp(counts)[1], minlength=_BINS)


def tally_of(vectors: Vectors) -> Ints:
    empty = np.count_nonzero(np.diff(vectors.offsets) == 0)
    totals = [len(vectors.tokens), empty, len(vectors.values), vectors.tokens.sum()]
    return np.concatenate([totals, [vectors.unknown_tokens], doubling_histogram(vectors.tokens)])


def add_up(tallies: Sequence[Sequence[int]]) -> dict[str, Any]:
    total = np.array(tallies, np.int64).reshape(-1, len(_NAMES) + _BINS).sum(axis=0)
    histogram = np.trim_zeros(total[len(_NAMES) :], "b").tolist()
    return dict(zip(_NAMES, total.tolist(), strict=False)) | {"length_histogram": histogram}
