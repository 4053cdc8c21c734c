"""The versions of the libraries whose data decides what the terms are."""

from __future__ import annotations

import unicodedata
from importlib.metadata import PackageNotFoundError, version

from tfidf_spark.options import Options

_PACKAGES = {"regex": "regex", "rjieba": "rjieba", "Stemmer": "PyStemmer"}


def installed_versions() -> dict[str, str]:
    packages = {module: _version(package) for module, package in _PACKAGES.items()}
    return {"unicode": unicodedata.unidata_version, **packages}


def packages_for(options: Options) -> list[str]:
    """The modules, beyond the core's, that analyzing with `options` imports."""
    return ["regex", "rjieba"] * (options.tokenizer == "words") + ["Stemmer"] * bool(
        options.stemmer
    )


def changed_versions(options: Options, recorded: dict[str, str]) -> list[str]:
    """A phrase for each library that `options` depend on and that is not as `recorded`."""
    matters = ["unicode", *packages_for(options)]
    return [
        f"{name} {recorded[name]} (here: {current})"
        for name, current in installed_versions().items()
        if name in matters and recorded[name] != current
    ]


def _version(package: str) -> str:
    try:
        return version(package)
    except PackageNotFoundError:
        return "absent"
