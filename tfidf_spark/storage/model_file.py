"""model.json: all of a model but its vocabulary, whose files it lists."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from tfidf_spark.core.pruning import Dropped
from tfidf_spark.core.weighing import Statistics
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import Options
from tfidf_spark.storage import manifest
from tfidf_spark.storage.locations import Location
from tfidf_spark.text.versions import installed_versions

NAME = "model.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Description:
    """`term_bytes` is the size of all terms together, which decides how the table is joined."""

    options: Options
    statistics: Statistics
    dropped: list[Dropped]
    term_bytes: int
    versions: dict[str, str]
    fingerprint: str

    @classmethod
    def of_fit(
        cls,
        options: Options,
        statistics: Statistics,
        dropped: list[Dropped],
        term_bytes: int,
        vocabulary_digest: object,
    ) -> Description:
        fingerprint = _digest([asdict(options), asdict(statistics), str(vocabulary_digest)])
        return cls(options, statistics, dropped, term_bytes, installed_versions(), fingerprint)


def write_description(folder: Location, description: Description) -> None:
    """`folder` already holds the vocabulary."""
    document = {
        "format_version": FORMAT_VERSION,
        **asdict(description),
        "files": manifest.list_files(folder),
    }
    manifest.write_json(folder / NAME, document | {"checksum": _digest(document)})


def read_description(folder: Location) -> tuple[Description, dict[str, int]]:
    """The description, and the sizes of the vocabulary's files."""
    file = folder / NAME
    try:
        document = json.loads(file.read() if file.exists() else b"")
        is_newer = document["format_version"] > FORMAT_VERSION
        is_intact = is_newer or document.pop("checksum") == _digest(document)
    except (ValueError, KeyError, TypeError):
        is_newer = is_intact = False
    if is_newer:
        raise TfidfError(
            f"{file} has format version {document['format_version']}, newer than the "
            f"{FORMAT_VERSION} that this release reads. Upgrade tfidf-spark."
        )
    if not is_intact:
        raise TfidfError(f"{file} is missing, damaged or edited. Copy the model again, or refit.")
    description = Description(
        Options(**document["options"]),
        Statistics(**document["statistics"]),
        [Dropped(**dropped) for dropped in document["dropped"]],
        document["term_bytes"],
        document["versions"],
        document["fingerprint"],
    )
    return description, document["files"]


def _digest(document: Any) -> str:
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()[:16]
