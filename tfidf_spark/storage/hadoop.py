"""HDFS, object stores and the rest, through the running session's Hadoop and its settings."""

from __future__ import annotations

import io
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, Self

from tfidf_spark.errors import TfidfError
from tfidf_spark.storage.locations import Location

HEARTBEAT_SECONDS = 10
ABANDONED_AFTER_SECONDS = 60


def _context() -> Any:
    return getattr(
        getattr(sys.modules.get("pyspark"), "SparkContext", None), "_active_spark_context", None
    )


def has_jvm() -> bool:
    """Never imports or starts Spark."""
    return _context() is not None


def hadoop_setting(key: str) -> str:
    return str(_context()._jsc.hadoopConfiguration().get(key, ""))


def _java(path: str) -> tuple[Any, Any]:
    java_path = _context()._jvm.org.apache.hadoop.fs.Path(path)
    return java_path.getFileSystem(_context()._jsc.hadoopConfiguration()), java_path


class HadoopLocation(Location):
    @classmethod
    def of(cls, path: str) -> Self:
        from py4j.protocol import Py4JJavaError

        try:
            system, java_path = _java(path)
        except Py4JJavaError as error:
            raise TfidfError(
                f"Spark cannot reach {path}: {error.java_exception.getMessage()}. "
                "Check the URI, and that its connector's jars are on Spark's class path."
            ) from None
        return cls(system.makeQualified(java_path).toString())

    def _call(self, method: str, *arguments: Any) -> Any:
        system, java_path = _java(self.path)
        return getattr(system, method)(java_path, *arguments)

    def exists(self) -> bool:
        return bool(self._call("exists"))

    def size(self) -> int | None:
        return _size(self._call("getFileStatus"))

    def children(self) -> list[tuple[Self, int | None]]:
        if not self._call("isDirectory"):
            return []
        return [(self / s.getPath().getName(), _size(s)) for s in self._call("listStatus")]

    def glob(self) -> list[Self]:
        return [type(self)(s.getPath().toString()) for s in self._call("globStatus") or []]

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_Reader(self._call("open"), self.size() or 0))

    def write(self, data: bytes) -> None:
        stream = self._call("create", True)
        stream.write(data)
        stream.close()

    def move(self, target: Self) -> None:
        target.parent._call("mkdirs")
        # Hadoop would put a folder inside one that is in its way.
        if target.exists() or not self._call("rename", _java(target.path)[1]):
            raise OSError(f"could not move {self} to {target}")

    def exchange(self, other: Self) -> bool:
        return False

    def delete(self) -> None:
        self._call("delete", True)

    @contextmanager
    def claim(self) -> Iterator[None]:
        """There are no locks, so the file is written again at intervals."""
        done = threading.Event()

        def beat() -> None:
            while not done.wait(HEARTBEAT_SECONDS) and self.exists():
                self.write(b"")

        self.write(b"")
        heart = threading.Thread(target=beat, daemon=True)
        heart.start()
        try:
            yield
        finally:
            done.set()
            heart.join()

    def is_abandoned(self, live_claim: Self) -> bool:
        """Both times are the store's, so no two machines' clocks are compared."""
        if not self.exists():
            return True
        now, then = (c._call("getFileStatus").getModificationTime() for c in (live_claim, self))
        return bool(now - then > 1000 * ABANDONED_AFTER_SECONDS)


def _size(status: Any) -> int | None:
    return None if status.isDirectory() else int(status.getLen())


class _Reader(io.RawIOBase):
    def __init__(self, stream: Any, size: int) -> None:
        self._stream, self._size, self._position = stream, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        wanted = min(len(buffer), self._size - self._position, 1 << 22)
        if wanted <= 0:
            return 0
        self._stream.seek(self._position)
        data = self._stream.readNBytes(wanted)
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def close(self) -> None:
        if not self.closed:
            self._stream.close()
        super().close()
