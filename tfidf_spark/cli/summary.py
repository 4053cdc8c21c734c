"""The summary of a run, which ends a job and starts `tfidf show`."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

from tfidf_spark.cli import terminal
from tfidf_spark.explaining.settings import flags_for, formula_of
from tfidf_spark.options.spec import flag
from tfidf_spark.runs import Run


def summary_of(run: Run) -> dict[str, Any]:
    description = run.model.description
    return {
        "path": str(run.folder),
        **{key: run.manifest[key] for key in ("command", "fingerprint", "columns", "seconds")},
        **run.manifest["counts"],
        "dropped": {dropped.option: dropped.terms for dropped in description.dropped},
        "options": asdict(description.options),
    }


def print_summary(run: Run, as_json: bool = False) -> None:
    summary = summary_of(run)
    if as_json:
        terminal.print_json(summary)
        return
    options = run.model.options
    rows = [
        ("documents", f"{summary['documents']:,}"),
        ("empty documents", f"{summary['empty_documents']:,}"),
        ("terms kept", f"{summary['terms']:,}"),
    ]
    if summary["command"] == "run":
        rows += [(f"dropped by {flag(name)}", f"{n:,}") for name, n in summary["dropped"].items()]
    else:
        share = summary["unknown_tokens"] / (summary["tokens"] or 1)
        rows.append(("unknown tokens", f"{share:.1%} of {summary['tokens']:,}"))
    phases = ", ".join(f"{name} {seconds:.1f}" for name, seconds in summary["seconds"].items())
    rows += [
        ("non-zeros", f"{summary['non_zeros']:,}"),
        ("settings", flags_for(options)),
        ("weight", formula_of(options)),
        ("time", f"{sum(summary['seconds'].values()):.1f} s ({phases})"),
        ("output", f"{summary['path']} (model {summary['fingerprint']})"),
    ]
    terminal.print_table(None, rows)
