import pytest

from tfidf_spark import TfidfError, TfidfWarning
from tfidf_spark.options import resolve


def test_an_option_overrides_its_preset():
    options = resolve(preset="textbook", norm="l2", sublinear_tf=True)
    assert (options.tf, options.idf, options.norm) == ("log", "plain", "l2")


def test_a_pattern_implies_the_regex_tokenizer():
    assert resolve(token_pattern=r"\w").tokenizer == "regex"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"preset": "scikit"}, "--preset must be one of standard, sklearn"),
        ({"mindf": 2}, "Did you mean 'min_df'"),
        ({"min_df": 0}, "--min-df must be a count"),
        ({"max_df": 1.5}, "got 1.5"),
        ({"min_df": True}, "--min-df"),
        ({"min_df": 3, "max_df": 2}, "below --min-df"),
        ({"ngram_range": (2, 1)}, "MIN <= MAX"),
        ({"ngram_range": (1, 1000)}, "<= 32"),
        ({"token_pattern": "["}, "not a Python regular expression"),
        ({"token_pattern": r"\w", "tokenizer": "char"}, "needs --tokenizer regex"),
        ({"smart": "dtc"}, "letter 'd'"),
        ({"smart": "ltu"}, "letter 'u'"),
        ({"smart": "lt"}, "three letters"),
        ({"sublinear_tf": True, "tf": "sqrt"}, "Give one of the two"),
        ({"stemmer": "klingon"}, "no stemmer"),
        ({"stop_words": "no-such-file.txt"}, "neither a file nor a language"),
        ({"vocabulary": ["a", "a"]}, "more than once"),
        ({"vocabulary": []}, "empty vocabulary"),
        ({"preset": "sklearn", "user_dict": ["蓝莓"]}, "--tokenizer words"),
        ({"preset": "bm25", "k1": float("nan")}, "--k1"),
    ],
)
def test_wrong_options(given, message):
    with pytest.raises(TfidfError, match=message):
        resolve(**given)


def test_an_option_without_effect_warns():
    with pytest.warns(TfidfWarning, match="no effect on a fixed --vocabulary"):
        resolve(vocabulary=["oak"], min_df=2)


def test_word_lists_as_windows_saves_them(tmp_path):
    (tmp_path / "stop.txt").write_bytes("\ufeff的\r\n\r\n of \r\n".encode())
    assert resolve(stop_words=str(tmp_path / "stop.txt")).stop_words == ("of", "的")
    (tmp_path / "stop.txt").write_bytes("的".encode("gbk"))
    with pytest.raises(TfidfError, match="not UTF-8"):
        resolve(stop_words=tmp_path / "stop.txt")
