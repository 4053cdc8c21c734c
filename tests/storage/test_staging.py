"""An output is whole or absent, whatever happens."""

import subprocess
import sys

import pytest

from tfidf_spark import TfidfError
from tfidf_spark.storage import hadoop
from tfidf_spark.storage.locations import locate
from tfidf_spark.storage.manifest import first_difference, read_manifest, write_manifest
from tfidf_spark.storage.staging import staged_folder

# Kills itself at its Nth call into the file system.
DOOMED = """
import os, sys
from tests.storage.test_staging import write
from tfidf_spark.storage.local import LocalLocation
from tfidf_spark.storage.locations import locate

path, left, atomic = sys.argv[1], int(sys.argv[2]), sys.argv[3] == "True"
def doom(method):
    def call(*arguments):
        global left
        if (left := left - 1) < 0:
            os.kill(os.getpid(), 9)
        return method(*arguments)
    return call
if not atomic:
    LocalLocation.exchange = lambda *_: False
for name in ("write", "move", "exchange", "delete"):
    setattr(LocalLocation, name, doom(getattr(LocalLocation, name)))
write(locate(path), "new")
"""


def fill(folder, word):
    (folder / f"vectors/{word}").write(word.encode())
    write_manifest(folder, {"word": word})


def write(target, word, overwrite=True, in_use=()):
    with staged_folder(target, overwrite, in_use) as folder:
        fill(folder, word)


def word_in(target):
    manifest = read_manifest(target)
    assert first_difference(target, manifest["files"]) is None
    return manifest["word"]


def beside(target):
    return [child.name for child, _ in target.parent.children() if not child.name.endswith(".crc")]


@pytest.fixture(params=["local", "hadoop"])
def target(request, tmp_path):
    if request.param == "local":
        return locate(tmp_path / "out")
    request.getfixturevalue("spark")
    return locate(f"viewfs://test/disk{tmp_path}/out")


def test_an_existing_result_is_replaced_only_on_request(target):
    write(target, "old", overwrite=False)
    with pytest.raises(TfidfError, match="--overwrite"):
        write(target, "new", overwrite=False)
    assert word_in(target) == "old"
    write(target, "new")
    assert (word_in(target), beside(target)) == ("new", ["out"])


def test_what_is_not_ours_is_never_replaced(target):
    (target / "notes.txt").write(b"mine")
    with pytest.raises(TfidfError, match="not a result of tfidf-spark"):
        write(target, "new")
    (target / "notes.txt").delete()
    write(target, "old")
    (target / "notes.txt").write(b"mine")
    with pytest.raises(TfidfError, match=r"also holds notes\.txt"):
        write(target, "new")
    assert (target / "notes.txt").read() == b"mine"


def test_what_is_being_read_is_never_replaced(tmp_path):
    write(target := locate(tmp_path / "out"), "old")
    (tmp_path / "link").symlink_to(tmp_path / "out")
    for used in (target, target / "vectors", target.parent, locate(tmp_path / "link")):
        with pytest.raises(TfidfError, match="overlaps"):
            write(target, "new", in_use=[used])


def test_a_failure_leaves_the_old_result_and_nothing_else(target):
    write(target, "old")
    with pytest.raises(ZeroDivisionError), staged_folder(target, True) as folder:
        fill(folder, str(1 / 0))
    assert (word_in(target), beside(target)) == ("old", ["out"])


def test_overlapping_attempts_damage_neither(target):
    with staged_folder(target, True) as slow:
        fill(slow, "slow")
        write(target, "quick")
        assert word_in(target) == "quick"
    assert (word_in(target), beside(target)) == ("slow", ["out"])


def test_an_attempt_without_overwrite_yields_to_one_that_finished_first(target):
    with pytest.raises(TfidfError, match="already exists"), staged_folder(target, False):
        write(target, "quick")
    assert word_in(target) == "quick"


@pytest.mark.parametrize("atomic", [True, False])
def test_killed_at_every_step(tmp_path, atomic):
    target, kills = locate(tmp_path / "out"), 0
    write(target, "old")
    while subprocess.call([sys.executable, "-c", DOOMED, target.path, str(kills), str(atomic)]):
        kills += 1
        if not atomic:  # Between two renames, the next attempt finishes the commit before all else.
            with pytest.raises(TfidfError, match="--overwrite"):
                write(target, "unused", overwrite=False)
        assert word_in(target) in ("old", "new")
        write(target, "old")
        assert beside(target) == ["out"]
    assert kills >= 5
    assert word_in(target) == "new"


def test_a_rename_that_stopped_halfway_is_finished(spark, tmp_path, monkeypatch):
    target = locate(f"viewfs://test/disk{tmp_path}/out")
    write(target, "old")

    def copy_one_file_and_stop(source, destination):
        (destination / "vectors/old").write((source / "vectors/old").read())
        (source / "vectors/old").delete()
        raise OSError("the store went away")

    with monkeypatch.context() as patch:
        patch.setattr(hadoop.HadoopLocation, "move", copy_one_file_and_stop)
        with pytest.raises(OSError, match="went away"):
            write(target, "new")
    monkeypatch.setattr(hadoop, "ABANDONED_AFTER_SECONDS", -1)
    with pytest.raises(TfidfError, match="--overwrite"):
        write(target, "unused", overwrite=False)
    assert (word_in(target), beside(target)) == ("new", ["out"])


@pytest.mark.parametrize("root", ["s3a://bucket/", "hdfs://host:8020/", "viewfs:/", "/"])
def test_the_folder_above_a_top_level_output_is_the_root(root):
    assert hadoop.HadoopLocation(f"{root}out").parent.path == root
    assert hadoop.HadoopLocation(f"{root}a/out").parent.path == f"{root}a"
