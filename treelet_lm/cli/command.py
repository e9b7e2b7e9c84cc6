"""What we add to Typer: sets of flags that commands share, no flag dropped if repeated, and plain help."""

import functools
import inspect
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand, TyperGroup

from treelet_lm.cli.options import Quiet
from treelet_lm.errors import SettingError
from treelet_lm.support.jit.warm_up import expecting

_METAVARS = {int: "N", float: "X", str: "NAME", Path: "FILE"}
_QUIET = inspect.Parameter("quiet", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Quiet)
# The jobs in support/jit/calls.toml that a command's first run compiles on all cores.
_JOBS = {
    "demo": ["train", "parse", "score", "surprisal"],
    **{name: [name] for name in ("train", "parse", "surprisal")},
    **{name: ["score"] for name in ("score", "perplexity", "pairs", "mt", "rerank", "ratings", "classify")},
    "suites": ["surprisal"],
}


def for_typer(name: str, command: Callable[..., None]) -> Callable[..., None]:
    """The command with `--quiet`, and with its sets of flags spelled out.

    A parameter of the type `Annotated[..., collect]` stands for the flags of that function, and gets what it returns.
    """
    sets: dict[str, Callable[..., Any]] = {}
    parameters: list[inspect.Parameter] = []
    for key, parameter in inspect.signature(command).parameters.items():
        if inspect.isfunction(collect := getattr(parameter.annotation, "__metadata__", [None])[0]):
            sets[key] = collect
        parameters += inspect.signature(collect).parameters.values() if key in sets else [parameter]

    @functools.wraps(command)
    def run(quiet: bool, **flags: Any) -> None:
        with expecting(_JOBS.get(name, ()), flags.get("jobs")):
            for key, collect in sets.items():
                flags[key] = collect(**{flag: flags.pop(flag) for flag in inspect.signature(collect).parameters})
            command(**flags)

    by_name = {parameter.name: parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*parameters, _QUIET)}
    run.__signature__ = inspect.Signature(list(by_name.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {key: parameter.annotation for key, parameter in by_name.items()}
    return run


class Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer would keep the last of two values."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for flag in given:
            if given.count(flag) > 1 and not (flag.multiple or getattr(flag, "is_flag", False)):
                raise typer.BadParameter(f"{flag.opts[-1]} is given more than once, but takes one value", ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except SettingError as error:
            raise typer.BadParameter(str(error), ctx) from None

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_help(self, ctx, formatter, {})


class Toolkit(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _write_help(self, ctx, formatter, self.commands)


def _write_help(command: Any, ctx: Any, formatter: Any, subcommands: Any) -> None:
    sections: dict[str, list[tuple[str, str]]] = defaultdict(list, Arguments=[])
    declared = inspect.signature(command.callback).parameters
    for one in command.get_params(ctx):
        if one.param_type_name == "argument":
            sections["Arguments"] += [] if one.hidden else [(one.metavar, one.help or "")]
            continue
        value = "" if one.is_flag else one.metavar or _metavar(declared[one.name].annotation)
        default = one.show_default if isinstance(one.show_default, str) else None if one.is_flag else one.default
        note = " Required." if one.required else "" if default is None else f" Default: {default}."
        row = f"{', '.join(sorted(one.opts, key=len))} {value}", one.help + note
        sections[getattr(one, "rich_help_panel", None) or "Options"].append(row)
    for name, one in subcommands.items():
        sections[one.rich_help_panel].append((name, one.help))
    command.format_usage(ctx, formatter)
    command.format_help_text(ctx, formatter)
    for title, rows in sections.items():
        if rows:
            with formatter.section(title):
                formatter.write_dl(rows, col_max=24)
    formatter.write(f"\n{command.epilog}\n")


def _metavar(annotation: Any) -> str:
    """What stands for a value of this type, which may be annotated, optional or a list."""
    if get_origin(annotation) is Literal:
        return "|".join(get_args(annotation))
    return _metavar(get_args(annotation)[0]) if get_args(annotation) else _METAVARS[annotation]
