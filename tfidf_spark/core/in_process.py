"""The job's steps without Spark, for corpora that fit in one process."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_matrix, vstack

from tfidf_spark.core import pruning
from tfidf_spark.core.arrays import STRING, Ints, offsets_of, python_strings, strings
from tfidf_spark.core.blocks import gather
from tfidf_spark.core.counting import Counts, count_terms
from tfidf_spark.core.sequences import Sequences
from tfidf_spark.core.weighing import Lookup, Statistics, Weigher, compute_idf
from tfidf_spark.errors import TfidfError
from tfidf_spark.options import Options
from tfidf_spark.text.analyzer import Analyzer, Document

VOCABULARY_SCHEMA = pa.schema(
    {
        "term": pa.string(),
        "index": pa.int32(),
        "doc_freq": pa.int64(),
        "term_count": pa.int64(),
        "idf": pa.float64(),
    }
)
_FEW_CHARACTERS = 4000  # Below this, setting up a block costs more than it saves.


@dataclass(frozen=True)
class Fit:
    """`columns[b][t]` is the column of block b's term t, or -1."""

    vocabulary: pa.Table
    statistics: Statistics
    dropped: list[pruning.Dropped]
    columns: list[Ints]


def count_blocks(documents: Iterable[Document], analyzer: Analyzer) -> Iterator[Counts]:
    for block in gather(_batches(documents), analyzer.options):
        yield count_terms(block.column(0), analyzer)


def _batches(documents: Iterable[Document]) -> Iterator[pa.RecordBatch]:
    remaining, are_texts = iter(documents), None
    while batch := list(islice(remaining, 2000)):
        if are_texts is None:
            first = next((document for document in batch if document is not None), "")
            are_texts = isinstance(first, str)
        try:
            column = strings(cast(list[str], batch)) if are_texts else _token_lists(batch)
        except TypeError as error:
            raise TfidfError(
                f"documents must all be strings, or all be lists of strings: {error}."
            ) from None
        yield pa.record_batch([column], ["document"])


def _token_lists(documents: list[Document]) -> pa.Array:
    if any(isinstance(document, str) for document in documents):
        raise TypeError("found a string among lists")
    lists = [() if document is None else document for document in documents]
    tokens = strings(list(chain.from_iterable(lists)))
    return pa.LargeListArray.from_arrays(offsets_of(list(map(len, lists))), tokens)


def fit_vocabulary(blocks: Sequence[Counts], options: Options) -> Fit:
    firsts = offsets_of([block.matrix.shape[1] for block in blocks])
    documents = int(firsts[-1])
    pruning.refuse_no_documents(documents)
    counted, places = _count_across_blocks(blocks, firsts, options)
    tokens = int(counted["term_count"].to_numpy().sum())
    kept, dropped = (_fix if options.vocabulary else _prune)(counted, options, documents)
    pruning.check_size(len(kept), dropped, options, documents)

    index = np.arange(len(kept), dtype=np.int32)
    idf = compute_idf(kept["term"], kept["doc_freq"].to_numpy(), documents, options)
    vocabulary = pa.table([kept["term"], index, kept["doc_freq"], kept["term_count"], idf],
                          VOCABULARY_SCHEMA.names)  # fmt: skip
    columns = np.full(len(counted) + 1, -1, np.int32)
    columns[kept["place"].to_numpy()] = index
    statistics = Statistics(documents, tokens, len(kept))
    return Fit(vocabulary, statistics, dropped, [columns[block] for block in places])


def _count_across_blocks(
    blocks: Sequence[Counts], firsts: Ints, options: Options
) -> tuple[pa.Table, list[Ints]]:
    """One row per distinct term, and each block's terms as places in that table."""
    merged = Sequences.of(
        pa.chunked_array([block.terms for block in blocks], STRING),
        offsets_of([len(block.terms) for block in blocks]),
    )
    places = np.split(merged.ids, merged.offsets[1:-1])
    doc_freq, term_count, first_document, first_place = np.zeros((4, len(merged.items)), np.int64)
    for block, at, first in reversed(list(zip(blocks, places, firsts, strict=False))):
        doc_freq[at] += block.doc_freq
        term_count[at] += block.term_count
        if options.order == "first-seen":
            first_document[at], first_place[at] = first + block.first_document, np.arange(len(at))
    columns = {
        "term": merged.items,
        "doc_freq": doc_freq,
        "term_count": term_count,
        "first_document": first_document,
        "first_place": first_place,
        "place": np.arange(len(doc_freq)),
    }
    return pa.table(columns), places


