"""Builds the corpora, times each case's programs in turn, and checks that their outputs agree."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import click

from benchmarks.cases import BIN, CASES, FOUR, Case, Program, tfidf
from benchmarks.equality import largest_difference
from benchmarks.timing import Measurement, measure
from tfidf_spark.cli.class_archive import wait_for_builds
from tfidf_spark.cli.java import use_java

IN_PROCESS = "in-process"


def execute(program: Program, cache: Path, name: str = "setup") -> Measurement:
    output = cache / "scratch" / name
    shutil.rmtree(output, ignore_errors=True)
    corpus, command = program.corpus.build(cache), list(program.command)
    for word, path in {"{input}": corpus, "{output}": output, "{scratch}": output.parent}.items():
        command = [part.replace(word, str(path)) for part in command]
    for file in corpus.iterdir():  # Every program finds its input in the page cache.
        file.read_bytes()
    os.sync()
    return measure(command, program.exit_code)


def run_case(case: Case, cache: Path, repeats: int) -> Iterator[str]:
    shutil.rmtree(cache / "scratch", ignore_errors=True)
    (cache / "scratch").mkdir(parents=True)
    for program in case.setup:
        execute(program, cache)
    rounds: list[dict[str, Measurement]] = []
    for _ in range(repeats):
        rounds.append({name: execute(p, cache, name) for name, p in case.programs.items()})
    for name in case.programs:
        times = [measured[name].seconds for measured in rounds]
        peaks = {
            role: max(r[name].peaks.get(role, 0) for r in rounds) for role in rounds[0][name].peaks
        }
        each = ", ".join(f"{seconds:.2f}" for seconds in times)
        yield f"{name}: {median(times):.2f} s ({each}); peak MB {peaks}"
    for (slow, fast), target in case.ratios.items():
        # Within each round, since a machine's speed drifts between them.
        ratio = median(measured[slow].seconds / measured[fast].seconds for measured in rounds)
        verdict = (
            f" (target {target:.3g}x: {'met' if ratio >= target else 'missed'})" if target else ""
        )
        yield f"{slow} / {fast}: {ratio:.3g}x{verdict}"
    if case.equal:
        difference = largest_difference(*(cache / "scratch" / name for name in case.equal))
        yield f"same terms and columns as scikit-learn; weights within {difference:.0e}"


@click.command(epilog=f"Cases: {', '.join([*CASES, IN_PROCESS])}.")
@click.argument(
    "names", metavar="[CASE]...", nargs=-1, type=click.Choice([*CASES, IN_PROCESS, "all"])
)
@click.option("--repeats", default=3, show_default=True)
@click.option("--cache", default="build/benchmarks", type=Path, help="For corpora and outputs.")
def main(names: tuple[str, ...], repeats: int, cache: Path) -> None:
    """Time the named cases, or `all`; by default, 1gb. Run it on an otherwise idle machine."""
    use_java()
    os.environ["PATH"] = f"{BIN}{os.pathsep}{os.environ['PATH']}"
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    cache = cache.resolve()
    execute(tfidf(FOUR), cache)  # The first use, after which Spark starts from a class archive.
    wait_for_builds()
    for name in [*CASES, IN_PROCESS] if "all" in names else names or ["1gb"]:
        click.echo(f"{name}")
        if name == IN_PROCESS:
            from benchmarks.in_process import time_calls

            lines = time_calls(cache, repeats)
        else:
            lines = run_case(CASES[name], cache, repeats)
        for line in lines:
            click.echo(f"  {line}")


main()
