"""What `info` says of a model."""

from typing import Any

from treelet_lm.estimation.kneser_ney import Table, discounts_of
from treelet_lm.events.config import NETWORK
from treelet_lm.latent.coarse_to_fine import LATENT, Levels
from treelet_lm.model.model import Model


def describe(model: Model, verify: bool = False) -> dict[str, Any]:
    """Plain data, ready for `json.dumps`. With `verify`, a damaged byte anywhere raises `InputError`."""
    contents, vocabulary = model.contents, model.vocabulary
    file, config = contents.file, contents.contexts.config
    file.check_unchanged()
    if verify and file.unchecked:
        file.verify()
    chains = [
        _chain(f"{kind}.{name}", config.chains[kind][name], table)
        for kind, tables in contents.tables.items()
        for name, table in tables.items()
    ]
    return {
        "path": model.path,
        "bytes": len(file.mapping),
        "format": file.version,
        "parts": list(contents.parts),
        "network": contents.parts[NETWORK].settings if config.network else None,
        "written_by": file.metadata["written_by"],
        "verified": verify or not file.unchecked,
        "signature": model.signature(),
        "language": vocabulary.language.name,
        "config": config.name,
        "settings": config.settings,
        "transforms": list(contents.pipeline.names),
        "transforms_hash": model.transforms,
        "mixes": {mix: "fitted" if contents.gates(mix) else "the config's" for mix in config.mixes},
        "vocabulary": len(vocabulary) - vocabulary.first_word,
        "unknown_words": "spelled" if vocabulary.spelling else "<unk>",
        "lowercase": vocabulary.lowercase,
        "no_punctuation": model.tokeniser.no_punctuation,
        "symbols": contents.contexts.alphabet.outcomes,
        "training": contents.training,
        "chains": chains,
        "latent": _latent(model) if config.latent else None,
    }


def _latent(model: Model) -> dict[str, Any]:
    settings, arrays = model.contents.parts[LATENT]
    return settings | {"states": Levels.read(arrays).states(model.contents.contexts.alphabet.labels)}


def _chain(name: str, fields: tuple[str, ...], table: Table) -> dict[str, Any]:
    """Level n has the first n fields for its context."""
    discounts, fallbacks = discounts_of(table.tallies)
    return {
        "name": name,
        "fields": list(fields),
        "bytes": table.trie.nbytes,
        "events": table.tallies.sum(axis=1).tolist(),
        "discounts": [[round(discount, 6) for discount in level] for level in discounts.tolist()],
        "fallback_levels": fallbacks,
    }