def _prune(
    terms: pa.Table, options: Options, documents: int
) -> tuple[pa.Table, list[pruning.Dropped]]:
    terms, dropped = pruning.apply_rules(terms, pruning.frequency_rules(options, documents))
    if (most := options.max_features) and len(terms) > most:
        ranked = terms.sort_by(pruning.max_features_order(options))
        terms, dropped = ranked[:most], dropped + pruning.describe("max_features", ranked[most:])
    return terms.sort_by(pruning.ORDERS[options.order]), dropped


def _fix(terms: pa.Table, options: Options, _: int) -> tuple[pa.Table, list[pruning.Dropped]]:
    fixed = strings(pruning.fixed_terms(options))
    found = terms.take(pc.index_in(fixed, terms["term"]))
    counts = {name: found[name].fill_null(0) for name in ("doc_freq", "term_count")}
    kept = pa.table({"term": fixed, **counts, "place": found["place"].fill_null(-1)})
    unlisted = terms.filter(pc.invert(pc.is_in(terms["term"], fixed)))
    return kept, pruning.describe("vocabulary", unlisted)


def lookup_of(vocabulary: pa.Table) -> Lookup:
    """The rows of `vocabulary`, and then the entry of an unknown term, at place -1."""
    return Lookup(
        np.append(vocabulary["index"].to_numpy(), np.int32(-1)),
        np.append(vocabulary["idf"].to_numpy(), 0.0),
        np.append(vocabulary["term_count"].to_numpy(), 0),
    )


def weigh_blocks(
    blocks: Iterable[tuple[Counts, Ints]], look_up: Callable[[Ints], Lookup], weigher: Weigher
) -> csr_matrix:
    """Each block comes with its terms' places, which `look_up` turns into entries."""
    terms = weigher.statistics.terms
    parts = [
        vectors.to_matrix(terms)
        for counts, places in blocks
        for vectors in weigher.weigh_block(counts.matrix, look_up(places))
    ]
    return vstack(parts, format="csr") if parts else csr_matrix((0, terms))


@dataclass(frozen=True)
class Vectorizer:
    """Applies a fitted vocabulary. `look_up` takes terms' `places`, and -1 for an unknown one."""

    analyzer: Analyzer
    weigher: Weigher
    places: Mapping[str, int]
    look_up: Callable[[Ints], Lookup]

    def transform(self, documents: Iterable[Document]) -> csr_matrix:
        if isinstance(documents, list | tuple) and _are_few(documents):
            return self._transform_few(documents)
        return self.weigh(count_blocks(documents, self.analyzer))

    def weigh(self, blocks: Iterable[Counts]) -> csr_matrix:
        placed = ((block, self._find(python_strings(block.terms))) for block in blocks)
        return weigh_blocks(placed, self.look_up, self.weigher)

    def _find(self, terms: Sequence[str]) -> Ints:
        return np.fromiter(map(self.places.get, terms, repeat(-1)), np.int64, len(terms))

    def _transform_few(self, documents: Sequence[Document]) -> csr_matrix:
        rows = [
            sorted((self.places.get(term, -1), count) for term, count in Counter(terms).items())
            for terms in map(self.analyzer.terms, documents)
        ]
        places, counts = np.array([pair for row in rows for pair in row], int).reshape(-1, 2).T
        offsets = offsets_of(list(map(len, rows)))
        vectors = self.weigher.weigh(offsets, counts, self.look_up(places))
        return vectors.to_matrix(self.weigher.statistics.terms)


def _are_few(documents: Sequence[Document]) -> bool:
    if len(documents) > 100 or not all(isinstance(document, str) for document in documents):
        return False
    return len("".join(cast(list[str], documents))) < _FEW_CHARACTERS
