"""From a block of documents to its terms and their counts: `Analyzer.terms`, in bulk."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array, vstack

from tfidf_spark.core.arrays import (
    STRING,
    Ints,
    offsets_of,
    python_strings,
    reduce_rows,
    spans,
    string_buffers,
    whole_array,
)
from tfidf_spark.core.chunks import cut_into_chunks, tokenize_chunks
from tfidf_spark.core.sequences import Sequences
from tfidf_spark.text.analyzer import Analyzer

_SLICE_BYTES = 1 << 18  # Every pass over a slice stays in the processor's cache.


@dataclass(frozen=True)
class Counts:
    """`matrix[t, d]` is how often `terms[t]` occurs in document d. No term is listed twice."""

    terms: pa.Array
    matrix: csr_array

    @classmethod
    def of(cls, sequences: Sequences) -> Counts:
        matrix = sequences.occurrences()
        matrix.sum_duplicates()
        return cls(sequences.items, matrix)

    @classmethod
    def stacked(cls, parts: Iterable[Sequences]) -> Counts:
        """The counts of several kinds of term in the same rows."""
        counted = [cls.of(part) for part in parts]
        if len(counted) == 1:
            return counted[0]
        terms = pa.concat_arrays([part.terms for part in counted])
        return cls(terms, vstack([part.matrix for part in counted], format="csr"))

    @cached_property
    def doc_freq(self) -> Ints:
        return np.asarray(np.diff(self.matrix.indptr), np.int64)

    @cached_property
    def term_count(self) -> Ints:
        return reduce_rows(np.add, self.matrix.data, self.matrix.indptr, np.int64)

    @cached_property
    def first_document(self) -> Ints:
        return reduce_rows(np.minimum, self.matrix.indices, self.matrix.indptr, np.int64)

    def through(self, rows: Sequences) -> Counts:
        """These are counts in distinct chunks, and `rows` are made of those chunks."""
        return Counts(self.terms, self.matrix @ rows.occurrences())


def count_terms(documents: pa.ChunkedArray, analyzer: Analyzer) -> Counts:
    """Count a block of texts, or of lists of ready tokens. For the `first-seen` order, terms that
    first occur in the same document are listed in the order in which they do."""
    options = analyzer.options
    in_order = options.order == "first-seen"
    if options.cuts_characters and (in_order or not _is_text(documents)):
        return Counts.of(Sequences.from_lists(map(analyzer.terms, documents.to_pylist())))
    if options.tokenizer == "char":
        runs = [analyzer.tokens(text)[0] for text in _each_text(documents)]
        return Counts.stacked(Sequences.of_characters(runs).ngrams(*options.ngram_range, ""))
    chunks, tokens = _tokenize(documents, analyzer)
    if analyzer.stop_words:
        tokens = tokens.without(analyzer.stop_words)
    if options.stemmer:
        tokens = tokens.renamed(analyzer.stem(python_strings(tokens.items)))
    if options.tokenizer == "char_wb" or (options.ngram_range == (1, 1) and not in_order):
        counts = Counts.of(tokens)
        if options.tokenizer == "char_wb":
            counts = _count_inside_words(tokens.items, *options.ngram_range).through(tokens)
        return counts.through(chunks) if chunks else counts
    tokens = chunks.substitute(tokens) if chunks else tokens
    return _count_word_ngrams(tokens.in_order_seen() if in_order else tokens, *options.ngram_range)


def _is_text(documents: pa.ChunkedArray) -> bool:
    return not pa.types.is_nested(documents.type)


def _slices(documents: pa.ChunkedArray) -> Iterator[pa.Array]:
    for chunk in documents.chunks:
        texts = chunk.cast(STRING).fill_null("")
        yield from (texts[a:b] for a, b in spans(string_buffers(texts)[0], _SLICE_BYTES))


def _each_text(documents: pa.ChunkedArray) -> Iterator[str]:
    return chain.from_iterable(map(python_strings, _slices(documents)))


def _tokenize(documents: pa.ChunkedArray, analyzer: Analyzer) -> tuple[Sequences | None, Sequences]:
    """The documents' chunks and those chunks' tokens; or no chunks, and the documents' tokens."""
    if not _is_text(documents):
        return None, Sequences.from_arrow(whole_array(documents))
    if analyzer.chunking is None:
        return None, Sequences.from_lists(map(analyzer.tokens, _each_text(documents)))
    lowercase, is_words = analyzer.options.lowercase, analyzer.options.tokenizer == "words"
    chunks = cut_into_chunks(_slices(documents), analyzer.chunking, lowercase, not is_words)
    return chunks, tokenize_chunks(chunks.items, analyzer.chunking, analyzer.tokens)


def _count_word_ngrams(tokens: Sequences, least: int, most: int) -> Counts:
    counts = Counts.stacked(tokens.ngrams(least, most, " "))
    if most > 1 and pc.any(pc.match_substring(tokens.items, " ")).as_py():
        # "a b" + "c" and "a" + "b c" are spelled alike, and so are one term.
        spellings = Sequences.of(counts.terms, np.arange(len(counts.terms) + 1))
        return Counts(spellings.items, spellings.occurrences() @ counts.matrix)
    return counts


def _count_inside_words(words: pa.Array, least: int, most: int) -> Counts:
    """The character n-grams of each padded word. One too short for any is a term as it stands."""
    space = pa.scalar(" ", STRING)
    padded = pc.binary_join_element_wise(space, words, space, pa.scalar("", STRING))
    characters = Sequences.of_characters(python_strings(padded))
    is_short = np.diff(characters.offsets) < least
    short = Sequences.of(padded.filter(is_short), offsets_of(is_short))
    return Counts.stacked([short, *characters.ngrams(least, most, "")])
