"""A sequence of named transforms, with the language that they consult."""

import hashlib
import importlib.util
import json
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from treelet_lm.corpus.dependencies import are_dependencies
from treelet_lm.errors import InputError
from treelet_lm.language.language import FIRST_ENGLISH, Language, shipped
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees

Transform = Callable[[Trees, WordLists], Trees]

BEFORE_HEADS = ("merge_tags", "lift_stops", "split_phrases")  # for bracketed trees in a learned language only
MIXED_KINDS = (
    "dependency trees and bracketed trees cannot go into one model, and a model scores given trees only of its own "
    "kind; leave one kind out, or take its words as text"
)


@dataclass(frozen=True)
class Pipeline:
    names: tuple[str, ...]
    language: Language

    def __post_init__(self) -> None:
        for name in self.names:
            _transform(name)

    @staticmethod
    def of(names: Iterable[str], language: Language) -> "Pipeline":
        """Of those of a config's transforms that suit the language, after three more if the config marks heads."""
        names = tuple(names)
        before = [name for name in BEFORE_HEADS if "heads" in names and name not in names]
        before += ["dependencies"] * bool(language.dependencies and "dependencies" not in names)
        return Pipeline(tuple(name for name in (*before, *names) if name not in language.skipped_transforms), language)

    def apply(self, trees: Trees) -> Trees:
        for _, trees_so_far in self.steps(trees):
            trees = trees_so_far
        return trees

    def steps(self, trees: Trees) -> Iterator[tuple[str, Trees]]:
        """Each transform's name, and the trees after it."""
        if len(trees) and are_dependencies(trees) != bool(self.language.dependencies):
            raise InputError(MIXED_KINDS)
        for name in self.names:
            trees = _transform(name)(trees, WordLists(self.language))
            yield name, trees

    @cached_property
    def digest(self) -> str:
        """The HASH of `# treelet-lm transforms=HASH`. English heads are left out, so that older parses stay valid."""
        words, heads = self.language.words, self.language.heads
        facts: dict[str, Any] = {
            "names": self.names,
            "temporal_nouns": words.temporal_nouns,
            "closed_class": words.closed_class,
        }
        if heads not in (shipped().heads, shipped(FIRST_ENGLISH).heads):
            facts |= {
                "heads": self.language.to_json()["heads"],
                "lower_case": words.lower_case,
                "dependencies": self.language.dependencies,
            }
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:12]


def known_transforms() -> list[str]:
    """The names of the files in this folder that define `apply`."""
    folders = importlib.import_module(__package__).__path__
    return sorted(module.name for module in pkgutil.iter_modules(folders) if _find(module.name))


def _find(name: str) -> Transform | None:
    module = f"{__package__}.{name}"
    if not name.isidentifier() or not importlib.util.find_spec(module):
        return None
    return getattr(importlib.import_module(module), "apply", None)


def _transform(name: str) -> Transform:
    if not (transform := _find(name)):
        raise InputError(f"unknown transform {name!r}; choose from {', '.join(known_transforms())}")
    return transform
