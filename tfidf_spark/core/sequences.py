"""Rows of tokens held as integers, and the n-grams and counts that follow from them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array

from tfidf_spark.core.arrays import (
    STRING,
    Ints,
    narrowed,
    offsets_of,
    strings,
    whole_array,
)

_STRINGS_AT_ONCE = 1 << 16


@dataclass(frozen=True)
class Sequences:
    """Row r is `items[ids[offsets[r]:offsets[r + 1]]]`. The items are distinct strings."""

    items: pa.Array
    ids: Ints
    offsets: Ints

    @classmethod
    def of(cls, tokens: pa.Array | pa.ChunkedArray, offsets: Ints) -> Sequences:
        encoded = whole_array(tokens.dictionary_encode())
        return cls(encoded.dictionary, encoded.indices.to_numpy(), offsets)

    @classmethod
    def from_lists(cls, rows: Iterable[list[str]]) -> Sequences:
        """Few Python strings are alive at a time, however many rows there are."""
        lengths: list[int] = []
        converted, pending = [], []
        for row in rows:
            lengths.append(len(row))
            pending += row
            if len(pending) > _STRINGS_AT_ONCE:
                converted.append(strings(pending))
                pending = []
        return cls.of(pa.chunked_array([*converted, strings(pending)]), offsets_of(lengths))

    @classmethod
    def from_arrow(cls, lists: pa.Array) -> Sequences:
        """A null row is empty, and a null token is left out."""
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        tokens = lists.flatten().cast(STRING)
        before = offsets_of(tokens.is_valid().to_numpy(zero_copy_only=False))
        return cls.of(tokens.drop_null(), before[offsets_of(lengths)])

    @classmethod
    def of_characters(cls, texts: list[str]) -> Sequences:
        points = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.int32)
        encoded = pa.array(points).dictionary_encode()
        characters = strings(list(map(chr, encoded.dictionary.to_pylist())))
        return cls(characters, encoded.indices.to_numpy(), offsets_of(list(map(len, texts))))

    @property
    def rows(self) -> int:
        return len(self.offsets) - 1

    def substitute(self, expansions: Sequences) -> Sequences:
        """Each item i replaced by row i of `expansions`."""
        lists = pa.LargeListArray.from_arrays(expansions.offsets, expansions.ids).take(self.ids)
        offsets = lists.offsets.to_numpy()[self.offsets]
        return Sequences(expansions.items, lists.values.to_numpy(), offsets)

    def without(self, words: frozenset[str]) -> Sequences:
        wanted = pc.invert(pc.is_in(self.items, strings(list(words))))
        is_wanted = wanted.to_numpy(zero_copy_only=False)
        kept = is_wanted[self.ids]
        ids = (np.cumsum(is_wanted, dtype=np.int32) - 1)[self.ids[kept]]
        return Sequences(self.items.filter(wanted), ids, offsets_of(kept)[self.offsets])

    def renamed(self, names: list[str]) -> Sequences:
        """Item i becomes `names[i]`; items that get the same name become one."""
        encoded = strings(names).dictionary_encode()
        return Sequences(encoded.dictionary, encoded.indices.to_numpy()[self.ids], self.offsets)

    def in_order_seen(self) -> Sequences:
        encoded = pa.array(self.ids).dictionary_encode()
        items = self.items.take(encoded.dictionary)
        return Sequences(items, encoded.indices.to_numpy(), self.offsets)

    def ngrams(self, least: int, most: int, joiner: str) -> Iterator[Sequences]:
        """The n-grams of each length in turn. An n-gram is numbered by the pair of its first n - 1
        items and its last one, so only the distinct ones are ever spelled out."""
        grams, last = self, self.ids
        for n in range(1, most + 1):
            if n > 1:
                lengths = np.diff(grams.offsets)
                has_next, has_previous = np.ones((2, len(last)), bool)
                has_next[grams.offsets[1:][lengths > 0] - 1] = False
                has_previous[grams.offsets[:-1][lengths > 0]] = False
                last = last[has_previous]
                grams = self._extend(grams, has_next, last, np.maximum(lengths - 1, 0), joiner)
            if n >= least:
                yield grams

    def _extend(
        self, grams: Sequences, has_next: Ints, last: Ints, lengths: Ints, joiner: str
    ) -> Sequences:
        pairs = np.multiply(grams.ids[has_next], len(self.items), dtype=np.int64)
        pairs += last
        encoded = pa.array(pairs).dictionary_encode()
        heads, tails = np.divmod(encoded.dictionary.to_numpy(), max(len(self.items), 1))
        spelled = pc.binary_join_element_wise(
            grams.items.take(heads), self.items.take(tails), pa.scalar(joiner, STRING)
        )
        return Sequences(spelled, encoded.indices.to_numpy(), offsets_of(lengths))

    def occurrences(self) -> csr_array:
        """Items by rows, with a separate 1 for each occurrence: not yet summed."""
        ones = np.ones(len(self.ids), np.int32)
        shape = (self.rows, len(self.items))
        return csr_array((ones, self.ids, narrowed(self.offsets)), shape).T.tocsr()
