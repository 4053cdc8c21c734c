"""What the terms of a text are. `core.counting` gets the same terms faster, a block at a time."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from tfidf_spark.options import Options
from tfidf_spark.text.normalizing import lowercase_then_strip
from tfidf_spark.text.patterns import ASCII, Chunking, chunking_of

Document = str | Sequence[str | None] | None
"""A text, or its ready tokens."""

_WHITESPACE = frozenset(filter(str.isspace, ASCII))
_WHITESPACE_RUN = re.compile(r"\s\s+")
_APOSTROPHE = re.compile("['\N{RIGHT SINGLE QUOTATION MARK}]")


class Analyzer:
    """Normalize, split, drop stop words, stem, form n-grams.

    >>> Analyzer(Options(stop_words=["of"], ngram_range=(1, 2))).terms("Cup of tea")
    ['cup', 'tea', 'cup tea']
    """

    normalize: Callable[[str], str]
    split: Callable[[str], list[str]]
    chunking: Chunking | None

    def __init__(self, options: Options) -> None:
        self.options = options
        self.normalize = lowercase_then_strip(options)
        if options.tokenizer == "words":
            from tfidf_spark.text.words import Words

            words = Words(options)
            self.normalize, self.split, self.chunking = words.normalize, words.split, words.chunking
        elif options.tokenizer == "regex":
            self.split = re.compile(options.token_pattern).findall
            self.chunking = chunking_of(options.token_pattern)
        elif options.tokenizer == "char":
            self.split, self.chunking = lambda text: [_WHITESPACE_RUN.sub(" ", text)], None
        else:
            self.split, self.chunking = str.split, Chunking(_WHITESPACE, ASCII - _WHITESPACE)
        self.stop_words = frozenset() if options.cuts_characters else self._stop_words()
        self.stem: Callable[[list[str]], list[str]] = list
        if options.stemmer:
            import Stemmer

            # A Stemmer is not safe to share between threads, and is cheap to make.
            self.stem = lambda tokens: Stemmer.Stemmer(options.stemmer, 0).stemWords(tokens)

    def tokens(self, document: Document) -> list[str]:
        """What the tokenizer finds. For `char` that is the whole text, as one run."""
        if isinstance(document, str):
            return self.split(self.normalize(document))
        return [token for token in (() if document is None else document) if token is not None]

    def terms(self, document: Document) -> list[str]:
        tokens = self.stem([t for t in self.tokens(document) if t not in self.stop_words])
        least, most = self.options.ngram_range
        if not self.options.cuts_characters:
            if most == 1:
                return tokens
            return [" ".join(ngram) for ngram in _ngrams(tokens, least, most)]
        if self.options.tokenizer == "char":
            return [str(ngram) for run in tokens for ngram in _ngrams(run, least, most)]
        padded = [f" {token} " for token in tokens]
        return [str(ngram) for run in padded for ngram in _ngrams(run, least, most) or [run]]

    def as_listed(self, word: str) -> str:
        """A stop word or vocabulary term in the form that it takes in analyzed text."""
        return self.normalize(word) if self.options.normalize_lists else word

    def _stop_words(self) -> frozenset[str]:
        listed = self.options.stop_words
        words = {*listed, *map(self.as_listed, listed)}
        if self.options.normalize_lists:
            # Most tokenizers cut "don't" in two, and the entry is meant to remove both halves.
            words.update(*(self.tokens(word) for word in listed if _APOSTROPHE.search(word)))
        return frozenset(words)


def _ngrams(items: Sequence[str], least: int, most: int) -> list[Sequence[str]]:
    return [items[i : i + n] for n in range(least, most + 1) for i in range(len(items) - n + 1)]
