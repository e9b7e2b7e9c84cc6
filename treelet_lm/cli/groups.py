"""Lets a command take a whole set of flags through one parameter, and gives every command `--quiet`.

Such a parameter's type is a named tuple of flags, or is annotated with a `FlagGroup`.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

from treelet_lm.cli.options import FlagGroup, Quiet
from treelet_lm.support.ahead import expecting

_QUIET = inspect.Parameter("quiet", inspect.Parameter.KEYWORD_ONLY, default=False, annotation=Quiet)
# The jobs in support/calls.toml that a command's first run compiles on all cores.
_JOBS = {
    "demo": ["train", "parse", "score", "surprisal"],
    **{name: [name] for name in ("train", "parse", "surprisal")},
    **{name: ["score"] for name in ("score", "perplexity", "pairs", "mt", "rerank", "ratings", "classify")},
    "suites": ["surprisal"],
}


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with each group's flags spelled out."""
    groups: dict[str, Callable[..., Any]] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        marks = getattr(parameter.annotation, "__metadata__", ())
        if marks and isinstance(marks[0], FlagGroup):
            groups[name] = marks[0].collect
        elif hasattr(parameter.annotation, "_fields"):
            groups[name] = parameter.annotation
        parameters += inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]

    @functools.wraps(command)
    def run(quiet: bool, **flags: Any) -> None:
        collected = {
            name: collect(**{flag: flags.pop(flag) for flag in inspect.signature(collect).parameters})
            for name, collect in groups.items()
        }
        with expecting(_JOBS.get(command.__module__.rpartition(".")[2], ()), flags.get("jobs")):
            command(**flags, **collected)

    by_name = {parameter.name: parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in (*parameters, _QUIET)}
    run.__signature__ = inspect.Signature(list(by_name.values()))  # type: ignore[attr-defined]
    run.__annotations__ = {name: parameter.annotation for name, parameter in by_name.items()}
    return run
