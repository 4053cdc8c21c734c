"""Corpora that are small enough to work on paper."""

import math

import numpy as np
import pytest

from tests import corpora
from tests.corpora import assert_close, in_process
from tfidf_spark import Model, TfidfError


def test_tutorial_formula():
    for documents in (corpora.TUTORIAL, [text.split() for text in corpora.TUTORIAL]):
        terms, weights = in_process(documents, preset="corpus-frequency")
        assert terms == ["我", "a", "e", "c", "b"]
        assert_close(weights, corpora.TUTORIAL_WEIGHTS, 5e-9)


def test_tutorial_prose_without_the_plus_one():
    _, weights = in_process(corpora.TUTORIAL, preset="corpus-frequency", idf="plain")
    assert_close(weights[1], [0, 0, 0, 0.21972246, 0], 5e-9)


def test_term_counts_with_no_options_and_with_scikit_learns():
    assert len(in_process(corpora.TUTORIAL)[0]) == 5
    assert len(in_process(corpora.HOMEWORK)[0]) == 17
    assert len(in_process(corpora.HOMEWORK, preset="sklearn")[0]) == 12
    with pytest.raises(TfidfError, match="--token-pattern .* matched nothing"):
        in_process(corpora.TUTORIAL, preset="sklearn")


@pytest.mark.parametrize(("options", "beijing", "tsinghua"), corpora.HOMEWORK_WEIGHTS)
def test_homework(options, beijing, tsinghua):
    terms, weights = in_process(corpora.HOMEWORK, **options)
    found = weights[0, [terms.index("北京"), terms.index("清华大学")]]
    assert_close(found, [beijing, tsinghua], 5e-9)


def test_fixed_vocabulary():
    model = Model.from_texts(corpora.FOUR, preset="sklearn", vocabulary=corpora.FOUR_TERMS)
    idf = [1, 1.22314355, 1.51082562, 1, 1.91629073, 1, 1.91629073, 1.91629073]
    assert corpora.terms_of(model) == corpora.FOUR_TERMS
    assert_close(model.vocabulary_table["idf"].to_numpy(), idf, 5e-9)
    weights = model.transform_texts(corpora.FOUR)
    second = np.array([1, 2, 0, 1, 1, 1, 0, 0]) * idf
    assert weights.shape == (4, 8)
    assert_close(weights[1], second / np.linalg.norm(second), 1e-8)


# In the first text oak has c = 2, L = 6 and max c = 3, the pruned fir counting in both. cf = 3.
PAPER = ["oak oak elm fir fir fir", "oak elm", "elm", "ash", "ash"]


@pytest.mark.parametrize(
    ("tf", "expected"),
    [
        ("count", 2),
        ("relative", 2 / 6),
        ("binary", 1),
        ("log", 1 + math.log10(2)),
        ("sqrt", math.sqrt(2)),
        ("augmented", 0.5 + 0.5 * 2 / 3),
        ("corpus", 3 / 3),
        ("bm25", 2 / (2 + 1.2 * (1 - 0.5 + 0.5 * 6 / (11 / 5)))),
    ],
)
def test_each_tf(tf, expected):
    constants = {"k1": 1.2, "b": 0.5} if tf == "bm25" else {}
    options = {"tf": tf, "idf": "none", "norm": "none", "log_base": 10, "min_df": 2, **constants}
    terms, weights = in_process(PAPER, **options)
    assert terms == ["ash", "elm", "oak"]
    assert weights[0, 2] == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(
    ("idf", "oak", "elm"),
    [
        ("smooth", math.log2(6 / 3) + 1, math.log2(6 / 4) + 1),
        ("unsmoothed", math.log2(5 / 2) + 1, math.log2(5 / 3) + 1),
        ("plain", math.log2(5 / 2), math.log2(5 / 3)),
        ("mllib", math.log2(6 / 3), math.log2(6 / 4)),
        ("plus-one", math.log2(6 / 2), math.log2(6 / 3)),
        ("probabilistic", math.log2(3 / 2), 0),
        ("bm25", math.log2(1 + 3.5 / 2.5), math.log2(1 + 2.5 / 3.5)),
        ("none", 1, 1),
    ],
)
def test_each_idf(idf, oak, elm):
    _, weights = in_process(PAPER, idf=idf, norm="none", log_base=2)
    assert_close(weights[1], [0, elm, 0, oak], 1e-14)


def test_each_order():
    assert in_process(PAPER, order="term")[0] == ["ash", "elm", "fir", "oak"]
    assert in_process(PAPER, order="frequency")[0] == ["elm", "fir", "oak", "ash"]
    assert in_process(PAPER, order="first-seen")[0] == ["oak", "elm", "fir", "ash"]
