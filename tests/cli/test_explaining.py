"""`tfidf explain` and `compare`."""

import subprocess
import sys
from pathlib import Path

import pytest
from rich.cells import cell_len
from sklearn.feature_extraction.text import TfidfVectorizer

from tests import corpora
from tests.corpora import ROOT, assert_close
from tfidf_spark import Model

HOMEWORK = ROOT / "examples" / "homework.txt"


@pytest.mark.parametrize(("options", "beijing", "tsinghua"), corpora.HOMEWORK_WEIGHTS)
def test_explain_gives_the_homeworks_weights(tfidf, options, beijing, tsinghua):
    Model.from_texts(corpora.HOMEWORK, **options).save("model")
    terms = {
        t["term"]: t
        for t in tfidf("explain", "model", "--text", corpora.HOMEWORK[0], "--json").json["terms"]
    }
    assert_close([terms["北京"]["weight"], terms["清华大学"]["weight"]], [beijing, tsinghua], 5e-9)
    assert [terms["北京"][key] for key in ("count", "df", "N")] == [1, 2, 4]


def test_explain_fills_in_the_formula_and_lines_up(tfidf):
    Model.from_texts(corpora.HOMEWORK, preset="textbook", log_base=10).save("model")
    lines = tfidf("explain", "model", "--text", corpora.HOMEWORK[0]).out.splitlines()[-4:]
    assert lines[2].endswith("0.07525750  (1/4) * (log10(4/2))")
    assert len({cell_len(line[: line.index("(")]) for line in lines}) == 1


def test_explain_names_the_rule_that_dropped_each_token(tfidf):
    Path("in.txt").write_text("oak elm ash\noak elm\noak fir\n")
    Path("stop.txt").write_text("of\n")
    rules = ("--stop-words", "stop.txt", "--min-df", 2, "--max-df", 2)
    tfidf("run", "in.txt", "-o", "model", "--preset", "sklearn", *rules)
    dropped = tfidf("explain", "model", "--text", "I of of oak elm fir yew", "--json").json[
        "dropped"
    ]
    assert {row["token"]: (row["count"], row["rule"].split()[0]) for row in dropped} == {
        "i": (1, "--token-pattern"),
        "of": (2, "--stop-words"),
        "oak": (1, "--max-df"),
        "fir": (1, "--min-df"),
        "yew": (1, "not"),
    }
    assert tfidf("explain", "model", "--text", "", "--json").json["terms"] == []


def test_compare_walks_through_all_six_differences(tfidf):
    found = tfidf("compare", HOMEWORK, "textbook,log-base=10", "sklearn", "--json").json
    settings = ["token pattern", "tf", "idf + 1", "idf smoothing", "log base", "norm"]
    assert [step["setting"] for step in found["walk"][1:]] == settings
    assert found["walk"][0]["weights"]["北京"] == pytest.approx(0.07525750, abs=5e-9)
    assert found["walk"][-1]["weights"]["北京"] == pytest.approx(0.52640543, abs=5e-9)
    by_hand, sklearn = found["sides"]
    assert set(by_hand["only_here"]) == set("我他了于爱")
    assert by_hand["flags"] == "--preset textbook --log-base 10"
    assert "cannot express --tf relative" in by_hand["sklearn"]
    assert [sum(row) for row in by_hand["counts"]] == [4, 6, 6, 4]
    assert_close(sklearn["weights"], TfidfVectorizer().fit_transform(corpora.HOMEWORK))


def test_the_printed_scikit_learn_call_reproduces_a_side(tfidf):
    side = r"sklearn,token-pattern=\w{1,},no-smooth-idf,norm=none,ngram-range=1-2"
    found = tfidf("compare", HOMEWORK, side, "standard", "--doc", 3, "--json").json
    vectorizer = eval(found["sides"][0]["sklearn"], {"TfidfVectorizer": TfidfVectorizer})
    assert_close(found["sides"][0]["weights"], vectorizer.fit_transform(corpora.HOMEWORK))
    assert found["text"] == corpora.HOMEWORK[3]


def test_a_side_without_terms_is_explained(tfidf):
    printed = tfidf(
        "compare", ROOT / "examples" / "tutorial.txt", "corpus-frequency", "sklearn"
    ).out
    assert "matched nothing" in printed
    assert "0.41972246" in printed


def test_text_cannot_drive_the_terminal(tfidf):
    Path("in.txt").write_text("\x1b[2Jx [bold]y\n")
    printed = tfidf("compare", "in.txt", "mllib", "corpus-frequency").out
    assert r"\x1b[2Jx" in printed
    assert "[bold]y" in printed


def test_wrong_sides_and_documents(tfidf):
    assert "--preset must be" in tfidf("compare", HOMEWORK, "text", "sklearn", code=2).err
    assert (
        "Did you mean 'log_base'"
        in tfidf("compare", HOMEWORK, "textbook,logbase=2", "bm25", code=2).err
    )
    assert "0 to 3" in tfidf("compare", HOMEWORK, "textbook", "bm25", "--doc", 4, code=2).err


def test_reading_commands_import_no_spark():
    run = ROOT / "tests" / "fixtures" / "format-1"
    commands = [
        ["compare", HOMEWORK, "standard", "bm25"],
        ["explain", run, "--text", "猫"],
        ["show", run],
        ["search", run, "cat"],
    ]
    for command in commands:
        ended = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "tfidf_spark", *command],
            capture_output=True,
            text=True,
        )
        assert ended.returncode == 0
        assert "pyspark" not in ended.stderr
