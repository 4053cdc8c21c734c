"""model.json: all of a model but its vocabulary, whose files it lists."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass, replace
from typing import Any

from tfidf_spark.core.pruning import Dropped
from tfidf_spark.core.weighing import Statistics
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import Options
from tfidf_spark.storage import manifest
from tfidf_spark.storage.locations import Location
from tfidf_spark.storage.parquet import require_rows
from tfidf_spark.text.versions import installed_versions

NAME = "model.json"
DROPPED = "dropped.json"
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

    def without_rare_terms(self) -> Description:
        """People prune rare terms to keep names and secrets out of a model that they pass on, so
        a stored model names only the terms that were dropped for being too common."""
        dropped = [d if d.option == "max_df" else replace(d, examples={}) for d in self.dropped]
        return replace(self, dropped=dropped)


def write_dropped(run: Location, description: Description) -> None:
    """The examples of every rule stay with the run, outside its model."""
    if description.dropped:
        manifest.write_json(run / DROPPED, {d.option: d.examples for d in description.dropped})


def read_dropped(run: Location, description: Description) -> list[Dropped]:
    """With the run's examples, if it still has them."""
    try:
        examples = json.loads((run / DROPPED).read()) if (run / DROPPED).exists() else {}
    except ValueError:
        raise TfidfError(f"{run / DROPPED} is damaged. Delete it, or copy it again.") from None
    return [replace(d, examples=examples.get(d.option, d.examples)) for d in description.dropped]


def write_description(folder: Location, description: Description) -> None:
    """`folder` already holds the vocabulary."""
    require_rows(folder / "vocabulary", description.statistics.terms)
    document = {
        "format_version": FORMAT_VERSION,
        **asdict(description.without_rare_terms()),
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
