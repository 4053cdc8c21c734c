"""The command's Spark session: its own, or the one that spark-submit has set up."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from tfidf_spark.cli import properties
from tfidf_spark.cli.class_archive import ClassArchive
from tfidf_spark.cli.java import use_java
from tfidf_spark.cli.progress import Progress
from tfidf_spark.errors import TfidfError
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

        # The JVM takes seconds to come up, which is time enough for the slowest imports.
        imports = threading.Thread(target=import_module, args=["pyspark.ml.linalg"])
        imports.start()
        SparkContext._ensure_initialized(
            gateway=None if _is_submitted() else self._launch(input_bytes)
        )
        conf = SparkConf()  # Now holds spark-submit's flags and spark-defaults.conf.
        master = self._job.master or conf.get("spark.master") or "local[*]"
        if conf.get("spark.master") not in (master, "local[*]", None):
            raise TfidfError(
                f"spark-submit set the master {conf.get('spark.master')}. Drop --master."
            )
        conf.setMaster(master)
        defaults = properties.EVERYWHERE | (properties.LOCAL if runs_locally(master) else {})
        if runs_locally(master) and 0 < (input_bytes or 0) < properties.TINY_INPUT_BYTES:
            defaults |= properties.TINY
        if _is_submitted() and not self._job.verbose and not _has_log_settings(SparkContext._jvm):
            defaults["spark.log.level"] = "OFF"
        given = dict(conf.getAll())
        self._users_own = {*given, *self._asked}
        conf.setAll(
            [(k, v) for k, v in (defaults | self._defaults | self._asked).items() if k not in given]
        )
        spark = SparkSession(SparkContext(conf=conf))
        if _is_submitted() or not runs_locally(master):
            self._cleanup.callback(spark.stop)
        if not _is_submitted() and not runs_locally(master):
            package = Path(__file__).parent.parent
            name = os.path.join(
                self._cleanup.enter_context(tempfile.TemporaryDirectory()), package.name
            )
            spark.sparkContext.addPyFile(
                shutil.make_archive(name, "zip", package.parent, package.name)
            )
        imports.join()
        return spark

    def _launch(self, input_bytes: int | None) -> Any:
        """Start the JVM. What it prints is shown only if verbose, or if it does not come up."""
        from pyspark import SparkConf
        from pyspark.find_spark_home import _find_spark_home
        from pyspark.java_gateway import launch_gateway

        java, home = use_java(), Path(os.environ.setdefault("SPARK_HOME", _find_spark_home()))
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        os.environ["LC_ALL"] = "C.UTF-8"  # Under plain C, files with non-ASCII names vanish.
        asked = {key: properties.EVERYWHERE[key] for key in properties.SET_BY_LAUNCHER}
        has_defaults = Path(
            os.environ.get("SPARK_CONF_DIR", home / "conf"), "spark-defaults.conf"
        ).exists()
        if runs_locally(self._asked.get("spark.master", "local")) and not has_defaults:
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
            if os.environ["PYSPARK_PYTHON"] == sys.executable:
                asked["spark.python.daemon.module"] = "tfidf_spark.worker_daemon"
            if "spark.driver.extraJavaOptions" not in self._asked:  # Agents can crash on archives.
                self._archive = ClassArchive.for_spark(java, home)
            asked |= properties.local_jvm(
                input_bytes, self._archive.java_option() if self._archive else ""
            )
        conf = SparkConf(loadDefaults=False).setAll(list((asked | self._asked).items()))
        with tempfile.TemporaryFile() as log:
            output = {
                "stdout": sys.stderr if self._job.verbose else log,
                "stderr": subprocess.STDOUT,
            }
            try:
                return launch_gateway(conf, output)  # type: ignore[no-untyped-call]
            except RuntimeError:
                log.seek(0)
                said = [
                    line
                    for line in log.read().decode(errors="replace").splitlines()
                    if line[:1].strip()
                ]
                raise TfidfError(
                    f"Spark did not start; check --master and --conf. {' '.join(said[-3:])}"
                ) from None


def _is_submitted() -> bool:
    return "PYSPARK_GATEWAY_PORT" in os.environ


def _has_log_settings(jvm: Any) -> bool:
    names = ("log4j.configurationFile", "log4j2.configurationFile")
    loader = jvm.java.lang.ClassLoader.getSystemClassLoader()
    return any(map(jvm.System.getProperty, names)) or bool(loader.getResource("log4j2.properties"))
