"""Lets commands share a whole set of flags through one parameter."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, NamedTuple


class FlagGroup(NamedTuple):
    """In `Annotated`: the parameter stands for those of `collect`, and receives what that returns."""

    collect: Callable[..., Any]


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer must see it, with each group's flags spelled out."""
    groups: dict[str, Callable[..., Any]] = {}
    parameters: list[inspect.Parameter] = []
    for name, parameter in inspect.signature(command).parameters.items():
        marks = getattr(parameter.annotation, "__metadata__", ())
        if marks and isinstance(marks[0], FlagGroup):
            groups[name] = marks[0].collect
        parameters += inspect.signature(groups[name]).parameters.values() if name in groups else [parameter]

    @functools.wraps(command)
    def run(**flags: Any) -> None:
        collected = {
            name: collect(**{flag: flags.pop(flag) for flag in inspect.signature(collect).parameters})
            for name, collect in groups.items()
        }
        command(**flags, **collected)

    by_keyword = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__signature__ = inspect.Signature(by_keyword)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
