"""Vocabularies and rows that other tools get wrong."""

import numpy as np
import pyarrow as pa
import pytest

from tests.corpora import assert_close, in_process
from tfidf_spark import Model, TfidfError, limits
from tfidf_spark.core import blocks
from tfidf_spark.core.arrays import narrowed, offsets_of
from tfidf_spark.options import PRESETS, resolve


def test_ties_at_the_cut_go_by_term():
    assert in_process(["yew oak", "fir ash"], max_features=2)[0] == ["ash", "fir"]


def test_a_whole_number_is_a_count_and_a_decimal_a_share():
    for one in (1, "1"):
        assert in_process(["oak elm", "oak fir"], max_df=one)[0] == ["elm", "fir"]
    for everything in (1.0, "1.0"):
        assert in_process(["oak elm", "oak fir"], max_df=everything)[0] == ["elm", "fir", "oak"]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"ngram_range": (2, 2)}, "--ngram-range 2 2"),
        ({"min_df": 2}, "--min-df 2 dropped 2"),
        ({"stop_words": ["oak", "elm"]}, "--stop-words"),
        ({"vocabulary": ["oak", "yew"], "smooth_idf": False}, "'yew'"),
        ({"vocabulary": ["oak", "Oak"]}, "one term once normalized"),
    ],
)
def test_the_error_names_what_went_wrong(options, named):
    with pytest.raises(TfidfError, match=named):
        in_process(["oak", "elm"], **options)


def test_a_row_of_zero_weights_is_kept_and_empty():
    texts = ["oak elm", "oak"]
    weights = Model.from_texts(texts, preset="textbook", norm="l2").transform_texts(texts)
    assert (weights.data.tolist(), weights.indptr.tolist()) == ([1.0], [0, 1, 1])


def test_null_is_an_empty_document():
    terms, weights = in_process(["oak elm", None, "oak"])
    assert terms == ["elm", "oak"]
    assert_close(weights, [[0.795961, 0.605349], [0, 0], [0, 1]], 5e-7)


@pytest.mark.parametrize("preset", PRESETS)
def test_no_preset_caps_the_vocabulary(preset):
    letters = str.maketrans("0123456789", "abcdefghij")
    texts = [
        " ".join(f"w{row:03}{n:03}" for n in range(1000)).translate(letters) for row in range(300)
    ]
    assert Model.from_texts(texts, preset=preset).transform_texts(texts[:1]).shape == (1, 300_000)


def test_limits_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 100)
    monkeypatch.setattr(limits, "DOCUMENT_NGRAM_WORK", 200)
    monkeypatch.setattr(limits, "TERMS", 2)
    with pytest.raises(TfidfError, match="104 bytes, and the limit is 100"):
        in_process(["oak " * 26])
    with pytest.raises(TfidfError, match="narrow --ngram-range"):
        in_process(["oak " * 20], ngram_range=(1, 3))
    with pytest.raises(TfidfError, match="3 terms, and the limit is 2"):
        in_process(["oak elm fir"])


def test_blocks_are_bounded_by_their_work(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 100_000)
    batch = pa.record_batch([["x" * 1000] * 500], ["text"])
    words = [len(block) for block in blocks.gather([batch], resolve())]
    grams = [len(b) for b in blocks.gather([batch], resolve(tokenizer="char", ngram_range=(2, 5)))]
    assert sum(words) == sum(grams) == 500
    assert max(grams) * 10 < max(words) <= 100


def test_offsets_past_two_to_the_31_stay_wide():
    offsets = narrowed(offsets_of(np.full(3, 2**30, np.int32)))
    assert offsets.tolist() == [0, 2**30, 2**31, 3 * 2**30]
