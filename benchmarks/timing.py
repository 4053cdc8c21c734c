"""Timing a whole process, with the peak memory of it and all that it starts."""

from __future__ import annotations

import os
import shutil
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.corpora import Corpus


@dataclass(frozen=True)
class Measurement:
    """Peaks of resident megabytes: `all` processes at once, and `driver`, `jvm` and `workers`."""

    seconds: float
    peaks: dict[str, int]


@dataclass(frozen=True)
class Program:
    """In `command`, {input} is the corpus, {output} a new folder and {scratch} the case's own."""

    corpus: Corpus
    command: tuple[str, ...]
    exit_code: int = 0


def execute(program: Program, cache: Path, output: Path) -> Measurement:
    shutil.rmtree(output, ignore_errors=True)
    output.parent.mkdir(parents=True, exist_ok=True)
    corpus, command = program.corpus.build(cache), list(program.command)
    for word, path in {"{input}": corpus, "{output}": output, "{scratch}": output.parent}.items():
        command = [part.replace(word, str(path)) for part in command]
    for file in corpus.iterdir():  # Every program finds its input in the page cache.
        file.read_bytes()
    os.sync()
    return measure(command, program.exit_code)


def measure(command: Sequence[str], exit_code: int = 0) -> Measurement:
    peaks: Counter[str] = Counter()
    seen: set[psutil.Process] = set()
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=log)
        root, sampled = psutil.Process(process.pid), start
        while process.poll() is None:
            time.sleep(0.01)
            if time.perf_counter() - sampled > 0.5:
                sampled = time.perf_counter()
                with suppress(psutil.Error):
                    seen.update(family := root.children(recursive=True))
                    peaks |= _resident(root, family)
        seconds = time.perf_counter() - start
        psutil.wait_procs(list(seen), timeout=5)  # So that a JVM's exit is not the next one's cost.
        if process.returncode != exit_code:
            log.seek(0)
            raise SystemExit(f"{' '.join(command)} failed:\n{log.read()[-3000:]}")
    return Measurement(seconds, dict(peaks))


def _resident(root: psutil.Process, family: list[psutil.Process]) -> Counter[str]:
    now: Counter[str] = Counter()
    for process in [root, *family]:
        role = "jvm" if process.name() == "java" else "driver" if process is root else "workers"
        megabytes = process.memory_info().rss // 10**6
        now.update({role: megabytes, "all": megabytes})
    return now
