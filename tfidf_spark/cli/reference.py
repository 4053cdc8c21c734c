"""docs/options.md, written from the options' own definitions by `make docs`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tfidf_spark.cli import flags
from tfidf_spark.core.formulas import IDF, NORMS, TF
from tfidf_spark.explaining.settings import differences, spell_value
from tfidf_spark.options import PRESETS, Options
from tfidf_spark.options.presets import SMART_LETTERS, SPECS
from tfidf_spark.options.spec import Spec

_TEXT = """\
# Options

`make docs` writes this page from the code. A flag's name is also its key in a `--config` file
(see [conf/reviews.toml](../conf/reviews.toml)). With underscores it is a keyword of `fit`, and in
camel case a Param of `Tfidf`. Flags win over the file, and both win over the preset.
`transform` takes text, vocabulary and weight options from its model, not from the file.

## Presets

Each is `standard` with these changes. `sklearn`, `mllib` and `gensim` give those libraries'
numbers, `bm25` those of bm25s's `lucene` method on the same tokens.

{presets}

## Formulas

c is a term's count in the document, L the document's token count and max_c its largest count.
N is the number of documents, df how many hold the term, cf its count in all of them, V the number
of terms and avgL the mean of L. L and max_c are taken after stop words and n-grams but before
pruning, so unknown terms count. N, df, cf, V and avgL come from the model. `--log-base` replaces
ln in both tf and idf. A document's weights are w = tf*idf, divided by the norm.

{formulas}

`--smart` takes one letter from each row, and sets `--log-base 2`. gensim's `d` and `L` and its
pivoted norms are refused.

{smart}

## Text, vocabulary and weights

{scheme}

## Input

{input}

## Job

{job}
"""


def _table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(c.replace("|", "\\|") for c in row) + " |" for row in lines)


def _flag_table(specs: Iterable[Spec]) -> str:
    def row(spec: Spec) -> list[str]:
        usage, default = f"{flags.usage_of(spec)} {spec.kind.metavar}", flags.default_of(spec)
        return [f"`{usage.strip()}`", default and f"`{default}`", spec.help]

    return _table(["Flag", "Default", "Meaning"], map(row, specs))


def reference_page() -> str:
    def changes(preset: str) -> str:
        changed = differences(Options(**PRESETS[preset]), Options())
        return ", ".join(f"{name} `{spell_value(name, value)}`" for name, value in changed.items())

    tables = {"--tf": TF, "--idf": IDF, "--norm": NORMS}
    formulas = [
        (f"`{flag} {name}`", f"`{formula.spell('e')}`")
        for flag, table in tables.items()
        for name, formula in table.items()
    ]
    smart = [
        (name, ", ".join(f"`{letter}` {value}" for letter, value in letters.items()))
        for name, letters in SMART_LETTERS.items()
    ]
    return _TEXT.format(
        presets=_table(["Preset", "Changes"], ((f"`{p}`", changes(p)) for p in PRESETS)),
        formulas=_table(["Option", "Formula"], formulas),
        smart=_table(["Part", "Letters"], smart),
        scheme=_flag_table(SPECS),
        input=_flag_table(flags.INPUT_SPECS),
        job=_flag_table(flags.JOB_SPECS),
    )


if __name__ == "__main__":
    print(reference_page(), end="")
