"""A class-data archive, which halves the time that the JVM takes to load Spark.

The first job lists the classes that it loads. When it is done, a process of the lowest priority
turns that list into an archive, and every later job maps the archive instead of parsing jars.
"""

from __future__ import annotations

import fcntl
import os
import shlex
import shutil
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tfidf_spark.cli.java import cache_folder, digest_of

SWITCH = "TFIDF_CLASS_ARCHIVE"
_KEPT_ARCHIVES = 3


@dataclass(frozen=True)
class ClassArchive:
    java: Path
    folder: Path

    @classmethod
    def for_spark(cls, java: Path, spark_home: Path) -> ClassArchive | None:
        """An archive fits one Java and one class path. None if switched off, or not storable."""
        paths = [java, spark_home / "jars"]
        variables = [os.environ.get(name) for name in ("SPARK_CONF_DIR", "HADOOP_CONF_DIR")]
        if os.environ.get(SWITCH) == "0" or any(variables):
            return None
        with suppress(OSError):
            key = digest_of([(path, path.stat().st_mtime) for path in paths])
            (folder := cache_folder() / f"classes-{key}").mkdir(parents=True, exist_ok=True)
            return cls(java, folder) if os.access(folder, os.W_OK) else None
        return None

    @property
    def _archive(self) -> Path:
        return self.folder / "spark.jsa"

    @property
    def _own_list(self) -> Path:
        return self.folder / f"loading-{os.getpid()}.txt"

    def java_option(self) -> str:
        if self._archive.exists():
            return shlex.quote(f"-XX:SharedArchiveFile={self._archive}")
        if (self.folder / "failed").exists():
            return ""
        return shlex.quote(f"-XX:DumpLoadedClassList={self._own_list}")

    def finish(self, class_path: str | None) -> None:
        """Start the build, if this job listed its classes and lived to give its class path."""
        if not self._own_list.exists():
            return
        listed = self._own_list.read_bytes().rpartition(b"\n")[0]
        self._own_list.unlink()
        with (self.folder / "lock").open("w") as lock, suppress(BlockingIOError):
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if class_path and not self._archive.exists():
                (self.folder / "classes.txt").write_bytes(listed + b"\n")
                subprocess.Popen(
                    [sys.executable, "-m", __name__, self.java, self.folder, class_path],
                    stdin=lock,  # The lock lasts for as long as the build does.
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                )

    def build(self, class_path: str) -> None:
        draft = self.folder / "draft.jsa"
        draft.unlink(missing_ok=True)
        files = [
            f"-XX:SharedClassListFile={self.folder}/classes.txt",
            f"-XX:SharedArchiveFile={draft}",
        ]
        if subprocess.call([self.java, "-Xshare:dump", *files, "-cp", class_path]):
            (self.folder / "failed").touch()
        else:
            draft.replace(self._archive)
        by_age = sorted(self.folder.parent.glob("classes-*"), key=lambda f: -f.stat().st_mtime)
        for stale in by_age[_KEPT_ARCHIVES:]:
            shutil.rmtree(stale, ignore_errors=True)


def wait_for_builds() -> None:
    """Return once no archive is being built, as a benchmark must."""
    for path in cache_folder().glob("classes-*/lock"):
        with path.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)


if __name__ == "__main__":
    os.nice(19)
    ClassArchive(Path(sys.argv[1]), Path(sys.argv[2])).build(sys.argv[3])
