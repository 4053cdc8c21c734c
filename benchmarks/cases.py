"""What is timed beside what, and the ratio that is aimed at."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from benchmarks.corpora import Corpus
from benchmarks.timing import Measurement, Program

BIN = Path(sys.executable).parent
LAUNCHER = Path(__file__).parent.parent / "jobs" / "tfidf_job.py"


@dataclass(frozen=True)
class Ratio:
    """`of` works it out from one round's measurements, by their programs' labels."""

    name: str
    of: Callable[[dict[str, Measurement]], float]
    goal: float | None


@dataclass(frozen=True)
class Case:
    """`equal` names our program and the scikit-learn one whose outputs must agree."""

    programs: dict[str, Program]
    ratios: list[Ratio]
    equal: tuple[str, str] | None = None
    setup: list[Program] = field(default_factory=list)


def times(slow: str, fast: str, goal: float | None = None) -> Ratio:
    return Ratio(f"{slow} / {fast}", lambda runs: runs[slow].seconds / runs[fast].seconds, goal)


def further_gigabytes(slow: str, fast: str, goal: float | None = None) -> Ratio:
    def of(runs: dict[str, Measurement]) -> float:
        first, second = (runs[f"{n} 3 GB"].seconds - runs[n].seconds for n in (slow, fast))
        return first / second

    return Ratio("each further GB", of, goal)


def peak_memory(runs: dict[str, Measurement]) -> float:
    return runs["scikit-learn 3 GB"].peaks["all"] / runs["tfidf 3 GB"].peaks["all"]


def tfidf(corpus: Corpus, *flags: str, output: str = "{output}") -> Program:
    return Program(corpus, (f"{BIN}/tfidf", "run", "{input}", "-o", output, *flags))


def peer(name: str, corpus: Corpus, source: str = "{input}", **arguments: Any) -> Program:
    module = [sys.executable, "-m", "benchmarks.peers"]
    return Program(corpus, (*module, name, source, "{output}", json.dumps(arguments)))


def beside_sklearn(corpus: Corpus, target: float | None, *flags: str, **arguments: Any) -> Case:
    programs = {
        "tfidf": tfidf(corpus, "--preset", "sklearn", *flags),
        "scikit-learn": peer("scikit_learn", corpus, **arguments),
    }
    return Case(programs, [times("scikit-learn", "tfidf", target)], ("tfidf", "scikit-learn"))


def interfaces(corpus: Corpus, stage_target: float | None, transform_target: float | None) -> Case:
    submit = [f"{BIN}/spark-submit", "--driver-memory", "2g", str(LAUNCHER), "run", "{input}"]
    apply = [f"{BIN}/tfidf", "transform", "{input}", "--model", "{scratch}/run", "-o", "{output}"]
    saved_mllib = peer("mllib", corpus, model="{scratch}/mllib")
    programs = {
        "spark-submit": Program(corpus, (*submit, "-o", "{output}", *SKLEARN)),
        "fit and transform": peer("python_api", corpus),
        "pyspark.ml stage": peer("ml_stage", corpus),
        "MLlib": peer("mllib", corpus),
        "tfidf transform": Program(corpus, tuple(apply)),
        "MLlib transform": saved_mllib,
    }
    ratios = [
        times("MLlib", "spark-submit"),
        times("MLlib", "fit and transform"),
        times("MLlib", "pyspark.ml stage", stage_target),
        times("MLlib transform", "tfidf transform", transform_target),
    ]
    return Case(
        programs, ratios, setup=[tfidf(corpus, *SKLEARN, output="{scratch}/run"), saved_mllib]
    )


def on_executors(corpus: Corpus, count: int) -> Program:
    """The cluster is held to a core for each executor, or one executor would use them all. The
    join is the one that a cluster's vocabulary needs."""
    master = ("--master", f"local-cluster[{count},1,2048]", "--join", "shuffle")
    heaps = ("--conf", "spark.executor.memory=2g", "--conf", "spark.driver.memory=2g")
    command = tfidf(corpus, *SKLEARN, *master, *heaps).command
    return Program(corpus, ("taskset", "--cpu-list", f"0-{count - 1}", *command))


def similar(*flags: str) -> Program:
    return Program(SMALL, (f"{BIN}/tfidf", "similar", "{scratch}/run", "-o", "{output}", *flags))


SKLEARN = ("--preset", "sklearn")
FOUR, SMALL, LARGE = Corpus("four", 1), Corpus(megabytes=100), Corpus()
LARGEST, CHINESE = Corpus(megabytes=3000), Corpus("chinese", 100)
UNSPLITTABLE = r"(?u)\b(?:the )?\w\w+\b"
SPARKS_IO = ("--where", "true", "--conf", f"spark.sql.files.maxRecordsPerFile={2**31}")
"""These change no row, but have Spark read and write the files, as it does remote ones."""

