"""From a file's bytes to its lines, with one strict decoding call."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice
from typing import IO, Any

from tfidf_spark import limits
from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs.listing import InputFile
from tfidf_spark.options import InputOptions

_BUFFER = 1 << 20
_DECOMPRESS: dict[str, Callable[[Any], Any]] = {
    "": lambda stream: stream,
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


class _Joined(io.RawIOBase):
    def __init__(self, pieces: Iterable[Any]) -> None:
        self._pieces, self._rest = filter(len, pieces), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._pieces, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def joined(pieces: Iterable[Any]) -> io.BufferedReader:
    """One stream of the bytes of `pieces`."""
    return io.BufferedReader(_Joined(pieces), _BUFFER)


def decompressed(stream: IO[bytes], file: InputFile) -> Iterator[bytes]:
    yield from iter(partial(_DECOMPRESS[file.compression](stream).read, _BUFFER), b"")


def read_range(file: InputFile, start: int, end: int) -> Generator[bytes, None, None]:
    """The lines that start in a range of the file's bytes, or all of a compressed file."""
    with file.location.open() as stream:
        if start:
            stream.seek(start - 1)
            stream.readline()
        if end >= file.size:
            yield from decompressed(stream, file)
            return
        data = b"\n"
        while (left := end - stream.tell()) > 0 and (data := stream.read(min(left, _BUFFER))):
            yield data
        if not data.endswith(b"\n"):
            yield stream.readline()


@contextmanager
def reading(source: str, options: InputOptions) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        bad = (
            error.object[error.start :][:4].hex(" ")
            if isinstance(error, UnicodeDecodeError)
            else ""
        )
        raise TfidfError(
            f"{source} is not {options.encoding} text ({f'at the bytes {bad}' if bad else error}). "
            "Pass its --encoding, such as gb18030, cp1252 or utf-16, or --encoding-errors replace "
            "to read bad bytes as U+FFFD."
        ) from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise TfidfError(f"cannot read {source}: {error}.") from None


def decoded_lines(
    stream: io.BufferedReader, source: str, options: InputOptions, any_ending: bool, at_top: bool
) -> Iterator[str]:
    """With their endings. A lone CR ends a line if `any_ending`, or in a file that has no LF."""
    any_ending = any_ending or (at_top and b"\n" not in stream.peek())
    newline = "" if any_ending else "\n"
    text = io.TextIOWrapper(stream, options.encoding, options.encoding_errors, newline)
    lines = iter(partial(text.readline, limits.DOCUMENT_BYTES + 1), "")
    if not at_top:
        return lines
    first = next(lines, "").removeprefix("\ufeff")
    if first.count("\0") * 8 > len(first) and options.encoding_errors == "strict":
        raise UnicodeError("it is full of NUL bytes")
    return islice(chain([first] if first else [], lines), options.skip_rows, None)
