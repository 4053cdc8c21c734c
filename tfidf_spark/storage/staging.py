"""Putting a result in place only once it is whole.

An attempt works in a hidden folder beside its target:

    .TARGET.tfidf-<random>.claim   shows that the attempt lives
    .TARGET.tfidf-<random>/new     the result, as it is written
    .TARGET.tfidf-<random>/ready   the files of both results; only where two renames are needed
    .TARGET.tfidf-<random>/old     the earlier result, on its way out
"""

from __future__ import annotations

import json
import os
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tfidf_spark.errors import TfidfError
from tfidf_spark.storage import manifest
from tfidf_spark.storage.local import LocalLocation
from tfidf_spark.storage.locations import Location


@contextmanager
def staged_folder(
    target: Location, overwrite: bool, in_use: Sequence[Location] = ()
) -> Iterator[Location]:
    """A folder to fill, manifest last, which then takes the place of `target`."""
    target = target.resolved()
    with _attempt(target) as attempt:
        _check_folder(target, overwrite, in_use)
        yield attempt / "new"
        _check_folder(target, overwrite, in_use)  # Another attempt may have finished meanwhile.
        _commit(attempt, target)


@contextmanager
def staged_file(target: Location, overwrite: bool, in_use: Sequence[Location]) -> Iterator[Path]:
    """A local file to write, which then takes the place of `target`."""
    if not isinstance(target, LocalLocation):
        raise TfidfError(f"{target}: a single file goes to the local disk. Give a file: path.")
    target = target.resolved()
    if target.exists():
        if target.size() is None:
            raise TfidfError(f"{target} is a folder. Give the name of a file to write.")
        _check_replaceable(target, overwrite, in_use)
    with _attempt(target) as attempt:
        (attempt / target.name).write(b"")
        yield Path((attempt / target.name).path)
        (attempt / target.name).move(target)


@contextmanager
def _attempt(target: Location) -> Iterator[Location]:
    attempt = target.parent / f".{target.name}.tfidf-{uuid.uuid4().hex[:12]}"
    try:
        with _claim_of(attempt).claim():
            _clear_abandoned(target, attempt)
            yield attempt
    finally:
        # One that was cut off between its renames holds the only whole result.
        if not _was_cut_off(attempt, target):
            _remove(attempt)


def _claim_of(attempt: Location) -> Location:
    return attempt.parent / f"{attempt.name}.claim"


def _remove(attempt: Location) -> None:
    for location in (attempt, _claim_of(attempt)):
        if location.exists():
            location.delete()


def _check_folder(target: Location, overwrite: bool, in_use: Sequence[Location]) -> None:
    if isinstance(target, LocalLocation) and (
        os.path.ismount(target.path) or target.holds(LocalLocation.of("."))
    ):
        raise TfidfError(
            f"{target.path} is a mount point or holds the working directory, so no result can "
            "take its place. Give a new folder inside it."
        )
    if not target.exists() or (target.size() is None and not target.children()):
        return
    found = manifest.find_manifest(target)
    if found is None:
        raise TfidfError(
            f"{target} already exists and is not a result of tfidf-spark, so not even --overwrite "
            "replaces it. Choose another output."
        )
    _check_replaceable(target, overwrite, in_use)
    if foreign := manifest.list_files(target).keys() - found["files"].keys():
        raise TfidfError(
            f"{target} also holds {min(foreign)}, which is no part of that result and would be "
            "lost. Move it, or choose another output."
        )


def _check_replaceable(target: Location, overwrite: bool, in_use: Sequence[Location]) -> None:
    for used in (location.resolved() for location in in_use):
        if target.holds(used) or used.holds(target):
            raise TfidfError(f"{target} overlaps {used}, which is read. Choose another output.")
    if not overwrite:
        raise TfidfError(f"{target} already exists. Pass --overwrite, or choose another output.")


def _commit(attempt: Location, target: Location) -> None:
    new = attempt / "new"
    if not _claim_of(attempt).exists():
        raise RuntimeError(f"this attempt at {target} stalled, and another one cleared its files")
    if isinstance(target, LocalLocation) and not target.children():
        new.move(target)
    elif not new.exchange(target):
        files = {"old": manifest.list_files(target), "new": manifest.list_files(new)}
        manifest.write_json(attempt / "ready", files)
        if target.exists():
            target.move(attempt / "old")
        new.move(target)


def _was_cut_off(attempt: Location, target: Location) -> bool:
    if not (attempt / "ready").exists():
        return False
    found = manifest.find_manifest(target)
    return found is None or manifest.first_difference(target, found["files"]) is not None


def _clear_abandoned(target: Location, own: Location) -> None:
    pattern = re.compile(rf"({re.escape(f'.{target.name}')}\.tfidf-[0-9a-f]{{12}})(?:\.claim)?")
    matches = (pattern.fullmatch(child.name) for child, _ in target.parent.children())
    for other in {target.parent / match[1] for match in matches if match} - {own}:
        while _was_cut_off(other, target) and not _claim_of(other).is_abandoned(_claim_of(own)):
            time.sleep(1)
        if _claim_of(other).is_abandoned(_claim_of(own)):
            if _was_cut_off(other, target):
                _finish_commit(other, target)
            _remove(other)


def _finish_commit(attempt: Location, target: Location) -> None:
    """File by file, since an object store can stop anywhere inside the rename of a folder."""
    files = json.loads((attempt / "ready").read())
    for name in files["old"].keys() - files["new"].keys():
        (target / name).delete()
    for name in [*files["new"], manifest.NAME]:
        if (attempt / "new" / name).exists():
            (target / name).delete()
            (attempt / "new" / name).move(target / name)
