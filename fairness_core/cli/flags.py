"""Flags generated from the spec's options."""

import argparse
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from fairness_core.spec.audit_spec import AuditSpec, option_detail
from fairness_core.spec.options.base import Options


def add_audit_options(parser: argparse.ArgumentParser, leave_out: Collection[str] = ()) -> None:
    parser.usage = "%(prog)s [--spec FILE] [--data FILE] [--protected COL ...] [options]"
    add_options(parser, AuditSpec, leave_out)


def add_options(
    parser: argparse.ArgumentParser, spec: type[Options], leave_out: Collection[str] = ()
) -> None:
    parser.add_argument("--spec", type=Path, metavar="FILE", help="A TOML file of these options. Flags win.")
    for topic in spec.__bases__:
        group = parser.add_argument_group(topic.__doc__)
        for name in topic.model_fields:  # type: ignore[attr-defined]
            if name not in leave_out:
                group.add_argument(f"--{name.replace('_', '-')}", default=None, **_flag(name, spec))


def options_from(arguments: argparse.Namespace, spec: type[Options] = AuditSpec) -> dict[str, Any]:
    """The keywords for `audit` or `review`, the spec file among them."""
    given = {name: getattr(arguments, name, None) for name in ("spec", *spec.model_fields)}
    return {name: value for name, value in given.items() if value is not None}


def _flag(name: str, spec: type[Options]) -> dict[str, Any]:
    field = spec.model_fields[name]
    shows_default = field.default not in (None, (), {}) and not isinstance(field.default, bool)
    default = " ".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
    text = f"{field.description} Default: {default}." if shows_default else str(field.description)
    flag: dict[str, Any] = {"help": text.replace("%", "%%")}
    if field.annotation is bool:
        return flag | {"action": argparse.BooleanOptionalAction if field.default else "store_true"}
    flag["metavar"] = option_detail(name, "metavar", spec) or "|".join(_choices(field.annotation))
    if isinstance(field.default, tuple | dict):
        flag |= {"nargs": "+", "action": "append" if name == "intersect" else "extend"}
    return flag


def _choices(annotation: Any) -> Iterator[str]:
    for argument in get_args(annotation):
        yield from [argument] if get_origin(annotation) is Literal else _choices(argument)
