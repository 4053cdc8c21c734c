"""From counts to normalized weights."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from scipy.sparse import csr_array, csr_matrix

from tfidf_spark.core.arrays import Ints, narrowed, offsets_of, reduce_rows, spans
from tfidf_spark.core.formulas import IDF, LOGS, NORMS, TF, Floats
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import Options

_WEIGHTS_AT_ONCE = 1 << 17


@dataclass(frozen=True)
class Statistics:
    """What the formulas need to know of the fitted corpus as a whole."""

    documents: int
    tokens: int
    terms: int

    @property
    def average_length(self) -> float:
        return self.tokens / self.documents if self.tokens else 1.0


@dataclass(frozen=True)
class Lookup:
    """The vocabulary's entries for a list of terms. `index` is -1 for an unknown term."""

    index: Ints
    idf: Floats
    term_count: Ints | None = None

    def take(self, places: Ints) -> Lookup:
        places = places.astype(np.intp, copy=False)
        term_count = None if self.term_count is None else self.term_count.take(places)
        return Lookup(self.index.take(places), self.idf.take(places), term_count)


@dataclass(frozen=True)
class Vectors:
    """Sparse rows with sorted indices and no stored zeros, and each document's token counts."""

    offsets: Ints
    indices: Ints
    values: Floats
    tokens: Ints
    unknown_tokens: int

    def to_matrix(self, terms: int) -> csr_matrix:
        shape = (len(self.offsets) - 1, terms)
        return csr_matrix((self.values, self.indices, narrowed(self.offsets)), shape)


def compute_idf(terms: pa.Array, doc_freq: Ints, documents: int, options: Options) -> Floats:
    symbols = {
        "N": lambda: documents,
        "df": lambda: doc_freq,
        "log": lambda: LOGS[options.log_base],
    }
    with np.errstate(divide="ignore", invalid="ignore"):
        idf: Floats = np.full(len(doc_freq), IDF[options.idf](symbols), np.float64)
    if not np.isfinite(idf).all():
        term = terms[int(np.argmin(np.isfinite(idf)))].as_py()
        raise TfidfError(
            f"no document holds the --vocabulary term {term!r}, so its {options.idf} idf is "
            "infinite. Remove the term, or use --idf smooth."
        )
    return idf


@dataclass(frozen=True)
class Weigher:
    options: Options
    statistics: Statistics

    def weigh_block(self, counts: csr_array, lookup: Lookup) -> Iterator[Vectors]:
        """The vectors of a terms-by-documents block, in document order, some rows at a time."""
        # With terms in column order, transposing leaves each document's indices sorted for free.
        order = np.argsort(lookup.index)
        rows, lookup = counts[order].T.tocsr(), lookup.take(order)
        if "cf" not in TF[self.options.tf].symbols:
            lookup = Lookup(lookup.index, lookup.idf)
        for start, end in spans(rows.indptr, _WEIGHTS_AT_ONCE):
            entries = slice(rows.indptr[start], rows.indptr[end])
            offsets = rows.indptr[start : end + 1] - rows.indptr[start]
            yield self.weigh(offsets, rows.data[entries], lookup.take(rows.indices[entries]))

    def weigh(self, offsets: Ints, counts: Ints, entries: Lookup) -> Vectors:
        """`counts` and `entries` run through each document's terms, unknown ones included."""
        tokens = reduce_rows(np.add, counts, offsets, np.int64)
        # Whatever idf was fitted, options that ask for none get none.
        idf = entries.index >= 0 if self.options.idf == "none" else entries.idf
        weights = self.tf(offsets, counts, tokens, entries) * idf
        indices, unknown_tokens = entries.index, 0
        if not weights.all():  # The idf of an unknown term is 0 here.
            unknown_tokens = int(counts[indices < 0].sum())
            stored = weights != 0
            offsets, indices, weights = (
                offsets_of(stored)[offsets],
                indices[stored],
                weights[stored],
            )
        divisors = self.divisors(offsets, weights)
        if isinstance(divisors, np.ndarray):
            weights /= divisors.repeat(offsets[1:] - offsets[:-1])
        return Vectors(offsets, indices, weights, tokens, unknown_tokens)

    def tf(self, offsets: Ints, counts: Ints, tokens: Ints, entries: Lookup) -> Floats:
        options, statistics = self.options, self.statistics
        symbols: dict[str, Callable[[], Any]] = {
            "c": lambda: counts.astype(np.float64),
            "L": lambda: tokens.repeat(np.diff(offsets)),
            "max_c": lambda: reduce_rows(np.maximum, counts, offsets, int).repeat(np.diff(offsets)),
            "cf": lambda: entries.term_count,
            "V": lambda: statistics.terms,
            "avgL": lambda: statistics.average_length,
            "k1": lambda: options.k1,
            "b": lambda: options.b,
            "log": lambda: LOGS[options.log_base],
        }
        tf: Floats = TF[options.tf](symbols)
        return tf

    def divisors(self, offsets: Ints, weights: Floats) -> Floats | float:
        def sum_rows(values: Floats) -> Floats:
            return reduce_rows(np.add, values, offsets, np.float64)

        divisors: Floats = NORMS[self.options.norm]({"w": lambda: weights, "sum": lambda: sum_rows})
        return divisors
