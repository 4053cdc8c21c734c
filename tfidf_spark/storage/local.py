"""The local disk."""

from __future__ import annotations

import ctypes
import fcntl
import glob
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Self

from tfidf_spark.storage.locations import Location

_AT_FDCWD = -100
_EXCHANGE = 2  # Linux's RENAME_EXCHANGE and macOS's RENAME_SWAP


class LocalLocation(Location):
    @classmethod
    def of(cls, path: str) -> Self:
        return cls(os.path.abspath(os.path.expanduser(path)))

    def __str__(self) -> str:
        return self.path.removeprefix(os.getcwd() + "/")

    @property
    def uri(self) -> str:
        return "file://" + self.path

    def resolved(self) -> Self:
        return type(self)(os.path.realpath(self.path))

    def exists(self) -> bool:
        return os.path.exists(self.path)

    def size(self) -> int | None:
        return None if os.path.isdir(self.path) else os.path.getsize(self.path)

    def children(self) -> list[tuple[Self, int | None]]:
        if not os.path.isdir(self.path):
            return []
        # A hidden link to nowhere is an editor's lock; any other is a file that has gone missing.
        entries = [e for e in os.scandir(self.path) if not (e.name[0] == "." and e.is_symlink())]
        return [(self / e.name, None if e.is_dir() else e.stat().st_size) for e in entries]

    def glob(self) -> list[Self]:
        return [type(self)(path) for path in glob.glob(self.path, recursive=True)]

    def open(self) -> IO[bytes]:
        return open(self.path, "rb")

    def write(self, data: bytes) -> None:
        os.makedirs(self.parent.path, exist_ok=True)
        Path(self.path).write_bytes(data)

    def move(self, target: Self) -> None:
        os.makedirs(target.parent.path, exist_ok=True)
        os.rename(self.path, target.path)

    def exchange(self, other: Self) -> bool:
        libc, paths = ctypes.CDLL(None), (os.fsencode(self.path), os.fsencode(other.path))
        if hasattr(libc, "renameat2"):
            return not libc.renameat2(_AT_FDCWD, paths[0], _AT_FDCWD, paths[1], _EXCHANGE)
        return hasattr(libc, "renamex_np") and not libc.renamex_np(*paths, _EXCHANGE)

    def delete(self) -> None:
        if os.path.isdir(self.path):
            shutil.rmtree(self.path, ignore_errors=True)
        else:
            Path(self.path).unlink(missing_ok=True)

    @contextmanager
    def claim(self) -> Iterator[None]:
        """A lock, which the kernel lets go of however the process ends."""
        os.makedirs(self.parent.path, exist_ok=True)
        with open(self.path, "wb", buffering=0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(b"locked")
            yield

    def is_abandoned(self, live_claim: Self) -> bool:
        with suppress(BlockingIOError, FileNotFoundError), open(self.path, "r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            # A claim that is new and empty may be about to be locked.
            return bool(file.read()) or time.time() - os.fstat(file.fileno()).st_mtime > 10
        return not self.exists()
