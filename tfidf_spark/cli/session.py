"""The command's Spark session: its own, or the one that spark-submit has set up."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tfidf_spark.cli import properties
from tfidf_spark.cli.class_archive import ClassArchive
from tfidf_spark.cli.progress import Progress
from tfidf_spark.errors import TfidfError, TfidfWarning
from tfidf_spark.options import JobOptions
from tfidf_spark.options.job import runs_locally
from tfidf_spark.storage.locations import is_remote

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

PACKAGES = ("numpy", "scipy", "pyarrow", "pandas", "tfidf_spark")


class Session:
    """Starts Spark when it is first called, so that wrong input is refused without the wait.

    It starts at once if one of `paths` may lie on a Hadoop file system, which cannot be looked at
    without Spark.
    """

    def __init__(
        self, job: JobOptions, paths: Sequence[str | None], defaults: dict[str, str] | None = None
    ) -> None:
        self.progress = Progress(job.quiet)
        self._job, self._paths, self._defaults = job, paths, defaults or {}
        self._asked = dict(job.conf) | ({"spark.master": job.master} if job.master else {})
        self._cleanup = ExitStack()
        self._spark: SparkSession | None = None
        self._archive: ClassArchive | None = None
        self._class_path: str | None = None
        self._users_own: set[str] = set()

    def __enter__(self) -> Self:
        with ExitStack() as on_failure:
            on_failure.push(self)
            self._cleanup.enter_context(self.progress)
            has_hadoop = (
                "HADOOP_CONF_DIR" in os.environ or "spark.hadoop.fs.defaultFS" in self._asked
            )
            if _is_submitted() or has_hadoop or any(is_remote(path or "") for path in self._paths):
                self()
            on_failure.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._cleanup.__exit__(*error)
        if self._archive:
            self._archive.finish(self._class_path)

    def __call__(self, input_bytes: int | None = None) -> SparkSession:
        if self._spark is None:
            self.progress.phase("start")
            self._spark = self._start(input_bytes)
            self.progress.follow(self._spark.sparkContext)
            self.require(PACKAGES)
        return self._spark

    def require(self, packages: Sequence[str]) -> None:
        """Checked through an RDD, since a DataFrame's worker would itself need some of them."""
        context = self().sparkContext
        if runs_locally(str(context.master)) or not packages:
            return

        def missing(_: Any) -> list[str]:
            from importlib.util import find_spec

            return [name for name in packages if find_spec(name) is None]

        tasks = context.range(0, numSlices=min(context.defaultParallelism, 256))
        if absent := sorted(set(tasks.mapPartitions(missing).collect())):
            raise TfidfError(
                f"the executors' Python lacks {', '.join(absent)}. Ship the packed environment "
                "with --archives, or install what is missing; tfidf_spark can go in --py-files."
            )

    def phase(self, name: str) -> None:
        self.progress.phase(name)
        if name == "vocabulary":
            for key in properties.AFTER_COUNTING.keys() - self._users_own:
                self().conf.set(key, properties.AFTER_COUNTING[key])

    def keep_classes(self) -> None:
        """The job ran to its end, so the classes that it loaded are worth archiving."""
        if self._archive:
            jvm: Any = self().sparkContext._jvm
            self._class_path = jvm.System.getProperty("java.class.path")

    def _start(self, input_bytes: int | None) -> SparkSession:
        from pyspark import SparkConf, SparkContext
        from pyspark.sql import SparkSession

        from tfidf_spark.cli.launching import launch_jvm

        # The JVM takes seconds to come up, which is time enough for the slowest imports.
        imports = threading.Thread(target=import_module, args=["pyspark.ml.linalg"])
        imports.start()
        gateway = None
        if not _is_submitted():
            gateway, self._archive = launch_jvm(self._asked, input_bytes, self._job.verbose)
        SparkContext._ensure_initialized(gateway=gateway)
        given = dict(SparkConf().getAll())  # spark-submit's flags, and spark-defaults.conf.
        ignored = [key for key, value in self._asked.items() if given.get(key, value) != value]
        if ignored and _is_submitted():
            message = f"spark-submit's own {', '.join(ignored)} is used, not the job's."
            warnings.warn(message, TfidfWarning, stacklevel=2)
        self._users_own = {*given, *self._asked}
        master = given.get("spark.master", "local[*]")
        defaults = properties.defaults(runs_locally(master), input_bytes) | self._defaults
        if _is_submitted() and not self._job.verbose and not _has_log_settings(SparkContext._jvm):
            defaults["spark.log.level"] = "OFF"
        conf = SparkConf().setAll(list((defaults | self._asked | given).items()))
        spark = SparkSession(SparkContext(master, conf=conf))
        if _is_submitted() or not runs_locally(master):
            self._cleanup.callback(spark.stop)
        if not _is_submitted() and not runs_locally(master):
            spark.sparkContext.addPyFile(self._zipped_package())
        imports.join()
        return spark

    def _zipped_package(self) -> str:
        package = Path(__file__).parent.parent
        name = f"{self._cleanup.enter_context(tempfile.TemporaryDirectory())}/{package.name}"
        return shutil.make_archive(name, "zip", package.parent, package.name)


def _is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _has_log_settings(jvm: Any) -> bool:
    names = ("log4j.configurationFile", "log4j2.configurationFile")
    loader = jvm.java.lang.ClassLoader.getSystemClassLoader()
    return any(map(jvm.System.getProperty, names)) or bool(loader.getResource("log4j2.properties"))
