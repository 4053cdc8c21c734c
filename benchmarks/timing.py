"""Timing a whole process, with the peak memory of it and all that it starts."""

from __future__ import annotations

import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import psutil


@dataclass(frozen=True)
class Measurement:
    """Peaks of resident megabytes: `all` processes at once, and `driver`, `jvm` and `workers`."""

    seconds: float
    peaks: dict[str, int]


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
