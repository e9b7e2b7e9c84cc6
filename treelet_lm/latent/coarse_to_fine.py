"""What a model keeps: the plain rules, the last round's grammar, and coarser ones that prune for it."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from treelet_lm.latent.counts import AT_THE_END, Change, Counts, Estimator, changed
from treelet_lm.latent.grammar import MOST_STATES, Grammar, Layout, frozen
from treelet_lm.latent.rules import Rules
from treelet_lm.support.arrays import Array
from treelet_lm.support.storage import under

LATENT = "latent"  # the name of its part of the model file

_ROUNDS_APART = 2
_LEAST_COUNT = 0.01


class Levels(NamedTuple):
    rules: Rules
    grammars: list[Grammar]  # from coarse to fine. The last is the model
    heirs: Array  # int64 (grammars - 1, symbols, MOST_STATES): the set of states that each is in the next grammar

    @staticmethod
    def of(rules: Rules, counts: Counts, ancestors: Array) -> "Levels":
        """A coarser grammar has the states of an earlier round, and the last round's counts (Petrov and Klein 2007)."""
        chosen, states = ancestors[::-_ROUNDS_APART][::-1], counts.layout.states
        projected = (changed(counts, Change.to(earlier, states), _LEAST_COUNT) for earlier in chosen)
        grammars = [Estimator(one, rules.is_tag, AT_THE_END).grammar(one.cells) for one in projected]
        heirs = np.zeros((len(chosen) - 1, len(states), MOST_STATES), np.int64)
        symbol, state = np.nonzero(np.arange(MOST_STATES) < states[:, None])
        for level, (coarse, fine) in enumerate(pairwise(chosen)):
            np.bitwise_or.at(heirs[level], (symbol, coarse[symbol, state]), np.int64(1) << fine[symbol, state])
        return Levels(rules, grammars, frozen(heirs))

    @staticmethod
    def read(arrays: Mapping[str, Array]) -> "Levels":
        grammars = [
            Grammar(Layout(**under(f"layout/{level}/", arrays)), **under(f"grammar/{level}/", arrays))
            for level in range(len(arrays["heirs"]) + 1)
        ]
        return Levels(Rules(**under("rules/", arrays)), grammars, arrays["heirs"])

    def arrays(self) -> dict[str, Array]:
        named = {"heirs": self.heirs} | {f"rules/{name}": array for name, array in self.rules._asdict().items()}
        for level, grammar in enumerate(self.grammars):
            fields = grammar._asdict()
            named |= {f"layout/{level}/{name}": array for name, array in fields.pop("layout")._asdict().items()}
            named |= {f"grammar/{level}/{name}": array for name, array in fields.items()}
        return named

    def states(self, labels: list[str]) -> dict[str, int]:
        """How many states each symbol that was seen has, most first."""
        names, states = [*labels, *(f"@{label}" for label in labels)], self.grammars[-1].layout.states
        seen = np.unique(self.rules.symbols()[0])
        found: dict[str, int] = {}
        for symbol in seen[np.argsort(-states[seen], kind="stable")].tolist():
            found[names[symbol]] = found.get(names[symbol], 0) + int(states[symbol])  # a label may be tag and phrase
        return found
