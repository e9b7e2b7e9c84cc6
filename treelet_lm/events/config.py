"""A model's settings: its transforms, its chains of contexts and their weights. See docs/model.md."""

import math
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

from treelet_lm.errors import InputError
from treelet_lm.events.fields import field_named
from treelet_lm.events.state import OF_CHILDREN, OF_HEAD
from treelet_lm.support.files import PathLike

WORDS, CHILDREN, YIELDS = "words", "children", "yields"
DEFAULT_MIX = "perplexity"
NETWORK = "network"  # the name of its table, and of its weight in a mix
# What the network has read when it proposes a word or a child: the words so far, and those before the phrase.
READINGS = {WORDS: ("reading",), CHILDREN: ("reading", "reading[P]")}
_LONGEST_CHAIN = 12
_GROWTH, _GROWING = "growth", [WORDS, CHILDREN, "gate", "mix", "fitting"]
_ORDERS = ("siblings-first", "depth-first", "head-outward")
# The slots that the head-outward order fills. The words that it has generated are no prefix of the sentence.
_OF_SYMBOLS = ("symbol", "parent", "grandparent", "left", "parent_left", *OF_HEAD)
_OUTWARD = {WORDS: (*_OF_SYMBOLS, "governor"), CHILDREN: (*_OF_SYMBOLS, "head", "child_1", "child_2", "child_3")}

Chain = tuple[str, ...]


class Fitting(NamedTuple):
    """How mixing weights are fitted."""

    words: int = 100_000  # in the held-out slice
    hidden: int = 16  # units in the network that sets the weights
    epochs: int = 3
    portions: int = 1  # of the slice, each of which has all its epochs before the next is looked up


class NetworkSettings(NamedTuple):
    words: Chain = ()  # the fields that it sees, besides its readings and the tag
    children: Chain = ()  # besides its readings and the phrase's category
    embedding: int = 128
    hidden: int = 256
    dropout: float = 0.25
    passes: int = 10  # at most
    sample: int = 2_000_000  # the most words that it learns from
    seed: int = 0

    def fields(self, distribution: str) -> Chain:
        """The first decides which outcomes it chooses among."""
        return ("P", *self.words) if distribution == WORDS else ("cat(P)", *self.children)

    def chain(self, distribution: str) -> Chain:
        return READINGS[distribution] + self.fields(distribution)


class Latent(NamedTuple):
    """How a grammar with hidden states is learned."""

    rounds: int = 6  # of splitting and merging, at most
    iterations: int = 20  # of EM after a split
    merged: float = 0.5  # the share of a round's splits that is undone
    words: int = 2_000_000  # in the sample that it learns from
    seed: int = 0


@dataclass(frozen=True)
class Config:
    name: str
    settings: dict[str, Any]  # as the TOML file gave them
    transforms: tuple[str, ...]
    order: str  # of generation
    chains: dict[str, dict[str, Chain]]  # by distribution, then by name
    gates: dict[str, Chain]  # by distribution: the fields that fitted weights depend on
    mixes: dict[str, dict[str, dict[str, float]]]  # by name, distribution and chain
    fitting: Fitting | None
    network: NetworkSettings | None
    latent: Latent | None = None  # such a model has no chains

    @property
    def depth_first(self) -> bool:
        """A child's subtree is generated before its right sibling is chosen."""
        return self.order == "depth-first"

    @property
    def head_outward(self) -> bool:
        return self.order == "head-outward"

    @property
    def whole_yields(self) -> bool:
        return YIELDS in self.chains

    def fields(self, distribution: str, mix: str | None = None) -> Chain:
        """Every field that a distribution reads, once: under one mix, or under any."""
        chains = self.chains[distribution] | ({NETWORK: self.network.chain(distribution)} if self.network else {})
        used = self.mixes[mix].get(distribution, chains) if mix else chains
        lists = [*(chains[name] for name in used), self.gates.get(distribution, ())]
        return tuple(dict.fromkeys(field for fields in lists for field in fields))

    def grown(self, words: float) -> "Config":
        """For a corpus of so many words: with the steps of growth that it has reached, and without the others."""
        settings = dict(self.settings)
        for step in settings.pop(_GROWTH, []):
            if words >= step["from"]:
                settings |= {key: settings.get(key, {}) | step[key] for key in _GROWING if key in step}
        return parse_config(settings, self.name) if _GROWTH in self.settings else self

    def uses_view(self, view: str) -> bool:
        return any(field_named(field).view == view for name in self.chains for field in self.fields(name))


