"""The similarity kernels against brute force."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import TfidfVectorizer

from tests import brute_force, corpora
from tfidf_spark.core import similarity
from tfidf_spark.core.neighbours import linked_groups, nearest


def vectors(seed):
    texts = corpora.zipf_texts(
        seed, 300, words=[8, 60, 3000][seed % 3], length=[5, 12, 30][seed % 3]
    )
    texts += [*texts[:40], *[texts[7]] * 15, *(f"template line{n}" for n in range(25))]
    order = np.random.default_rng(seed).permutation(len(texts))
    return csr_array(TfidfVectorizer().fit_transform(texts)[order].sorted_indices())


@pytest.fixture(autouse=True)
def _small_tiles(monkeypatch):
    monkeypatch.setattr(similarity, "_TILE_ROWS", 32)
    monkeypatch.setattr(similarity, "_TILE_COLUMNS", 100)
    monkeypatch.setattr(similarity, "_AT_ONCE", 5000)


def ranked(found):
    i, j, scores = found
    return brute_force.with_ranks(zip(i.tolist(), j.tolist(), scores.tolist(), strict=True))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("top", "least"), [(1, 0), (5, 0), (1000, 0), (5, 0.3), (3, 0.8), (5, 1.0)]
)
def test_nearest(seed, top, least):
    matrix = vectors(seed)
    scores = (matrix @ matrix.T).toarray()
    (within,) = nearest(matrix, None, top, least, both_ways=True)
    brute_force.assert_same(ranked(within), brute_force.best(scores, top, least, skip_self=True))
    forward, backward = nearest(matrix[:150], matrix[150:], top, least, both_ways=True)
    brute_force.assert_same(ranked(forward), brute_force.best(scores[:150, 150:], top, least))
    brute_force.assert_same(ranked(backward), brute_force.best(scores[150:, :150], top, least))


def test_more_ties_than_the_pool_holds():
    # Every pair shares "oak" alone, but for a twin that keeps any two rows from being equal.
    matrix = csr_array(
        TfidfVectorizer().fit_transform(f"oak w{n // 2}" for n in range(700)).sorted_indices()
    )
    (found,) = nearest(matrix, None, 3, 0, both_ways=True)
    expected = brute_force.best((matrix @ matrix.T).toarray(), 3, 0, skip_self=True)
    brute_force.assert_same(ranked(found), expected)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("least", [0.4, 0.9, 1.0])
def test_linked_groups(seed, least):
    matrix = vectors(seed)
    links = (matrix @ matrix.T).toarray().round(12) >= least
    across = links.copy()
    across[:150, :150] = across[150:, 150:] = False
    for graph, sides in ((links, (matrix, None)), (across, (matrix[:150], matrix[150:]))):
        _, expected = connected_components(graph, directed=False)
        rows, labels = linked_groups(*sides, least)
        assert rows.tolist() == np.flatnonzero(np.bincount(expected)[expected] > 1).tolist()
        assert np.array_equal(labels[:, None] == labels, expected[rows, None] == expected[rows])
