"""Cutting a block of texts at ASCII separators, so that the tokenizer sees each chunk only once."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfidf_spark.core.arrays import (
    Ints,
    offsets_of,
    python_strings,
    reduce_rows,
    spans,
    string_buffers,
    strings,
    strings_from_buffers,
    whole_array,
)
from tfidf_spark.core.sequences import Sequences
from tfidf_spark.text.patterns import Chunking

_SPACE = ord(" ")
_SLICE_BYTES = 1 << 19  # Every pass over a slice stays in the processor's cache.
_SPACES = np.frombuffer(b" " * 8, "<u8")[0]
# By a chunk's length, the bits of an 8-byte word that it fills. Longer chunks get none.
_MASKS = np.array([2 ** (8 * length) - 1 for length in range(9)] + [0], np.uint64)


def cut_into_chunks(texts: pa.Array, chunking: Chunking, lowercase: bool) -> Sequences:
    """Each text's chunks, with ASCII letters lowercased if asked.

    Hashing an integer is several times faster than hashing a string, so a chunk of up to eight
    bytes, as most are, is read as one 64-bit number. The empty string may be an item of no row.
    """
    table = bytes(_SPACE if chr(byte) in chunking.separators else byte for byte in range(256))
    table = table.lower() if lowercase else table
    offsets, data = string_buffers(texts)
    slices = [
        _cut_slice(data[offsets[a] : offsets[b]], offsets[a : b + 1] - offsets[a], table)
        for a, b in spans(offsets, _SLICE_BYTES)
    ]
    keys, long_chunks, is_long, lengths = zip(*slices, strict=True)
    short = whole_array(pa.chunked_array(keys).dictionary_encode())
    long = whole_array(pa.chunked_array(long_chunks).dictionary_encode())
    ids = short.indices.to_numpy(zero_copy_only=False, writable=True)
    starts = offsets_of(list(map(len, keys)))
    where_long = np.concatenate([at + start for at, start in zip(is_long, starts, strict=False)])
    ids[where_long] = long.indices.to_numpy() + len(short.dictionary)
    padded = (short.dictionary.to_numpy() ^ _SPACES).astype("<u8")
    spelled = pc.ascii_rtrim(strings_from_buffers(8 * np.arange(len(padded) + 1), padded), " ")
    items = pa.concat_arrays([spelled, long.dictionary])
    return Sequences(items, ids, offsets_of(np.concatenate(lengths)))


def _cut_slice(data: Ints, offsets: Ints, table: bytes) -> tuple[pa.Array, pa.Array, Ints, Ints]:
    """The key of each chunk, the long chunks, where those stand, and each text's chunk count."""
    # A space goes before each text, and eight after the last so that any chunk starts a word.
    spaced = np.insert(data, np.append(offsets[:-1], [len(data)] * 8), _SPACE)
    translated = spaced.tobytes().translate(table)
    in_chunk = np.frombuffer(translated, np.uint8) != _SPACE
    edges = np.flatnonzero(in_chunk[1:] != in_chunk[:-1])
    edges += 1
    starts = np.ascontiguousarray(edges[::2])
    lengths = edges[1::2] - starts
    keys = np.ndarray(len(translated) - 7, "<u8", translated, strides=(1,))[starts]
    keys ^= _SPACES  # No chunk holds a space, so no byte of one is now zero, as the padding is.
    keys &= _MASKS.take(lengths, mode="clip")
    is_long = np.flatnonzero(lengths > 8)
    long_chunks = strings_from_buffers(np.append(0, edges), translated).take(2 * is_long + 1)
    firsts = np.searchsorted(starts, offsets + np.arange(len(offsets)))
    return pa.array(keys), long_chunks, is_long, np.diff(firsts)


def tokenize_chunks(
    chunks: pa.Array, chunking: Chunking, tokenize: Callable[[str], list[str]]
) -> Sequences:
    """The tokens of each chunk. Plain chunks are their own token, and never become Python's."""
    offsets, data = string_buffers(chunks)
    is_odd = np.array([chr(byte) not in chunking.plain for byte in range(256)])
    has_odd = reduce_rows(np.logical_or, is_odd[data], offsets, bool)
    is_plain = ~has_odd & (np.diff(offsets) >= chunking.shortest)
    others = Sequences.from_lists(map(tokenize, python_strings(chunks.filter(has_odd))))
    plain = chunks.filter(is_plain)
    # Looking the many plain chunks up among the few other tokens spares hashing them all again.
    ids_of_plain = pc.index_in(plain, others.items).fill_null(-1).to_numpy().copy()
    is_new = ids_of_plain < 0
    ids_of_plain[is_new] = len(others.items) + np.arange(np.count_nonzero(is_new))
    lengths = is_plain.astype(np.int64)
    lengths[has_odd] = np.diff(others.offsets)
    from_plain = np.repeat(is_plain, lengths)
    ids = np.empty(len(from_plain), np.int32)
    ids[from_plain], ids[~from_plain] = ids_of_plain, others.ids
    items = pa.concat_arrays([others.items, plain.filter(is_new)])
    return Sequences(items, ids, offsets_of(lengths))


def lowercase_sigmas(texts: pa.Array) -> pa.Array:
    """Σ is the one letter whose lowercase depends on its neighbours, even across punctuation, so
    the texts that hold it are lowercased whole."""
    offsets, data = string_buffers(texts)
    first, second = "Σ".encode()
    leads = np.flatnonzero(data == first)
    has_sigma = np.zeros(len(texts), bool)
    has_sigma[np.searchsorted(offsets, leads[data[leads + 1] == second], "right") - 1] = True
    if not has_sigma.any():
        return texts
    lowered = strings([text.lower() for text in python_strings(texts.filter(has_sigma))])
    return pc.replace_with_mask(texts, has_sigma, lowered)
