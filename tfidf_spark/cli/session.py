"""The command's Spark session: its own, or the one that spark-submit has set up."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import tfidf_spark
from tfidf_spark.cli.java import use_java
from tfidf_spark.cli.progress import Progress
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import JobOptions
from tfidf_spark.options.job import runs_locally
from tfidf_spark.storage.locations import is_remote

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

EVERYWHERE = {
    "spark.app.name": "tfidf",
    "spark.ui.showConsoleProgress": "false",
    # Cached blocks are packed already, and are read straight into rows.
    "spark.sql.inMemoryColumnarStorage.compressed": "false",
    "spark.sql.inMemoryColumnarStorage.enableVectorizedReader": "false",
    "spark.sql.execution.arrow.maxBytesPerBatch": str(4 << 20),
    "spark.sql.files.maxPartitionBytes": "256m",
    "spark.sql.parquet.columnarReaderBatchSize": "512",
    "spark.sql.sources.parallelPartitionDiscovery.parallelism": "64",
    "spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS",
    "spark.sql.broadcastTimeout": "3600",
    "spark.buffer.size": str(1 << 20),
    # One thread a worker, and freed memory is kept for the next block rather than faulted in anew.
    "spark.executorEnv.OPENBLAS_NUM_THREADS": "1",
    "spark.executorEnv.MALLOC_MMAP_THRESHOLD_": str(1 << 30),
    "spark.executorEnv.MALLOC_TRIM_THRESHOLD_": str(1 << 30),
    "spark.executorEnv.ARROW_DEFAULT_MEMORY_POOL": "system",
}
"""Defaults for properties that the user has not set."""

_PACKAGES = ("numpy", "scipy", "pyarrow", "pandas", "tfidf_spark")


@contextmanager
def spark_when_needed(
    job: JobOptions,
    progress: Progress,
    paths: Sequence[str | None],
    packages: Sequence[str] = (),
    hive: bool = False,
) -> Iterator[Callable[[], SparkSession]]:
    """A function that starts Spark on its first call. Spark is started at once if any of `paths`
    may lie on one of Hadoop's file systems, since those cannot be looked at without it."""
    with ExitStack() as cleanup:

        @cache
        def session() -> SparkSession:
            progress.phase("start")
            spark = _start(job, hive, cleanup)
            progress.follow(spark.sparkContext)
            if not runs_locally(spark.sparkContext.master):
                _check_executors(spark, [*_PACKAGES, *packages])
            return spark

        has_hadoop = _is_submitted() or "HADOOP_CONF_DIR" in os.environ
        has_hadoop |= "spark.hadoop.fs.defaultFS" in dict(job.conf)
        if has_hadoop or any(is_remote(path or "") for path in paths):
            session()
        yield session


def _is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _start(job: JobOptions, hive: bool, cleanup: ExitStack) -> SparkSession:
    from pyspark import SparkConf, SparkContext
    from pyspark.sql import SparkSession

    asked = dict(job.conf) | ({"spark.master": job.master} if job.master else {})
    SparkContext._ensure_initialized(gateway=None if _is_submitted() else _launch(job, asked))
    conf = SparkConf()  # Now holds spark-submit's flags and spark-defaults.conf.
    if job.master and conf.get("spark.master") not in (job.master, "local[*]", None):
        raise TfidfError(f"spark-submit set the master {conf.get('spark.master')}. Drop --master.")
    if job.master:
        conf.setMaster(job.master)
    is_local = runs_locally(conf.get("spark.master") or "local")
    defaults = EVERYWHERE | (_local_defaults() if is_local else {}) | asked
    if hive:
        defaults.setdefault("spark.sql.catalogImplementation", "hive")
    if not _has_log_settings(SparkContext._jvm):
        defaults.setdefault("spark.log.level", "INFO" if job.verbose else "OFF")
    for key, value in defaults.items():
        conf.setIfMissing(key, value)
    spark = SparkSession(SparkContext(conf=conf))
    if _is_submitted() or not is_local:
        cleanup.callback(spark.stop)
    if not is_local and not _is_submitted():
        package = Path(tfidf_spark.__file__).parent
        archive = Path(cleanup.enter_context(tempfile.TemporaryDirectory())) / package.name
        spark.sparkContext.addPyFile(shutil.make_archive(str(archive), "zip", package.parent, package.name))
    return spark


def _local_defaults() -> dict[str, str]:
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": str(16 * (os.cpu_count() or 1)),
        "spark.sql.sources.parallelPartitionDiscovery.threshold": str(2**31 - 1),
        # Nothing crosses a network, so compressing these would only cost time.
        "spark.broadcast.compress": "false",
        "spark.broadcast.checksum": "false",
        "spark.shuffle.checksum.enabled": "false",
    }


def _has_log_settings(jvm: Any) -> bool:
    names = ("log4j.configurationFile", "log4j2.configurationFile")
    loader = jvm.java.lang.ClassLoader.getSystemClassLoader()
    return any(map(jvm.System.getProperty, names)) or bool(loader.getResource("log4j2.properties"))


def _launch(job: JobOptions, asked: dict[str, str]) -> Any:
    """Start the JVM. What it prints is shown only if verbose, or if it does not come up."""
    from pyspark import SparkConf
    from pyspark.java_gateway import launch_gateway

    use_java()
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    if not any("UTF" in os.environ.get(name, "").upper() for name in ("LC_ALL",)):
        os.environ["LC_ALL"] = "C.UTF-8"  # Else files with non-ASCII names vanish from folders.
    if runs_locally(asked.get("spark.master", "local")) and not _has_spark_defaults():
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") >> 20
        heap = min(1024 + 512 * (os.cpu_count() or 1), max(1024, memory // 3))
        asked = {"spark.driver.memory": f"{heap}m", "spark.driver.defaultJavaOptions": os.environ.get("XJ","-XX:+UseParallelGC")} | asked
    with tempfile.TemporaryFile() as log:
        output = {"stdout": sys.stderr if job.verbose else log, "stderr": subprocess.STDOUT}
        try:
            return launch_gateway(SparkConf(loadDefaults=False).setAll(list(asked.items())), output)
        except RuntimeError:
            log.seek(0)
            said = [line for line in log.read().decode(errors="replace").splitlines() if line[:1].strip()]
            raise TfidfError(f"Spark did not start. Check --master and --conf. {' '.join(said[-3:])}") from None


def _has_spark_defaults() -> bool:
    folder = os.environ.get("SPARK_CONF_DIR") or f"{os.environ.get('SPARK_HOME')}/conf"
    return Path(folder, "spark-defaults.conf").exists()


def _check_executors(spark: SparkSession, packages: list[str]) -> None:
    """Through an RDD, since a DataFrame's worker would itself need what is looked for."""

    def missing(_: Any) -> list[str]:
        from importlib.util import find_spec

        return [name for name in packages if find_spec(name) is None]

    tasks = spark.sparkContext.parallelize([], min(spark.sparkContext.defaultParallelism, 256))
    if absent := sorted(set(tasks.mapPartitions(missing).collect())):
        raise TfidfError(
            f"the executors' Python lacks {', '.join(absent)}. Ship the packed environment with "
            "--archives, or install what is missing there; tfidf_spark can go in --py-files."
        )
