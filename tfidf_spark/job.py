"""A batch run from paths to a finished folder: check, read, compute, put in place."""

from __future__ import annotations

import os
import platform
import time
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from pyspark.sql import SparkSession

from tfidf_spark import __version__
from tfidf_spark.errors import InvalidTextError, TfidfError
from tfidf_spark.inputs.catalog import CatalogTables
from tfidf_spark.inputs.corpus import Corpus, Source
from tfidf_spark.inputs.listing import format_of, list_inputs
from tfidf_spark.inputs.parquet_files import ParquetFiles
from tfidf_spark.inputs.text_files import TextFiles
from tfidf_spark.model import Model
from tfidf_spark.options import InputOptions, JobOptions, Options
from tfidf_spark.runs import load_model
from tfidf_spark.steps import pipeline
from tfidf_spark.steps.frames import plain_errors
from tfidf_spark.steps.join_back import choose_join
from tfidf_spark.storage.locations import locate
from tfidf_spark.storage.manifest import write_manifest
from tfidf_spark.storage.staging import staged_folder
from tfidf_spark.text.versions import packages_for
from tfidf_spark.vocabularies import InFiles


class Progress(Protocol):
    def show_input(self, format: str, files: int, corpus: Corpus) -> None: ...


class Session(Protocol):
    """Gives Spark when it is called, and starts it the first time."""

    @property
    def progress(self) -> Progress: ...

    def __call__(self, input_bytes: int | None = None) -> SparkSession: ...

    def phase(self, name: str) -> None: ...

    def require(self, packages: Sequence[str]) -> None: ...


class _Stopwatch:
    def __init__(self, session: Session) -> None:
        self._session, self._starts = session, {"start": time.monotonic()}

    def phase(self, name: str) -> None:
        self._starts[name] = time.monotonic()
        self._session.phase(name)

    def seconds(self) -> dict[str, float]:
        spent = np.diff([*self._starts.values(), time.monotonic()])
        return dict(zip(self._starts, spent.round(2).tolist(), strict=True))


def run_job(
    session: Session,
    paths: Sequence[str],
    output: str,
    scheme: Options | str,
    reading: InputOptions,
    job: JobOptions,
) -> None:
    """`scheme` is the options to fit with, or the path of a model. `session` is called only when
    all that can be checked without Spark has been."""
    watch = _Stopwatch(session)
    model = scheme if isinstance(scheme, Options) else load_model(scheme)
    source = find_source(session, paths, reading)
    target, in_use = locate(output), list(source.in_use)
    size = sum(file.likely_size for file in source.files)
    manifest: dict[str, Any] = {"command": "run"}
    if isinstance(model, Model):
        assert isinstance(model.source, InFiles)
        size += sum(model.source.sizes.values())
        in_use.append(place := model.source.model_folder)
        relative = os.path.relpath(place.resolved().path, target.resolved().path)
        manifest = {"command": "transform", "model": place.uri, "model_relative": relative}

    with staged_folder(target, job.overwrite, in_use) as folder:
        spark = session(size)
        session.require(packages_for(model if isinstance(model, Options) else model.options))
        watch.phase("read")
        ordered = isinstance(model, Options) and model.order == "first-seen"
        try:
            with plain_errors(), source.open(spark, ordered) as corpus:
                session.progress.show_input(source.format, len(source.files), corpus)
                if isinstance(model, Options):
                    description, counts = pipeline.run(
                        corpus.documents, model, job, folder, watch.phase
                    )
                else:
                    watch.phase("vectors")
                    description, vocabulary = model.description, model.source.frame(spark)
                    counts = pipeline.apply(corpus.documents, description, vocabulary, job, folder)
        except InvalidTextError:
            raise TfidfError(
                f"{source.blame(spark)} holds text that is not UTF-8. Write it again from decoded "
                "text: --encoding and --encoding-errors apply only to text files."
            ) from None
        manifest |= {
            "fingerprint": description.fingerprint,
            "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            "inputs": _describe_input(paths, source, reading),
            "columns": asdict(corpus.columns),
            "vectors": job.vectors,
            "join": choose_join(spark, description, job.join),
            "counts": counts | {"terms": description.statistics.terms},
            "seconds": watch.seconds(),
            "versions": _versions(spark),
        }
        write_manifest(folder, manifest)


def find_source(session: Session, paths: Sequence[str], options: InputOptions) -> Source:
    if options.format == "table":
        return CatalogTables(session(), paths, options)
    listing = list_inputs(paths)
    if not listing.files:  # An empty day. Any format that has named columns describes it as well.
        return TextFiles(listing, "jsonl", options)
    format = options.format or format_of(listing.files)
    return (
        ParquetFiles(listing, options)
        if format == "parquet"
        else TextFiles(listing, format, options)
    )


def _describe_input(paths: Sequence[str], source: Source, options: InputOptions) -> dict[str, Any]:
    size = sum(file.size for file in source.files)
    found = {"paths": list(paths), "format": source.format, "files": len(source.files)}
    return found | {"bytes": size, "where": options.where, "encoding": options.encoding}


def _versions(spark: SparkSession) -> dict[str, str]:
    return {
        "tfidf-spark": __version__,
        "python": platform.python_version(),
        "spark": spark.version,
        "numpy": np.__version__,
        "pyarrow": pa.__version__,
    }
