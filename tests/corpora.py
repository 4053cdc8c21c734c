"""Worked examples, seeded random corpora, and ways to compare results."""

import random
from pathlib import Path

import numpy as np
from scipy.sparse import csr_matrix

from tfidf_spark import Model

ROOT = Path(__file__).parent.parent
TUTORIAL = ["我 a e", "我 a c", "我 a b"]
HOMEWORK = (ROOT / "examples" / "homework.txt").read_text("utf-8").splitlines()
FOUR = [
    "this is the first document",
    "this document is the second document",
    "and this is the third one",
    "is this the first document",
]
FOUR_TERMS = ["this", "document", "first", "is", "second", "the", "and", "one"]

# Options, then the weights of 北京 and 清华大学 in the homework's first document.
HOMEWORK_WEIGHTS = [
    ({"preset": "textbook", "log_base": 10}, 0.07525750, 0.15051500),
    ({"preset": "textbook"}, 0.17328680, 0.34657359),
    (
        {"preset": "sklearn", "token_pattern": r"(?u)\b\w+\b", "smooth_idf": False, "norm": "none"},
        1.69314718,
        2.38629436,
    ),
    ({}, 0.46580855, 0.59081908),
    ({"preset": "sklearn"}, 0.52640543, 0.66767854),
    ({"preset": "mllib"}, 0.51082562, 0.91629073),
    ({"preset": "bm25"}, 0.30468008, 0.52921882),
]
TUTORIAL_WEIGHTS = [
    [0.6, 0.6, 0.41972246, 0, 0],
    [0.6, 0.6, 0, 0.41972246, 0],
    [0.6, 0.6, 0, 0, 0.41972246],
]

PIECES = [
    *[
        "oak",
        "Oak",
        "ELM",
        "the",
        "of",
        "a",
        "I",
        "x1",
        "12",
        "12kg",
        "_",
        "snake_case",
        "eightchr",
    ],
    *["ninechars", "extraordinarily", "don't", "e-mail", "C++", "U.S.A.", "<", "=", "\\", "\0"],
    *[
        "café",
        "cafe\u0301",
        "ＣＡＦÉ",
        "İZMİR",
        "ı",
        "ß",
        "ẞ",
        "ǅ",
        "J\u030c",
        "Σ",
        "ΟΔΟΣ",
        "σας",
        "𝚺",
    ],
    *[
        "™",
        "№",
        "ﬁ",
        "½",
        "¨",
        "\u0301",
        "\u0338",
        "\u0307",
        "K",
        "ſ",
        "猫",
        "小狗吃肉",
        "𠮷田",
        "，",
    ],
    *["किताब", "สวัสดี", "カタカナー", "Жук", "😀", "\ufeff", "\u200b", "\u00ad", "٣"],
]
GAPS = [" "] * 8 + [
    "",
    "",
    "",
    "  ",
    "\n",
    "\t",
    "\r\n",
    "\x1c",
    "\x85",
    "\xa0",
    "\u3000",
    *"-.,':^`",
]
PATTERNS = [
    *[
        r"(?u)\b\w\w+\b",
        r"\b\w+\b",
        r"\w+",
        r"\w{3,}",
        r"\w{2,4}",
        r"\w+?",
        r"[a-z]+",
        r"(?i)[a-z]+",
    ],
    *[
        r"\S+",
        r"[^\s,]+",
        r"[^ ]+",
        r"[^,]+",
        r"(?a)\w+",
        r"(?a)\b\w\w+\b",
        r"(?a:\S)+",
        r"\W+",
        ".",
    ],
    *[
        r"\w*",
        r"\w+|[^\w\s]",
        r"[\w'-]+",
        r"\w+(?: \w+)?",
        r"(\d+)kg|[a-z]+",
        r"\b(\w)\w*",
        r"^\w+",
    ],
    *[r"\w+$", r"(?m)^\S", r"\B\w+", r"\w+(?=\.)", r"(?<!-)\b\w+", r"(?<= )\w+", r"\w+(?!\w|\s)"],
    *[
        r"(\w)\1",
        r"(?>\w+)'?",
        r"\w++",
        r"[^\W\d]+",
        r"(?x) \w+ \. # dot",
        r"\b\w",
        r"\w+\b\W",
        r"\w\w",
    ],
]


def random_texts(rng, documents=12, length=25):
    return [
        "".join(rng.choice(PIECES) + rng.choice(GAPS) for _ in range(rng.randrange(length)))
        for _ in range(documents)
    ]


def random_sklearn_arguments(rng):
    least = rng.choice([1, 1, 1, 2, 3])
    arguments = {
        "analyzer": rng.choice(["word"] * 4 + ["char", "char_wb"]),
        "lowercase": rng.random() < 0.7,
        "strip_accents": rng.choice([None, None, "unicode", "ascii"]),
        "ngram_range": (least, least + rng.choice([0, 0, 1, 2])),
        "min_df": rng.choice([1, 1, 1, 2, 0.2]),
        "max_df": rng.choice([1.0, 1.0, 0.5, 4]),
        "binary": rng.random() < 0.2,
        "sublinear_tf": rng.random() < 0.3,
        "use_idf": rng.random() < 0.8,
        "smooth_idf": rng.random() < 0.7,
        "norm": rng.choice(["l2", "l1", None]),
    }
    if arguments["analyzer"] == "word":
        arguments["token_pattern"] = rng.choice(PATTERNS)
        arguments["stop_words"] = rng.choice([None, None, "english", ["Oak", "of", "猫", "12"]])
    return arguments


def as_options(arguments):
    """scikit-learn's arguments in this project's words."""
    given = dict(arguments)
    analyzer, smooth = given.pop("analyzer"), "smooth" if given.pop("smooth_idf") else "unsmoothed"
    logged = "log" if given.pop("sublinear_tf") else "count"
    given["tokenizer"] = "regex" if analyzer == "word" else analyzer
    given["tf"] = "binary" if given.pop("binary") else logged
    given["idf"] = smooth if given.pop("use_idf") else "none"
    return {"preset": "sklearn", **given}


def zipf_texts(seed, documents, words=300, length=20):
    """Lowercase ASCII words, so that every tool tokenizes them alike. A few texts are empty."""
    rng = random.Random(seed)
    names = ["".join(rng.choices("abcdefghij", k=rng.randint(2, 7))) for _ in range(words)]
    weights = [1 / rank for rank in range(1, words + 1)]
    return [
        " ".join(rng.choices(names, weights, k=rng.randrange(length))) for _ in range(documents)
    ]


def terms_of(model):
    return model.vocabulary_table["term"].to_pylist()


def in_process(texts, **options):
    """The terms, and the weights as a dense array."""
    model = Model.from_texts(texts, **options)
    return terms_of(model), model.transform_texts(iter(texts)).toarray()


def frame_of(spark, texts, partitions=2):
    """In order, over this many partitions, on Spark Connect too."""
    from pyspark.sql import functions as F

    text = F.get(F.array(*(F.lit(t).cast("string") for t in texts)), F.col("id").cast("int"))
    return spark.range(0, len(texts), 1, partitions).withColumn("text", text)


def dense(vectors):
    return np.array([row.features.toArray() for row in sorted(vectors.collect())])


def assert_close(actual, expected, tolerance=1e-12):
    actual, expected = (csr_matrix(matrix).toarray() for matrix in (actual, expected))
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance)
