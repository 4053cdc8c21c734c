"""TF-IDF as one pyspark.ml stage.

It stands for RegexTokenizer, StopWordsRemover, NGram, CountVectorizer, IDF and Normalizer. Its
Params are the options in camel case, and one that is not set takes the preset's value.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Set
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Self

from pyspark.ml import Estimator
from pyspark.ml import Model as MLModel
from pyspark.ml.param import Param, Params
from pyspark.ml.param.shared import HasInputCol, HasOutputCol
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
)
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from tfidf_spark.errors import TfidfError
from tfidf_spark.inputs.columns import require_column
from tfidf_spark.model import Model, fit
from tfidf_spark.options import JobOptions, resolve
from tfidf_spark.options.presets import PRESET, SPECS
from tfidf_spark.options.spec import Spec, refuse_unknown
from tfidf_spark.runs import load_model
from tfidf_spark.steps import pipeline
from tfidf_spark.steps.documents import Documents, check_text_types, text_of
from tfidf_spark.steps.writing import TALLY
from tfidf_spark.vocabularies import InMemory

__all__ = ["Tfidf", "TfidfModel"]


def _camel_case(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join("DF" if word == "df" else word.title() for word in rest)


_SPECS = {_camel_case(spec.name): spec for spec in SPECS}


def _as_json(value: Any) -> Any:
    """Params are saved as JSON."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Set | tuple):
        return sorted(value) if isinstance(value, Set) else list(value)
    return dict(value) if isinstance(value, Mapping) else getattr(value, "tolist", lambda: value)()


class _TfidfParams(HasInputCol, HasOutputCol):
    def __init__(self) -> None:
        super().__init__()
        self._setDefault(inputCol="text", outputCol="features", preset=PRESET.default)

    if TYPE_CHECKING:  # The Params, getters and setters that are added below.

        def __getattr__(self, name: str) -> Any: ...

    def _given(self) -> dict[str, Any]:
        return {
            s.name: self.getOrDefault(name) for name, s in _SPECS.items() if self.isDefined(name)
        }


class Tfidf(
    Estimator["TfidfModel"], _TfidfParams, DefaultParamsReadable["Tfidf"], DefaultParamsWritable
):
    """Fits TF-IDF to a column of texts or token arrays.

    >>> reviews = spark.createDataFrame([("oak elm", 1), ("oak", 0)], "review string, label int")
    >>> model = Tfidf(inputCol="review", preset="textbook", logBase=2).fit(reviews)
    >>> model.transform(reviews).where("label = 1").first()
    Row(review='oak elm', label=1, features=SparseVector(2, {0: 0.5}))
    """

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)

    def setParams(self, **params: Any) -> Self:
        refuse_unknown(params, [param.name for param in self.params])
        return self._set(**params)

    def _fit(self, dataset: DataFrame) -> TfidfModel:
        fitted = TfidfModel(fit(dataset, text_column=self.getInputCol(), **self._given()))
        return fitted._set(inputCol=self.getInputCol(), outputCol=self.getOutputCol())


class TfidfModel(MLModel, _TfidfParams, DefaultParamsReadable["TfidfModel"], DefaultParamsWritable):
    """Adds one vector column, lazily. `TfidfModel(load_model(RUN))` makes a stage of a job's model,
    and `model` is this stage's `tfidf_spark.Model`."""

    def __init__(self, model: Model) -> None:
        super().__init__()
        self.model = model
        options = asdict(model.options)
        self._setDefault(
            **{n: _as_json(options[s.name]) for n, s in _SPECS.items() if s.name in options}
        )

    def _transform(self, dataset: DataFrame) -> DataFrame:
        if changed := [name for name in _SPECS if self.isSet(name)]:
            raise TfidfError(f"{changed[0]} is fixed once the model is fitted. Set it on Tfidf.")
        output = self.getOutputCol()
        if output.lower() in map(str.lower, dataset.columns):
            raise TfidfError(f"output column {output!r} already exists. Set another outputCol.")
        name = require_column(self.getInputCol(), dataset.columns, "the DataFrame", "input")
        check_text_types(dataset, [name])
        # Names may repeat or hold dots, so columns are carried by position.
        numbered = dataset.toDF(*(f"_{place}" for place in range(len(dataset.columns))))
        text = text_of(numbered, [f"_{dataset.columns.index(name)}"])
        documents = Documents.in_frame(numbered, text, F.lit(0), list(map(F.col, numbered.columns)))
        vocabulary = self.model.source.frame(dataset.sparkSession)
        vectors = pipeline.transform(documents, self.model.description, vocabulary, JobOptions())
        return vectors.frame.drop(TALLY).toDF(*dataset.columns, output)

    def write(self) -> DefaultParamsWriter:
        return _Writer(self)

    @classmethod
    def read(cls) -> DefaultParamsReader[TfidfModel]:
        return _Reader(cls)


class _Writer(DefaultParamsWriter):
    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        self.instance.model.save(f"{path}/data")  # type: ignore[attr-defined]


class _Reader(DefaultParamsReader[TfidfModel]):
    def load(self, path: str) -> TfidfModel:
        saved = load_model(f"{path}/data")
        # Read now: Spark's overwrite() deletes a path before it saves there, even from there.
        stage = TfidfModel(Model(saved.description, InMemory(saved.vocabulary_table)))
        # Spark 3.5 reads this with a context, which Spark Connect does not have.
        reader = self.sc if self.sparkSession.version < "4" else self.sparkSession
        metadata = self.loadMetadata(path, reader)
        stage._resetUid(metadata["uid"])
        return stage._set(**metadata["paramMap"])


def _param(name: str, spec: Spec) -> Param[Any]:
    def convert(value: Any) -> Any:
        spec.check(value)
        return _as_json(value)

    return Param(Params._dummy(), name, f"{spec.help} Takes {spec.kind.expected}.", convert)


def _getter(name: str) -> Callable[[_TfidfParams], Any]:
    def get(self: _TfidfParams) -> Any:
        """The value that was set or, failing that, the preset's."""
        if self.isDefined(name):
            return self.getOrDefault(name)
        return _as_json(getattr(resolve(**self._given()), _SPECS[name].name, None))

    return get


def _setter(name: str) -> Callable[[_TfidfParams, Any], _TfidfParams]:
    return lambda self, value: self._set(**{name: value})


for _name in ("inputCol", "outputCol", *_SPECS):
    _title = _name[0].upper() + _name[1:]
    if _name in _SPECS:
        setattr(_TfidfParams, _name, _param(_name, _SPECS[_name]))
        setattr(_TfidfParams, f"get{_title}", _getter(_name))
    setattr(Tfidf if _name in _SPECS else _TfidfParams, f"set{_title}", _setter(_name))
