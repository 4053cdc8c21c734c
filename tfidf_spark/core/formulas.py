"""Every tf, idf and norm, each written once. The job, the in-process API and `explain` call these.

c is a term's count in a document, L the document's token count and max_c its largest count.
N is the number of documents, df how many of them hold the term, cf its count in all of them,
V the number of terms and avgL the mean of L.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from string import Formatter
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Formula:
    """`text` is the formula for people. Its {fields} are also the arguments of `compute`."""

    text: str
    compute: Callable[..., Any]

    @cached_property
    def symbols(self) -> set[str]:
        return {name for _, name, _, _ in Formatter().parse(self.text) if name}

    def __call__(self, values: Mapping[str, Callable[[], Any]]) -> Any:
        """Evaluate, working out only those of `values` that the formula names."""
        return self.compute(**{symbol: values[symbol]() for symbol in self.symbols})

    def spell(self, log_base: str, **values: float) -> str:
        """The formula with `values` filled in, and its other symbols left as they are."""
        filled = {s: f"{values[s]:.10g}" if s in values else s for s in self.symbols}
        return self.text.format_map(filled | {"log": "ln" if log_base == "e" else f"log{log_base}"})


LOGS: dict[str, Callable[[Any], Any]] = {"e": np.log, "2": np.log2, "10": np.log10}

TF = {
    "count": Formula("{c}", lambda c: c),
    "relative": Formula("{c}/{L}", lambda c, L: c / L),
    "binary": Formula("min({c}, 1)", lambda c: np.minimum(c, 1)),
    "log": Formula("1 + {log}({c})", lambda c, log: 1 + log(c)),
    "sqrt": Formula("sqrt({c})", lambda c: np.sqrt(c)),
    "augmented": Formula("0.5 + 0.5*{c}/{max_c}", lambda c, max_c: 0.5 + 0.5 * c / max_c),
    "corpus": Formula("{cf}/{V}", lambda cf, V: cf / V),
    "bm25": Formula(
        "{c}/({c} + {k1}*(1 - {b} + {b}*{L}/{avgL}))",
        lambda c, L, avgL, k1, b: c / (c + k1 * (1 - b + b * L / avgL)),
    ),
}

IDF = {
    "smooth": Formula(
        "{log}(({N}+1)/({df}+1)) + 1", lambda N, df, log: log((N + 1) / (df + 1)) + 1
    ),
    "unsmoothed": Formula("{log}({N}/{df}) + 1", lambda N, df, log: log(N / df) + 1),
    "plain": Formula("{log}({N}/{df})", lambda N, df, log: log(N / df)),
    "mllib": Formula("{log}(({N}+1)/({df}+1))", lambda N, df, log: log((N + 1) / (df + 1))),
    "plus-one": Formula("{log}(({N}+1)/{df})", lambda N, df, log: log((N + 1) / df)),
    "probabilistic": Formula(
        "max(0, {log}(({N}-{df})/{df}))", lambda N, df, log: np.maximum(0, log((N - df) / df))
    ),
    "bm25": Formula(
        "{log}(1 + ({N}-{df}+0.5)/({df}+0.5))",
        lambda N, df, log: log(1 + (N - df + 0.5) / (df + 0.5)),
    ),
    "none": Formula("1", lambda: 1.0),
}

# w is a document's tf*idf products, and `sum` adds up within each document.
NORMS = {
    "l2": Formula("sqrt({sum}({w}^2))", lambda w, sum: np.sqrt(sum(w * w))),
    "l1": Formula("{sum}(|{w}|)", lambda w, sum: sum(np.abs(w))),
    "none": Formula("1", lambda: 1.0),
}
