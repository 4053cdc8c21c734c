"""One Spark session for all tests and docstring examples. TFIDF_TEST_CONNECT=1 uses Connect."""

import os
import sys
import tempfile
from pathlib import Path

import pytest

import tfidf_spark
from tfidf_spark.cli.java import use_java

SETTINGS = {
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.sql.shuffle.partitions": "3",
    "spark.sql.codegen.wholeStage": "false",
    "spark.sql.session.timeZone": "UTC",
    "spark.driver.memory": "2g",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:ReservedCodeCacheSize=256m",
    "spark.connect.grpc.binding.address": "127.0.0.1",
}


def pytest_configure():
    use_java()
    os.environ["PYSPARK_PYTHON"] = sys.executable
    paths = [str(Path(__file__).parent), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["TFIDF_CLASS_ARCHIVE"] = "0"
    os.environ["LC_ALL"] = "C.UTF-8"


@pytest.fixture(scope="session")
def spark():
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as warehouse:
        builder = SparkSession.builder.config(map=SETTINGS | {"spark.sql.warehouse.dir": warehouse})
        if os.environ.get("TFIDF_TEST_CONNECT"):
            session = builder.remote("local[2]").getOrCreate()
        else:
            mount = {"spark.hadoop.fs.viewfs.mounttable.test.link./disk": "file:///"}
            session = builder.master("local[2]").config(map=mount).getOrCreate()
            session.sparkContext.setLogLevel("OFF")
        yield session
        session.stop()


@pytest.fixture(autouse=True)
def _names_in_examples(request, doctest_namespace):
    if isinstance(request.node, pytest.DoctestItem):
        doctest_namespace["tfidf_spark"] = tfidf_spark
        if any("spark." in example.source for example in request.node.dtest.examples):
            doctest_namespace["spark"] = request.getfixturevalue("spark")
