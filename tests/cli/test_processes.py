"""The command and the launcher as processes of their own."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

from sklearn.feature_extraction.text import TfidfVectorizer

from tests import corpora
from tests.corpora import ROOT, assert_close
from tfidf_spark import read_matrix

QUICK_JVM = "-XX:TieredStopAtLevel=1"


def python_without(folder, *absent):
    """A Python with this environment's packages, but neither `absent` nor this project."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": folder}))
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if entry.suffix != ".pth" and entry.name not in (*absent, "tfidf_spark"):
            (packages / entry.name).symlink_to(entry)
    return str(folder / "bin" / "python")


def submit(folder, python, *arguments):
    archive = shutil.make_archive(str(folder / "tfidf_spark"), "zip", ROOT, "tfidf_spark")
    launcher = shutil.copy(ROOT / "jobs" / "tfidf_job.py", folder)
    command = ["spark-submit", "--master", "local-cluster[2,1,1536]", "--py-files", archive]
    command += [
        "--driver-java-options",
        QUICK_JVM,
        "--conf",
        f"spark.executor.extraJavaOptions={QUICK_JVM}",
    ]
    command += ["--conf", "spark.ui.enabled=false", launcher, *arguments]
    environment = os.environ | {
        "PYSPARK_PYTHON": python,
        "PYSPARK_DRIVER_PYTHON": python,
        "PYTHONPATH": "",
    }
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=400
    )


def test_submitted_to_two_executors_from_outside_the_checkout(tfidf, tmp_path):
    texts = [text or "oak" for text in corpora.zipf_texts(6, 30_000)]
    Path("in.txt").write_text("\n".join(texts))
    ended = submit(
        tmp_path,
        python_without(tmp_path / "env"),
        "run",
        "in.txt",
        "-o",
        "cluster",
        "--master",
        "local",
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "spark-submit's own spark.master is used" in ended.stdout + ended.stderr
    tfidf("run", "in.txt", "-o", "local")
    assert (read_matrix("cluster")[1] != read_matrix("local")[1]).nnz == 0
    assert_close(read_matrix("cluster")[1], TfidfVectorizer().fit_transform(texts))


def test_a_package_that_executors_lack_is_named(tmp_path):
    python = python_without(tmp_path / "env", "rjieba")
    ended = submit(tmp_path, python, "run", ROOT / "examples" / "homework.txt", "-o", "run")
    assert ended.returncode == 2
    assert "the executors' Python lacks rjieba" in ended.stdout + ended.stderr


def test_chinese_file_names_under_the_c_locale_and_no_log_noise(tmp_path):
    import pyarrow as pa
    import pyarrow.parquet as pq

    (tmp_path / "语料").mkdir()
    for name in ("小狗", "dog"):
        pq.write_table(pa.table({"text": [name]}), tmp_path / "语料" / f"{name}.parquet")
    command = [sys.executable, "-m", "tfidf_spark", "run", "语料", "-o", "结果", "--quiet"]
    ended = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"LC_ALL": "C"}, capture_output=True
    )
    assert (ended.returncode, ended.stdout, ended.stderr) == (0, b"", b"")
    assert read_matrix(tmp_path / "结果")[1].toarray().tolist() == [[1, 0], [0, 1]]
