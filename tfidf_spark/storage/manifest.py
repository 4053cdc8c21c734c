"""The manifest, written last, which says that a folder is ours and lists all that it holds."""

from __future__ import annotations

import json
from typing import Any

from tfidf_spark.errors import TfidfError
from tfidf_spark.storage.locations import Location

NAME = "_manifest.json"
PRODUCT = "tfidf-spark"


def list_files(folder: Location) -> dict[str, int]:
    """Sizes by relative path, without the manifest, Hadoop's marker and hidden files."""
    found = folder.walk(skip=lambda name: name.startswith(".") or name in (NAME, "_SUCCESS"))
    return dict(sorted((file.relative_to(folder), size) for file, size in found))


def write_json(file: Location, document: dict[str, Any]) -> None:
    file.write(json.dumps(document, indent=2, ensure_ascii=False).encode() + b"\n")


def write_manifest(folder: Location, contents: dict[str, Any]) -> None:
    write_json(folder / NAME, {"product": PRODUCT, **contents, "files": list_files(folder)})


def find_manifest(folder: Location) -> dict[str, Any] | None:
    """None unless the folder has a readable manifest of ours."""
    if not (folder / NAME).exists():
        return None
    try:
        manifest = json.loads((folder / NAME).read())
    except ValueError:
        return None
    is_ours = isinstance(manifest, dict) and manifest.get("product") == PRODUCT
    return manifest if is_ours and isinstance(manifest.get("files"), dict) else None


def read_manifest(folder: Location) -> dict[str, Any]:
    if not folder.exists():
        raise TfidfError(f"{folder} does not exist. Give the folder that `tfidf run` wrote.")
    manifest = find_manifest(folder)
    if manifest is None:
        raise TfidfError(
            f"{folder} is not a complete run: its {NAME} is missing or damaged. "
            "Give the folder of a `tfidf run` that finished."
        )
    return manifest


def first_difference(folder: Location, listed: dict[str, int], below: str = "") -> str | None:
    """How the files in `folder`, or in its subfolder `below`, differ from those `listed`."""
    prefix = below and below + "/"
    found = {prefix + name: size for name, size in list_files(folder / below).items()}
    for name in sorted(found.keys() | {name for name in listed if name.startswith(prefix)}):
        if name not in found:
            return f"{name} is missing"
        if name not in listed:
            return f"{name} does not belong to it"
        if found[name] != listed[name]:
            return f"{name} has {found[name]:,} bytes instead of {listed[name]:,}"
    return None


def verified_files(folder: Location, listed: dict[str, int], below: str) -> list[Location]:
    if difference := first_difference(folder, listed, below):
        raise TfidfError(
            f"{folder} is incomplete, damaged or was replaced: {difference}. "
            "Copy it again, or run the job again."
        )
    return [folder / name for name in listed if name.startswith(below + "/")]