def preset_names() -> list[str]:
    files = resources.files("treelet_lm.configs").iterdir()
    return sorted(file.name.removesuffix(".toml") for file in files if file.name.endswith(".toml"))


def load_config(source: PathLike | Config) -> Config:
    """A preset by its name, or a TOML file."""
    if isinstance(source, Config):
        return source
    return parse_config(_settings_in(source), Path(source).stem, where=str(source))


def _settings_in(source: PathLike, may_extend: bool = True) -> dict[str, Any]:
    is_preset = source in preset_names()
    if not is_preset and not (may_extend and Path(source).is_file()):
        raise InputError(f"{source}: no such preset or file; the presets are {', '.join(preset_names())}")
    file = resources.files("treelet_lm.configs") / f"{source}.toml" if is_preset else Path(source)
    try:
        settings = tomllib.loads(file.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source}: not TOML in UTF-8: {error}") from None
    if "extends" in settings:
        extended = _settings_in(str(settings.pop("extends")), may_extend=False)
        extended.pop(_GROWTH, None)  # it would overrule this file's chains
        return extended | settings
    return settings


def parse_config(settings: Mapping[str, Any], name: str, where: str | None = None) -> Config:
    try:
        return (_parsed_latent if "latent" in settings else _parsed)(dict(settings), name)
    except InputError as error:
        raise InputError(f"{where or name}: {error}") from None


def _parsed(settings: dict[str, Any], name: str) -> Config:
    _table(settings, "the file", ["transforms", "order", *_GROWING, YIELDS, NETWORK, _GROWTH])
    order = settings.get("order", "siblings-first")
    if order not in _ORDERS:
        raise InputError('order must be "siblings-first", "depth-first" or "head-outward"')
    chains = {
        kind: {
            chain: _names(fields, f"{kind}.{chain}")
            for chain, fields in _table(settings.get(kind, {}), f"[{kind}]").items()
        }
        for kind in (WORDS, CHILDREN, YIELDS)
        if kind != YIELDS or kind in settings
    }
    gates = _table(settings.get("gate", {}), "[gate]", [WORDS, CHILDREN])
    mixes: dict[str, Any] = {DEFAULT_MIX: {}} | _table(settings.get("mix", {}), "[mix]")
    components = {kind: [*names, *[NETWORK] * (NETWORK in settings)] for kind, names in chains.items()}
    config = Config(
        name,
        settings,
        _names(settings.get("transforms", []), "transforms"),
        order,
        chains,
        {kind: _names(fields, f"gate.{kind}") for kind, fields in gates.items()},
        {mix: _weights(weights, components, f"mix.{mix}") for mix, weights in mixes.items()},
        _record(Fitting, settings, "fitting"),
        _record(NetworkSettings, settings, NETWORK),
    )
    if config.fitting and config.fitting.hidden % 16:
        raise InputError("in [fitting], hidden must be a multiple of 16")
    _check_chains(config)
    _check_growth(config)
    return config


def _parsed_latent(settings: dict[str, Any], name: str) -> Config:
    _table(settings, "a file with [latent]", ["transforms", "latent"])
    latent = _record(Latent, settings, "latent")
    if latent.rounds > 6:
        raise InputError("[latent] takes 1 to 6 rounds")
    transforms = _names(settings.get("transforms", []), "transforms")
    no_chains: dict[str, dict[str, Chain]] = {WORDS: {}, CHILDREN: {}}
    return Config(name, settings, transforms, "siblings-first", no_chains, {}, {DEFAULT_MIX: {}}, None, None, latent)


def _table(value: Any, where: str, keys: list[str] | None = None) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise InputError(f"{where} must be a table")
    if keys is not None and (unknown := [key for key in value if key not in keys]):
        raise InputError(f"{where} has an unknown key, {unknown[0]}; it may have {', '.join(keys)}")
    return value


def _names(value: Any, where: str) -> Chain:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise InputError(f"{where} must be a list of strings")
    return tuple(value)


