"""What `tfidf compare` prints."""

from __future__ import annotations

from typing import Any

import pyarrow as pa

from tfidf_spark import limits
from tfidf_spark.cli.terminal import print_table, say, shortened
from tfidf_spark.errors import TfidfError
from tfidf_spark.explaining import comparison
from tfidf_spark.explaining.settings import WORD_LISTS, flags_for, formula_of, sklearn_arguments
from tfidf_spark.inputs.listing import format_of, list_inputs
from tfidf_spark.inputs.parsing import parse, plan_layout
from tfidf_spark.inputs.records import Findings
from tfidf_spark.inputs.streams import read_range
from tfidf_spark.options import InputOptions, Options, resolve

_WHOLE_DOCUMENTS, _WHOLE_TERMS = 20, 200


def read_small_file(path: str, options: InputOptions) -> dict[int, str]:
    """Documents by position, read as the job reads them. Plain text unless named otherwise."""
    files = list_inputs([path]).files
    if len(files) != 1:
        raise TfidfError(f"{path} is not one file. Give a file that holds one document a line.")
    try:
        format = options.format or format_of(files)
    except TfidfError:
        format = "text"
    if format not in ("text", "csv", "tsv", "jsonl"):
        raise TfidfError(f"compare reads text, CSV, TSV or JSON Lines, and {path} is {format}.")
    layout, size = plan_layout(files, format, options), 0
    documents: dict[int, str] = {}
    data = read_range(files[0], 0, files[0].size)
    for numbers, *columns in parse(data, files[0], 0, "", layout, Findings()):
        if (size := size + columns[0].nbytes) > limits.COMPARED_BYTES:
            raise TfidfError(
                f"{path} is over compare's limit of {limits.COMPARED_BYTES:,} bytes. Give a sample."
            )
        if columns[0].type != pa.string():
            raise TfidfError(f"compare needs texts, and {path} holds token arrays.")
        texts = (column.to_pylist() for column in columns[: len(layout.columns.text)])
        for number, *parts in zip(numbers.to_pylist(), *texts, strict=True):
            documents[number] = "\n".join(filter(None, parts))
    if not documents:
        raise TfidfError(f"{path} holds no documents.")
    return documents


def compare(documents: dict[int, str], names: tuple[str, str], doc: int | None) -> dict[str, Any]:
    """Matrices are whole for a homework-sized corpus, and otherwise hold one document."""
    ids, texts = list(documents), list(documents.values())
    doc = ids[0] if doc is None else doc
    if doc not in documents:
        raise TfidfError(f"--doc {doc} is no document. Their ids run from {ids[0]} to {ids[-1]}.")
    given = [comparison.parse_side(name) for name in names]
    options = [resolve(**side) for side in given]
    weights = [comparison.weigh(texts, side) for side in options]
    counts = [comparison.count(texts, *side) for side in zip(options, weights, strict=True)]
    is_small = len(ids) <= _WHOLE_DOCUMENTS and all(len(c.terms) <= _WHOLE_TERMS for c in counts)
    shown, row = ids if is_small else [doc], ids.index(doc)
    sides = []
    for side, name in enumerate(names):
        terms, others = counts[side].terms, set(counts[1 - side].terms)
        present = counts[side].row(row)
        columns = [i for i, term in enumerate(terms) if is_small or term in present]
        rows = [ids.index(document) for document in shown]
        sources = {key: given[side][key] for key in WORD_LISTS if key in given[side]}
        sides.append(
            {
                "name": name,
                "formula": formula_of(options[side]),
                "problem": weights[side].problem,
                "vocabulary_size": len(terms),
                "terms": [terms[column] for column in columns],
                "counts": counts[side].weights[rows][:, columns].toarray().astype(int).tolist(),
                "weights": weights[side].weights[rows][:, columns].toarray().tolist(),
                "only_here": [term for term in terms if term not in others],
                "flags": flags_for(options[side], sources),
                "sklearn": _sklearn_call(options[side]),
            }
        )
    steps = [comparison.Step("start", names[0], weights[0]), *comparison.walk(texts, *options)]
    walk = [
        {
            "setting": s.setting,
            "change": s.change,
            "weights": s.result.row(row),
            "problem": s.result.problem,
        }
        for s in steps
    ]
    return {"documents": shown, "doc": doc, "text": documents[doc], "sides": sides, "walk": walk}


def _sklearn_call(options: Options) -> str:
    try:
        arguments = sklearn_arguments(options)
    except TfidfError as error:
        return str(error)
    spelled = (f"{name}={_literal(value)}" for name, value in arguments.items())
    return f"TfidfVectorizer({', '.join(spelled)})"


def _literal(value: Any) -> str:
    if isinstance(value, str) and "\\" in value and value.isprintable() and '"' not in value:
        return f'r"{value}"'
    return (
        f"[... {len(value):,} words]"
        if isinstance(value, list) and len(value) > 30
        else repr(value)
    )


def print_comparison(found: dict[str, Any]) -> None:
    header = ["term", *(f"doc {document}" for document in found["documents"])]
    for side in found["sides"]:
        say(f"{side['name']}: {side['vocabulary_size']:,} terms", bold=True)
        say(side["problem"] or side["formula"])
        for title in ("counts", "weights") if side["terms"] else ():
            say()
            by_term = zip(side["terms"], *side[title], strict=True)
            print_table([title, *header[1:]], ([value or 0 for value in row] for row in by_term))
        say()
    for side in found["sides"]:
        only = side["only_here"]
        more = f" and {len(only) - 100:,} more" if len(only) > 100 else ""
        say(f"Only in {side['name']}: {', '.join(only[:100]) or '(no term)'}{more}")
    _print_walk(found)
    for side in found["sides"]:
        say()
        say(f"To reproduce {side['name']}", bold=True)
        print_table(None, [("flags:", side["flags"]), ("scikit-learn:", side["sklearn"])])


def _print_walk(found: dict[str, Any]) -> None:
    walk = found["walk"]
    say()
    say(f"One setting at a time, for doc {found['doc']}: {shortened(found['text'])}", bold=True)
    notes = [step["change"] + (f" ({step['problem']})" if step["problem"] else "") for step in walk]
    print_table(None, ((n, step["setting"], notes[n]) for n, step in enumerate(walk)))
    say()
    terms = dict.fromkeys(term for step in walk for term in step["weights"])
    rows = ([term, *(step["weights"].get(term, 0) for step in walk)] for term in terms)
    print_table(["term", *(f"step {n}" for n in range(len(walk)))], rows)
