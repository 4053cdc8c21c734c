"""One self-contained HTML page about a run, to help in choosing its options."""

from __future__ import annotations

import base64
import io
from collections.abc import Sequence
from dataclasses import asdict
from importlib import resources
from typing import Any

import jinja2
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator

from tfidf_spark.answers.samples import first_documents
from tfidf_spark.core.pruning import COMMONEST
from tfidf_spark.core.tally import doubling_histogram
from tfidf_spark.explaining.settings import flags_for, formula_of, spell_value
from tfidf_spark.options.spec import flag
from tfidf_spark.runs import Run
from tfidf_spark.storage.model_file import read_dropped

_COMMONEST_TERMS = 30
_MIN_DF_CHOICES = (2, 3, 5, 10)
_MAX_DF_CHOICES = (0.9, 0.5, 0.25, 0.1)


def render_report(run: Run) -> str:
    """The vocabulary is read a batch at a time, and of the vectors only a few."""
    model, counts = run.model, run.manifest["counts"]
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"n": "{:,}".format, "percent": "{:.1%}".format, "flag": flag}
    template = resources.files(__package__).joinpath("report.html").read_text("utf-8")
    return environment.from_string(template).render(
        name=run.folder.name,
        manifest=run.manifest,
        counts=counts,
        model=model,
        pruned=read_dropped(run.folder, model.description),
        flags=flags_for(model.options),
        formula=formula_of(model.options),
        settings={name: spell_value(name, value) for name, value in asdict(model.options).items()},
        length_plot=_plot(counts["length_histogram"], "tokens in the document", "documents"),
        samples=first_documents(run, count=10, top=8),
        **_survey_vocabulary(run),
    )


def _survey_vocabulary(run: Run) -> dict[str, Any]:
    documents = run.model.statistics.documents
    choices = [f"--min-df {n}" for n in _MIN_DF_CHOICES] + [
        f"--max-df {s}" for s in _MAX_DF_CHOICES
    ]
    histogram, losses = doubling_histogram(np.zeros(0, int)), np.zeros((len(choices), 2), np.int64)
    commonest: list[pa.Table] = []
    weights = 0
    for batch in run.model.source.batches() if documents else ():
        doc_freq = batch["doc_freq"].to_numpy()
        histogram, weights = histogram + doubling_histogram(doc_freq), weights + int(doc_freq.sum())
        lost = [doc_freq < n for n in _MIN_DF_CHOICES] + [
            doc_freq > s * documents for s in _MAX_DF_CHOICES
        ]
        losses += [(np.count_nonzero(mask), doc_freq[mask].sum()) for mask in lost]
        merged = pa.concat_tables([*commonest, pa.table(batch)])
        commonest = [merged.take(pc.select_k_unstable(merged, _COMMONEST_TERMS, COMMONEST))]
    return {
        "commonest": commonest[0].to_pylist() if commonest else [],
        "frequency_plot": _plot(histogram.tolist(), "documents that hold the term", "terms"),
        "choices": [
            (choice, terms, terms / run.terms, entries / (weights or 1))
            for choice, (terms, entries) in zip(choices, losses.tolist(), strict=True)
        ],
    }


def _plot(histogram: Sequence[int], x_label: str, y_label: str) -> str:
    """A bar for each doubling, as the address of an SVG image that holds no user's text."""
    filled = np.flatnonzero(histogram)
    bins = range(min(filled[0], 1), filled[-1] + 1) if len(filled) else range(0)
    short = EngFormatter(sep="", places=0)
    labels = [
        str(b) if b < 2 else f"{2 ** (b - 1)}–{2**b - 1}" if b < 10 else f"{short(2 ** (b - 1))}+"
        for b in bins
    ]
    figure = Figure(figsize=(5.6, 3.1), layout="constrained")
    axes = figure.subplots()
    bars = axes.bar(labels, [histogram[b] for b in bins], color="#2b6cb0")
    axes.bar_label(bars, fmt=lambda n: f"{n:.0f}" if n < 10_000 else short(n), fontsize=7)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.tick_params(axis="x", labelrotation=45, labelsize=8)
    axes.yaxis.set(major_locator=MaxNLocator(5, integer=True), major_formatter=EngFormatter(sep=""))
    axes.spines[["top", "right"]].set_visible(False)
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(image.getvalue()).decode()
