import bm25s
import numpy as np
import pytest
from gensim.corpora import Dictionary
from gensim.models import TfidfModel
from gensim.utils import simple_preprocess

from tests import corpora
from tests.corpora import assert_close, in_process

TEXTS = [text for text in corpora.zipf_texts(2, 120) if text]


def gensim_weights(texts, terms, **arguments):
    tokens = [simple_preprocess(text) for text in texts]
    dictionary = Dictionary(tokens)
    assert sorted(dictionary.token2id) == terms
    bags = [dictionary.doc2bow(document) for document in tokens]
    model, weights = TfidfModel(bags, **arguments), np.zeros((len(texts), len(terms)))
    for row, bag in enumerate(bags):
        for token, weight in model[bag]:
            weights[row, terms.index(dictionary[token])] = weight
    return weights


def test_gensim_default():
    odd = [
        "_hidden x12yz under_score Ünïcode ΟΔΟΣ",
        "a " + "b" * 15 + " " + "c" * 16,
        "9_no 北京",
        "",
    ]
    terms, weights = in_process(TEXTS + odd, preset="gensim")
    assert_close(weights, gensim_weights(TEXTS + odd, terms))


@pytest.mark.parametrize("triple", [t + i + n for t in "ntlab" for i in "nxftp" for n in "nc"])
def test_gensim_smart(triple):
    terms, weights = in_process(TEXTS, preset="gensim", smart=triple)
    assert_close(weights, gensim_weights(TEXTS, terms, smartirs=triple))


def test_bm25s():
    texts = corpora.zipf_texts(3, 120)
    terms, weights = in_process(texts, preset="bm25")
    index = bm25s.BM25(method="lucene")
    index.index([text.split() for text in texts], show_progress=False)
    assert_close(weights, np.array([index.get_scores([term]) for term in terms]).T, 1e-6)
