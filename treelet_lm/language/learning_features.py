"""Which of a dependency treebank's features and words go into the model's tags and head marks.

A tag is a part of speech with the values of a few features, such as `NOUN.Plur.Gen`: those in which words agree with
their heads, and those that say most about a word's relation. A head mark, which a phrase shows to its siblings, keeps
only the former: `noun.plur`. A frequent word of a closed class is its own mark.

Where many words were seen only once, those have no features. They stand for all unknown words, which would otherwise
have more tags than the parser can try. Where few were, there is enough data for marks to keep all the features too.
"""

import math
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.labels import category
from treelet_lm.language.language import Language, Names, updated
from treelet_lm.language.learning_words import totals_of, with_unknown_words_apart
from treelet_lm.trees import PHRASE, Trees

GLUED = "SpaceAfter=No"
FINE_TAG = "XPOS"  # the name under which the treebank's own tag is among the features

_CLOSED_TAGS = frozenset(("ADP", "AUX", "CCONJ", "DET", "PART", "PRON", "SCONJ", "PUNCT", "SYM"))
_OPEN_TAGS = frozenset(("ADJ", "NOUN", "PROPN", "VERB"))
_LEAST_COUNT = 20  # of a tag, or of a word that is a mark
_MOST_CLOSED_WORDS, _MOST_AGREEING, _MOST_FEATURES = 300, 3, 4
_FEW_NEW_WORDS = 0.07  # the share of the tokens that are the only ones of their word
_MOSTLY = 0.7  # of the dependents that belong to open classes
_LEAST_AGREEMENT = 0.012  # pairs that agree beyond chance, for each word of the treebank
_LEAST_GAIN, _COST_OF_A_COUNT = 0.05, 2.0  # in nats: for each word of a part of speech, and for each new parameter


def features_of(tag: str) -> dict[str, str]:
    """`{"Number": "Plur"}` of `NOUN^Number=Plur`. In old treebanks a feature is its own value."""
    pairs = (feature.partition("=") for feature in tag.partition("^")[2].split("|") if feature not in ("", GLUED))
    return {name: value or name for name, _, value in pairs}


class Scheme(NamedTuple):
    """`Language.dependencies`, ready for use."""

    features: dict[str, list[str]] = {}  # by part of speech. A tag that would be rare loses the last ones
    agreeing: Names = Names()
    tags: Names = Names()  # those that are frequent enough
    closed_tags: Names = Names()
    closed_pairs: list[str] = []  # a part of speech, a space, and a word in lower case that is a mark under it
    frequent_words: tuple[str, ...] = ()  # only these have features; if there are none, all words do
    heads_last: bool = False

    @staticmethod
    def of(stored: dict[str, Any], where: str = "the language") -> "Scheme":
        return updated(Scheme(), stored, f"{where}: dependencies.")

    def tag_and_mark(self, label: str, word: str | None) -> tuple[str, str]:
        """From a leaf's label as it was read. `word` is None if it is rare."""
        part, features = category(label), features_of(label)
        first = part.partition("_")[0] or part
        if word is None or part not in self.tags:
            return first, first.lower()
        names = [name for name in self.features.get(part, ()) if name in features]
        while (tag := ".".join([part, *map(features.__getitem__, names)])) not in self.tags:
            names.pop()
        if f"{part} {word}" in self.closed_pairs:
            return tag, word
        return tag, ".".join(
            [first, *(features[name] for name in names if name in self.agreeing or not self.frequent_words)]
        ).lower()


