"""A sequence of named transforms, with the word lists that they use."""

import hashlib
import importlib.util
import json
import pkgutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from treelet_lm.errors import InputError
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import Trees

Transform = Callable[[Trees, WordLists], Trees]


@dataclass(frozen=True)
class Pipeline:
    names: tuple[str, ...]
    lists: WordLists

    def __post_init__(self) -> None:
        for name in self.names:
            _transform(name)

    def apply(self, trees: Trees) -> Trees:
        for _, trees_so_far in self.steps(trees):
            trees = trees_so_far
        return trees

    def steps(self, trees: Trees) -> Iterator[tuple[str, Trees]]:
        """Each transform's name, and the trees after it."""
        for name in self.names:
            trees = _transform(name)(trees, self.lists)
            yield name, trees

    @property
    def digest(self) -> str:
        """The HASH of `# treelet-lm transforms=HASH`."""
        return hashlib.sha256(json.dumps(self.to_json(), sort_keys=True).encode()).hexdigest()[:12]

    def to_json(self) -> dict[str, list[str]]:
        """Plain data, ready for `json.dumps`."""
        return {key: list(words) for key, words in {"names": self.names, **vars(self.lists)}.items()}

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Pipeline":
        lists = WordLists(tuple(stored["temporal_nouns"]), tuple(stored["closed_class"]))
        return Pipeline(tuple(stored["names"]), lists)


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
    transform = _find(name)
    if transform is None:
        raise InputError(f"unknown transform {name!r}; choose from {', '.join(known_transforms())}")
    return transform
