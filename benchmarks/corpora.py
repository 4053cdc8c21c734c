"""The benchmark corpora, built on first use from Debian's text packages and jieba's word list."""

from __future__ import annotations

import csv
import gzip
import json
import random
import re
import shutil
import subprocess
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from itertools import count
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

MB = 1_000_000
FILE_BYTES = 100 * MB
DICTIONARIES = "usr/share/dictd/*.dz"
FORTUNES = "usr/share/games/fortunes/**/*"
PACKAGES = {
    "english": {
        "dict-gcide": DICTIONARIES,
        "dict-wn": DICTIONARIES,
        "linux-doc-6.1": "usr/share/doc/linux-doc-6.1/Documentation/**/*",
    },
    "russian": {"fortunes-ru": FORTUNES, "manpages-ru": "usr/share/man/**/*"},
    "european": {f"fortunes-{code}": FORTUNES for code in ("de", "es", "cs", "pl")},
}
WORD = re.compile(r"(\w\w+)")
FOUR_DOCUMENTS = [
    "this is the first document",
    "this document is the second document",
    "and this is the third one",
    "is this the first document",
]


@dataclass(frozen=True)
class Corpus:
    """`megabytes` of text in `language`; `ids` is one new term a row, `four` is four sentences."""

    language: str = "english"
    megabytes: int = 1000
    document_bytes: int = 1000
    format: str = "parquet"

    def build(self, cache: Path) -> Path:
        """The folder that holds this corpus, in files of about 100 MB of text."""
        folder = cache / f"{self.language}-{self.megabytes}-{self.document_bytes}-{self.format}"
        if not folder.exists():
            partial = cache / "partial"
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            first_id = 0
            for number, texts in enumerate(_files(self._documents(cache), self.megabytes * MB)):
                _write(partial / f"part-{number:05}.{self.format}", first_id, texts)
                first_id += len(texts)
            partial.rename(folder)
        return folder

    def _documents(self, cache: Path) -> Iterator[str]:
        if self.language == "four":
            return iter(FOUR_DOCUMENTS)
        if self.language == "ids":
            return (f"oak id{row}" for row in range(20_000_000))
        if self.language == "chinese":
            return _sampled_chinese(self.document_bytes)
        documents = list(_cut(_paragraphs(self.language, cache), self.document_bytes))
        random.Random(0).shuffle(documents)
        return _repeat_with_new_words(documents)


def _paragraphs(language: str, cache: Path) -> Iterator[str]:
    for package, pattern in PACKAGES[language].items():
        folder = cache / "debian" / package
        if not (folder / "usr").exists():
            folder.mkdir(parents=True, exist_ok=True)
            subprocess.run(["apt-get", "download", "-qq", package], cwd=folder, check=True)
            subprocess.run(["dpkg-deb", "-x", *folder.glob("*.deb"), folder], check=True)
        for path in sorted(folder.glob(pattern)):
            if path.is_file() and not path.is_symlink() and path.suffix != ".dat":
                data = path.read_bytes()
                data = gzip.decompress(data) if path.suffix in (".gz", ".dz") else data
                if b"\0" not in data:
                    yield from re.split(r"\n[\s%]*\n|\n(?=\.PP)", data.decode(errors="ignore"))


def _cut(paragraphs: Iterator[str], size: int) -> Iterator[str]:
    """Documents of about `size` bytes that end with a paragraph, unless that is far too long."""
    document = b""
    for paragraph in paragraphs:
        document += " ".join(paragraph.split()).encode() + b" "
        while len(document) > 2 * size and (end := document.find(b" ", size)) > 0:
            yield document[:end].decode()
            document = document[end + 1 :]
        if len(document) >= 0.8 * size:
            yield document.decode().strip()
            document = b""


def _repeat_with_new_words(documents: list[str]) -> Iterator[str]:
    """The documents without end. Words seen at most twice get a new suffix in each copy (in each
    32 MB, for a smaller source), so that the vocabulary keeps growing as real text's does."""
    yield from documents
    split = [WORD.split(document) for document in documents]
    seen = Counter(word.lower() for pieces in split for word in pieces[1::2])
    marked = [
        "".join(p + "\0" if i % 2 and seen[p.lower()] <= 2 else p for i, p in enumerate(pieces))
        for pieces in split
    ]
    copies_per_suffix = max(1, 32 * MB // sum(len(document.encode()) for document in documents))
    for copy in count(1):
        generation = copy // copies_per_suffix
        suffix = "".join(chr(ord("q") + int(digit)) for digit in str(generation).lstrip("0"))
        yield from (document.replace("\0", suffix) for document in marked)


def _sampled_chinese(size: int) -> Iterator[str]:
    """Unsegmented clauses of words drawn by their frequency. Repeating a real text would flatter
    a tokenizer that segments each distinct clause once."""
    lines = resources.files("jieba").joinpath("dict.txt").read_text("utf-8").splitlines()
    words = np.array([line.split()[0] for line in lines] + ["，", "。"], dtype=object)
    weights = np.array([float(line.split()[1]) for line in lines])
    weights = np.append(weights, weights.sum() * np.array([0.11, 0.05]))
    rng = np.random.default_rng(0)
    while True:
        drawn = rng.choice(words, size=(5000, size // 5), p=weights / weights.sum())
        yield from map("".join, drawn.tolist())


def _files(documents: Iterator[str], total: int) -> Iterator[list[str]]:
    texts: list[str] = []
    size = full_files = 0
    for document in documents:
        texts.append(document)
        size += len(document.encode())
        if size >= total:
            break
        if size >= (full_files + 1) * FILE_BYTES:
            yield texts
            texts, full_files = [], full_files + 1
    yield texts


def _write(path: Path, first_id: int, texts: list[str]) -> None:
    if path.suffix == ".parquet":
        table = pa.table({"id": np.arange(len(texts)) + first_id, "text": texts})
        pq.write_table(table, path, row_group_size=max(4, -(-len(texts) // 4)))
        return
    rows = enumerate(texts, first_id)
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([("id", "text"), *rows])
        elif path.suffix == ".jsonl":
            for row, text in rows:
                print(json.dumps({"id": row, "text": text}, ensure_ascii=False), file=file)
        else:
            file.writelines(text + "\n" for text in texts)