CASES = {
    "1gb": Case(
        {
            "tfidf": tfidf(LARGE, *SKLEARN),
            "tfidf standard": tfidf(LARGE),
            "scikit-learn": peer("scikit_learn", LARGE),
            "MLlib": peer("mllib", LARGE),
            "MLlib HashingTF": peer("mllib", LARGE, hashing=True),
        },
        [
            times("scikit-learn", "tfidf", 3),
            times("MLlib", "tfidf", 5),
            times("MLlib HashingTF", "tfidf", 1.8),
            times("scikit-learn", "tfidf standard", 2.5),
            times("tfidf", "tfidf standard", 1 / 1.15),
        ],
        ("tfidf", "scikit-learn"),
    ),
    "100mb": beside_sklearn(SMALL, None),
    "300mb": beside_sklearn(Corpus(megabytes=300), None),
    "3gb": Case(
        {
            "tfidf": tfidf(LARGE, *SKLEARN),
            "scikit-learn": peer("scikit_learn", LARGE),
            "tfidf 3 GB": tfidf(LARGEST, *SKLEARN),
            "scikit-learn 3 GB": peer("scikit_learn", LARGEST),
        },
        [
            times("scikit-learn 3 GB", "tfidf 3 GB"),
            further_gigabytes("scikit-learn", "tfidf", 4),
            Ratio("peak memory at 3 GB", peak_memory, 3),
        ],
    ),
    "four": Case(
        {
            "tfidf": tfidf(FOUR),
            "MLlib": peer("mllib", FOUR),
            "scikit-learn": peer("scikit_learn", FOUR),
            "--help": Program(FOUR, (f"{BIN}/tfidf", "run", "--help")),
            "option error": Program(FOUR, tfidf(FOUR, "--min-df", "0").command, exit_code=2),
        },
        [times("MLlib", "tfidf", 2), times("scikit-learn", "tfidf")],
    ),
    "chinese": Case(
        {"tfidf": tfidf(CHINESE), "jieba": peer("scikit_learn", CHINESE, jieba=True)},
        [times("jieba", "tfidf", 4)],
    ),
    "russian": beside_sklearn(Corpus("russian"), 2.5),
    "european": beside_sklearn(Corpus("european", 100), None),
    "tweets": beside_sklearn(Corpus(megabytes=100, document_bytes=100), None),
    "books": beside_sklearn(Corpus(megabytes=100, document_bytes=1_000_000), None),
    "jsonl": beside_sklearn(Corpus(format="jsonl"), 2.5),
    "csv": beside_sklearn(Corpus(format="csv"), 2.5),
    "text": beside_sklearn(Corpus(format="txt"), 2.5, "--format", "text"),
    "bigrams": beside_sklearn(
        Corpus(megabytes=300), 3, "--ngram-range", "1", "2", "--min-df", "2",
        ngram_range=(1, 2), min_df=2,
    ),
    "char-wb": beside_sklearn(
        SMALL, 3, "--tokenizer", "char_wb", "--ngram-range", "3", "5",
        analyzer="char_wb", ngram_range=(3, 5),
    ),
    "unsplittable": beside_sklearn(
        LARGE, 1.5, "--token-pattern", UNSPLITTABLE, token_pattern=UNSPLITTABLE
    ),
    "spark-io": Case(
        {"tfidf": tfidf(LARGE, *SKLEARN), "through Spark": tfidf(LARGE, *SKLEARN, *SPARKS_IO)},
        [times("through Spark", "tfidf")],
    ),
    "interfaces-four": interfaces(FOUR, None, None),
    "interfaces-100mb": interfaces(SMALL, None, None),
    "interfaces-1gb": interfaces(LARGE, 3, 2),
    "similar": Case(
        {
            "top 10": similar("--top", "10"),
            "top 10 over 0.8": similar("--top", "10", "--min-score", "0.8"),
            "sparse_dot_topn": peer("top_neighbours", SMALL, "{scratch}/run", top=10),
            "sparse_dot_topn over 0.8": peer(
                "top_neighbours", SMALL, "{scratch}/run", top=10, threshold=0.8
            ),
        },
        [
            times("sparse_dot_topn", "top 10", 1),
            times("sparse_dot_topn over 0.8", "top 10 over 0.8", 2),
        ],
        setup=[tfidf(SMALL, *SKLEARN, output="{scratch}/run")],
    ),
    "many-terms": Case(
        {
            "all kept": tfidf(Corpus("ids"), "--conf", "spark.driver.memory=2g"),
            "min df 2": tfidf(Corpus("ids"), "--conf", "spark.driver.memory=2g", "--min-df", "2"),
        },
        [],
    ),
    "executors": Case(
        {
            "one": on_executors(LARGE, 1),
            "two": on_executors(LARGE, 2),
            "one 3 GB": on_executors(LARGEST, 1),
            "two 3 GB": on_executors(LARGEST, 2),
        },
        [times("one", "two"), times("one 3 GB", "two 3 GB"), further_gigabytes("one", "two")],
    ),
}  # fmt: skip
