"""Flags and configuration files, both derived from the options' definitions."""

from __future__ import annotations

import tomllib
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import click

from tfidf_spark.errors import TfidfError
from tfidf_spark.options import InputOptions, JobOptions
from tfidf_spark.options.presets import SPECS, spelled_out
from tfidf_spark.options.spec import Spec, flag, refuse_unknown, specs

INPUT_SPECS, JOB_SPECS = specs(InputOptions), specs(JobOptions)
SESSION_SPECS = [spec for spec in JOB_SPECS if spec.name not in ("vectors", "join")]
_SCHEME = [spec.name for spec in SPECS]
_CONFIG_KEYS = [
    *_SCHEME,
    *(s.name for s in (*INPUT_SPECS, *JOB_SPECS)),
    "inputs",
    "output",
    "model",
]

json_flag = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
config_flag = click.option("--config", metavar="FILE.toml", help="Read options from it. Flags win.")


def flags(*groups: Iterable[Spec]) -> Callable[[click.Command], click.Command]:
    """Add a flag for each option. One that is not given arrives as None or ()."""

    def add(command: click.Command) -> click.Command:
        command.params += [_flag_of(spec) for group in groups for spec in group]
        return command

    return add


def usage_of(spec: Spec) -> str:
    if spec.kind.arity:
        return flag(spec.name)
    return f"{flag(spec.name)}/{flag('no_' + spec.name)}"


def default_of(spec: Spec) -> str:
    if spec.default in (None, ()):
        return ""
    if isinstance(spec.default, bool):
        return "on" if spec.default else "off"
    return (
        " ".join(map(str, spec.default)) if isinstance(spec.default, tuple) else str(spec.default)
    )


def _flag_of(spec: Spec) -> click.Option:
    default = default_of(spec)
    help = spec.help + (f"  [default: {default}]" if default and default != "off" else "")
    if not spec.kind.arity:
        return click.Option([usage_of(spec)], default=None, help=help)
    kind = spec.kind
    return click.Option(
        [usage_of(spec)], metavar=kind.metavar, nargs=kind.arity, multiple=kind.repeats, help=help
    )


def given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value not in (None, ())}


def value_of(spec: Spec, values: Mapping[str, Any]) -> Any:
    return spec.check(given(values).get(spec.name, spec.default))


def scheme_in(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {name: settings[name] for name in _SCHEME if name in settings}


def settings_of(values: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were given, over the keys of the --config file."""
    from_flags = given(values)
    from_file = _read_config(Path(from_flags.pop("config"))) if "config" in from_flags else {}
    if from_flags.get("tokenizer", "regex") != "regex":
        from_file.pop("token_pattern", None)
    settings: dict[str, Any] = {}
    for layer in (from_file, from_flags):
        properties = (*settings.get("conf", ()), *JobOptions.pick(layer).conf)
        others = {name: value for name, value in layer.items() if name not in _SCHEME}
        settings |= others | spelled_out(scheme_in(layer)) | {"conf": properties}
    return settings | {"conf": dict(settings["conf"])}


def _read_config(path: Path) -> dict[str, Any]:
    """Keys are flag names. Tables only group them, but for [conf], which holds Spark properties."""
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise TfidfError(f"cannot read --config {path}: {error}.") from None
    keys = {"conf": _dotted(document.pop("conf"))} if isinstance(document.get("conf"), dict) else {}
    for name, value in document.items():
        for key, setting in value.items() if isinstance(value, dict) else [(name, value)]:
            if keys.setdefault(key.replace("-", "_"), setting) != setting:
                raise TfidfError(f"{path} sets {key} twice.")
    refuse_unknown(keys, _CONFIG_KEYS)
    return keys


def _dotted(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= (
            _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
