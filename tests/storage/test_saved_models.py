import json
import math
import pickle
import shutil
import subprocess
import sys

import pytest

from tests.corpora import ROOT, assert_close, terms_of
from tfidf_spark import Model, TfidfError, TfidfWarning, load_model, read_matrix
from tfidf_spark.text import versions

pytestmark = pytest.mark.filterwarnings("ignore:the model was fitted with")

# Written by the first release from 小猫吃蓝莓酥饼 / the cats and 小猫 / cats, with a user
# dictionary, stop words, a stemmer and no norm. Every release must open it: never write it again.
FORMAT_1 = ROOT / "tests" / "fixtures" / "format-1"


@pytest.fixture
def run(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "run")


def test_format_1_opens_whole():
    model = load_model(FORMAT_1)
    assert terms_of(model) == ["cat", "吃", "小猫", "蓝莓酥饼"]
    common, rare = math.log(4 / 3) + 1, math.log(4 / 2) + 1
    expected = [[0, rare, common, rare], [common, 0, common, 0], [common, 0, 0, 0]]
    rows, matrix = read_matrix(FORMAT_1)
    assert rows["id"].tolist() == [0, 1, 2]
    assert_close(matrix, expected)
    assert_close(model.transform_texts(["The 蓝莓酥饼 Cats"]), [[common, 0, 0, rare]])


def test_serving_imports_no_spark():
    code = (
        "import sys, tfidf_spark as t; t.load_model(sys.argv[1]).transform_texts(['cat']);"
        "t.read_matrix(sys.argv[1]); assert not {'pyspark', 'py4j'} & set(sys.modules)"
    )
    assert subprocess.call([sys.executable, "-c", code, FORMAT_1]) == 0


def test_a_model_can_be_pickled_and_saved_over_itself(run):
    before = load_model(run).transform_texts(["cats 小猫"])
    assert_close(pickle.loads(pickle.dumps(load_model(run))).transform_texts(["cats 小猫"]), before)
    load_model(run).save(run, overwrite=True)
    assert_close(load_model(run).transform_texts(["cats 小猫"]), before)
    assert load_model(run / "model").fingerprint == load_model(FORMAT_1).fingerprint


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 2}, "format version 2.*Upgrade"),
        ({"statistics": {"documents": 9, "tokens": 9, "terms": 4}}, "damaged or edited"),
    ],
)
def test_a_newer_or_edited_model(run, change, message):
    file = run / "model" / "model.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(TfidfError, match=message):
        load_model(run)


@pytest.mark.parametrize(
    "pattern", ["_manifest.json", "model/model.json", "model/vocabulary/*.parquet"]
)
def test_a_truncated_or_missing_file(run, pattern):
    (file,) = run.glob(pattern)
    file.write_bytes(file.read_bytes()[:50])
    with pytest.raises(TfidfError, match="damaged"):
        load_model(run)
    file.unlink()
    with pytest.raises(TfidfError, match="missing"):
        load_model(run)


def test_a_flipped_bit_in_the_vocabulary(run):
    (file,) = run.glob("model/vocabulary/*.parquet")
    file.write_bytes(file.read_bytes().replace(b"cat", b"bat", 1))
    with pytest.raises(TfidfError, match="damaged"):
        load_model(run).transform_texts(["cat"])


def test_missing_vectors_are_refused(run):
    next(run.glob("vectors/*.parquet")).unlink()
    with pytest.raises(TfidfError, match="incomplete"):
        read_matrix(run)


def test_other_library_versions_warn(monkeypatch):
    monkeypatch.setattr(versions, "_version", lambda _: "99")
    with pytest.warns(TfidfWarning, match=r"rjieba \S+ \(here: 99\)"):
        load_model(FORMAT_1)


@pytest.mark.parametrize("rule", [{"min_df": 2}, {"max_features": 1}, {"vocabulary": ["oak"]}])
def test_a_stored_model_holds_no_rare_term_that_was_pruned(tmp_path, rule):
    model = Model.from_texts(["oak hunter2", "oak"], **rule)
    model.save(tmp_path / "model")
    stored = [file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()]
    assert not any(b"hunter2" in data for data in [*stored, pickle.dumps(model)])
