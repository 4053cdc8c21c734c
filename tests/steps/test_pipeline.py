"""The Python API on Spark, against independent answers."""

import random

import pytest
from chispa import assert_df_equality
from pyspark.ml.feature import IDF, CountVectorizer, RegexTokenizer
from pyspark.sql import functions as F
from sklearn.feature_extraction.text import TfidfVectorizer

from tests import corpora
from tests.corpora import assert_close, dense, frame_of, terms_of
from tfidf_spark import Model, TfidfError, fit, load_model


@pytest.mark.portable
@pytest.mark.parametrize(
    ("partitions", "join"), [(1, "broadcast"), (2, "shuffle"), (7, "broadcast"), (7, "shuffle")]
)
def test_any_partitioning_and_either_join(spark, partitions, join):
    texts = corpora.random_texts(random.Random(0), 30)
    theirs = TfidfVectorizer(ngram_range=(1, 2), min_df=2)
    expected = theirs.fit_transform(texts)
    documents = frame_of(spark, texts, partitions)
    model = fit(documents, preset="sklearn", ngram_range=(1, 2), min_df=2)
    assert terms_of(model) == theirs.get_feature_names_out().tolist()
    assert_close(dense(model.transform(documents, join=join)), expected)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("seed", range(6))
def test_random_options(spark, seed):
    rng = random.Random(200 + seed)
    texts, arguments = corpora.random_texts(rng, 20), corpora.random_sklearn_arguments(rng)
    while not any(map(TfidfVectorizer(**arguments).build_analyzer(), texts)):
        arguments = corpora.random_sklearn_arguments(rng)
    arguments |= {"min_df": 1, "max_df": 1.0}
    theirs = TfidfVectorizer(**arguments)
    expected = theirs.fit_transform(texts)
    documents = frame_of(spark, texts, rng.choice([1, 2, 7]))
    model = fit(documents, **corpora.as_options(arguments))
    assert terms_of(model) == theirs.get_feature_names_out().tolist()
    assert_close(
        dense(model.transform(documents, join=rng.choice(["broadcast", "shuffle"]))), expected
    )


@pytest.mark.parametrize(
    "options",
    [
        {"min_df": 2, "max_df": 0.3, "max_features": 40, "order": "frequency"},
        {"max_features": 25, "tf": "binary"},
        {"order": "first-seen", "min_df": 2},
        {"vocabulary": ["zebra", "Oak", "elm"]},
    ],
)
def test_spark_and_arrow_apply_the_same_rules(spark, monkeypatch, options):
    monkeypatch.setattr("tfidf_spark.steps.vocabulary.TERMS_PER_PARTITION", 100)
    texts = [*corpora.zipf_texts(4, 60), "oak elm"]
    ours, local = fit(frame_of(spark, texts, 3), **options), Model.from_texts(texts, **options)
    assert ours.vocabulary_table.to_pylist() == local.vocabulary_table.to_pylist()
    assert ours.statistics == local.statistics
    assert ours.description.dropped == local.description.dropped


def test_ties_and_fingerprint_do_not_depend_on_partitioning(spark):
    texts = ["yew oak", "fir ash"]
    models = [fit(frame_of(spark, texts, partitions), max_features=2) for partitions in (1, 2, 7)]
    assert [terms_of(model) for model in models] == [["ash", "fir"]] * 3
    assert len({model.fingerprint for model in models}) == 1
    assert (
        fit(frame_of(spark, ["yew oak", "elm ash"]), max_features=2).fingerprint
        != models[0].fingerprint
    )


def test_mllib_preset_is_mllib(spark):
    documents = frame_of(spark, [*corpora.zipf_texts(5, 60), "Oak,\tELM\u3000x\x0by \x1cz"])
    tokens = RegexTokenizer(inputCol="text", outputCol="tokens").transform(documents)
    counter = CountVectorizer(inputCol="tokens", outputCol="counts").fit(tokens)
    counts = counter.transform(tokens)
    theirs = IDF(inputCol="counts", outputCol="features").fit(counts).transform(counts)
    model = fit(documents, preset="mllib")
    assert sorted(terms_of(model)) == sorted(counter.vocabulary)
    columns = [counter.vocabulary.index(term) for term in terms_of(model)]
    assert_close(
        dense(model.transform(documents)), dense(theirs.select("id", "features"))[:, columns]
    )


@pytest.mark.portable
def test_token_arrays_without_ids_in_first_seen_order(spark):
    documents = frame_of(spark, corpora.TUTORIAL, 3).select(F.split("text", " ").alias("words"))
    model = fit(documents, preset="corpus-frequency")
    assert terms_of(model) == ["我", "a", "e", "c", "b"]
    vectors = model.transform(documents)
    assert sorted(row.id for row in vectors.collect()) == [0, 1, 2]
    assert_close(dense(vectors), corpora.TUTORIAL_WEIGHTS, 5e-9)


@pytest.mark.portable
def test_nulls_repeated_ids_and_kept_columns(spark):
    rows = [("007", "oak", "elm", 1), ("007", None, None, 2), (None, "oak", None, 3)]
    documents = spark.createDataFrame(rows, "key string, title string, body string, `a.b` int")
    model = fit(documents, text_column=["title", "body"], norm="none", idf="none")
    assert model.statistics.documents == 3
    expected = spark.createDataFrame(
        [("007", 1, [0, 1], [1.0, 1.0]), ("007", 2, [], []), (None, 3, [1], [1.0])],
        "id string, kept int, indices array<int>, values array<double>",
    )
    vectors = model.transform(documents, id_column="key", keep=["a.b"], vectors="arrays")
    assert vectors.columns[1] == "a.b"
    actual = vectors.toDF(*expected.columns).orderBy("kept")
    assert_df_equality(actual, expected, ignore_nullable=True, ignore_metadata=True)
    assert model.transform(documents.limit(0)).count() == 0


@pytest.mark.portable
def test_a_user_dictionary_reaches_every_task_and_a_loaded_model(spark, tmp_path):
    (tmp_path / "words.txt").write_text("蓝莓酥饼\n")
    documents = frame_of(spark, ["我买蓝莓酥饼"] * 4, 4)
    fit(documents, user_dict=tmp_path / "words.txt", norm="none").save(tmp_path / "model")
    (tmp_path / "words.txt").unlink()
    model = load_model(tmp_path / "model")
    assert terms_of(model) == ["买", "我", "蓝莓酥饼"]
    assert dense(model.transform(documents)).tolist() == [[1, 1, 1]] * 4


@pytest.mark.portable
def test_a_workers_error_arrives_plain(spark):
    with pytest.raises(TfidfError, match="^no document holds the --vocabulary term 'yew'"):
        fit(frame_of(spark, ["oak"]), vocabulary=["oak", "yew"], smooth_idf=False)


def test_the_text_column_must_be_clear(spark):
    with pytest.raises(TfidfError, match="it has: a, b. Pass --text-column"):
        fit(spark.createDataFrame([("x", "y")], "a string, b string"))
    with pytest.raises(TfidfError, match="'id' is bigint"):
        fit(spark.range(1), text_column="id")
