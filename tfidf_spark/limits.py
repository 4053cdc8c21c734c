"""Sizes past which work is refused rather than attempted."""

DOCUMENT_BYTES = 256 * 2**20
"""One document's text, as UTF-8."""

DOCUMENT_NGRAM_WORK = 512 * 2**20
"""One document's bytes times the number of n-gram lengths asked for."""

LONGEST_NGRAM = 32

TERMS = 2**31 - 1
"""Spark's vectors index their columns with 32-bit integers."""

COMPARED_BYTES = 20 * 2**20
"""The file given to `tfidf compare`, which fits it once for each setting that differs."""
