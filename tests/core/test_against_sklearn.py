"""Seeded random corpora, patterns and options, against scikit-learn."""

import random

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from tests import corpora
from tests.corpora import assert_close
from tfidf_spark import Model, TfidfError
from tfidf_spark.core import blocks, counting
from tfidf_spark.text.patterns import chunking_of

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def check(texts, unseen, arguments):
    theirs = TfidfVectorizer(**arguments)
    try:
        expected = theirs.fit_transform(texts)
    except ValueError:
        with pytest.raises(TfidfError):
            Model.from_texts(texts, **corpora.as_options(arguments))
        return
    model = Model.from_texts(texts, **corpora.as_options(arguments))
    assert corpora.terms_of(model) == theirs.get_feature_names_out().tolist()
    in_blocks = model.transform_texts(iter(texts))
    assert_close(in_blocks, expected)
    assert in_blocks.has_canonical_format
    assert in_blocks.data.all()
    for documents in (unseen, iter(unseen)):  # A short list is weighed without forming a block.
        assert_close(model.transform_texts(documents), theirs.transform(unseen))


@pytest.mark.parametrize("seed", range(12))
def test_random_options(seed, monkeypatch):
    if seed % 3 == 0:
        monkeypatch.setattr(blocks, "BLOCK_BYTES", 600)
        monkeypatch.setattr(counting, "_SLICE_BYTES", 100)
    rng = random.Random(seed)
    for _ in range(40):
        texts, unseen = corpora.random_texts(rng), corpora.random_texts(rng, 3)
        check(texts, unseen, corpora.random_sklearn_arguments(rng))


def random_pattern(rng):
    atoms = [r"\w", r"\d", r"\S", r"[a-o]", r"[^\W\d]", "-", r"\.", "'", "[^a]", r"\s", "σ", "ς"]
    edges = [""] * 6 + [r"\b", r"\b", r"\B", "^", "$", r"(?=\w)", r"(?!-)", r"(?<!\.)", r"(?<=\W)"]
    repeats = ["", "+", "+", "+", "*", "?", "{2}", "{2,}", "+?"]

    def branch():
        body = "".join(rng.choice(atoms) + rng.choice(repeats) for _ in range(rng.randint(1, 3)))
        return rng.choice(edges) + body + rng.choice(edges)

    flags = rng.choice(["", "", "", "(?i)", "(?a)", "(?m)"])
    return flags + "|".join(branch() for _ in range(rng.choice([1, 1, 2])))


@pytest.mark.parametrize("seed", range(4))
def test_random_patterns(seed):
    rng = random.Random(seed)
    patterns = [random_pattern(rng) for _ in range(100)]
    assert 15 < sum(chunking_of(pattern) is not None for pattern in patterns) < 85
    for pattern in patterns:
        arguments = corpora.random_sklearn_arguments(rng)
        arguments |= {"analyzer": "word", "token_pattern": pattern, "min_df": 1, "max_df": 1.0}
        check(corpora.random_texts(rng, 6), corpora.random_texts(rng, 2), arguments)


@pytest.mark.parametrize("binary", [False, True])
def test_max_features_keeps_the_most_frequent_and_breaks_ties_by_term(binary):
    texts = corpora.zipf_texts(1, 80)
    counter = CountVectorizer(binary=binary)
    totals = np.asarray(counter.fit_transform(texts).sum(axis=0)).ravel()
    best = sorted(
        term for _, term in sorted(zip(-totals, counter.get_feature_names_out(), strict=True))[:50]
    )
    terms, weights = corpora.in_process(texts, max_features=50, tf="binary" if binary else "count")
    assert terms == best
    assert_close(weights, TfidfVectorizer(vocabulary=best, binary=binary).fit_transform(texts))


def test_counts_past_sixteen_bits():
    texts = ["oak " * 70_000 + "elm", *["fir"] * 70_000]
    assert_close(corpora.in_process(texts)[1], TfidfVectorizer().fit_transform(texts))
