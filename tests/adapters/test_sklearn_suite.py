"""scikit-learn's own tests, run from its package with our class in place of its own."""

import re
import subprocess
import sys


def pytest_configure():
    """As a plugin of the inner run, before that imports the tests."""
    from sklearn.feature_extraction import text

    from tfidf_spark.sklearn import TfidfVectorizer

    text.TfidfVectorizer = TfidfVectorizer


def pytest_collection_modifyitems(items):
    import inspect

    def uses_ours(item):
        given = repr(getattr(getattr(item, "callspec", None), "params", ""))
        body = inspect.getsource(item.function).partition("\ndef ")[2] or inspect.getsource(
            item.function
        )
        return "TfidfVectorizer" in given + body

    items[:] = filter(uses_ours, items)


def test_scikit_learns_suite(tmp_path):
    command = [sys.executable, "-m", "pytest", "-q", "-p", __name__, "-p", "no:cacheprovider"]
    command += ["--pyargs", "sklearn.feature_extraction.tests.test_text"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout[-4000:]
    assert int(re.search(r"(\d+) passed", ended.stdout)[1]) >= 33
