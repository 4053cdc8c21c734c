"""The answering commands, on one run."""

import re
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from jieba.analyse.tfidf import IDFLoader
from scipy.sparse import load_npz
from sklearn.datasets import load_svmlight_file
from sklearn.feature_extraction.text import TfidfVectorizer

from tests import brute_force
from tests.corpora import assert_close

SCRIPT = "<script>alert(1)</script>"
TEXTS = ["小猫 吃 鱼", "小狗 吃 肉", "小猫 吃 鱼", SCRIPT, "", "小猫 小猫 睡觉"]
SKLEARN = TfidfVectorizer(token_pattern=r"\S+")
WEIGHTS = SKLEARN.fit_transform(TEXTS).toarray()
TERMS = SKLEARN.get_feature_names_out().tolist()


@pytest.fixture
def run(tfidf, tmp_path_factory):
    folder = tmp_path_factory.getbasetemp() / "answered"
    if not folder.exists():
        rows = (f"{n % 2},<i>{n},{text}\n" for n, text in enumerate(TEXTS))
        Path("in.csv").write_text("label,note,text\n" + "".join(rows))
        tfidf(
            "run",
            "in.csv",
            "-o",
            folder,
            "--tokenizer",
            "whitespace",
            "--keep",
            "label",
            "--keep",
            "note",
        )
    return folder


def rows_in(folder):
    return [tuple(row.values()) for row in pq.read_table(folder).to_pylist()]


def test_similar_duplicates_and_keywords(tfidf, run):
    tfidf("similar", run, "--top", 2, "-o", "out")
    brute_force.assert_same(
        rows_in("out"), brute_force.best(WEIGHTS @ WEIGHTS.T, 2, skip_self=True)
    )
    assert "--overwrite" in tfidf("duplicates", run, "-o", "out", code=2).err
    assert tfidf("duplicates", run).out.split() == ["id", "group_id", "2", "0"]
    found = tfidf("keywords", run, "--top", 1, "--by", "label", "--json").json
    assert [(row["label"], row["term"]) for row in found] == [("0", "鱼"), ("1", SCRIPT)]
    assert "--keep" in tfidf("keywords", run, "--by", "topic", code=2).err


def test_one_query_and_a_file_of_them_agree(tfidf, run):
    expected = brute_force.best(SKLEARN.transform(["小猫 吃"]) @ WEIGHTS.T, 3)
    hits = tfidf("search", run, "小猫 吃", "--top", 3, "--json").json
    brute_force.assert_same(
        [[hit[k] for k in ("query_id", "rank", "id", "score")] for hit in hits], expected
    )
    assert hits[0]["note"] == "<i>0"
    Path("queries.jsonl").write_text('{"id": 0, "text": "小猫 吃"}\n')
    tfidf("search", run, "--queries", "queries.jsonl", "--top", 3, "-o", "out")
    assert sorted(rows_in("out")) == [tuple(hit.values()) for hit in hits]
    assert tfidf("search", run, "unheard").out == "Nothing was found.\n"


def test_export_long(tfidf, run):
    tfidf("export", run, "--to", "long", "-o", "long")
    found = np.zeros_like(WEIGHTS)
    for row, term, weight in rows_in("long"):
        found[row, TERMS.index(term)] += weight
    assert_close(found, WEIGHTS)


@pytest.mark.parametrize(
    ("output", "matrix", "prefix"), [("m.npz", "m.npz", "m."), ("m", "m/matrix.npz", "m/")]
)
def test_export_npz(tfidf, run, output, matrix, prefix):
    tfidf("export", run, "--to", "npz", "-o", output)
    tfidf("export", run, "--to", "npz", "-o", output, "--overwrite")
    assert_close(load_npz(matrix), WEIGHTS)
    assert rows_in(f"{prefix}rows.parquet")[3] == (3, "1", "<i>3")
    assert pq.read_table(f"{prefix}terms.parquet")["term"].to_pylist() == TERMS


def test_scikit_learn_loads_the_libsvm_export(tfidf, run):
    tfidf("export", run, "--to", "libsvm", "--label-column", "label", "-o", "out.svm")
    matrix, labels = load_svmlight_file("out.svm", zero_based=False)
    assert_close(matrix, WEIGHTS)
    assert labels.tolist() == [0, 1] * 3
    failed = tfidf(
        "export",
        run,
        "--to",
        "libsvm",
        "--label-column",
        "note",
        "-o",
        "out.svm",
        "--overwrite",
        code=2,
    )
    assert "labels are numbers" in failed.err
    assert load_svmlight_file("out.svm")[0].shape[0] == 6


def test_jieba_loads_the_idf_export(tfidf, run):
    tfidf("export", run, "--to", "jieba-idf", "-o", "idf.txt")
    assert IDFLoader("idf.txt").get_idf()[0] == pytest.approx(
        dict(zip(TERMS, SKLEARN.idf_, strict=True))
    )


def test_the_report_escapes_text_and_loads_nothing(tfidf, run):
    tfidf("report", run, "-o", "report.html")
    page = Path("report.html").read_text()
    assert "&lt;script&gt;alert(1)" in page
    assert "<bdi>小猫</bdi> <small>50.0%</small>" in page
    assert not re.search(r"<script|<i>|https?:|url\(", page)
    assert re.findall(r'(?:src|href)="(\w+):', page) == ["data", "data"]
    assert (
        "overlaps" in tfidf("report", run, "-o", run / "_manifest.json", "--overwrite", code=2).err
    )
