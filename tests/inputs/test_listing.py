import pytest

from tfidf_spark import TfidfError
from tfidf_spark.inputs.listing import format_of, list_inputs


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("oak")


def names_in(*paths):
    listing = list_inputs(paths)
    return [file.location.path.removeprefix(listing.root) for file in listing.files]


def test_only_markers_and_hidden_files_are_left_out(tmp_path):
    make(
        tmp_path,
        "b.txt",
        "_notes.txt",
        "a/小狗.txt",
        "_SUCCESS",
        ".b.txt.crc",
        ".git/x",
        "_temporary/y",
    )
    assert names_in(tmp_path, tmp_path / "b.txt") == ["_notes.txt", "a/小狗.txt", "b.txt"]


def test_a_name_is_a_pattern_only_if_nothing_has_it(tmp_path):
    make(tmp_path, "a[1].csv", "a1.csv", "a2.csv")
    assert names_in(tmp_path / "a[1].csv") == ["a[1].csv"]
    assert names_in(tmp_path / "a[12].csv") == ["a1.csv", "a2.csv"]
    with pytest.raises(TfidfError, match="matches no file"):
        names_in(tmp_path / "*.tsv")


@pytest.mark.parametrize(
    ("names", "format"),
    [(["a.TXT"], "text"), (["part-0", "part-1.gz"], "text"), (["a.csv.gz", "b.csv"], "csv")],
)
def test_format_by_name(tmp_path, names, format):
    make(tmp_path, *names)
    assert format_of(list_inputs([tmp_path]).files) == format


@pytest.mark.parametrize(
    "names", [["a.txt", "b.txt"], ["a.csv", "b.jsonl"], ["a.xlsx"], ["_delta_log/0"]]
)
def test_an_unclear_format_is_refused(tmp_path, names):
    make(tmp_path, *names)
    with pytest.raises(TfidfError, match="--format"):
        format_of(list_inputs([tmp_path]).files)
