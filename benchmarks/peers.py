"""The programs that the job is timed against, each set up as well as we know how.

python -m benchmarks.peers NAME INPUT OUTPUT [JSON_ARGUMENTS]
"""

from __future__ import annotations

import json
import os
import sys
from pathlib import Path
from typing import Any


def read_documents(folder: Path) -> Any:
    """An Arrow table of id and text, through Arrow's multi-threaded readers."""
    import numpy as np
    import pyarrow as pa

    files = sorted(folder.iterdir())
    if files[0].suffix == ".txt":
        lines = [line for file in files for line in file.read_text("utf-8").split("\n")[:-1]]
        return {"id": np.arange(len(lines)), "text": lines}
    if files[0].suffix == ".csv":
        from pyarrow.csv import read_csv as read
    elif files[0].suffix == ".jsonl":
        from pyarrow.json import read_json as read
    else:
        from pyarrow.parquet import read_table as read
    table = pa.concat_tables(read(file) for file in files)
    # Strings are made as they are needed, which keeps the peer's memory down.
    texts = (text for batch in table.to_batches(10_000) for text in batch["text"].to_pylist())
    return {"id": table["id"].to_numpy(), "text": texts}


def scikit_learn(source: Path, out: Path, jieba: bool = False, **arguments: Any) -> None:
    import pyarrow as pa
    import pyarrow.parquet as pq
    from sklearn.feature_extraction.text import TfidfVectorizer

    if jieba:
        from jieba import lcut

        arguments |= {"tokenizer": lcut, "token_pattern": None}
    if "ngram_range" in arguments:
        arguments["ngram_range"] = tuple(arguments["ngram_range"])
    documents = read_documents(source)
    vectorizer = TfidfVectorizer(**arguments)
    matrix = vectorizer.fit_transform(documents["text"])
    vectors = {
        "id": documents["id"],
        "indices": pa.ListArray.from_arrays(matrix.indptr, matrix.indices),
        "values": pa.ListArray.from_arrays(matrix.indptr, matrix.data),
    }
    terms = vectorizer.vocabulary_
    vocabulary = {"term": list(terms), "index": pa.array(terms.values(), pa.int64())}
    out.mkdir()
    pq.write_table(pa.table(vectors), out / "vectors.parquet", use_dictionary=False)
    pq.write_table(pa.table(vocabulary), out / "vocabulary.parquet", use_dictionary=False)


def tuned_session(source: Path, conf: dict[str, str] | None = None) -> Any:
    from pyspark.sql import SparkSession

    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    os.environ["PYSPARK_PYTHON"] = sys.executable
    settings: dict[str, Any] = {
        "spark.master": "local[*]",
        "spark.driver.memory": "12g",
        "spark.driver.maxResultSize": "0",
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -XX:+UseTransparentHugePages",
        "spark.serializer": "org.apache.spark.serializer.KryoSerializer",
        "spark.kryoserializer.buffer.max": "1g",
        "spark.sql.shuffle.partitions": str(os.cpu_count()),
        # A task for each file, so that neither core idles through an odd last task.
        "spark.sql.files.minPartitionNum": str(max(2, len(list(source.iterdir())))),
        "spark.hadoop.parquet.enable.dictionary": "false",
        "spark.ui.enabled": "false",
    }
    return SparkSession.builder.config(map=settings | (conf or {})).getOrCreate()


def mllib(
    source: Path, out: Path, hashing: bool = False, model: str | None = None, **session: Any
) -> None:
    """Fit and transform, with what is read twice cached. `model` is saved if it is not there yet,
    and otherwise used in place of fitting."""
    from pyspark.ml import PipelineModel
    from pyspark.ml.feature import IDF, CountVectorizer, HashingTF, Normalizer, RegexTokenizer

    documents = tuned_session(source, **session).read.parquet(str(source))
    if model and Path(model).exists():
        vectors = PipelineModel.load(model).transform(documents)
    else:
        tokenizer = RegexTokenizer(
            inputCol="text", outputCol="tokens", pattern=r"(?U)\w\w+", gaps=False
        )
        tokens = tokenizer.transform(documents).select("id", "tokens")
        counter: Any
        if hashing:
            counter = HashingTF(inputCol="tokens", outputCol="counts")
        else:
            uncapped = CountVectorizer(inputCol="tokens", outputCol="counts", vocabSize=2**31 - 1)
            counter = uncapped.fit(tokens.cache())
        counts = counter.transform(tokens).select("id", "counts").cache()
        idf = IDF(inputCol="counts", outputCol="weights").fit(counts)
        normalizer = Normalizer(inputCol="weights", outputCol="features")
        vectors = normalizer.transform(idf.transform(counts))
        if model:
            PipelineModel([tokenizer, counter, idf, normalizer]).save(model)
    vectors.select("id", "features").write.parquet(str(out))


def ml_stage(source: Path, out: Path) -> None:
    """Our pyspark.ml stage, in the same session as MLlib gets."""
    from tfidf_spark.ml import Tfidf

    documents = tuned_session(source).read.parquet(str(source))
    model = Tfidf(inputCol="text", outputCol="features", preset="sklearn").fit(documents)
    model.transform(documents).select("id", "features").write.parquet(str(out))


def python_api(source: Path, out: Path) -> None:
    """Our `fit` and `transform`, in the same session as MLlib gets."""
    import tfidf_spark

    documents = tuned_session(source).read.parquet(str(source))
    model = tfidf_spark.fit(documents, preset="sklearn")
    model.transform(documents).write.parquet(str(out))


def top_neighbours(run: Path, out: Path, top: int, threshold: float | None = None) -> None:
    """sparse_dot_topn on two threads, with one more neighbour since each row finds itself."""
    import pyarrow as pa
    import pyarrow.parquet as pq
    from sparse_dot_topn import sp_matmul_topn

    from tfidf_spark import read_matrix

    _, matrix = read_matrix(run)
    found = sp_matmul_topn(
        matrix, matrix.T.tocsr(), top_n=top + 1, threshold=threshold, sort=True, n_threads=2
    ).tocoo()
    pairs = pa.table({"id": found.row, "other_id": found.col, "score": found.data})
    out.mkdir()
    pq.write_table(pairs.filter(found.row != found.col), out / "pairs.parquet")


if __name__ == "__main__":
    name, source, out, *arguments = sys.argv[1:]
    globals()[name](Path(source), Path(out), **json.loads(arguments[0] if arguments else "{}"))
