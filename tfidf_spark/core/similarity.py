"""Finding the pairs of rows whose dot product may reach a floor, with bounded memory.

Scores found here are close, not exact: `Pairing.slack` bounds their relative error. Whoever takes
the pairs calls `Pairing.exact` on those that matter. Weights are never negative.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.linalg.blas import sgemm
from scipy.sparse import csr_array

from tfidf_spark.core.arrays import Ints, narrowed, offsets_of, reduce_rows, spans
from tfidf_spark.core.formulas import Floats

DECIMALS = 12
Pairs = tuple[Ints, Ints, NDArray[np.float32]]

_TILE_ROWS, _TILE_COLUMNS = 128, 8192
_DENSE_SHARE = 0.006  # A term in this share of all pairs is quicker to multiply densely.
_MOST_DENSE_TERMS = 512
_HEAD_SHARE = 0.8  # Of the threshold: what the common terms that are set aside may add up to.
_AT_ONCE = 1 << 21


class Floors(Protocol):
    def admit(self, tile: NDArray[np.float32], rows: slice, columns: slice) -> NDArray[np.bool_]:
        """Which scores of a tile are still of interest."""


def unit_rows(matrix: csr_array) -> csr_array:
    norms = np.sqrt(reduce_rows(np.add, matrix.data**2, matrix.indptr, np.float64))
    data = matrix.data / np.repeat(np.where(norms, norms, 1), np.diff(matrix.indptr))
    return csr_array((data, matrix.indices, matrix.indptr), matrix.shape)


def _where(matrix: csr_array, kept: NDArray[np.bool_], indices: Ints, width: int) -> csr_array:
    offsets = narrowed(offsets_of(kept)[matrix.indptr])
    return csr_array((matrix.data[kept], indices[kept], offsets), (matrix.shape[0], width))


def stand_ins(matrix: csr_array, copies: int) -> tuple[Ints, Ints]:
    """The rows to work with, which are the first `copies` of each set of equal rows; and for every
    row, the place among those of itself or of its last such copy."""
    entries = np.rec.fromarrays([matrix.indices, matrix.data])
    buffers = [
        None,
        pa.py_buffer(matrix.indptr.astype(np.int64) * entries.itemsize),
        pa.py_buffer(entries.tobytes()),
    ]
    as_bytes = pa.Array.from_buffers(pa.large_binary(), matrix.shape[0], buffers)
    groups = as_bytes.dictionary_encode().indices.to_numpy()
    order = np.argsort(groups, kind="stable")
    last_copy = offsets_of(np.bincount(groups))[groups[order]] + copies - 1
    stand_in = np.empty_like(order)
    stand_in[order] = order[np.minimum(np.arange(len(order)), last_copy)]
    rows, places = np.unique(stand_in, return_inverse=True)
    return rows, places


class Pairing:
    """Two sets of rows, or one set with itself, cut down to the terms that pairs can share and to
    `copies` of each distinct row. Without `right`, each pair comes once, with i < j."""

    def __init__(self, left: csr_array, right: csr_array | None, copies: int) -> None:
        self.is_self = right is None
        sides = [left] if right is None else [left, right]
        encoded = pa.array(np.concatenate([side.indices for side in sides])).dictionary_encode()
        ids = np.split(encoded.indices.to_numpy(), [left.nnz])[: len(sides)]
        counts = [np.bincount(part, minlength=len(encoded.dictionary)) for part in ids]
        shared = np.flatnonzero(counts[0] * (counts[-1] - self.is_self))
        # Terms keep their order, so that a sum comes out the same whatever else is in the block.
        shared = shared[np.argsort(encoded.dictionary.to_numpy()[shared])]
        columns = np.full(len(encoded.dictionary), -1, np.int32)
        columns[shared] = np.arange(len(shared))
        sides = [
            _where(side, (indices := columns[part]) >= 0, indices, len(shared))
            for side, part in zip(sides, ids, strict=True)
        ]
        reduced = [stand_ins(side, copies) for side in sides]
        matrices = [side[rows] for side, (rows, _) in zip(sides, reduced, strict=True)]
        self.left, self.right = matrices[0], matrices[-1]
        (self.left_rows, self.left_places), (self.right_rows, self.right_places) = (
            reduced[0],
            reduced[-1],
        )
        self.slack = float(np.diff(self.left.indptr).max(initial=0) + 8) * 2.0**-23

    def exact(self, i: Ints, j: Ints) -> Floats:
        """Dot products in double precision, rounded so that ties and thresholds are stable."""
        scores = np.empty(len(i))
        work = offsets_of(np.diff(self.left.indptr)[i] + np.diff(self.right.indptr)[j])
        for start, end in spans(work, _AT_ONCE):
            products = self.left[i[start:end]].multiply(self.right[j[start:end]]).tocsr()
            scores[start:end] = reduce_rows(np.add, products.data, products.indptr, np.float64)
        return scores.round(DECIMALS)

    def lowered(self, floors: NDArray[np.floating] | float) -> NDArray[np.float32]:
        """What a close score must reach for the exact one to have a chance against `floors`."""
        return np.maximum(floors * (1 - 2 * self.slack) - 10.0**-DECIMALS, 1e-30).astype(np.float32)

    def candidates(self, floors: Floors, min_cosine: float) -> Iterator[Pairs]:
        """`min_cosine` may be above 0 only if no row is longer than 1."""
        if not (self.left.nnz and self.right.nnz):
            return
        pairs = self.left.shape[0] * self.right.shape[0]
        shares = self._doc_freq(self.left) * self._doc_freq(self.right) / pairs
        commonest_first = np.argsort(-shares, kind="stable")
        if min_cosine:
            left = _tails(self.left, commonest_first, _HEAD_SHARE * min_cosine)
            right = (
                left
                if self.is_self
                else _tails(self.right, commonest_first, _HEAD_SHARE * min_cosine)
            )
            if self._doc_freq(left) @ self._doc_freq(right) < 0.2 * pairs:
                yield from self._through_rare_terms(left, right, (1 - _HEAD_SHARE) * min_cosine)
                return
        dense = commonest_first[: min(_MOST_DENSE_TERMS, np.count_nonzero(shares > _DENSE_SHARE))]
        yield from self._tile_by_tile(dense, floors)

    @staticmethod
    def _doc_freq(matrix: csr_array) -> Ints:
        return np.bincount(matrix.indices, minlength=matrix.shape[1])

    def _through_rare_terms(
        self, left: csr_array, right: csr_array, least: float
    ) -> Iterator[Pairs]:
        """Prefix filtering. A pair's common terms add up to no more than the longer of the two
        heads that were set aside, so its tails must make up the rest, which is `least`."""
        by_term = right.T.tocsr()
        for start, end in _spans_of_work(left, by_term):
            partial = left[start:end] @ by_term
            entries = np.flatnonzero(partial.data >= least - 1e-9)
            i, j = (
                start + np.searchsorted(partial.indptr, entries, "right") - 1,
                partial.indices[entries],
            )
            i, j = (i[i < j], j[i < j]) if self.is_self else (i, j)
            yield i, j, self.exact(i, j).astype(np.float32)

    def _tile_by_tile(self, dense: Ints, floors: Floors) -> Iterator[Pairs]:
        """Every pair, in single precision: common terms through BLAS, the others sparsely."""
        is_rare = np.ones(self.left.shape[1], bool)
        is_rare[dense] = False

        def strips(matrix: csr_array, size: int) -> Iterator[tuple[slice, Floats, csr_array]]:
            for start in range(0, matrix.shape[0], size):
                strip = matrix[start : start + size].astype(np.float32)
                rare = _where(strip, is_rare[strip.indices], strip.indices, strip.shape[1])
                yield slice(start, start + strip.shape[0]), strip[:, dense].toarray(), rare

        left_strips = list(strips(self.left, _TILE_ROWS))
        for columns, right_dense, right_rare in strips(self.right, _TILE_COLUMNS):
            by_term = right_rare.T.tocsr()
            for rows, left_dense, left_rare in left_strips:
                if self.is_self and rows.start >= columns.stop:
                    break
                tile = _dense_product(left_rare, by_term)
                if len(dense):  # Adds to the tile in place. BLAS sees each array transposed.
                    tile = sgemm(
                        1, right_dense.T, left_dense.T, 1, tile.T, trans_a=1, overwrite_c=1
                    ).T
                if self.is_self and rows.stop > columns.start:
                    tile = np.triu(tile, rows.start - columns.start + 1)
                i, j = np.divmod(np.flatnonzero(floors.admit(tile, rows, columns)), tile.shape[1])
                yield i + rows.start, j + columns.start, tile[i, j]


def _dense_product(left: csr_array, by_term: csr_array) -> NDArray[np.float32]:
    """Lays each row's posting lists end to end and lets `toarray` add them up, which is several
    times faster than SciPy's product, with its test of whether each cell has been seen."""
    tile = np.empty((left.shape[0], by_term.shape[1]), np.float32)
    for start, end in _spans_of_work(left, by_term):
        entries = slice(left.indptr[start], left.indptr[end])
        postings = by_term[left.indices[entries]]
        postings.data *= np.repeat(left.data[entries], np.diff(postings.indptr))
        offsets = postings.indptr[left.indptr[start : end + 1] - entries.start]
        rows = csr_array((postings.data, postings.indices, offsets), tile[start:end].shape)
        rows.toarray(out=tile[start:end])
    return tile


def _spans_of_work(left: csr_array, by_term: csr_array) -> Iterator[tuple[int, int]]:
    """Ranges of rows whose terms have a bounded number of postings between them."""
    postings = by_term.indptr[left.indices + 1] - by_term.indptr[left.indices]
    return spans(offsets_of(postings)[left.indptr], _AT_ONCE)


def _tails(matrix: csr_array, commonest_first: Ints, head_norm: float) -> csr_array:
    """Each row without as many of its commonest terms as have a norm of at most `head_norm`."""
    ranks = np.empty(len(commonest_first), np.int32)
    ranks[commonest_first] = np.arange(len(ranks))
    ranked = csr_array((matrix.data.copy(), ranks[matrix.indices], matrix.indptr), matrix.shape)
    ranked.sort_indices()
    squares = np.cumsum(ranked.data**2)
    squares -= np.repeat(np.append(0, squares)[ranked.indptr[:-1]], np.diff(ranked.indptr))
    return _where(ranked, squares > head_norm**2 - 1e-7, ranked.indices, ranked.shape[1])
