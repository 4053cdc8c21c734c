import pickle
import random

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.feature_extraction import text
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

from tests import corpora
from tests.corpora import assert_close, dense, frame_of
from tfidf_spark import Model, TfidfError, load_model
from tfidf_spark.sklearn import TfidfVectorizer

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_alike(ours, theirs, texts, unseen):
    assert_close(ours.fit_transform(texts), theirs.fit_transform(texts))
    assert ours.vocabulary_ == theirs.vocabulary_
    assert_close(pickle.loads(pickle.dumps(ours)).transform(unseen), theirs.transform(unseen))


@pytest.mark.parametrize("seed", range(25))
def test_random_arguments_in_every_direction(seed):
    rng = random.Random(seed)
    texts, unseen = (
        [*corpora.random_texts(rng, 30), "oak oak 12kg. - a"],
        corpora.random_texts(rng, 3),
    )
    arguments = corpora.random_sklearn_arguments(rng) | {"min_df": 1}
    theirs = text.TfidfVectorizer(**arguments)
    assert_alike(TfidfVectorizer(**arguments), theirs, texts, unseen)
    assert_close(Model.from_sklearn(theirs).transform_texts(unseen), theirs.transform(unseen))
    converted = Model.from_texts(texts, **corpora.as_options(arguments)).to_sklearn()
    assert type(converted) is text.TfidfVectorizer
    assert_close(converted.transform(unseen), theirs.transform(unseen))


@pytest.mark.parametrize(
    "arguments",
    [
        {"tokenizer": str.split, "ngram_range": (1, 2), "stop_words": ["the"]},
        {"analyzer": list},
        {"preprocessor": str.upper},
        {"vocabulary": {"oak": 1, "zebra": 0}},
        {"analyzer": "char", "ngram_range": (1, 2)},
        {"token_pattern": r"\S+"},
    ],
)
def test_callables_bytes_and_lone_surrogates(arguments):
    texts = ["the oak\ud800 elm Σ", "Oak café".encode(), "\udfff oak"]
    assert_alike(
        TfidfVectorizer(**arguments), text.TfidfVectorizer(**arguments), texts, texts[::-1]
    )


def test_grid_search_and_clone():
    texts, labels = ["oak elm", "elm oak"] * 6, [0, 1] * 6
    pipeline = make_pipeline(TfidfVectorizer(dtype=np.float32), MultinomialNB())
    search = GridSearchCV(pipeline, {"tfidfvectorizer__ngram_range": [(1, 1), (1, 2)]}, cv=2)
    assert search.fit(texts, labels).cv_results_["mean_test_score"].tolist() == [0.5, 1.0]
    assert clone(TfidfVectorizer()).get_params() == text.TfidfVectorizer().get_params()


def test_to_sklearn_keeps_our_column_order_and_stop_words():
    options = {"tokenizer": "whitespace", "order": "frequency", "stop_words": ["THE"]}
    model = Model.from_texts(corpora.FOUR, **options)
    assert_close(model.to_sklearn().transform(corpora.FOUR), model.transform_texts(corpora.FOUR))


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({}, "--tokenizer words"),
        ({"preset": "textbook"}, "--tf relative"),
        ({"preset": "gensim"}, "--log-base 2"),
    ],
)
def test_to_sklearn_names_what_it_cannot_express(options, named):
    with pytest.raises(TfidfError, match=named):
        Model.from_texts(corpora.FOUR, **options).to_sklearn()


def test_from_sklearn_on_spark_and_saved(spark, tmp_path):
    theirs = text.TfidfVectorizer(vocabulary=corpora.FOUR_TERMS, sublinear_tf=True).fit(
        corpora.FOUR
    )
    Model.from_sklearn(theirs).save(tmp_path / "model")
    for model in (Model.from_sklearn(theirs), load_model(tmp_path / "model")):
        assert_close(
            dense(model.transform(frame_of(spark, corpora.FOUR))), theirs.transform(corpora.FOUR)
        )


def test_from_sklearn_refuses_code_and_the_unfitted():
    with pytest.raises(TfidfError, match="tokenizer is Python code"):
        Model.from_sklearn(text.TfidfVectorizer(tokenizer=str.split).fit(corpora.FOUR))
    with pytest.raises(TfidfError, match="not fitted"):
        Model.from_sklearn(text.TfidfVectorizer())
