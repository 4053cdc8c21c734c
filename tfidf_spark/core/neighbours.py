"""Exact nearest neighbours and duplicate groups, within one block of rows or between two."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components

from tfidf_spark.core.arrays import Ints, offsets_of, ranks_within
from tfidf_spark.core.formulas import Floats
from tfidf_spark.core.similarity import DECIMALS, Pairing, Pairs

Neighbours = tuple[Ints, Ints, Floats]


def reaches(scores: Floats, min_score: float) -> NDArray[np.bool_]:
    return (scores > 0) & (scores >= round(min_score, DECIMALS))


class _Best:
    """The candidates for each row's best `top`, and the floor that new ones have to reach."""

    def __init__(self, pairing: Pairing, is_right: bool, top: int, min_score: float) -> None:
        self._pairing, self._is_right, self._top, self._min_score = (
            pairing,
            is_right,
            top,
            min_score,
        )
        rows = (pairing.right if is_right else pairing.left).shape[0]
        self.floors = np.full(rows, pairing.lowered(np.float64(min_score)))
        self._pool: list[Pairs] = [(np.zeros(0, int), np.zeros(0, int), np.zeros(0, np.float32))]
        self._size, self._capacity = 0, 3 * top * rows + 100_000

    def raise_floors(self, tile: NDArray[np.float32], rows: slice) -> None:
        if tile.shape[1] >= self._top:
            last = np.partition(np.ascontiguousarray(tile), -self._top, axis=1)[:, -self._top]
            np.maximum(self.floors[rows], self._pairing.lowered(last), out=self.floors[rows])

    def add(self, i: Ints, j: Ints, scores: NDArray[np.float32]) -> None:
        kept = scores >= self.floors[i]
        self._pool.append((i[kept], j[kept], scores[kept]))
        self._size += len(self._pool[-1][0])
        if self._size > self._capacity:
            i, j, scores = self._pruned()
            if len(i) > self._capacity // 2:  # Ties, which only exact scores and ids can break.
                i, j, exact = self._cut(i, j)
                scores = exact.astype(np.float32)
            self._pool, self._size = [(i, j, scores)], len(i)

    def result(self) -> Neighbours:
        return self._cut(*self._pruned()[:2])

    def _pruned(self) -> Pairs:
        i, j, scores = map(np.concatenate, zip(*self._pool, strict=True))
        # The bits of positive floats sort as the floats do.
        keys = np.sort(i.astype(np.int64) << 32 | scores.view(np.int32))
        counts = np.bincount(i, minlength=len(self.floors))
        full = counts >= self._top
        last = keys[np.cumsum(counts)[full] - self._top].astype(np.int32).view(np.float32)
        self.floors[full] = np.maximum(self.floors[full], self._pairing.lowered(last))
        kept = scores >= self.floors[i]
        return i[kept], j[kept], scores[kept]

    def _cut(self, i: Ints, j: Ints) -> Neighbours:
        scores = self._pairing.exact(j, i) if self._is_right else self._pairing.exact(i, j)
        order = np.lexsort((j, -scores, i))
        order = order[
            (ranks_within(i[order]) < self._top) & reaches(scores[order], self._min_score)
        ]
        return i[order], j[order], scores[order]


class _Race:
    """Floors for both sides of a pairing, since each score is a candidate in both directions."""

    def __init__(self, left: _Best, right: _Best | None, top: int) -> None:
        self._left, self._right, self._top = left, right, top

    def admit(self, tile: NDArray[np.float32], rows: slice, columns: slice) -> NDArray[np.bool_]:
        admitted = self._admit(self._left, tile, rows)
        if self._right:
            admitted |= self._admit(self._right, tile.T, columns).T
        return admitted

    def _admit(self, best: _Best, tile: NDArray[np.float32], rows: slice) -> NDArray[np.bool_]:
        admitted: NDArray[np.bool_] = tile >= best.floors[rows, None]
        if np.count_nonzero(admitted) > 4 * self._top * len(tile):
            best.raise_floors(tile, rows)
            admitted = tile >= best.floors[rows, None]
        return admitted


def nearest(
    left: csr_array, right: csr_array | None, top: int, min_score: float, both_ways: bool
) -> list[Neighbours]:
    """Each left row's best `top` right rows as (row, other, score), ties going to the earlier row;
    then, if `both_ways`, each right row's. Without `right`, the left rows among themselves."""
    top = min(top, max(left.shape[0], 0 if right is None else right.shape[0]))
    pairing = Pairing(left, right, copies=top + 1)
    forward = _Best(pairing, False, top, min_score)
    backward = (
        forward if pairing.is_self else _Best(pairing, True, top, min_score) if both_ways else None
    )
    for i, j, scores in pairing.candidates(_Race(forward, backward, top), min_score):
        forward.add(i, j, scores)
        if backward:
            backward.add(j, i, scores)
    found = [_for_every_row(forward.result(), pairing.left_places, pairing.right_rows)]
    if backward and backward is not forward:
        found.append(_for_every_row(backward.result(), pairing.right_places, pairing.left_rows))
    return found


def _for_every_row(found: Neighbours, places: Ints, other_rows: Ints) -> Neighbours:
    """A row that was left out as one copy too many has the neighbours of its stand-in, for `top`
    earlier copies rank above both of them."""
    i, j, scores = found
    offsets = offsets_of(np.bincount(i, minlength=places.max(initial=0) + 1))
    rows = np.repeat(np.arange(len(places)), np.diff(offsets)[places])
    entries = offsets[places[rows]] + ranks_within(rows)
    return rows, other_rows[j[entries]], scores[entries]


class _Groups:
    """Connected groups, so that no list of pairs is ever kept."""

    def __init__(self, pairing: Pairing, min_score: float) -> None:
        self.first_right = 0 if pairing.is_self else pairing.left.shape[0]
        self.labels = np.arange(self.first_right + pairing.right.shape[0])
        self._floor = pairing.lowered(np.float64(min_score))

    def admit(self, tile: NDArray[np.float32], rows: slice, columns: slice) -> NDArray[np.bool_]:
        apart = self.labels[rows, None] != self.labels[self.first_right :][columns]
        admitted: NDArray[np.bool_] = (tile >= self._floor) & apart
        return admitted

    def link(self, i: Ints, j: Ints) -> None:
        if len(i):
            ends = (self.labels[i], self.labels[self.first_right + j])
            links = coo_array((np.ones(len(i), bool), ends), (len(self.labels),) * 2)
            self.labels = connected_components(links, directed=False)[1][self.labels]


def linked_groups(left: csr_array, right: csr_array | None, min_score: float) -> tuple[Ints, Ints]:
    """The rows that have a duplicate, numbered through `left` and on through `right`, and a label
    of each one's group."""
    pairing = Pairing(left, right, copies=2)
    groups = _Groups(pairing, min_score)
    for i, j, scores in pairing.candidates(groups, min_score):
        linked = scores * (1 - 2 * pairing.slack) > min_score
        unsure = ~linked & (scores >= pairing.lowered(np.float64(min_score)))
        linked[unsure] = reaches(pairing.exact(i[unsure], j[unsure]), min_score)
        groups.link(i[linked], j[linked])
    places = [pairing.left_places] + [groups.first_right + pairing.right_places] * (
        right is not None
    )
    labels = groups.labels[np.concatenate(places)]
    rows = np.flatnonzero(np.bincount(groups.labels)[labels] > 1)
    return rows, labels[rows]
