"""Builds the corpora, times each case's programs in turn, and checks that their outputs agree."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import click

from benchmarks.cases import BIN, CASES, FOUR, Case, tfidf
from benchmarks.equality import largest_difference
from benchmarks.in_process import time_calls
from benchmarks.timing import Measurement, Program, execute
from benchmarks.traffic import measure_traffic
from tfidf_spark.cli.class_archive import wait_for_builds
from tfidf_spark.cli.java import use_java

OTHERS = {"in-process": time_calls, "traffic": measure_traffic}


def run_round(names: list[str], cache: Path, is_first: bool) -> dict[Program, Measurement]:
    """Each program once, however many of the cases have it."""
    measured: dict[Program, Measurement] = {}
    for name in names:
        case, scratch = CASES[name], cache / "scratch" / name
        for program in case.setup if is_first else ():
            execute(program, cache, scratch / "setup")
        for label, program in case.programs.items():
            if program not in measured:
                measured[program] = execute(program, cache, scratch / label)
                click.echo(f"{name}, {label}: {measured[program]}", err=True)
        if is_first and case.equal and all((scratch / label).exists() for label in case.equal):
            difference = largest_difference(*(scratch / label for label in case.equal))
            click.echo(f"{name}: scikit-learn's terms and columns; weights within {difference:.0e}")
        for label in ["setup", *case.programs]:
            shutil.rmtree(scratch / label, ignore_errors=True)
    return measured


def report(case: Case, rounds: list[dict[Program, Measurement]]) -> Iterator[str]:
    for label, program in case.programs.items():
        runs = [measured[program] for measured in rounds]
        peaks = {role: max(run.peaks.get(role, 0) for run in runs) for role in runs[0].peaks}
        yield f"{label}: {_spread([run.seconds for run in runs])} s; peak MB {peaks}"
    for ratio in case.ratios:
        # Within each round, since a machine's speed drifts between them.
        each = [ratio.of({label: r[p] for label, p in case.programs.items()}) for r in rounds]
        verdict = "met" if median(each) >= (ratio.goal or 0) else "missed"
        goal = f"; goal {ratio.goal:.3g}x {verdict}" if ratio.goal else ""
        yield f"{ratio.name}: {_spread(each)} x{goal}"


def _spread(values: list[float]) -> str:
    return f"{median(values):.2f} ({', '.join(f'{value:.2f}' for value in values)})"


@click.command(epilog=f"Cases: {', '.join([*CASES, *OTHERS])}.")
@click.argument("names", metavar="[CASE]...", nargs=-1, type=click.Choice([*CASES, *OTHERS, "all"]))
@click.option("--repeats", default=3, show_default=True)
@click.option("--cache", default="build/benchmarks", type=Path, help="For corpora and outputs.")
def main(names: tuple[str, ...], repeats: int, cache: Path) -> None:
    """Time the named cases, or `all`; by default, 1gb. Run it on an otherwise idle machine."""
    use_java()
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    cache, chosen = cache.resolve(), [*CASES, *OTHERS] if "all" in names else names or ["1gb"]
    shutil.rmtree(scratch := cache / "scratch", ignore_errors=True)
    execute(tfidf(FOUR), cache, scratch / "first")  # After this, Spark starts from a class archive.
    wait_for_builds()
    timed = [name for name in chosen if name in CASES]
    rounds = [run_round(timed, cache, is_first=not number) for number in range(repeats)]
    for name in chosen:
        click.echo(name)
        for line in report(CASES[name], rounds) if name in CASES else OTHERS[name](cache, repeats):
            click.echo(f"  {line}")


main()
