"""The bytes that would cross a cluster's network, from Spark's own event log."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from benchmarks.cases import LARGE, SKLEARN, peer, tfidf
from benchmarks.timing import execute


def measure_traffic(cache: Path, _repeats: int) -> Iterator[str]:
    logs = cache / "scratch" / "traffic"
    conf = {
        "spark.eventLog.enabled": "true",
        "spark.eventLog.dir": str(logs),
        "spark.eventLog.compress": "false",
        "spark.eventLog.rolling.enabled": "false",
        "spark.eventLog.logBlockUpdates.enabled": "true",
        "spark.broadcast.compress": "true",  # As on a cluster.
    }
    flags = [part for pair in conf.items() for part in ("--conf", "=".join(pair))]
    programs = {
        "tfidf": tfidf(LARGE, *SKLEARN, *flags),
        "tfidf --join shuffle": tfidf(LARGE, *SKLEARN, "--join", "shuffle", *flags),
        "MLlib": peer("mllib", LARGE, conf=conf),
    }
    for label, program in programs.items():
        seconds = execute(program, cache, logs / "output").seconds
        log = max(logs.glob("local-*"))
        megabytes = {name: round(size / 1e6, 1) for name, size in _add_up(log).items()}
        yield f"{label}: {seconds:.1f} s; MB {megabytes}"


def _add_up(log: Path) -> Counter[str]:
    total: Counter[str] = Counter()
    pieces: dict[str, int] = {}
    for event in map(json.loads, log.read_text().splitlines()):
        if metrics := event.get("Task Metrics"):
            total["shuffled"] += metrics["Shuffle Write Metrics"]["Shuffle Bytes Written"]
            total["sent to the driver"] += metrics["Result Size"]
        block = event.get("Block Updated Info", {"Block ID": ""})
        if re.fullmatch(r"broadcast_\d+_piece\d+", name := block["Block ID"]):
            pieces[name] = max(pieces.get(name, 0), block["Memory Size"], block["Disk Size"])
    total["broadcast"] = sum(pieces.values())
    return total
