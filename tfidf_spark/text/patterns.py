"""What can be proved about a token pattern, so that it need not run on every byte of a corpus."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from re import _compiler, _parser  # type: ignore[attr-defined]
from typing import Any

ASCII = frozenset(map(chr, range(128)))
ASCII_WORD = frozenset(character for character in ASCII if re.match(r"\w", character))
_WORD_BOUNDARY = (_parser.AT, _parser.AT_BOUNDARY)
_ONE_CHARACTER = (_parser.LITERAL, _parser.NOT_LITERAL, _parser.IN, _parser.ANY)


@dataclass(frozen=True)
class Chunking:
    """A tokenizer's promise that it finds the same tokens in a text's chunks as in the text.

    Chunks are what lies between `separators`: ASCII characters, the space among them. A chunk of
    at least `shortest` characters, all of them `plain`, is exactly one token.
    """

    separators: frozenset[str]
    plain: frozenset[str] = frozenset()
    shortest: int = 1


@lru_cache
def chunking_of(pattern: str) -> Chunking | None:
    """None if the pattern has to see whole documents.

    A non-word character that no part of the pattern can consume, lookarounds included, stops a
    match just as the end of the text does, and looks the same to \\b. Other anchors tell the two
    apart, and a pattern that matches the empty string also matches between separators.
    """
    tree = _parser.parse(pattern)
    leaves = list(_leaves(tree))
    if tree.getwidth()[0] == 0 or any(op not in _ONE_CHARACTER for op, _ in leaves):
        return None
    # A group may change the flags, so a character counts if it matches under either of these.
    either = (re.UNICODE | re.DOTALL, re.ASCII | re.DOTALL)
    consumable = [_matches(leaf, flags) for leaf in leaves for flags in either]
    separators = (ASCII - ASCII_WORD).difference(*consumable)
    return Chunking(separators, *_plain_run(tree)) if " " in separators else None


def _leaves(tree: Any) -> Iterator[Any]:
    for op, argument in tree:
        nested = argument if isinstance(argument, tuple) else (argument,)
        parts = nested[1] if op is _parser.BRANCH else nested
        subtrees = [part for part in parts if isinstance(part, _parser.SubPattern)]
        for subtree in subtrees:
            yield from _leaves(subtree)
        if not subtrees and (op, argument) != _WORD_BOUNDARY:
            yield op, argument


def _matches(leaf: Any, flags: int) -> frozenset[str]:
    compiled = _compiler.compile(_parser.SubPattern(_parser.State(), [leaf]), flags)
    return frozenset(filter(compiled.match, ASCII))


def _plain_run(tree: Any) -> tuple[frozenset[str], int]:
    """For a pattern such as \\b\\w\\w+\\b: its run's characters and least length."""
    items = list(tree)
    *head, (op, repeat) = items[
        items[0] == _WORD_BOUNDARY : len(items) - (items[-1] == _WORD_BOUNDARY)
    ]
    if op is _parser.MAX_REPEAT and repeat[1] is _parser.MAXREPEAT and len(repeat[2]) == 1:
        leaf = repeat[2][0]
        if leaf[0] in _ONE_CHARACTER and all(item == leaf for item in head):
            return _matches(leaf, tree.state.flags) & ASCII_WORD, len(head) + repeat[0]
    return frozenset(), 1
