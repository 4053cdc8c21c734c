"""The command's entry point, and how it ends: 0, 2 for wrong options or input, 1 for the rest."""

from __future__ import annotations

import io
import os
import re
import signal
import sys
import warnings
from typing import Any, NoReturn

import click

from tfidf_spark import __version__
from tfidf_spark.cli import answer_commands, job_commands, reading_commands, terminal
from tfidf_spark.errors import TfidfError, TfidfWarning

_WRONG_PATH = (PermissionError, NotADirectoryError, FileNotFoundError, FileExistsError)


class _InOrderGiven(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


tfidf = _InOrderGiven(
    "tfidf",
    commands=[*job_commands.COMMANDS, *reading_commands.COMMANDS, *answer_commands.COMMANDS],
    help="Exact TF-IDF on Apache Spark. `tfidf COMMAND --help` lists a command's options.",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
click.version_option(__version__, prog_name="tfidf")(tfidf)


def main(arguments: list[str] | None = None) -> NoReturn:
    arguments = sys.argv[1:] if arguments is None else arguments
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Clean up as for Ctrl-C.
    if isinstance(sys.stdout, io.TextIOWrapper):  # Its encoding may lack the text's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            tfidf.main(arguments, "tfidf")
    except TfidfError as error:
        terminal.report("error", str(error))
        sys.exit(2)
    except Exception as error:
        if "--verbose" in arguments:
            raise
        terminal.report("error", _explain(error))
        sys.exit(2 if isinstance(error, _WRONG_PATH) else 1)


def _show_warning(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
    if issubclass(category, TfidfWarning):
        terminal.report("warning", str(message))


def _explain(error: Exception) -> str:
    """The deepest cause in what may be pages of Java and Python stack traces."""
    if isinstance(error, OSError) and error.filename and error.errno:
        return f"{error.filename}: {os.strerror(error.errno)}."
    text = str(error).strip() or type(error).__name__
    causes = re.findall(r"^(?:Caused by: |: )?([\w.$]*(?:Error|Exception)\b:.*)", text, re.M)
    cause = causes[-1] if causes else text.splitlines()[0]
    advice = " Raise it with --conf spark.driver.memory=8g." * ("OutOfMemory" in text)
    return f"{cause[:500]}{advice} (--verbose shows Spark's log and the stack trace.)"
