"""What a model file holds, and under which names. `storage` lays out the bytes."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from treelet_lm.estimation.gate import Gate
from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.estimation.trie import PADDING
from treelet_lm.events.alphabet import Alphabet
from treelet_lm.events.config import Config, parse_config
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.parsing.grammar import Grammar
from treelet_lm.parsing.parser import Parser
from treelet_lm.parsing.tagging import Tagger
from treelet_lm.scoring.scorer import Scorer, Tables
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.storage import ArrayFile, ArrayWriter, under
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.transforms.pipeline import Pipeline
from treelet_lm.version import VERSION

# Larger tries are checked only on request. Walking a damaged one is safe; using any other damaged array is not.
_LARGEST_TRIE_CHECKED_ON_OPENING = 1 << 20


@dataclass(frozen=True)
class Contents:
    file: ArrayFile
    pipeline: Pipeline
    contexts: Contexts
    tables: Tables
    rules: Lexicon | None
    parser: Parser

    @property
    def training(self) -> dict[str, Any]:
        """What the model was trained on, and how."""
        return self.file.metadata["training"]

    def gates(self, mix: str) -> dict[str, Gate]:
        """By distribution; none where the config's own weights are used."""
        fitted = {kind: under(f"gate/{mix}/{kind}/", self.file.arrays) for kind in self.tables}
        return {kind: Gate(**arrays) for kind, arrays in fitted.items() if arrays}

    def scorer(self, mix: str) -> Scorer:
        return Scorer(self.contexts, self.tables, self.rules, mix, self.gates(mix))


def open_contents(path: PathLike) -> Contents:
    file = ArrayFile(path)
    arrays, metadata = file.arrays, file.metadata
    file.verify(
        name
        for name, array in arrays.items()
        if not name.endswith("/trie") or array.nbytes <= _LARGEST_TRIE_CHECKED_ON_OPENING
    )
    if any(len(array) <= PADDING for name, array in arrays.items() if name.endswith("/trie")):
        raise file.damaged("a trie is too short")
    config = parse_config(metadata["config"], metadata["config_name"], where=file.path)
    spelling = _table("spelling/", arrays) if "spelling/trie" in arrays else None
    vocabulary = Vocabulary(
        _lexicon("vocabulary/", arrays), arrays["vocabulary/counts"], spelling, metadata["lowercase"]
    )
    return Contents(
        file,
        Pipeline.from_json(metadata["transforms"]),
        Contexts(config, Alphabet(metadata["symbols"]), vocabulary, arrays["views"]),
        tables_in(config, arrays),
        _lexicon("rules/", arrays) if config.whole_yields else None,
        Parser(Grammar(**under("grammar/", arrays)), Tagger(**under("tagger/", arrays))),
    )


def tables_in(config: Config, arrays: Mapping[str, Array]) -> Tables:
    return {
        kind: {name: _table(f"chain/{kind}/{name}/", arrays) for name in chains}
        for kind, chains in config.chains.items()
    }


def _table(prefix: str, arrays: Mapping[str, Array]) -> Table:
    return Table.of(arrays[prefix + "trie"], int(arrays[prefix + "root"][0]), arrays[prefix + "tallies"])


def _lexicon(prefix: str, arrays: Mapping[str, Array]) -> Lexicon:
    return Lexicon(Strings(arrays[prefix + "data"], arrays[prefix + "starts"]), arrays[prefix + "table"])


class ModelWriter(ArrayWriter):
    """Writes a model a piece at a time, so that no trie need be in memory."""

    def add_gate(self, mix: str, kind: str, gate: Gate) -> None:
        self.add_all(f"gate/{mix}/{kind}/", gate._asdict())

    def finish_model(
        self, pipeline: Pipeline, contexts: Contexts, rules: Lexicon | None, parser: Parser, training: dict[str, Any]
    ) -> None:
        vocabulary = contexts.vocabulary
        self._add_lexicon("vocabulary/", vocabulary.lexicon)
        self.add("vocabulary/counts", vocabulary.counts)
        if spelling := vocabulary.spelling:
            self._add_table("spelling/", spelling)
        if rules:
            self._add_lexicon("rules/", rules)
        self.add("views", contexts.views)
        self.add_all("grammar/", parser.grammar._asdict())
        self.add_all("tagger/", parser.tagger._asdict())
        self.finish(
            {
                "written_by": VERSION,
                "config_name": contexts.config.name,
                "config": contexts.config.settings,
                "transforms": pipeline.to_json(),
                "symbols": contexts.alphabet.symbols,
                "lowercase": vocabulary.lowercase,
                "training": training,
            }
        )

    def _add_table(self, prefix: str, table: Table) -> None:
        self.add_pieces(prefix + "trie", np.uint32, [table.trie])
        self.add_all(prefix, {"root": np.array([table.root]), "tallies": table.tallies})

    def _add_lexicon(self, prefix: str, lexicon: Lexicon) -> None:
        self.add_all(prefix, {**lexicon.strings._asdict(), "table": lexicon.table})
