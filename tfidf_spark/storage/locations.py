"""A path, on the local disk or on any file system that Spark can reach."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO, Any, Self

from tfidf_spark.errors import TfidfError


@dataclass(frozen=True)
class Location(ABC):
    """`path` is absolute and literal: neither percent-encoded nor a pattern."""

    path: str

    def __str__(self) -> str:
        return self.path

    def __truediv__(self, name: str) -> Self:
        return type(self)(f"{self.path.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def parent(self) -> Self:
        above = self.path.rpartition("/")[0]
        is_root = re.fullmatch(r"([^/]+:(//[^/]*)?)?", above)  # Such as s3a://bucket
        return type(self)(above + "/" if is_root else above)

    @property
    def uri(self) -> str:
        """What Spark's writers take."""
        return self.path

    @property
    def escaped_uri(self) -> str:
        """What Spark's readers take, for they read every path as a pattern."""
        return re.sub(r"([\\*?\[\]{}])", r"\\\1", self.uri)

    def holds(self, other: Location) -> bool:
        return (other.path + "/").startswith(self.path.rstrip("/") + "/")

    def relative_to(self, folder: Location) -> str:
        return self.path[len(folder.path) :].lstrip("/")

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def walk(self, skip: Callable[[str], bool]) -> Iterator[tuple[Self, int]]:
        """The files below this folder and their sizes, leaving out names that `skip` accepts."""
        for child, size in self.children():
            if not skip(child.name):
                yield from child.walk(skip) if size is None else [(child, size)]

    def resolved(self) -> Self:
        return self

    @abstractmethod
    def exists(self) -> bool: ...

    @abstractmethod
    def size(self) -> int | None:
        """None for a folder."""

    @abstractmethod
    def children(self) -> list[tuple[Self, int | None]]:
        """With their sizes. Empty unless this is a folder."""

    @abstractmethod
    def glob(self) -> list[Self]: ...

    @abstractmethod
    def open(self) -> IO[bytes]: ...

    @abstractmethod
    def write(self, data: bytes) -> None:
        """Makes the folders above, if need be."""

    @abstractmethod
    def move(self, target: Self) -> None:
        """Raises OSError if `target` is taken."""

    @abstractmethod
    def exchange(self, other: Self) -> bool:
        """Swap two folders in one step, if the file system can."""

    @abstractmethod
    def delete(self) -> None:
        """With all that it holds. Does nothing if it is not there."""

    @abstractmethod
    def claim(self) -> AbstractContextManager[None]:
        """Make this file, and show through it that this process lives."""

    @abstractmethod
    def is_abandoned(self, live_claim: Self) -> bool:
        """Whether the process that claimed this file is gone."""


def is_remote(path: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]+:/", path)) and not path.startswith("file:")


def locate(path: Any) -> Location:
    """A path without a scheme is on the running session's default file system, as Spark has it."""
    from tfidf_spark.storage.hadoop import HadoopLocation, hadoop_setting, has_jvm
    from tfidf_spark.storage.local import LocalLocation

    text = str(path)
    if not text:
        raise TfidfError("a path is empty.")
    if text.startswith("file:"):
        return LocalLocation.of(re.sub("^file:(//)?", "", text))
    if has_jvm() and (is_remote(text) or is_remote(hadoop_setting("fs.defaultFS"))):
        return HadoopLocation.of(text)
    if is_remote(text):
        raise TfidfError(
            f"{text} is reached through Spark's JVM, and none is running here. Start a classic "
            "SparkSession first, or copy the folder to the local disk."
        )
    return LocalLocation.of(text)
