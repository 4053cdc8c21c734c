import datetime
from decimal import Decimal

import pytest
from chispa import assert_df_equality
from pyspark.ml import Pipeline, PipelineModel
from pyspark.ml.classification import LogisticRegression, NaiveBayes
from pyspark.ml.evaluation import MulticlassClassificationEvaluator
from pyspark.ml.linalg import Vectors
from pyspark.ml.tuning import CrossValidator, ParamGridBuilder
from sklearn.feature_extraction.text import TfidfVectorizer

from tests import corpora
from tests.corpora import assert_close, dense, frame_of
from tfidf_spark import TfidfError
from tfidf_spark.ml import Tfidf, TfidfModel


@pytest.fixture
def labelled(spark):
    rows = [(n, ["oak elm", "elm oak"][n % 2], float(n % 2), n // 2 % 2) for n in range(16)]
    return spark.createDataFrame(rows, "id int, text string, label double, fold int")


def test_params():
    stage = Tfidf(preset="textbook", minDF=2).setNgramRange((1, 2)).setOutputCol("v")
    assert (stage.getMinDF(), stage.getTf(), stage.getNgramRange()) == (2, "relative", [1, 2])
    assert "minDF: Drop terms in fewer documents" in stage.explainParams()
    assert (stage.copy({stage.minDF: 0.5}).getMinDF(), stage.getMinDF()) == (0.5, 2)
    with pytest.raises(TfidfError, match="Did you mean 'minDF'"):
        Tfidf(minDf=2)
    with pytest.raises(TfidfError, match="--norm must be"):
        Tfidf(norm="l3")


@pytest.mark.portable
def test_every_row_and_column_is_kept(spark):
    values = (
        Decimal("1.50"),
        datetime.datetime(2027, 1, 2, 3),
        {"k": [1]},
        Vectors.dense(1, 2),
        b"\0",
    )
    names = ["a.b", "n", "price", "at", "map", "vector", "bytes"]
    rows = spark.createDataFrame(
        [(text, n, *values) for n, text in enumerate(["oak elm", None, "oak"])], names
    )
    rows = rows.withMetadata("n", {"unit": "row"})
    vectors = Tfidf(inputCol="a.b", outputCol="v").fit(rows).transform(rows).orderBy("n")
    assert vectors.columns == [*names, "v"]
    assert_df_equality(vectors.drop("v"), rows)
    expected = [[0.795961, 0.605349], [0, 0], [0, 1]]
    assert_close([row.v.toArray() for row in vectors.collect()], expected, 5e-7)


def test_transform_runs_nothing_and_caches_nothing(spark, labelled):
    model, context = Tfidf().fit(labelled), spark.sparkContext
    assert spark._jsparkSession.sharedState().cacheManager().isEmpty()
    cached = set(context._jsc.getPersistentRDDs())
    context.setJobGroup("lazy", "transform")
    vectors = model.transform(labelled)
    assert not context.statusTracker().getJobIdsForGroup("lazy")
    assert vectors.count() == 16
    assert set(context._jsc.getPersistentRDDs()) <= cached
    with pytest.raises(TfidfError, match="already exists"):
        model.transform(vectors)
    with pytest.raises(TfidfError, match="norm is fixed"):
        model.transform(labelled, {model.norm: "l1"})


def test_saving_alone_and_over_itself(spark, tmp_path):
    path, documents = str(tmp_path / "stage"), frame_of(spark, corpora.FOUR)
    Tfidf(stopWords={"the"}, maxDF=3, outputCol="v").save(path)
    fitted = Tfidf.load(path).fit(documents)
    fitted.write().overwrite().save(path)
    TfidfModel.load(path).write().overwrite().save(path)
    loaded = TfidfModel.load(path)
    assert (loaded.uid, loaded.getOutputCol(), loaded.getMaxDF()) == (fitted.uid, "v", 3)
    expected = TfidfVectorizer(stop_words=["the"], max_df=3).fit_transform(corpora.FOUR)
    assert_close(dense(loaded.setOutputCol("features").transform(documents)), expected)


def test_a_saved_pipeline_predicts_the_same(labelled, tmp_path):
    model = Pipeline(stages=[Tfidf(ngramRange=(2, 2)), LogisticRegression(maxIter=3)]).fit(labelled)
    model.save(str(tmp_path / "pipeline"))
    predicted = PipelineModel.load(str(tmp_path / "pipeline")).transform(labelled).collect()
    assert [row.prediction for row in predicted] == [row.label for row in predicted]
    assert predicted == model.transform(labelled).collect()


def test_cross_validation_finds_that_word_order_matters(labelled):
    stage = Tfidf()
    grid = ParamGridBuilder().addGrid(stage.ngramRange, [(1, 1), (2, 2)]).build()
    validator = CrossValidator(
        estimator=Pipeline(stages=[stage, NaiveBayes()]),
        estimatorParamMaps=grid,
        evaluator=MulticlassClassificationEvaluator(metricName="accuracy"),
        numFolds=2,
        foldCol="fold",
    )
    best = validator.fit(labelled)
    assert best.avgMetrics == [0.5, 1.0]
    assert best.bestModel.stages[0].getNgramRange() == [2, 2]
