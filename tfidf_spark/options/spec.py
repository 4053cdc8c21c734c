"""How an option is declared, and how a value given for it is checked."""

from __future__ import annotations

import dataclasses
import difflib
import math
import operator
from collections.abc import Callable, Collection, Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeVar

from tfidf_spark.errors import TfidfError

T = TypeVar("T")


@dataclasses.dataclass(frozen=True)
class Kind:
    """The legal values of an option. `convert` takes a Python value or its command-line text."""

    expected: str
    convert: Callable[[Any], Any]
    metavar: str = ""
    arity: int = 1
    repeats: bool = False


@dataclasses.dataclass(frozen=True)
class Spec:
    name: str
    default: Any
    kind: Kind
    help: str

    def check(self, value: Any) -> Any:
        if value is None and self.default is None:
            return None
        try:
            return self.kind.convert(value)
        except TfidfError as error:
            raise TfidfError(f"{flag(self.name)}: {error}") from None
        except (TypeError, ValueError, KeyError):
            expected = self.kind.expected
            raise TfidfError(f"{flag(self.name)} must be {expected}; got {value!r}.") from None


def option(default: T, kind: Kind, help: str) -> T:
    return dataclasses.field(default=default, metadata={"kind": kind, "help": help})


def specs(group: type) -> list[Spec]:
    return [Spec(f.name, f.default, **f.metadata) for f in dataclasses.fields(group)]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def refuse_unknown(given: Iterable[str], known: Collection[str]) -> None:
    for name in given:
        if name not in known:
            close = difflib.get_close_matches(name, known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Known: {', '.join(known)}."
            raise TfidfError(f"unknown option {name!r}. {hint}")


class Checked:
    """A frozen dataclass of options, which converts and checks its values as it is made."""

    def __post_init__(self) -> None:
        for spec in specs(type(self)):
            object.__setattr__(self, spec.name, spec.check(getattr(self, spec.name)))

    @classmethod
    def pick(cls: type[T], given: Mapping[str, Any]) -> T:
        """The group made from those of `given` that belong to it."""
        return cls(**{s.name: given[s.name] for s in specs(cls) if s.name in given})


def require(condition: bool, value: T) -> T:
    if not condition:
        raise ValueError(value)
    return value


def choice(names: Iterable[str]) -> Kind:
    legal = tuple(names)
    return Kind(
        "one of " + ", ".join(legal), lambda v: require(str(v) in legal, str(v)), "|".join(legal)
    )


def text(metavar: str) -> Kind:
    return Kind("text", lambda value: require(isinstance(value, str), value), metavar)


def whole(least: int, most: float = math.inf) -> Kind:
    def convert(value: Any) -> int:
        number = int(value) if isinstance(value, str) else operator.index(value)
        return require(least <= number <= most and not isinstance(value, bool), number)

    bounds = f"of at least {least}" if most == math.inf else f"from {least} to {most}"
    return Kind(f"a whole number {bounds}", convert, "N")


def number(least: float, most: float = math.inf) -> Kind:
    def convert(value: Any) -> float:
        return require(least <= float(value) <= most and math.isfinite(float(value)), float(value))

    bounds = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:g}"
    return Kind(f"a number {bounds}", convert, "X")


def _switch(value: Any) -> bool:
    key = value.lower() if isinstance(value, str) else value
    return {True: True, False: False, "true": True, "false": False}[key]


def _count_or_share(value: Any) -> int | float:
    is_count = value.isdigit() if isinstance(value, str) else isinstance(value, Integral)
    require(isinstance(value, str | Real), value)
    converted: int | float = (whole(1) if is_count else number(0, 1)).convert(value)
    return converted


def names(value: Any) -> tuple[str, ...]:
    listed = (value,) if isinstance(value, str) else tuple(value)
    return require(all(isinstance(name, str) for name in listed), listed)


SWITCH = Kind("true or false", _switch, arity=0)
COUNT_OR_SHARE = Kind(
    "a count of documents (1, 2, ...) or a share of them (0.0 to 1.0)", _count_or_share, "N|SHARE"
)
COLUMNS = Kind("a column name or a list of them", names, "COLUMN", repeats=True)
