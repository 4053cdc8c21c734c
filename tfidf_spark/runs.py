"""Opening what a job wrote. An incomplete run is refused. Only `read_vectors` needs Spark."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, csr_matrix, vstack

from tfidf_spark.core.vector_columns import LAYOUTS, to_matrix
from tfidf_spark.errors import TfidfError, TfidfWarning
from tfidf_spark.model import Model
from tfidf_spark.storage import model_file
from tfidf_spark.storage.locations import Location, locate
from tfidf_spark.storage.manifest import read_manifest, verified_files
from tfidf_spark.storage.parquet import read_batches, read_footer
from tfidf_spark.text.versions import changed_versions
from tfidf_spark.vocabularies import InFiles

if TYPE_CHECKING:
    import pandas as pd
    from pyspark.sql import DataFrame, SparkSession

PathName = str | PathLike[str]


@dataclass(frozen=True)
class Run:
    """The vectors that `tfidf run` or `tfidf transform` wrote."""

    folder: Location
    manifest: dict[str, Any]
    files: list[Location]

    @classmethod
    def open(cls, path: PathName) -> Run:
        folder = locate(path)
        manifest = read_manifest(folder)
        if "vectors" not in manifest:
            raise TfidfError(f"{folder} holds no vectors. Give the output of `run` or `transform`.")
        return cls(folder, manifest, verified_files(folder, manifest["files"], "vectors"))

    @property
    def terms(self) -> int:
        return int(self.manifest["counts"]["terms"])

    @property
    def documents(self) -> int:
        return int(self.manifest["counts"]["documents"])

    @property
    def kept(self) -> list[str]:
        return list(self.manifest["columns"]["keep"])

    @cached_property
    def model(self) -> Model:
        return load_model(self.folder.uri)

    def batches(
        self, files: list[Location] | None = None, rows: int = 16_384
    ) -> Iterator[tuple[pa.Table, csr_array]]:
        """Ids and kept columns with their vectors, as they lie in the files."""
        layout = self.manifest["vectors"]
        for batch in read_batches(files or self.files, rows=rows):
            yield (
                pa.table(batch).drop_columns(LAYOUTS[layout]),
                to_matrix(batch, self.terms, layout),
            )

    def read(self) -> tuple[pa.Table, csr_matrix]:
        """All of the run, sorted by id."""
        parts = list(self.batches())
        if not parts:
            nothing = read_footer(self.files[0]).schema.to_arrow_schema().empty_table()
            return nothing.select(["id", *self.kept]), csr_matrix((0, self.terms))
        rows = pa.concat_tables(rows for rows, _ in parts)
        matrix = csr_matrix(vstack([matrix for _, matrix in parts], format="csr"))
        del parts
        order = pc.sort_indices(rows["id"]).to_numpy()
        return rows.take(order), matrix[order]

    def frame(self, spark: SparkSession) -> DataFrame:
        return spark.read.parquet((self.folder / "vectors").escaped_uri)


def load_model(path: PathName) -> Model:
    """The model of a run, of a `transform` output, or from `Model.save`. Starts no JVM; the
    vocabulary is read when it is first needed."""
    folder = locate(path)
    if not (folder / model_file.NAME).exists():
        manifest = read_manifest(folder)
        if "model" in manifest:
            return _model_used(folder, manifest)
        folder = folder / "model"
    description, sizes = model_file.read_description(folder)
    vocabulary = InFiles(folder, sizes)
    vocabulary.files()
    if changed := changed_versions(description.options, description.versions):
        message = f"the model was fitted with {', '.join(changed)}, so a few terms may differ."
        warnings.warn(message, TfidfWarning, stacklevel=2)
    return Model(description, vocabulary)


def _model_used(folder: Location, manifest: dict[str, Any]) -> Model:
    """Looked for where it was, and then at the same place relative to `folder`."""
    for place in (locate(manifest["model"]), locate((folder / manifest["model_relative"]).uri)):
        if (
            place.exists()
            and (model := load_model(place.uri)).fingerprint == manifest["fingerprint"]
        ):
            return model
    raise TfidfError(
        f"{folder} was made with the model {manifest['fingerprint']} in {manifest['model']}, which "
        "has since been moved or refitted. Put it back, or run `transform` again."
    )


def read_matrix(path: PathName) -> tuple[pd.DataFrame, csr_matrix]:
    """A run's ids and kept columns, and its vectors, both sorted by id. Starts no JVM."""
    rows, matrix = Run.open(path).read()
    return rows.to_pandas(integer_object_nulls=True), matrix


def read_vectors(spark: SparkSession, path: PathName) -> DataFrame:
    """A run's vectors as a DataFrame, once it has been checked that the run is whole."""
    return Run.open(path).frame(spark)
