"""Text files as people save them, read without Spark."""

import gzip
import json

import pytest

from tfidf_spark import TfidfError, limits
from tfidf_spark.inputs.listing import format_of, list_inputs
from tfidf_spark.inputs.parsing import parse, plan_layout
from tfidf_spark.inputs.records import Findings
from tfidf_spark.inputs.streams import read_range
from tfidf_spark.options import InputOptions

CLEAN = 'id,text\n007,"oak, elm"\n2,NA\n3,小狗\n'
ROWS = [(0, "oak, elm", "007"), (1, "NA", "2"), (2, "小狗", "3")]


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.csv", found=None, **given):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        files, options = list_inputs([tmp_path / name]).files, InputOptions(**given)
        layout = plan_layout(files, options.format or format_of(files), options)
        batches = parse(
            read_range(files[0], 0, files[0].size), files[0], 0, "", layout, found or Findings()
        )
        return [
            row for batch in batches for row in zip(*(c.to_pylist() for c in batch), strict=True)
        ]

    return read


@pytest.mark.parametrize(
    ("content", "options"),
    [
        (CLEAN, {}),
        (CLEAN.rstrip(), {}),
        ("\ufeff" + CLEAN.replace("id,", '"id",').replace("\n", "\r\n"), {}),
        (CLEAN.replace("\n", "\r"), {}),
        (CLEAN.replace("\n", "\r\n", 1), {}),
        ("id;text\n007;oak, elm\n2;NA\n3;小狗\n", {}),
        ("sep=|\nid|text\n007|oak, elm\n2|NA\n3|小狗\n", {}),
        ("id~text\n007~oak, elm\n2~NA\n3~小狗\n", {"delimiter": "~"}),
        (CLEAN.replace("id,text", " ID , Text "), {}),
        ("\n,\n" + CLEAN.replace("\n2", "\n\n,\n \n2") + ",\n\n", {}),
        (CLEAN.replace("\n", ",,\n"), {}),
        (CLEAN.replace("\n2", "\nid,text\n2"), {}),
        ('x,text,,x,id\na,"oak, elm",,b,007\na,NA,,b,2\na,小狗,,b,3\n', {}),
        (CLEAN.partition("\n")[2], {"columns": "id,text"}),
        ("Reviews, 2027\n\n" + CLEAN, {"skip_rows": 2}),
        (CLEAN.replace("text", "review"), {}),
        (CLEAN.encode("gb18030"), {"encoding": "gb18030"}),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}),
        (("\ufeff" + CLEAN).encode("utf-16-be"), {"encoding": "utf-16-be"}),
    ],
)
def test_csv_gives_the_clean_files_rows(read, content, options):
    assert read(content, **options) == ROWS


def test_csv_quoting(read):
    rows = read('id,text\n1,"oak\nelm"\n2,"say ""fir"""\n3,"C:\\dir\\"\n4,\n5,null\n6,5" nail\n')
    assert [row[1] for row in rows] == ["oak\nelm", 'say "fir"', "C:\\dir\\", "", "null", '5" nail']


def test_tsv_gzip_and_plain_quotes(read):
    content = gzip.compress(b'id\ttext\n1\t"Hi," she said\n')
    assert read(content, "in.tsv.gz", quoting=False) == [(0, '"Hi," she said', "1")]
    with pytest.raises(TfidfError, match="--no-quoting"):
        read(content, "in.tsv.gz")
    with pytest.raises(TfidfError, match=r"cannot read .*in\.tsv\.gz"):
        read(content[:-9], "in.tsv.gz", quoting=False)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\n1,oak\n2,elm, fir\n", r"in\.csv, record 2 \(line 3\): 3 fields"),
        ("id,text\n1,oak\nelm\n", "record 2 .* a line break must be in double quotes"),
        ('id,text\n1,"oak\n2,elm\n', r"in\.csv, line 2: .* not closed"),
        ('id,text\n1,"oak\n2,"elm"\n', "line 2: .* not closed"),
        ("Reviews\n\n" + CLEAN, "--skip-rows 2"),
        ("Reviews,\n" + CLEAN, "--skip-rows 1"),
        ("Export,\nlabel,review\n1,good\n", "--skip-rows"),
        ("1,oak\n2,elm\n", "--columns"),
        ("the oak is very tall\nelm\n", "does not look like a header"),
        ("text,text\na,b\n", "2 columns named 'text'"),
        ("title,body\na,b\n", "it has: title, body. Pass --text-column"),
        (CLEAN.encode("utf-16"), "--encoding"),
        ("id,text\n1,oak\n".encode("utf-16-le"), "NUL"),
    ],
)
def test_csv_that_is_wrong_or_ambiguous(read, content, message):
    with pytest.raises(TfidfError, match=message):
        read(content)


