"""Spark's Python daemon for local runs, with less to import in each worker that it forks."""

import gc
import sys
from importlib import import_module
from importlib.abc import MetaPathFinder


class _NoPandas(MetaPathFinder):
    """pyarrow imports pandas, if it can, only to ask whether each argument is a Series."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ImportError("the job's workers do without pandas")


if __name__ == "__main__":
    # Spark puts its sources first as a zip, which holds no bytecode and is compiled every time.
    sys.path.sort(key=lambda entry: entry.endswith(".zip"))
    sys.meta_path.insert(0, _NoPandas())
    # None of these starts a thread, so they are safe to load before the fork.
    for module in ("pyspark.worker", "scipy.sparse"):
        import_module(module)
    gc.freeze()  # Spark collects garbage after every task, and none of this is any.
    import_module("pyspark.daemon").manager()
