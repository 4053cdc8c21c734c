"""Answers from a full table of scores."""

from itertools import groupby

import numpy as np


def with_ranks(triples):
    """(row, rank, other, score) from (row, other, score), which are in order."""
    rows = groupby(triples, key=lambda triple: triple[0])
    return [(i, rank, j, s) for _, row in rows for rank, (i, j, s) in enumerate(row, 1)]


def best(scores, top, least=0.0, skip_self=False):
    triples = []
    for i, row in enumerate(np.round(scores, 12)):
        others = [
            j for j in np.flatnonzero((row > 0) & (row >= least)) if not (skip_self and j == i)
        ]
        triples += [(i, int(j), row[j]) for j in sorted(others, key=lambda j: (-row[j], j))[:top]]
    return with_ranks(triples)


def assert_same(actual, expected):
    actual = sorted(map(tuple, actual))
    assert [row[:3] for row in actual] == [row[:3] for row in expected]
    np.testing.assert_allclose([r[3] for r in actual], [r[3] for r in expected], rtol=0, atol=2e-12)
