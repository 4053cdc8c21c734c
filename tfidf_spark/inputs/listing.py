"""Which files the given paths mean, and what format they are in."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote

from tfidf_spark.errors import TfidfError
from tfidf_spark.storage.locations import Location, locate

COMPRESSIONS = (".gz", ".bz2", ".xz")
_FORMATS = {
    ".txt": "text", ".text": "text", ".csv": "csv", ".tsv": "tsv", ".tab": "tsv", ".jsonl": "jsonl",
    ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet", ".pq": "parquet",
}  # fmt: skip
_NOT_INPUT = re.compile(
    r"\..*|_SUCCESS|_temporary|_(common_|spark_)?metadata|_(started|committed)_.*|_manifest\.json"
    r"|.*_\$folder\$|__MACOSX|Thumbs\.db|desktop\.ini",
    re.DOTALL,
)
_PATTERN = re.compile(r"[*?\[{]")


@dataclass(frozen=True)
class InputFile:
    location: Location
    size: int

    @property
    def compression(self) -> str:
        suffix = posixpath.splitext(self.location.name)[1].lower()
        return suffix if suffix in COMPRESSIONS else ""

    @property
    def likely_size(self) -> int:
        """Once decompressed."""
        return self.size * (3 if self.compression else 1)

    @property
    def table_root(self) -> Location:
        """The folder above the file's partition folders, such as dt=2027-01-01."""
        folder = self.location.parent
        while re.fullmatch(r"[^=]+=[^=]*", folder.name):
            folder = folder.parent
        return folder

    @property
    def partitions(self) -> dict[str, str | None]:
        names = self.location.parent.relative_to(self.table_root).split("/")
        pairs = (map(unquote, name.split("=")) for name in names if name)
        return {k: None if v == "__HIVE_DEFAULT_PARTITION__" else v for k, v in pairs}


@dataclass(frozen=True)
class Listing:
    """`files` are in path order, each once. `named` is what the paths matched, all under `root`."""

    files: list[InputFile]
    named: list[Location]
    root: str


def list_inputs(paths: Sequence[str]) -> Listing:
    named, roots, files = [], [], {}
    for path in paths:
        location = locate(path)
        # A name with brackets in it is a pattern only if nothing has that very name.
        matches = [location] if location.exists() else _matches(location)
        if not matches:
            raise TfidfError(f"input {path} does not exist, and matches no file.")
        named += matches
        root = location
        while not root.exists() or root.size() is not None:
            root = root.parent
        roots.append(root.path.rstrip("/") + "/")
    for location in named:
        size = location.size()
        for file, length in location.walk(_is_not_input) if size is None else [(location, size)]:
            files[file.path] = InputFile(file, length)
    for name in files:
        if re.search("[\ud800-\udfff]", name):
            raise TfidfError(f"the name of {name!a} is not UTF-8. Rename it, for one with convmv.")
    if len({type(location) for location in named}) > 1:
        raise TfidfError("the inputs mix local and remote paths. Copy them to one of the two.")
    shared = posixpath.commonprefix(roots)
    return Listing([files[name] for name in sorted(files)], named, shared[: shared.rfind("/") + 1])


def _matches(pattern: Location) -> list[Location]:
    found = pattern.glob() if _PATTERN.search(pattern.path) else []
    return [location for location in found if not _is_not_input(location.name)]


def _is_not_input(name: str) -> bool:
    if name in ("_delta_log", ".hoodie"):
        raise TfidfError(
            f"the input holds {name}, so its files include deleted rows. Read it through the "
            "catalog, with --format table."
        )
    return bool(_NOT_INPUT.fullmatch(name))


def format_of(files: Sequence[InputFile]) -> str:
    first_of = {_format_by_name(file): file.location for file in reversed(files)}
    if len(first_of) > 1:
        examples = " and ".join(f"{file} is {format}" for format, file in sorted(first_of.items()))
        raise TfidfError(
            f"the input mixes formats: {examples}. Narrow the paths, or pass --format."
        )
    whole_files = [file for file in files if not file.location.name.startswith("part-")]
    if "text" in first_of and whole_files and len(files) > 1:
        raise TfidfError(
            f"the input is {len(files):,} text files, such as {whole_files[0].location}. Pass "
            "--format files if each is a document, or --format text if each line is."
        )
    return next(iter(first_of), "text")


def _format_by_name(file: InputFile) -> str:
    name = file.location.name.lower().removesuffix(file.compression)
    suffix = posixpath.splitext(name)[1]
    if not suffix and name.startswith("part-"):
        return "text"
    if suffix not in _FORMATS:
        raise TfidfError(
            f"cannot tell the format of {file.location} from its name. Pass --format text, files, "
            "csv, tsv, jsonl or parquet. Save a spreadsheet as CSV first."
        )
    return _FORMATS[suffix]