def _weights(mix: Any, chains: dict[str, list[str]], where: str) -> dict[str, dict[str, float]]:
    """Weights that sum to one. A distribution that the mix leaves out weighs its chains equally."""
    _table(mix, f"[{where}]", [WORDS, CHILDREN])
    weights = {}
    for kind in (WORDS, CHILDREN):
        given = _table(mix.get(kind, dict.fromkeys(chains[kind], 1)), f"{where}.{kind}", list(chains[kind]))
        # A network alone would give nothing to what it has not seen.
        if not given or (list(given) == [NETWORK] and len(chains[kind]) > 1):
            raise InputError(f"{where if kind in mix else 'the file'} needs a chain for [{kind}]")
        if not all(isinstance(weight, int | float) and 0 < weight < math.inf for weight in given.values()):
            raise InputError(f"the weights in {where}.{kind} must be numbers above zero")
        weights[kind] = {chain: weight / sum(given.values()) for chain, weight in given.items()}
    return weights


def _record(kind: Any, settings: dict[str, Any], name: str) -> Any:
    """The table `name` as a named tuple of this kind, or None. Each value must be of the same sort as its default."""
    if name not in settings:
        return None
    given = dict(_table(settings[name], f"[{name}]", list(kind._fields)))
    for key, value in given.items():
        default, least = kind._field_defaults[key], int(key != "seed")
        if isinstance(default, tuple):
            given[key] = _names(value, f"{name}.{key}")
        elif isinstance(default, int) and not (isinstance(value, int) and value >= least):
            raise InputError(f"in [{name}], {key} must be a whole number from {least} up")
        elif isinstance(default, float) and not (isinstance(value, int | float) and 0 <= value < 1):
            raise InputError(f"in [{name}], {key} must be a share, from 0 to below 1")
    return kind(**given)


def _check_growth(config: Config) -> None:
    """A faulty step is refused at once, and not after a corpus has been parsed."""
    steps = config.settings.get(_GROWTH, [])
    if not isinstance(steps, list):
        raise InputError("each step of growth needs a heading [[growth]]")
    for step in steps:
        if not isinstance(_table(step, "[[growth]]", ["from", *_GROWING]).get("from"), int):
            raise InputError("[[growth]] needs a whole number of words, as in: from = 3_000_000")
        for key in _GROWING:
            _table(step.get(key, {}), f"[growth.{key}]")
    for step in steps:
        config.grown(step["from"])


def _check_chains(config: Config) -> None:
    """A context may hold only what was generated before its event, or the model would cheat."""
    if config.whole_yields:
        if config.order != "siblings-first":
            raise InputError('[yields] chooses all children at once, so it needs order = "siblings-first"')
        if [chain[:1] for chain in config.chains[YIELDS].values()] != [("P",)]:
            raise InputError("[yields] must hold one chain, which starts with P")
    if config.network and (config.whole_yields or not config.fitting):
        raise InputError("[network] needs [fitting], and cannot go with [yields]")
    for kind, chains in config.chains.items():
        if config.network and NETWORK in chains:
            raise InputError(f"[{kind}] cannot have a chain named {NETWORK} beside [network]")
        if any(field_named(name).kind == "reading" for chain in chains.values() for name in chain):
            raise InputError(f"a chain of [{kind}] cannot use a reading, which only a network makes")
        if any(len(chain) > _LONGEST_CHAIN for chain in chains.values()):
            raise InputError(f"a chain of [{kind}] has more than {_LONGEST_CHAIN} fields")
        for name in config.fields(kind):
            field = field_named(name)
            if config.depth_first and field.slot in ("right", "rule"):
                raise InputError(f'{name} is not yet generated under order = "depth-first"')
            if config.head_outward and field.slot not in _OUTWARD[kind]:
                raise InputError(f'[{kind}] cannot use {name} under order = "head-outward"')
            if not config.head_outward and field.slot in OF_HEAD:
                raise InputError(f'{name} needs order = "head-outward"')
            if kind != CHILDREN and field.slot in OF_CHILDREN:
                raise InputError(f"{name} describes earlier children, so only [children] can use it")
            within_rule = field.slot in ("symbol", "step", "stage", "child_1", "child_2", "child_3")
            if kind == CHILDREN and config.whole_yields and not within_rule:
                raise InputError(f"under [yields], [children] is counted once per rule and cannot use {name}")
    embedded = {"gate": config.gates.values(), NETWORK: config.network[:2] if config.network else ()}
    for table, name in ((table, name) for table, lists in embedded.items() for names in lists for name in names):
        field = field_named(name)
        if field.kind in ("rule", "reading") or (field.kind == "word" and field.view in ("", "lower")):
            raise InputError(f"[{table}] cannot use {name}, which has too many values")
