"""Texts that other tools get wrong, with the default tokenizer and with scikit-learn's."""

import random
from collections import Counter

import pytest

from tests import corpora
from tests.corpora import in_process
from tfidf_spark import TfidfError, TfidfWarning
from tfidf_spark.core.in_process import count_blocks
from tfidf_spark.options import resolve
from tfidf_spark.text.analyzer import Analyzer

PARITY = {"preset": "sklearn"}


def bags(*texts, **options):
    terms, counts = in_process(texts, idf="none", norm="none", **options)
    return [{term: n for term, n in zip(terms, row, strict=True) if n} for row in counts]


@pytest.mark.parametrize(
    ("text", "options", "tokens"),
    [
        ("किताब पानी कमल", {}, ["किताब", "पानी", "कमल"]),
        ("किताब पानी कमल", PARITY, ["कमल"]),
        ("猫 吃 鱼 小狗 吃 肉", {}, ["猫", "吃", "鱼", "小狗", "吃", "肉"]),
        ("猫 吃 鱼 小狗 吃 肉", PARITY, ["小狗"]),
        ("小猫吃鱼，小狗吃肉", {}, ["小猫", "吃", "鱼", "小狗", "吃", "肉"]),
        ("小猫睡觉", {}, ["小猫", "睡觉"]),
        ("小猫吃鱼，小狗吃肉 小猫睡觉", PARITY, ["小猫吃鱼", "小狗吃肉", "小猫睡觉"]),
        ("用Spark处理2027年", {}, ["用", "spark", "处理", "2027", "年"]),
        ("İZMİR izmir", {}, ["izmir", "izmir"]),
        ("İZMİR izmir", PARITY, ["izmir", "zmi"]),
        ("café cafe\u0301 ＣＡＦÉ", {}, ["café"] * 3),
        ("café ＣＡＦÉ 한글", {"strip_accents": "unicode"}, ["cafe", "cafe", "한글"]),
        ("\ufeffoak o\u00adak oa\u200dk 葛\U000e0100", {}, ["oak", "oak", "oak", "葛"]),
        ("ΟΔΟΣ-ΝΕΑ", PARITY, ["οδος", "νεα"]),
        ("ΟΔΟΣ.ΝΕΑ", PARITY, ["οδοσ", "νεα"]),
        ("ΟΔΟΣ.ΝΕΑ", {}, ["οδος", "νεα"]),
        ("Kite™ №5", PARITY | {"strip_accents": "unicode"}, ["No5", "kiteTM"]),
        ("กินข้าว", {}, ["กิน", "นข้", "ข้า", "าว"]),
        ("ｺｰﾋｰ の", {}, ["コー", "ーヒ", "ヒー", "の"]),
        ("a" * 100_000, {"token_pattern": r"(?:\w|-)+"}, ["a" * 100_000]),
        ("cup of tea", {"stop_words": ["of"], "ngram_range": (1, 2)}, ["cup", "cup tea", "tea"]),
        ("北京大学生\u3000C++ ｘ,y", {"tokenizer": "whitespace"}, ["北京大学生", "c++", "ｘ,y"]),
        ("Running runs THE", {"stemmer": "english", "stop_words": "english"}, ["run", "run"]),
        ("我们的小猫", {"stop_words": "chinese"}, ["小猫"]),
        ("The ＯＦ don't oak", {"stop_words": ["THE", "ｏｆ", "don't"]}, ["oak"]),
        ("The oak", PARITY | {"stop_words": ["The"]}, ["the", "oak"]),
        ("我买蓝莓酥饼", {"user_dict": ["蓝莓酥饼 20 n"]}, ["我", "买", "蓝莓酥饼"]),
        ("我买蓝莓酥饼", {}, ["我", "买", "蓝莓", "酥饼"]),
        ("买T恤 学C++ abc++", {"user_dict": ["T恤", "C++"]}, ["买", "t恤", "学", "c++", "abc"]),
        ("New York, new yorker", {"user_dict": ["New York"]}, ["new york", "new", "yorker"]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_tokens(text, options, tokens):
    assert bags(text, **options) == [Counter(tokens)]


def test_columns_are_in_code_point_order():
    assert in_process(["ｚｚ 𠮷田"], **PARITY)[0] == ["ｚｚ", "𠮷田"]


def test_capturing_groups():
    with pytest.warns(TfidfWarning, match=r"\(\?:\.\.\.\)"):
        assert bags("12kg rice", token_pattern=r"(\d+)kg|[a-z]+") == [{"12": 1, "": 1}]
    with pytest.raises(TfidfError, match="2 capturing groups"):
        bags("12kg", token_pattern=r"(\d+)(kg)")


def test_character_ngrams_inside_words():
    rows = bags("ox", "", "ox yak", tokenizer="char_wb", ngram_range=(3, 5))
    assert list(map(len, rows)) == [3, 0, 9]


def test_ready_tokens_are_left_as_they_are():
    assert bags(["New York", None, "a", "a"], None, []) == [{"New York": 1, "a": 2}, {}, {}]
    assert bags(["a b", "c", "a", "b c"], ngram_range=(2, 2)) == [{"a b c": 2, "c a": 1}]


@pytest.mark.parametrize("seed", range(6))
def test_counting_in_bulk_agrees_with_one_text_at_a_time(seed):
    rng = random.Random(seed)
    choices = [
        {},
        {"user_dict": ["C++", "e-mail", "狗吃"]},
        {"stemmer": "english", "stop_words": "english"},
        {"tokenizer": "whitespace"},
        {"preset": "gensim"},
        {"preset": "mllib"},
    ]
    for _ in range(40):
        given = rng.choice(choices) | {"lowercase": rng.random() < 0.8}
        given["strip_accents"] = rng.choice(["none", "none", "unicode", "ascii"])
        given["ngram_range"] = rng.choice([(1, 1), (1, 1), (1, 3)])
        analyzer, texts = Analyzer(resolve(**given)), corpora.random_texts(rng)
        (block,) = count_blocks(texts, analyzer)
        terms = block.terms.to_pylist()
        for text, column in zip(texts, block.matrix.toarray().T, strict=True):
            found = {term: count for term, count in zip(terms, column, strict=True) if count}
            assert found == Counter(analyzer.terms(text)), (given, text)