def test_a_column_of_numbers_is_not_the_text(read):
    assert read("label,review\n1,好吃\n0,难吃\n") == [(0, "好吃"), (1, "难吃")]


def test_spilled_text_is_counted(read):
    found = Findings()
    assert len(read(",text,,\n0,oak,,\n1,elm, fir,\n2,a,b,c\n", found=found)) == 3
    assert found.spilled == 2


def test_encodings(read):
    dog = bytes.fromhex("d0a1b9b7")
    assert read(dog, "in.txt", encoding="gb18030") == [(0, "小狗")]
    assert read(b"caf\xe9", "in.txt", encoding="latin-1") == [(0, "café")]
    assert read(b"\x80 \x9c", "in.txt", encoding="cp1252") == [(0, "€ œ")]
    assert read(b"a\xffb", "in.txt", encoding_errors="replace") == [(0, "a\ufffdb")]
    with pytest.raises(TfidfError, match=r"in\.txt is not utf-8.*--encoding,.*--encoding-errors"):
        read(dog, "in.txt")


def test_text_lines_keep_their_numbers(read):
    expected = [(0, "oak"), (3, "elm\u2028fir")]
    for ending in ("\n", "\r\n", "\r"):
        assert read("\ufeffoak\n\n \nelm\u2028fir\n".replace("\n", ending), "in.txt") == expected
    assert read("oak\relm\nfir", "in.txt") == [(0, "oak\relm"), (1, "fir")]


def test_every_split_of_a_file_reads_each_line_once(tmp_path):
    (tmp_path / "in.txt").write_bytes(content := b"oak\n\nelm fir\r\nash")
    (file,) = list_inputs([tmp_path]).files
    for first in range(1, len(content)):
        for second in range(first + 1, len(content)):
            ranges = [(0, first), (first, second), (second, len(content))]
            assert (
                b"".join(data for bounds in ranges for data in read_range(file, *bounds)) == content
            )


def test_json_values_stay_as_typed(read):
    lines = [
        '\ufeff{"id": 1.50, "text": "oak"}',
        "",
        '{"Text": null, "id": 1e3}',
        '{"id": ' + "9" * 30 + "}",
    ]
    assert read("\r\n".join(lines), "in.jsonl") == [
        (0, "oak", "1.50"),
        (1, None, "1e3"),
        (2, None, "9" * 30),
    ]


def test_a_very_long_json_string(read):
    ((_, text),) = read(json.dumps({"text": "oak " * 6_000_000}), "in.jsonl")
    assert len(text) == 24_000_000


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"text": "a"}\n{"text": "b"', r"in\.jsonl, line 2"),
        ('{"text": "a"} {"text": "b"}', "Extra data"),
        ('[{"text": "a"}]', "not an object"),
        ('{"text": "a"}\n{"text": ["b"]}', "all be strings"),
        ('{"text": [1]}', "other than strings"),
        ('{"text": "\\ud800"}', "--encoding-errors"),
    ],
)
def test_json_that_is_wrong(read, content, message):
    with pytest.raises(TfidfError, match=message):
        read(content, "in.jsonl")


def test_an_overlong_line_is_refused_not_cut(read, monkeypatch):
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 20)
    for name, top in (("in.txt", ""), ("in.csv", "text\n"), ("in.jsonl", "")):
        with pytest.raises(TfidfError, match="limit"):
            read(top + "oak " * 10, name)
