"""What a model file holds, and under which names. `storage` lays out the bytes.

Besides what every model has, a file may hold parts: named groups of arrays with settings of their own. A release
passes over an optional part that it does not know, and refuses a file that requires one.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np

from treelet_lm.errors import InputError
from treelet_lm.estimation.gate import Gate
from treelet_lm.estimation.kneser_ney import Table
from treelet_lm.estimation.trie import PADDING, Trie
from treelet_lm.events.alphabet import Alphabet
from treelet_lm.events.config import NETWORK, Config, parse_config
from treelet_lm.events.contexts import Contexts
from treelet_lm.events.vocabulary import Vocabulary
from treelet_lm.language.language import FIRST_ENGLISH, Language, shipped
from treelet_lm.language.tokeniser import Tokeniser
from treelet_lm.latent.coarse_to_fine import LATENT, Levels
from treelet_lm.latent.scorer import LatentScorer
from treelet_lm.modelfile.file import ModelFile
from treelet_lm.neural.needs_torch import require_torch
from treelet_lm.parsing.grammar import Grammar
from treelet_lm.parsing.parser import Parser
from treelet_lm.parsing.tagging import Tagger
from treelet_lm.scoring.scorer import Scorer, Tables
from treelet_lm.support.arrays import Array
from treelet_lm.support.files import PathLike
from treelet_lm.support.storage import ArrayWriter, under
from treelet_lm.support.strings import Lexicon, Strings
from treelet_lm.transforms.pipeline import Pipeline
from treelet_lm.version import VERSION

if TYPE_CHECKING:
    from treelet_lm.neural.network import Network

KNOWN_PARTS: tuple[str, ...] = (NETWORK, LATENT, "treebank")  # a part whose meaning changes takes a new name


class Part(NamedTuple):
    settings: Any  # plain data, as JSON holds it
    arrays: dict[str, Array]


@dataclass(frozen=True)
class Contents:
    file: ModelFile
    parts: dict[str, Part]
    pipeline: Pipeline
    contexts: Contexts
    tables: Tables
    rules: Lexicon | None
    parser: Parser
    path: str  # absolute
    _scorers: dict[str, Scorer | LatentScorer] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopened, (self.path, self.digest)

    @property
    def digest(self) -> str:
        """Stands for every byte of the file."""
        return f"{self.file.checksum:08x}"

    @property
    def vocabulary(self) -> Vocabulary:
        return self.contexts.vocabulary

    @cached_property
    def tokeniser(self) -> Tokeniser:
        training = self.training
        return Tokeniser(training["tokenisation"], self.vocabulary, training.get("no_punctuation", False))

    @property
    def training(self) -> dict[str, Any]:
        """What the model was trained on, and how."""
        return self.file.metadata["training"]

    def gates(self, mix: str) -> dict[str, Gate]:
        """By distribution; none where the config's own weights are used."""
        fitted = {kind: under(f"gate/{mix}/{kind}/", self.file.arrays) for kind in self.tables}
        return {kind: Gate(**arrays) for kind, arrays in fitted.items() if arrays}

    @cached_property
    def network(self) -> "Network | None":
        """Loaded when it is first needed, so that `info` and `tokenize` work without PyTorch."""
        if not (settings := self.contexts.config.network):
            return None
        require_torch(f"{self.file.path}: the model")
        from treelet_lm.neural.network import Network

        return Network(self.contexts, settings, self.parts[NETWORK].arrays)

    def scorer(self, mix: str) -> Scorer | LatentScorer:
        if mix not in self._scorers:
            if mix not in (mixes := self.contexts.config.mixes):
                raise InputError(f"{self.path}: has no mix {mix!r}; it has {', '.join(mixes)}")
            if self.contexts.config.latent:
                self._scorers[mix] = LatentScorer(self.contexts, Levels.read(self.parts[LATENT].arrays))
            else:
                self._scorers[mix] = Scorer(self.contexts, self.tables, self.rules, mix, self.gates(mix), self.network)
        return self._scorers[mix]


def _reopened(path: str, digest: str) -> Contents:
    contents = open_contents(path)
    if contents.digest != digest:
        raise InputError(f"{path}: is no longer the model that was pickled; open it again, or put that model back")
    return contents


