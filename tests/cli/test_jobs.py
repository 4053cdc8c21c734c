"""`tfidf run`, `transform` and `show`."""

import datetime
import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from tests import corpora
from tests.corpora import ROOT, assert_close, terms_of
from tfidf_spark import load_model, read_matrix
from tfidf_spark.cli.session import Session

HOMEWORK = ROOT / "examples" / "homework.txt"


def as_flags(options):
    for name, value in options.items():
        flag = name.replace("_", "-")
        yield from [f"--no-{flag}"] if value is False else [f"--{flag}", value]


@pytest.mark.parametrize(("options", "beijing", "tsinghua"), corpora.HOMEWORK_WEIGHTS)
def test_homework(tfidf, options, beijing, tsinghua):
    tfidf("run", HOMEWORK, "-o", "run", *as_flags(options))
    terms = terms_of(load_model("run"))
    assert len(terms) == (12 if options == {"preset": "sklearn"} else 17)
    found = read_matrix("run")[1][0, [terms.index("北京"), terms.index("清华大学")]]
    assert_close(found, [beijing, tsinghua], 5e-9)


@pytest.mark.portable
def test_tutorial_from_its_config(tfidf, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    tfidf("run", "--config", "conf/tutorial.toml", "-o", tmp_path / "run [1]")
    assert terms_of(load_model(tmp_path / "run [1]")) == ["我", "a", "e", "c", "b"]
    assert_close(read_matrix(tmp_path / "run [1]")[1], corpora.TUTORIAL_WEIGHTS, 5e-9)


def test_fixed_vocabulary_on_another_file_system(tfidf, spark, tmp_path):
    Path("in.txt").write_text("\n".join(corpora.FOUR))
    Path("terms.txt").write_text("\n".join(corpora.FOUR_TERMS))
    remote = f"viewfs://test/disk{tmp_path}"
    tfidf(
        "run",
        f"{remote}/in.txt",
        "-o",
        f"{remote}/run",
        "--preset",
        "sklearn",
        "--vocabulary",
        "terms.txt",
    )
    expected = TfidfVectorizer(vocabulary=corpora.FOUR_TERMS).fit_transform(corpora.FOUR)
    assert_close(read_matrix(f"{remote}/run")[1], expected)
    assert tfidf("show", f"{remote}/run", "--json").json["dropped"] == {"vocabulary": 1}


def test_summary_and_show(tfidf):
    Path("in.csv").write_text(
        "key,label,review\nb,1,oak elm the\na,0,oak fir the\nc,1,the\nd,0,elm the\n"
    )
    pruning = ("--min-df", 2, "--max-df", 0.9, "--max-features", 1)
    ran = tfidf("run", "in.csv", "-o", "run", "--id-column", "key", "--keep", "label", *pruning)
    assert "text: review; id: key; keep: label" in ran.err
    assert "first document: oak elm the" in ran.err
    lines = {" ".join(line.split()) for line in ran.out.splitlines()}
    assert {"documents 4", "empty documents 2", "terms kept 1", "non-zeros 2"} <= lines
    assert {f"dropped by --{rule} 1" for rule in ("min-df", "max-df", "max-features")} <= lines
    assert tfidf("show", "run", "--rows", 2, "--json").json["first_documents"] == [
        {"id": "a", "kept": {"label": "0"}, "terms": {}},
        {"id": "b", "kept": {"label": "1"}, "terms": {"elm": 1.0}},
    ]
    assert "elm 1.0000" in tfidf("show", "run").out
    assert "overlaps" in tfidf("run", "run/vectors", "-o", "run", "--overwrite", code=2).err
    again = (
        "transform",
        "in.csv",
        "--model",
        "run",
        "-o",
        "run",
        "--overwrite",
        "--id-column",
        "key",
    )
    assert "overlaps" in tfidf(*again, code=2).err


@pytest.mark.portable
def test_a_nightly_job(tfidf, spark, tmp_path):
    for day, texts in (("01", ["oak elm", "oak"]), ("02", ["elm ash ash ash"])):
        Path(f"events/dt=2027-01-{day}").mkdir(parents=True)
        pq.write_table(
            pa.table({"id": range(len(texts)), "text": texts}), f"events/dt=2027-01-{day}/0.parquet"
        )
    tfidf("run", "events/dt=2027-01-01", "-o", "model", "--quiet")

    def night(day):
        flags = ("--where", f"dt = '{day}'", "--keep", "dt", "--vectors", "arrays", "--json")
        return tfidf("transform", "events", "--model", "model", "-o", f"days/{day}", *flags).json

    busy, empty = night("2027-01-02"), night("2027-01-03")
    assert (busy["tokens"], busy["unknown_tokens"], empty["documents"]) == (4, 3, 0)
    assert busy["fingerprint"] == load_model("model").fingerprint
    assert read_matrix("days/2027-01-03")[1].shape == (0, 2)
    spark.sql("DROP TABLE IF EXISTS nightly")
    columns = "id bigint, indices array<int>, values array<double>, dt date"
    spark.sql(f"CREATE TABLE nightly ({columns}) USING parquet PARTITIONED BY (dt)")
    for day in ("2027-01-02", "2027-01-03"):
        location = f"{tmp_path}/days/{day}/vectors"
        spark.sql(f"ALTER TABLE nightly ADD PARTITION (dt = '{day}') LOCATION '{location}'")
    assert list(map(tuple, spark.table("nightly").collect())) == [
        (0, [0], [1.0], datetime.date(2027, 1, 2))
    ]


def test_an_empty_folder_is_an_empty_day_but_no_corpus(tfidf):
    Path("day").mkdir()
    Path("day/_SUCCESS").touch()
    model = ROOT / "tests" / "fixtures" / "format-1"
    assert tfidf("transform", "day", "--model", model, "-o", "out", "--json").json["documents"] == 0
    assert "no documents" in tfidf("run", "day", "-o", "run", code=2).err
    assert not Path("run").exists()


def test_parquet_that_is_not_utf8_is_named(tfidf):
    Path("in").mkdir()
    pq.write_table(pa.table({"text": ["oak"]}), "in/a.parquet")
    pq.write_table(pa.table({"text": pa.array([b"ok", b"\xff"]).view(pa.string())}), "in/b.parquet")
    assert (
        "in/b.parquet holds text that is not UTF-8" in tfidf("run", "in", "-o", "run", code=2).err
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in.csv", "-o", "out", "--min-df", "-1"], "--min-df must be"),
        (["in.csv", "-o", "out", "--encoding", "klingon"], "--encoding must be"),
        (
            ["in.csv", "-o", "out", "--text-column", "body"],
            "'body' not found in in.csv; it has: id, review",
        ),
        (["in.csv", "-o", "out", "--config", "bad.toml"], "Did you mean 'min_df'"),
        (["gone.csv", "-o", "out"], "does not exist"),
        (["in.csv"], "missing -o"),
        (["in.csv", "-o", "bad.toml", "--overwrite"], "not a result of tfidf-spark"),
        (["in.csv", "-o", "in.csv/out"], "in.csv"),
    ],
)
def test_mistakes_are_refused_before_spark_starts(tfidf, monkeypatch, arguments, message):
    monkeypatch.setattr(Session, "_start", lambda *_: pytest.fail("Spark was started"))
    Path("in.csv").write_text("id,review\n1,oak\n")
    Path("bad.toml").write_text("mindf = 2")
    (line,) = tfidf("run", *arguments, code=2).err.splitlines()
    assert message in line


def test_flags_win_over_the_config(tfidf):
    Path("job.toml").write_text(
        'token-pattern = "x"\nmax_df = 1\n[weights]\nidf = "plain"\nnorm = "l1"\n'
    )
    tfidf(
        "run",
        HOMEWORK,
        "-o",
        "run",
        "--config",
        "job.toml",
        "--no-smooth-idf",
        "--tokenizer",
        "whitespace",
    )
    options = json.loads(Path("run/model/model.json").read_text())["options"]
    assert [options[key] for key in ("tokenizer", "idf", "norm", "max_df")] == [
        "whitespace",
        "unsmoothed",
        "l1",
        1,
    ]


def test_an_output_named_for_a_time_of_day(tfidf):
    tfidf("run", HOMEWORK, "-o", "run 12:30#%20")
    assert read_matrix("run 12:30#%20")[1].shape == (4, 17)
