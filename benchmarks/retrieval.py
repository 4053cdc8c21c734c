"""How well the vectors find things, on public test sets. Each command takes the data's folder."""

from __future__ import annotations

import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

import click
import numpy as np
import pyarrow.parquet as pq

from benchmarks.cases import BIN
from tfidf_spark import Model

RECIPES = ["--preset sklearn", "--preset bm25 --stemmer english --stop-words english"]


def records(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").split("\n") if line]


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("folder", type=Path)
def xquad(folder: Path) -> None:
    """Top-1 accuracy by cosine, from LANG.docs.jsonl (id, text) and LANG.queries.jsonl (doc_id)."""
    for path in sorted(folder.glob("*.docs.jsonl")):
        documents = records(path)
        queries = records(path.with_name(path.name.replace("docs", "queries")))
        texts, ids = [d["text"] for d in documents], np.array([d["id"] for d in documents])
        for preset in ("standard", "sklearn"):
            model = Model.from_texts(texts, preset=preset)
            asked = model.transform_texts([query["text"] for query in queries])
            best = (asked @ model.transform_texts(texts).T).toarray().argmax(axis=1)
            accuracy = np.mean(ids[best] == [query["doc_id"] for query in queries])
            click.echo(f"{path.name.partition('.')[0]} {preset}: {accuracy:.4f}")


@main.command()
@click.argument("folder", type=Path)
def cranfield(folder: Path) -> None:
    """MAP at depth 1,000 through the commands, from docs.jsonl, queries.jsonl and qrels.tsv."""
    relevant = defaultdict(set)
    for query, document, code in map(str.split, (folder / "qrels.tsv").read_text().splitlines()):
        if code.isdigit():
            relevant[query].add(document)
    for recipe in RECIPES:
        with tempfile.TemporaryDirectory() as scratch:
            run = ["run", f"{folder}/docs.jsonl", "-o", f"{scratch}/run", *recipe.split()]
            search = ["search", f"{scratch}/run", "--queries", f"{folder}/queries.jsonl"]
            for command in (run, [*search, "--top", "1000", "-o", f"{scratch}/hits"]):
                subprocess.run([BIN / "tfidf", *command, "--quiet"], check=True)
            ranks = defaultdict(list)
            for hit in pq.read_table(f"{scratch}/hits").sort_by("rank").to_pylist():
                if str(hit["id"]) in relevant.get(str(hit["query_id"]), ()):
                    ranks[str(hit["query_id"])].append(hit["rank"])
        precisions = (
            sum(found / rank for found, rank in enumerate(ranks[query], 1)) / len(documents)
            for query, documents in relevant.items()
        )
        click.echo(f"{recipe}: MAP {mean(precisions):.4f}")


@main.command()
@click.argument("file", type=Path)
def classify(file: Path) -> None:
    """Logistic regression's held-out accuracy on a CSV of label and review, beside MLlib."""
    import pandas as pd
    from pyspark.ml import Pipeline, classification, feature

    from benchmarks.peers import tuned_session
    from tfidf_spark.ml import Tfidf

    rows = pd.read_csv(file, keep_default_na=False).itertuples()
    reviews = tuned_session(file.parent).createDataFrame(
        list(rows), "n int, label int, text string"
    )
    train, test = reviews.where("n % 5 != 0"), reviews.where("n % 5 = 0")
    counting: list[Any] = [
        feature.CountVectorizer(inputCol="tokens", outputCol="counts"),
        feature.IDF(inputCol="counts", outputCol="weights"),
        feature.Normalizer(inputCol="weights", outputCol="features"),
    ]
    split = feature.RegexTokenizer(inputCol="text", outputCol="tokens")
    for name, stages in {
        "Tfidf": [Tfidf()],
        "MLlib, default tokenizer": [split, *counting],
        "MLlib, a token a character": [
            split.copy().setPattern(r"(?U)\w").setGaps(False),
            *counting,
        ],
    }.items():
        learner = classification.LogisticRegression(regParam=0.1)
        predicted = Pipeline(stages=[*stages, learner]).fit(train).transform(test)
        click.echo(f"{name}: {predicted.where('prediction = label').count() / test.count():.4f}")


if __name__ == "__main__":
    main()
