"""The launcher for spark-submit. It takes the same arguments as the `tfidf` command."""

import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    if find_spec("tfidf_spark") is None:  # Neither installed nor in --py-files: a bare checkout.
        sys.path.append(str(Path(__file__).resolve().parent.parent))

    from tfidf_spark.cli import main

    main()
