"""Options that hold words. Each becomes the words themselves, so a model never holds a path."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping, Set
from pathlib import Path
from typing import Any

from tfidf_spark.errors import TfidfError
from tfidf_spark.options.spec import Kind, names, require

LANGUAGE_CODES = {
    "arabic": "ar", "armenian": "hy", "basque": "eu", "bengali": "bn", "bulgarian": "bg",
    "catalan": "ca", "chinese": "zh", "croatian": "hr", "czech": "cs", "danish": "da",
    "dutch": "nl", "english": "en", "esperanto": "eo", "estonian": "et", "finnish": "fi",
    "french": "fr", "german": "de", "greek": "el", "hebrew": "he", "hindi": "hi",
    "hungarian": "hu", "indonesian": "id", "irish": "ga", "italian": "it", "japanese": "ja",
    "korean": "ko", "lithuanian": "lt", "norwegian": "no", "persian": "fa", "polish": "pl",
    "portuguese": "pt", "romanian": "ro", "russian": "ru", "spanish": "es", "swedish": "sv",
    "thai": "th", "turkish": "tr", "ukrainian": "uk", "urdu": "ur", "vietnamese": "vi",
}  # fmt: skip


def _lines_or_list(value: Any) -> tuple[str, ...]:
    if not isinstance(value, str | os.PathLike):
        return names(sorted(value) if isinstance(value, Set) else value)
    try:
        lines = Path(value).read_text(encoding="utf-8-sig").split("\n")
    except OSError as error:
        raise TfidfError(f"cannot read {value}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise TfidfError(f"{value} is not UTF-8. Save it as UTF-8, one entry a line.") from None
    return tuple(filter(None, map(str.strip, lines)))


def _stop_words(value: Any) -> tuple[str, ...]:
    if not isinstance(value, str):
        return tuple(sorted(set(_lines_or_list(value))))
    code = LANGUAGE_CODES.get(value.lower(), value.lower())
    if code == "en":
        from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

        return _stop_words(ENGLISH_STOP_WORDS)
    import stopwordsiso

    if stopwordsiso.has_lang(code):
        return _stop_words(stopwordsiso.stopwords(code))
    if not os.path.exists(value):
        raise TfidfError(
            f"{value!r} is neither a file nor a language with a list. Give a file of one word a "
            f"line, a two-letter language code, or one of: {', '.join(LANGUAGE_CODES)}."
        )
    return _stop_words(Path(value))


def _vocabulary(value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        if sorted(value.values()) != list(range(len(value))):
            raise TfidfError("the indices must run from 0 up, with no gap or repeat.")
        value = sorted(value, key=value.__getitem__)
    terms = _lines_or_list(value)
    if not terms:
        raise TfidfError("empty vocabulary. List at least one term.")
    if len(set(terms)) < len(terms):
        raise TfidfError(f"{Counter(terms).most_common(1)[0][0]!r} is listed more than once.")
    return terms


def _stemmer(value: Any) -> str:
    import Stemmer

    require(isinstance(value, str), value)
    name = {code: name for name, code in LANGUAGE_CODES.items()}.get(value, value.lower())
    if name not in Stemmer.algorithms():
        raise TfidfError(f"no stemmer for {value!r}. Choose: {', '.join(Stemmer.algorithms())}.")
    return str(name)


STOP_WORDS = Kind("a language, a file or a list of words", _stop_words, "LANGUAGE|FILE")
USER_DICT = Kind("a file or a list of words", _lines_or_list, "FILE")
VOCABULARY = Kind("a file or a list of terms", _vocabulary, "FILE")
STEMMER = Kind("a language", _stemmer, "LANGUAGE")
