"""Cutting a block of texts at ASCII separators, so that the tokenizer sees each chunk only once."""

from __future__ import annotations

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tfidf_spark.core.arrays import (
    STRING,
    Ints,
    offsets_of,
    python_strings,
    reduce_rows,
    string_buffers,
    strings,
    strings_from_buffers,
    whole_array,
)
from tfidf_spark.core.sequences import Sequences
from tfidf_spark.text.patterns import Chunking

_SPACE = ord(" ")
_SIGMA = "Σ".encode()
_PADDING = strings(["", " " * 7])
_ONE_SPACE = pa.scalar(" ", STRING)
_SPACES = np.frombuffer(b" " * 8, "<u8")[0]
# By a chunk's length, the bits of an 8-byte word that it fills. Longer chunks get none.
_MASKS = np.array([2 ** (8 * length) - 1 for length in range(9)] + [0], np.uint64)


def cut_into_chunks(
    texts: Iterable[pa.Array], chunking: Chunking, lowercase: bool, sigma_in_context: bool
) -> Sequences:
    """Each text's chunks, with ASCII letters lowercased if asked. `texts` come in small slices.

    Hashing an integer is several times faster than hashing a string, so a chunk of up to eight
    bytes, as most are, is read as one 64-bit number. The empty string may be an item of no row.
    """
    table = bytes(_SPACE if chr(byte) in chunking.separators else byte for byte in range(256))
    table = table.lower() if lowercase else table
    slices = [_cut_slice(part, table, lowercase and sigma_in_context) for part in texts]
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


def _cut_slice(
    texts: pa.Array, table: bytes, lower_sigmas: bool
) -> tuple[pa.Array, pa.Array, Ints, Ints]:
    """The key of each chunk, the long chunks, where those stand, and each text's chunk count."""
    # A space goes before each text, and eight after the last so that any chunk starts a word.
    padded = pa.concat_arrays([_PADDING[:1], texts, _PADDING[1:]])
    joined = pc.binary_join(pa.LargeListArray.from_arrays([0, len(padded)], padded), _ONE_SPACE)
    spaced = joined[0].as_buffer().to_pybytes()
    if lower_sigmas and _SIGMA[0] in spaced and _SIGMA in spaced:
        # The one letter whose lowercase depends on its neighbours, even across punctuation.
        lowered = [text.lower() if "Σ" in text else text for text in python_strings(texts)]
        return _cut_slice(strings(lowered), table, lower_sigmas=False)
    offsets, _ = string_buffers(texts)
    translated = spaced.translate(table)
    in_chunk = np.frombuffer(translated, np.uint8) != _SPACE
    edges = np.flatnonzero(in_chunk[1:] != in_chunk[:-1])
    edges += 1
    starts = np.ascontiguousarray(edges[::2])
    lengths = edges[1::2] - starts
    keys = np.ndarray(len(translated) - 7, "<u8", translated, strides=(1,))[starts]
    keys ^= _SPACES  # No chunk holds a space, so no byte of one is now zero, as the padding is.
    keys &= _MASKS.take(lengths, mode="clip")
    is_long = np.flatnonzero(lengths > 8)
    long_chunks = strings_from_buffers(edges if len(edges) else offsets[:1], translated).take(
        2 * is_long
    )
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
