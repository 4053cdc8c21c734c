"""The answers as DataFrame functions, against brute force."""

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer

from tests import brute_force, corpora
from tests.corpora import frame_of
from tfidf_spark import Model, TfidfError, answers
from tfidf_spark.answers import pairing

TEXTS = corpora.zipf_texts(7, 200, words=40, length=7)
TEXTS += [*TEXTS[:30], "", "solitary"]
SKLEARN = TfidfVectorizer()
WEIGHTS = SKLEARN.fit_transform(TEXTS).toarray()
TERMS = SKLEARN.get_feature_names_out().tolist()
MODEL = Model.from_texts(TEXTS)


def vectors_of(spark, model=MODEL, texts=TEXTS, partitions=3, layout="ml"):
    rows = spark.createDataFrame(
        [(i, i % 3 or None, t) for i, t in enumerate(texts)], "id long, score int, text string"
    )
    return model.transform(
        rows.repartition(partitions), keep="score", vectors=layout
    ).localCheckpoint()


@pytest.fixture(scope="module")
def vectors(spark):
    return vectors_of(spark)


@pytest.fixture(autouse=True)
def _several_blocks(monkeypatch):
    monkeypatch.setattr(pairing, "_BLOCK_WEIGHTS", 100)


def by_term(ranked):
    return [(row, rank, TERMS[column], weight) for row, rank, column, weight in ranked]


@pytest.mark.parametrize("order", ["term", "frequency"])
def test_keywords(spark, order):
    model = Model.from_texts(TEXTS, order=order)
    found = answers.keywords(vectors_of(spark, model), model, top=2)
    assert found.columns == ["id", "rank", "term", "weight"]
    brute_force.assert_same(found.collect(), by_term(brute_force.best(WEIGHTS, 2)))


def test_keywords_of_groups(vectors):
    groups, expected = np.arange(len(TEXTS)) % 3, []
    for group in range(3):
        m, r = WEIGHTS[groups == group].mean(axis=0), WEIGHTS[groups != group].mean(axis=0)
        expected.append(m * np.log((m + 1e-5) / (r + 1e-5)))
    found = answers.keywords(vectors, MODEL, top=5, by="score").fillna(0, "score")
    brute_force.assert_same(found.collect(), by_term(brute_force.best(np.array(expected), 5)))


@pytest.mark.portable
@pytest.mark.parametrize(("least", "partitions", "layout"), [(0, 1, "ml"), (0.8, 7, "arrays")])
def test_similar_is_by_cosine_whatever_the_norm(spark, least, partitions, layout):
    vectors = vectors_of(spark, Model.from_texts(TEXTS, norm="none"), TEXTS, partitions, layout)
    expected = brute_force.best(WEIGHTS @ WEIGHTS.T, 4, least, skip_self=True)
    brute_force.assert_same(answers.similar(vectors, 4, least).collect(), expected)


def test_similar_against_another_corpus(spark, vectors):
    others = corpora.zipf_texts(7, 230, words=40, length=7)[180:]
    found = answers.similar(vectors, top=3, against=vectors_of(spark, texts=others))
    brute_force.assert_same(
        found.collect(), brute_force.best(WEIGHTS @ SKLEARN.transform(others).T, 3)
    )
    with pytest.raises(TfidfError, match="different models"):
        answers.similar(vectors, against=vectors_of(spark, Model.from_texts(others)))


@pytest.mark.parametrize("least", [0.75, 1.0])
def test_duplicates(vectors, least):
    _, labels = connected_components((WEIGHTS @ WEIGHTS.T).round(12) >= least, directed=False)
    expected = [(row, labels.tolist().index(label)) for row, label in enumerate(labels)]
    assert sorted(map(tuple, answers.duplicates(vectors, least).collect())) == expected


def test_search_by_cosine_and_by_bm25(spark, vectors):
    queries = [TEXTS[3] + " " + TEXTS[3], "unheard", "", f"{TERMS[0]} {TERMS[0]} {TERMS[5]}"]
    found = answers.search(vectors, MODEL, frame_of(spark, queries), top=6)
    assert found.columns == ["query_id", "rank", "id", "score", "kept_score"]
    hits = found.collect()
    brute_force.assert_same(hits, brute_force.best(SKLEARN.transform(queries) @ WEIGHTS.T, 6))
    assert all(hit.kept_score == (hit.id % 3 or None) for hit in hits)

    counter = CountVectorizer()
    c = counter.fit_transform(TEXTS).toarray()
    lengths, df = c.sum(axis=1, keepdims=True), (c > 0).sum(axis=0)
    bm25 = (
        c
        / (c + 1.5 * (0.25 + 0.75 * lengths / lengths.mean()))
        * np.log(1 + (len(c) - df + 0.5) / (df + 0.5))
    )
    model = Model.from_texts(TEXTS, preset="bm25")
    found = answers.search(vectors_of(spark, model), model, frame_of(spark, queries), top=6)
    brute_force.assert_same(
        found.collect(), brute_force.best(counter.transform(queries) @ bm25.T, 6)
    )


def test_fifty_thousand_copies(spark, monkeypatch):
    monkeypatch.undo()
    documents = spark.range(50_000).selectExpr("id", "'oak elm' AS text")
    vectors = Model.from_texts(["oak elm"]).transform(documents).localCheckpoint()
    found = answers.similar(vectors, top=5, min_score=1.0).groupBy("other_id", "score").count()
    expected = [*((other, 1.0, 49_999) for other in range(5)), (5, 1.0, 5)]
    assert sorted(map(tuple, found.collect())) == expected
    assert list(map(tuple, answers.duplicates(vectors).groupBy("group_id").count().collect())) == [
        (0, 50_000)
    ]


def test_repeated_ids_are_refused_except_by_keywords(spark):
    twins = MODEL.transform(
        spark.createDataFrame([(7, TERMS[0]), (7, TERMS[1])], "id int, text string")
    )
    for answer in (answers.similar, answers.duplicates):
        with pytest.raises(TfidfError, match="id 7 is missing or shared"):
            answer(twins)
    assert [row.rank for row in answers.keywords(twins, MODEL, top=1).collect()] == [1, 1]


def test_a_large_request_is_announced():
    million = pairing.Side(None, 1, 1_000_000)
    with pytest.warns(UserWarning, match="quadratic and large: 5.0e.11 pairs"):
        pairing.warn_if_quadratic(million, None, 0)