def learn_scheme(trees: Trees, language: Language) -> dict[str, Any]:
    """From dependency trees as they were read, and a language that knows their closed classes."""
    trees = with_unknown_words_apart(trees)
    leaves, words, parent = np.flatnonzero(trees.word != PHRASE), trees.words.tolist(), trees.parent
    own_word = np.full(len(parent), -1)
    own_word[parent[leaves]] = leaves
    heads = own_word[parent[parent[leaves]]]
    label, relation = trees.label[leaves].tolist(), trees.label[parent[leaves]].tolist()
    parts, features = list(map(category, trees.labels)), list(map(features_of, trees.labels))

    arcs = Counter(zip(label, relation, np.where(heads >= 0, trees.label[heads], 0).tolist(), strict=True))
    agreeing = _agreeing([(features[own], link, features[head], n) for (own, link, head), n in arcs.items()])
    is_open = (heads >= 0) & ~np.isin(parts, list(_CLOSED_TAGS | language.heads.closed_tags - _OPEN_TAGS))[label]
    heads_last = bool(np.count_nonzero(is_open & (leaves < heads)) > _MOSTLY * np.count_nonzero(is_open))
    if not (agreeing or heads_last):
        agreeing = ["Number"]  # a tagger of English marks it on singular verbs only, which hides the agreement
    uses: dict[str, list[tuple[dict[str, str], int, int]]] = defaultdict(list)
    for (own, link), count in Counter(zip(label, relation, strict=True)).items():
        uses[parts[own]].append((features[own], link, count))
    chosen = {part: _telling(uses[part], agreeing) for part in sorted(uses)}
    tags: Counter[str] = Counter()
    for part, some in uses.items():
        for known, _, count in some:
            values = [part, *(known[name] for name in chosen[part] if name in known)]
            tags.update({".".join(values[: size + 1]): count for size in range(len(values))})

    closed_tags = (_CLOSED_TAGS | language.heads.closed_tags | language.heads.punctuation) & uses.keys() - _OPEN_TAGS
    pairs: Counter[str] = Counter()
    for (own, word), count in Counter(zip(label, trees.word[leaves].tolist(), strict=True)).items():
        if parts[own].partition("_")[0] in closed_tags and not {"^", "+"} & set(words[word]):
            pairs[f"{parts[own]} {language.lowered(words[word])}"] += count
    counts = np.bincount(trees.word[leaves])
    is_sparse = np.count_nonzero(counts == 1) > _FEW_NEW_WORDS * len(leaves)
    frequent = np.flatnonzero(counts > 1).tolist() if is_sparse else []
    return {
        "heads_last": heads_last,
        "features": {part: names for part, names in chosen.items() if names},
        "agreeing": agreeing,
        "tags": sorted(tag for tag, count in tags.items() if count >= _LEAST_COUNT),
        "closed_tags": sorted(closed_tags),
        "closed_pairs": sorted(pair for pair, count in pairs.most_common(_MOST_CLOSED_WORDS) if count >= _LEAST_COUNT),
        "frequent_words": sorted(words[word] for word in frequent),
    }


def _agreeing(arcs: list[tuple[dict[str, str], int, dict[str, str], int]]) -> list[str]:
    """From each kind of arc: the dependent's features, its relation, the head's features, and a count.

    A feature counts under each relation where Cohen's kappa for its two values is over 2/3.
    """
    tables: dict[tuple[str, int], Counter[tuple[str, str]]] = defaultdict(Counter)
    for own, relation, head, count in arcs:
        for name in (own.keys() & head.keys()) - {FINE_TAG}:
            tables[name, relation][own[name], head[name]] += count
    beyond_chance: dict[str, float] = defaultdict(float)
    for (name, _), table in sorted(tables.items()):
        below, above = (totals_of((pair[side], count) for pair, count in table.items()) for side in (0, 1))
        chance = sum(count * above[value] for value, count in below.items()) / table.total()
        gain = sum(table[value, value] for value in below) - chance
        beyond_chance[name] += gain if 3 * gain > 2 * (table.total() - chance) else 0
    least = _LEAST_AGREEMENT * sum(count for *_, count in arcs)
    ranked = sorted(beyond_chance, key=lambda name: -beyond_chance[name])
    return [name for name in ranked[:_MOST_AGREEING] if beyond_chance[name] > least]


def _telling(uses: list[tuple[dict[str, str], int, int]], agreeing: list[str]) -> list[str]:
    """The features for one part of speech, from each set of features that it has, with a relation and a count."""

    def cost(names: list[str]) -> float:
        """Of naming each word's relation, given these features, and of the table for that."""
        cells = totals_of(((*map(known.get, names), relation), count) for known, relation, count in uses)
        rows = totals_of((cell[:-1], count) for cell, count in cells.items())
        return sum(count * math.log(rows[cell[:-1]] / count) + _COST_OF_A_COUNT for cell, count in cells.items())

    present = totals_of((name, count) for known, _, count in uses for name in known)
    total = sum(count for *_, count in uses)
    chosen = [name for name in agreeing if name in present]
    candidates = sorted(name for name, count in present.most_common(30) if name not in chosen)
    while candidates and len(chosen) < _MOST_FEATURES:
        lowest, best = min((cost([*chosen, name]), name) for name in candidates)
        if cost(chosen) - lowest < _LEAST_GAIN * total:
            break
        chosen.append(best)
        candidates.remove(best)
    return chosen
