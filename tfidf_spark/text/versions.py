"""The versions of the libraries whose data decides what the terms are."""

from __future__ import annotations

import unicodedata
from importlib.metadata import PackageNotFoundError, version

from tfidf_spark.options import Options


def installed_versions() -> dict[str, str]:
    packages = {name: _version(name) for name in ("regex", "rjieba", "PyStemmer")}
    return {"unicode": unicodedata.unidata_version, **packages}


def changed_versions(options: Options, recorded: dict[str, str]) -> list[str]:
    """A phrase for each library that `options` depend on and that is not as `recorded`."""
    words = options.tokenizer == "words"
    matters = {"unicode": True, "regex": words, "rjieba": words, "PyStemmer": options.stemmer}
    return [
        f"{name} {recorded[name]} (here: {current})"
        for name, current in installed_versions().items()
        if matters[name] and recorded[name] != current
    ]


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "absent"
