"""The default tokenizer: words in any language."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable
from functools import cached_property, lru_cache

import regex

from tfidf_spark.options import Options
from tfidf_spark.text.normalizing import STRIP_ACCENTS
from tfidf_spark.text.patterns import ASCII, ASCII_WORD, Chunking

_HAN = r"[\p{Han}&&[\p{L}\p{N}]]"
# U+30FC lengthens a kana's vowel, but belongs to no script.
_UNSPACED = r"[[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Hiragana}\p{Katakana}\u30fc]&&\p{L}]"
_SPACED = rf"[[\p{{L}}\p{{N}}\p{{Pc}}]--{_HAN}--{_UNSPACED}]"
_RUNS = regex.compile(
    rf"({_SPACED}[{_SPACED}\p{{M}}]*)|({_HAN}+)|({_UNSPACED}[{_UNSPACED}\p{{M}}]*)", regex.V1
)
_ALL_HAN = regex.compile(f"{_HAN}+", regex.V1)
_GRAPHEMES = regex.compile(r"\X")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Default_Ignorable_Code_Point}]+")
_DICTIONARY_LINE = regex.compile(r"(.+?)(?:\s+([0-9]+))?(?:\s+[a-z]{1,4})?", regex.DOTALL)


class Words:
    """Runs of letters, digits and marks. Han runs are segmented with jieba, and other scripts that
    are written without spaces are cut into overlapping pairs of graphemes."""

    def __init__(self, options: Options) -> None:
        self._lowercase = options.lowercase
        self._strip_accents = STRIP_ACCENTS[options.strip_accents]
        lines = filter(None, map(_DICTIONARY_LINE.fullmatch, map(str.strip, options.user_dict)))
        entries = {self.normalize(line[1]): line[2] and int(line[2]) for line in lines}
        self._han_entries = tuple(
            entry for entry in entries.items() if _ALL_HAN.fullmatch(entry[0])
        )
        # jieba sees only Han runs, so entries such as T恤 and C++ are found beforehand.
        mixed = [word for word in entries if word and not _ALL_HAN.fullmatch(word)]
        inside_word = rf"(?<={_SPACED})[{_SPACED}\p{{M}}]"
        self._mixed_entries = mixed and regex.compile(
            rf"(?!{inside_word})(\L<words>)(?!{inside_word})", regex.V1, words=mixed
        )
        separators = ASCII - ASCII_WORD - set("".join(mixed))
        self.chunking = Chunking(separators, ASCII_WORD) if " " in separators else None

    def normalize(self, text: str) -> str:
        if text.isascii():
            return text.lower() if self._lowercase else text
        # NFKC in its two halves, since composing alone can tell quickly that Han needs nothing.
        text = unicodedata.normalize("NFC", unicodedata.normalize("NFKD", _INVISIBLE.sub("", text)))
        if self._lowercase:
            if "Σ" in text:  # Final or not is decided within the word.
                text = _RUNS.sub(lambda run: run[0].lower(), text)
            text = text.lower().replace("i\N{COMBINING DOT ABOVE}", "i")
        return unicodedata.normalize("NFC", self._strip_accents(text))

    def split(self, text: str) -> list[str]:
        if not self._mixed_entries:
            return self._split_runs(text)
        pieces = enumerate(self._mixed_entries.split(text))
        return [t for i, piece in pieces for t in ([piece] if i % 2 else self._split_runs(piece))]

    def _split_runs(self, text: str) -> list[str]:
        tokens: list[str] = []
        for spaced, han, unspaced in _RUNS.findall(text):
            if spaced:
                tokens.append(spaced)
            elif han:
                tokens += self._segment(han)
            else:
                graphemes = _GRAPHEMES.findall(unspaced)
                tokens += list(map(str.__add__, graphemes, graphemes[1:])) or graphemes
        return tokens

    @cached_property
    def _segment(self) -> Callable[[str], list[str]]:
        return _segmenter(self._han_entries)


@lru_cache(maxsize=4)
def _segmenter(entries: tuple[tuple[str, int | None], ...]) -> Callable[[str], list[str]]:
    """Loaded when the first Han run is met. A user's words never reach the shared dictionary."""
    import rjieba

    if not entries:
        return rjieba.cut
    jieba = rjieba.Jieba()
    for word, frequency in entries:
        jieba.add_word(word, frequency, None)
    return jieba.cut
