"""SyntaxGym's language of predictions, such as `(2;%mismatch%) > (2;%match%)`. A formula is parsed, never run.

From the tightest, the operators are `+ -`, then `< > =`, then `& |`. Those of one rank apply from left to right,
so `&` does not bind tighter than `|`. Round or square brackets group.
"""

import operator
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from treelet_lm.errors import InputError


class Region(NamedTuple):
    condition: str
    number: int | None  # None for `*`, the sum over all the regions


class _Operator(NamedTuple):
    rank: int
    takes: type
    apply: Callable[[Any, Any], Any]


def _is_close(first: float, second: float) -> bool:
    """With SyntaxGym's tolerances."""
    return abs(first - second) <= 1e-3 + 1e-5 * abs(second)


_OPERATORS = {
    "+": _Operator(3, float, operator.add),
    "-": _Operator(3, float, operator.sub),
    "<": _Operator(2, float, operator.lt),
    ">": _Operator(2, float, operator.gt),
    "=": _Operator(2, float, _is_close),
    "&": _Operator(1, bool, operator.and_),
    "|": _Operator(1, bool, operator.or_),
}
_CLOSERS = {"(": ")", "[": "]"}
_OPERAND = re.compile(
    r"""\s*(?: \(\s*(?P<region>[0-9]{1,9}|\*)\s*;\s*%(?P<condition>[^%]+)%\s*\)
             | (?P<number>[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
             | (?P<opener>[(\[]) )""",
    re.VERBOSE,
)
_AFTER_OPERAND = re.compile(r"\s*([-+<>=&|)\]])")

_Term = Region | float | str  # a string is an operator


class Formula:
    def __init__(self, text: str) -> None:
        self.text = text.strip()
        self._postfix = list(self._parsed())
        self.holds(lambda region: 0.0)  # refuses an operator whose sides are of the wrong kind

    @property
    def regions(self) -> list[Region]:
        return [term for term in self._postfix if isinstance(term, Region)]

    def holds(self, surprisal: Callable[[Region], float]) -> bool:
        stack: list[Any] = []
        for term in self._postfix:
            if not isinstance(term, str):
                stack.append(float(surprisal(term)) if isinstance(term, Region) else term)
                continue
            _, takes, apply = _OPERATORS[term]
            if not all(isinstance(side, takes) for side in stack[-2:]):
                raise self._error(f"{term} needs {'a number' if takes is float else 'a comparison'} on each side")
            stack[-2:] = [apply(*stack[-2:])]
        if not isinstance(stack[0], bool):
            raise self._error("it compares nothing")
        return stack[0]

    def _parsed(self) -> Iterator[_Term]:
        """By the shunting-yard algorithm, which needs no recursion however deep the brackets are."""
        waiting: list[str] = []
        at, wants_operand = 0, True
        while at < len(self.text) or wants_operand:
            match = (_OPERAND if wants_operand else _AFTER_OPERAND).match(self.text, at)
            if not match:
                wanted = "a number or a region such as (2;%match%)" if wants_operand else "one of + - < > = & |"
                raise self._error(f"expected {wanted} at character {at + 1}")
            at = match.end()
            if not wants_operand:
                mark = match[1]
                rank = _OPERATORS[mark].rank if mark in _OPERATORS else 0
                while waiting and waiting[-1] in _OPERATORS and _OPERATORS[waiting[-1]].rank >= rank:
                    yield waiting.pop()
                if wants_operand := mark in _OPERATORS:
                    waiting.append(mark)
                elif not waiting or _CLOSERS[waiting.pop()] != mark:
                    raise self._error(f"the bracket at character {at} closes none")
            elif match["opener"]:
                waiting.append(match["opener"])
            else:
                wants_operand, number = False, match["region"]
                yield Region(match["condition"], None if number == "*" else int(number)) if number else float(match[0])
        if _CLOSERS.keys() & waiting:
            raise self._error("a bracket is never closed")
        yield from reversed(waiting)

    def _error(self, cause: str) -> InputError:
        return InputError(f"the formula {self.text[:200]!r} is not valid: {cause}")