def open_contents(path: PathLike) -> Contents:
    file = ModelFile(path)
    arrays, metadata = file.arrays, _migrated(file)
    parts = _parts(file, metadata["parts"])
    if any(len(array) <= PADDING for name, array in arrays.items() if name.endswith("/trie")):
        raise file.damaged("a trie is too short")
    config = parse_config(metadata["config"], metadata["config_name"], where=file.path)
    spelling = _table("spelling/", arrays) if "spelling/trie" in arrays else None
    language = Language.from_json(metadata["language"], file.path)
    vocabulary = Vocabulary(
        _lexicon("vocabulary/", arrays), arrays["vocabulary/counts"], spelling, metadata["lowercase"], language
    )
    return Contents(
        file,
        parts,
        Pipeline(tuple(metadata["transforms"]), language),
        Contexts(config, Alphabet(metadata["symbols"]), vocabulary, arrays["views"]),
        tables_in(config, arrays, file),
        _lexicon("rules/", arrays) if config.whole_yields else None,
        Parser(Grammar(**under("grammar/", arrays)), Tagger(**under("tagger/", arrays))),
        os.path.abspath(file.path),
    )


def _migrated(file: ModelFile) -> dict[str, Any]:
    """The metadata as the present format has it. The arrays of format 1 mean what they meant.

    It had no parts, and of its language it held only the two word lists of the transforms.
    """
    if "language" in file.metadata:
        return file.metadata
    lists, language = dict(file.metadata["transforms"]), shipped(FIRST_ENGLISH).to_json()
    names = lists.pop("names")
    language["words"] |= lists
    return {"parts": {}} | file.metadata | {"transforms": names, "language": language}


def _parts(file: ModelFile, listed: Mapping[str, Any]) -> dict[str, Part]:
    if unknown := [name for name, part in listed.items() if part["required"] and name not in KNOWN_PARTS]:
        raise InputError(
            f"{file.path}: needs {', '.join(map(repr, unknown))}, which treelet-lm {VERSION} does not know; "
            f"upgrade to {file.metadata['written_by']} or later"
        )
    return {name: Part(part["settings"], under(f"part/{name}/", file.arrays)) for name, part in listed.items()}


def tables_in(config: Config, arrays: Mapping[str, Array], file: ModelFile | None = None) -> Tables:
    """`file` is None while the model is being written."""
    return {
        kind: {name: _table(f"chain/{kind}/{name}/", arrays, file) for name in chains}
        for kind, chains in config.chains.items()
    }


def _table(prefix: str, arrays: Mapping[str, Array], file: ModelFile | None = None) -> Table:
    table = Table.of(arrays[prefix + "trie"], int(arrays[prefix + "root"][0]), arrays[prefix + "tallies"])
    if file is None:
        return table
    return table._replace(trie=Trie(table.trie.words, file.unchecked.get(prefix + "trie")), reading=file.reading)


def _lexicon(prefix: str, arrays: Mapping[str, Array]) -> Lexicon:
    return Lexicon(Strings(arrays[prefix + "data"], arrays[prefix + "starts"]), arrays[prefix + "table"])


class ModelWriter(ArrayWriter):
    """Writes a model a piece at a time, so that no trie need be in memory."""

    def __init__(self, file: BinaryIO) -> None:
        super().__init__(file)
        self._parts: dict[str, dict[str, Any]] = {}

    def add_part(self, name: str, part: Part, required: bool = True) -> None:
        """A part is `required` if a release that passed over it would give other scores."""
        self._parts[name] = {"required": required, "settings": part.settings}
        self.add_all(f"part/{name}/", part.arrays)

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
                "transforms": pipeline.names,
                "language": pipeline.language.to_json(),
                "symbols": contexts.alphabet.symbols,
                "lowercase": vocabulary.lowercase,
                "training": training,
                "parts": self._parts,
            }
        )

    def _add_table(self, prefix: str, table: Table) -> None:
        self.add_pieces(prefix + "trie", np.uint32, [table.trie.words])
        self.add_all(prefix, {"root": np.array([table.root]), "tallies": table.tallies})

    def _add_lexicon(self, prefix: str, lexicon: Lexicon) -> None:
        self.add_all(prefix, {**lexicon.strings._asdict(), "table": lexicon.table})
