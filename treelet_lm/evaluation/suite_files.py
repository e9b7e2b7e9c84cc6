"""Reading SyntaxGym's test suites: JSON with items in several conditions, and predictions about their regions."""

import json
import re
import statistics
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import PurePath
from typing import Any, NamedTuple

from treelet_lm.corpus.sources import Inputs, Source, find_sources
from treelet_lm.errors import InputError
from treelet_lm.evaluation.suite_formulas import Formula

# How the surprisals of a region's tokens become one number.
METRICS: dict[str, Callable[[list[float]], float]] = {
    "sum": sum,
    "mean": statistics.fmean,
    "median": statistics.median,
    "range": lambda surprisals: max(surprisals) - min(surprisals),
    "max": max,
    "min": min,
}

_JSON_NAMES = {str: "a string", int: "a whole number", list: "a list", dict: "an object"}


class Item(NamedTuple):
    number: int
    conditions: dict[str, dict[int, str]]  # by name: each region's text, by its number and in the sentence's order


class Suite(NamedTuple):
    name: str
    metric: str
    predictions: list[Formula]
    items: list[Item]


def read_suites(inputs: Inputs, encoding: str = "utf-8", exclude: Iterable[str] | None = ()) -> list[Suite]:
    """One from each file. Where two have one name, their files name them."""
    sources = find_sources(inputs, exclude, encoding)
    suites = list(map(_read, sources))
    names = Counter(suite.name for suite in suites)
    return [
        suite._replace(name=source.name) if names[suite.name] > 1 else suite
        for suite, source in zip(suites, sources, strict=True)
    ]


def _read(source: Source) -> Suite:
    text = b"".join(source.blocks()).decode()
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        cause = getattr(error, "msg", "it is too large").removesuffix(" at")
        raise InputError(
            f"{source.name}, line {getattr(error, 'lineno', 1)}: this is not valid JSON ({cause}); "
            "give one of SyntaxGym's test suites in each file"
        ) from None
    try:
        return _suite(content, PurePath(source.name).stem)
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from None


def _suite(content: Any, file_name: str) -> Suite:
    items = [_item(item, at) for at, item in enumerate(_field(content, "items", list, "a test suite"), 1)]
    predictions = list(map(_prediction, _field(content, "predictions", list, "a test suite")))
    meta = {"name": file_name, "metric": "sum", **_field({"meta": {}, **content}, "meta", dict, "a test suite")}
    metric = _field(meta, "metric", str, "meta")
    if metric not in METRICS:
        raise InputError(f"there is no metric {metric!r}; choose from {', '.join(METRICS)}")
    for item in items:
        for condition, number in (region for formula in predictions for region in formula.regions):
            if condition not in item.conditions:
                raise InputError(f"a prediction names the condition {condition}, which item {item.number} lacks")
            if number is not None and number not in item.conditions[condition]:
                raise InputError(f"a prediction names region {number} of {condition}, which item {item.number} lacks")
    return Suite(_field(meta, "name", str, "meta") or file_name, metric, predictions, items)


def _prediction(content: Any) -> Formula:
    return Formula(content if isinstance(content, str) else _field(content, "formula", str, "each prediction"))


def _item(content: Any, position: int) -> Item:
    listed = _field(content, "conditions", list, f"item {position}")
    number = _field({"item_number": position, **content}, "item_number", int, f"item {position}")
    conditions: dict[str, dict[int, str]] = {}
    for condition in listed:
        name = _field(condition, "condition_name", str, f"each condition of item {number}")
        place = f"{name} in item {number}"
        regions = _field(condition, "regions", list, place)
        numbers = [_field(region, "region_number", int, f"each region of {place}") for region in regions]
        if name in conditions or len(set(numbers)) < len(numbers):
            raise InputError(f"the condition {place}, or one of its regions, is given twice")
        texts = (" ".join(_field(region, "content", str, f"each region of {place}").split()) for region in regions)
        conditions[name] = dict(sorted(zip(numbers, texts, strict=True)))
    return Item(number, conditions)


def _field(content: Any, key: str, kind: type, owner: str) -> Any:
    value = content.get(key) if isinstance(content, dict) else None
    if kind is int and re.fullmatch(r"[0-9]{1,9}(?:\.0)?", str(value)):  # as a table of items exports them
        return int(float(str(value)))
    if not isinstance(value, kind) or value == []:
        raise InputError(f'{owner} needs "{key}", {_JSON_NAMES[kind]}{" that is not empty" * (kind is list)}')
    if isinstance(value, str) and re.search("[\ud800-\udfff]", value):
        raise InputError(f'a \\u escape in "{key}" of {owner} stands for half a character; mend or remove it')
    return value
