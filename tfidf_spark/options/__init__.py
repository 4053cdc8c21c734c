"""Every option, defined once. Flags, TOML keys, Params, saved metadata and docs derive from it."""

from tfidf_spark.options.job import InputOptions, JobOptions
from tfidf_spark.options.presets import PRESETS, SHORTHANDS, resolve
from tfidf_spark.options.scheme import Options

__all__ = ["PRESETS", "SHORTHANDS", "InputOptions", "JobOptions", "Options", "resolve"]
