"""The `tfidf` command. Only this package creates a Spark session or prints."""

from tfidf_spark.cli.app import main

__all__ = ["main"]
