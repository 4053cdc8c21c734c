"""Starting Spark's JVM, when spark-submit has not."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from pyspark import SparkConf
from pyspark.find_spark_home import _find_spark_home
from pyspark.java_gateway import launch_gateway

from tfidf_spark.cli import properties
from tfidf_spark.cli.class_archive import ClassArchive
from tfidf_spark.cli.java import use_java
from tfidf_spark.errors import TfidfError
from tfidf_spark.options.job import runs_locally


def launch_jvm(
    asked: dict[str, str], input_bytes: int | None, verbose: bool
) -> tuple[Any, ClassArchive | None]:
    """The gateway, and the class archive that it uses or records for. `asked` are the user's
    properties. A Spark with a spark-defaults.conf is left as its owner set it up."""
    java, home = use_java(), Path(os.environ.setdefault("SPARK_HOME", _find_spark_home()))
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    os.environ["LC_ALL"] = "C.UTF-8"  # Under plain C, files with non-ASCII names vanish.
    settings = {key: properties.EVERYWHERE[key] for key in properties.SET_BY_LAUNCHER}
    defaults = Path(os.environ.get("SPARK_CONF_DIR", home / "conf"), "spark-defaults.conf")
    archive = None
    if runs_locally(asked.get("spark.master", "local")) and not defaults.exists():
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        if os.environ["PYSPARK_PYTHON"] == sys.executable:
            settings["spark.python.daemon.module"] = "tfidf_spark.worker_daemon"
        if "spark.driver.extraJavaOptions" not in asked:  # Java agents can crash on an archive.
            archive = ClassArchive.for_spark(java, home)
        settings |= properties.local_jvm(input_bytes, archive.java_option() if archive else "")
    return _gateway(settings | asked, verbose), archive


def _gateway(settings: dict[str, str], verbose: bool) -> Any:
    """What the JVM prints is shown only if verbose, or if it does not come up."""
    conf = SparkConf(loadDefaults=False).setAll(list(settings.items()))
    with tempfile.TemporaryFile() as log:
        output = {"stdout": sys.stderr if verbose else log, "stderr": subprocess.STDOUT}
        try:
            return launch_gateway(conf, output)  # type: ignore[no-untyped-call]
        except RuntimeError:
            log.seek(0)
            lines = log.read().decode(errors="replace").splitlines()
            said = " ".join([line for line in lines if line[:1].strip()][-3:])
            raise TfidfError(f"Spark did not start; check --master and --conf. {said}") from None
