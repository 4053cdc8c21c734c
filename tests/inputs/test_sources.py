"""Each kind of input, as Spark ends up holding it."""

import datetime
import gzip
from types import SimpleNamespace

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tfidf_spark import TfidfError, TfidfWarning
from tfidf_spark.core.arrays import from_bytes, to_bytes
from tfidf_spark.inputs import corpus, parquet_footers
from tfidf_spark.job import find_source
from tfidf_spark.options import InputOptions
from tfidf_spark.steps.documents import NOTE
from tfidf_spark.steps.frames import plain_errors

EITHER_DISK = pytest.mark.parametrize("prefix", ["", "viewfs://test/disk"])


@pytest.fixture
def folder(tmp_path):
    def write(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, dict):
                pq.write_table(pa.table(content), tmp_path / name, row_group_size=2)
            else:
                (tmp_path / name).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
        return str(tmp_path)

    return write


@pytest.fixture
def read(spark):
    def read(*paths, **options):
        source = find_source(lambda: spark, paths, InputOptions(**options))
        with plain_errors(), source.open(spark, ordered=False) as found:
            rows = found.documents.rows
            pieces = rows.then(pack, pa.schema({"piece": pa.binary()})).frame.collect()
        read.last = SimpleNamespace(partitions=rows.source.rdd.getNumPartitions(), corpus=found)
        tables = [from_bytes(bytes(piece)) for (piece,) in pieces]
        carried = found.documents.settle([t[NOTE][0].as_py() for t in tables if t.num_columns == 1])
        columns = [
            [*carried.finish(table.drop_columns(["_0", "_1"])).columns, table["_0"]]
            for table in tables
            if table.num_columns > 1
        ]
        return sorted(row for c in columns for row in zip(*(v.to_pylist() for v in c), strict=True))

    def pack(batches):
        return (pa.record_batch([[to_bytes(batch).to_pybytes()]], ["piece"]) for batch in batches)

    return read


@EITHER_DISK
def test_csv_files_with_different_column_orders(read, folder, prefix):
    second = gzip.compress(b'Body,title\r\n"c\r\nd",C\r\n')
    path = folder(
        {"b [1] 小狗+%20.csv.gz": second, "a.csv": "title,body\nA,a\n\nB,b", "empty.csv": ""}
    )
    with pytest.warns(TfidfWarning, match=r"no document was found in .*empty\.csv"):
        rows = read(prefix + path, text_column=["title", "body"])
    assert rows == [(0, "A\na"), (1, "B\nb"), (2, "C\nc\r\nd")]


@EITHER_DISK
def test_one_document_a_file(read, folder, prefix):
    path = folder({"a/b/小狗.txt": "\ufeffoak\r\nelm".encode("utf-16-le"), "zero.txt": ""})
    rows = read(prefix + path, format="files", encoding="utf-16-le")
    assert rows == [("a/b/小狗.txt", "oak\nelm"), ("zero.txt", "")]


def test_many_small_files_make_few_tasks(read, folder):
    path = folder({f"{n // 100}/{n}.txt": f"oak {n}" for n in range(2000)})
    assert len(read(path, format="files")) == 2000
    assert read.last.partitions <= 3


@pytest.mark.portable
@EITHER_DISK
def test_line_numbers_survive_splitting(read, folder, spark, monkeypatch, prefix):
    lines = ["" if n % 7 == 3 else f"line {n} " + "x" * 100 for n in range(6000)]
    path = folder({"part-1": "\n".join(lines[4000:]), "part-0": "\n".join(lines[:4000]) + "\n"})
    monkeypatch.setattr(corpus, "TASK_BYTES", 150_000)
    spark.conf.set("spark.sql.files.maxPartitionBytes", 150_000)
    try:
        assert read(prefix + path) == [(n, line) for n, line in enumerate(lines) if line]
    finally:
        spark.conf.unset("spark.sql.files.maxPartitionBytes")
    assert read.last.partitions > 3


def test_one_large_file_is_counted_on_every_core(read, folder, monkeypatch):
    monkeypatch.setattr(corpus, "_SMALL_BYTES", 100)
    texts = [f"oak {n}" for n in range(50)]
    path = folder({"in.csv": "\n".join(["text", *texts])})
    pq.write_table(pa.table({"text": texts}), f"{path}/in.parquet")
    for name in ("in.csv", "in.parquet"):
        assert read(f"{path}/{name}") == list(enumerate(texts))
        assert read.last.partitions == 2


@pytest.mark.parametrize("where", [None, "n is null or n > 2"])
def test_json_columns_keep_their_type(read, folder, where):
    lines = '{"id": 1, "text": "a", "x": 1.5, "y": 1, "z": true}\n'
    lines += '{"id": 2, "x": 2, "y": "07", "n": 3}\n'
    path = folder({"dt=2027-01-01/in.jsonl": lines})
    rows = read(path, keep=["x", "y", "z", "dt"], where=where)
    assert rows == [
        (1, 1.5, "1", True, "2027-01-01", "a"),
        (2, 2.0, "07", None, "2027-01-01", None),
    ]


def test_json_token_arrays(read, folder):
    assert read(folder({"in.jsonl": '{"words": ["a b", "c"]}\n{"words": null}'})) == [
        (0, ["a b", "c"]),
        (1, None),
    ]


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": "id,text\n1,a", "b.csv": "id,body\n2,b"},
        {"a.jsonl": '{"text": "a"}', "b.jsonl": '{"body": "b"}'},
        {"a.parquet": {"text": ["a"]}, "b.parquet": {"body": ["b"]}},
    ],
)
def test_a_file_that_lacks_the_text_column_is_named(read, folder, files):
    with pytest.raises(TfidfError, match=r"/b\.\w+") as error:
        read(folder(files))
    assert "'text'" in str(error.value)


@pytest.mark.portable
@EITHER_DISK
def test_parquet_rows_are_numbered_in_path_order(read, folder, prefix):
    files = {
        "z/小狗 [1]+.parquet": {"n": [1], "text": ["d"]},
        "a%20.parquet": {"text": ["a", "b", "c"]},
    }
    assert read(prefix + folder(files), where="text != 'b'") == [(0, "a"), (2, "c"), (3, "d")]
    assert read.last.corpus.first_document == "a"


@pytest.mark.portable
@EITHER_DISK
def test_parquet_columns_of_any_arrow_type(read, folder, prefix):
    columns = {
        "a.b": pa.array(["x", None, "x"]).dictionary_encode(),
        "n": pa.array([1, 2, 2**32 - 1], pa.uint32()),
        "Text": pa.array(["oak", None, "elm"], pa.large_string()),
    }
    path = folder({"1.parquet": columns, "2.parquet": columns})
    rows = [("x", 1, "oak"), (None, 2, None), ("x", 2**32 - 1, "elm")] * 2
    assert read(prefix + path, keep=["a.b", "n"]) == [(n, *row) for n, row in enumerate(rows)]


@pytest.mark.portable
def test_the_driver_opens_few_of_many_remote_files(read, folder, monkeypatch):
    opened, read_footers = [], parquet_footers.read_footers

    def watch(files):
        opened.extend(file.name for file in files)
        return read_footers(files)

    monkeypatch.setattr(parquet_footers, "MANY_FILES", 2)
    monkeypatch.setattr(parquet_footers, "read_footers", watch)
    texts = [["a", "b", "c"], ["d"], [None, "e"], ["f", None], ["g"]]
    files = {f"{n}.parquet": {"n": [7] * len(rows), "text": rows} for n, rows in enumerate(texts)}
    path = "viewfs://test/disk" + folder(files)
    assert read(path) == list(enumerate(text for rows in texts for text in rows))
    assert opened == ["0.parquet", "2.parquet"]
    folder({"5.parquet": {"n": [7]}})
    with pytest.raises(TfidfError, match=r"'text' not found in .*/5\.parquet"):
        read(path)
    folder({"5.parquet": {"n": ["007"], "text": ["h"]}})
    with pytest.raises(TfidfError, match="'n' is integer in .* but string in"):
        read(path, keep="n")


def test_parquet_ids_of_two_types_are_refused(read, folder):
    files = {"a.parquet": {"id": [7], "text": ["a"]}, "b.parquet": {"id": ["007"], "text": ["b"]}}
    with pytest.raises(TfidfError, match="'id' is integer in .* but string in"):
        read(folder(files))


def test_one_day_needs_nothing_of_the_others(read, folder):
    path = folder(
        {
            "dt=2027-01-01/a.parquet": {"old": [1]},
            "dt=2027-01-02/a.parquet": {"id": [5], "text": ["a"]},
        }
    )
    expected = [(5, datetime.date(2027, 1, 2), "a")]
    assert read(path, where="dt = '2027-01-02'", keep="dt") == expected
    assert read(f"{path}/dt=2027-01-02", keep="dt") == expected
    with pytest.raises(TfidfError, match="--where .* not a valid condition"):
        read(path, where="day = 1")


def test_catalog_tables(read, spark):
    rows = spark.createDataFrame([("oak", 1), ("elm", 2), ("ash", 3)], "text string, n int")
    rows.repartition(3).write.mode("overwrite").saveAsTable("trees")
    assert read("trees", format="table", id_column="n", where="n < 3") == [(1, "oak"), (2, "elm")]
    assert read("trees", format="table") == [(0, "ash"), (1, "elm"), (2, "oak")]
    with pytest.raises(TfidfError, match="not in the session's catalog"):
        read("shrubs", format="table")
