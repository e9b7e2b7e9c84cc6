"""Which language a treebank gets: English, or one that is learned from its trees."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from treelet_lm.corpus.dependencies import are_dependencies, glued
from treelet_lm.corpus.tree_building import joined
from treelet_lm.errors import InputError
from treelet_lm.labels import category
from treelet_lm.language.hyphens import tokenisation_of
from treelet_lm.language.language import Cuts, Heads, Language, Names, shipped
from treelet_lm.language.learning_categories import learn_phrase_splits, learn_tag_groups
from treelet_lm.language.learning_features import FINE_TAG, features_of, learn_scheme
from treelet_lm.language.learning_syntax import learn_head_rules, learn_word_roles, with_clause_roles
from treelet_lm.language.learning_text import learn_cuts, learn_sentence_ends
from treelet_lm.language.learning_words import learn_words, punctuation_in, tag_counts
from treelet_lm.transforms.head_rules import head_words
from treelet_lm.transforms.pipeline import BEFORE_HEADS, MIXED_KINDS, Pipeline
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import PHRASE, Trees

LEARNED = "learned"
SAMPLE_WORDS = 200_000  # from which a language is learned

# These look for the Penn Treebank's categories.
_ENGLISH_TRANSFORMS = frozenset(
    ("temporal_nouns", "flatten_np", "numbers", "flatten_sbar", "flatten_vp", "gapped_sentences", "annotate_parent")
)
_BRACKET_TRANSFORMS = _ENGLISH_TRANSFORMS.union(BEFORE_HEADS, ("heads", "delete_unaries"))
_NODES_JUDGED = 10_000
_LEAST_PENN_TAGS, _LEAST_ENGLISH_WORDS = 0.8, 0.7


def are_english(trees: Trees) -> bool:
    """Whether trees, as they were read, have the Penn Treebank's tags, and English words under the closed ones."""
    if are_dependencies(trees):
        return False
    english = shipped()
    nodes = np.arange(0, len(trees.word), len(trees.word) // _NODES_JUDGED + 1)
    leaves = nodes[trees.word[nodes] != PHRASE]
    tags = trees.label[leaves]
    closed = trees.words.take(trees.word[leaves[trees.labels_of(*english.heads.closed_tags)[tags]]])
    listed = np.count_nonzero(WordLists(english).places_in(english.words.closed_class, closed) >= 0)
    penn = np.count_nonzero(trees.labels_of(*english.words.tags)[tags])
    return bool(penn >= _LEAST_PENN_TAGS * len(tags) and listed >= _LEAST_ENGLISH_WORDS * closed.size)


def learn_language(batches: Iterable[Trees], transforms: tuple[str, ...]) -> Language:
    """From a sample of trees as they were read. Clauses are sought in the trees as `transforms` leave them."""
    trees = _joined(list(batches))
    tagged, sentences, is_glued = tag_counts(trees), list(trees.sentences()), glued(trees)
    skipped = _BRACKET_TRANSFORMS if are_dependencies(trees) else _ENGLISH_TRANSFORMS
    names = Pipeline.of(transforms, Language(skipped_transforms=skipped)).names
    if counts_as := learn_tag_groups(trees, punctuation_in(tagged)) if "merge_tags" in names else {}:
        trees = Pipeline(("merge_tags",), Language(heads=Heads(counts_as=counts_as))).apply(trees)
        tagged = tag_counts(trees)
    language = learn_words(tagged)
    rules = {} if are_dependencies(trees) else learn_head_rules(trees, language.heads.punctuation)
    splits = learn_phrase_splits(trees) if "split_phrases" in names else {}
    heads = language.heads._replace(counts_as=counts_as | splits, rules=rules)
    language = language._replace(
        name=LEARNED,
        skipped_transforms=skipped,
        heads=heads,
        text=learn_sentence_ends(sentences),
        cuts=learn_cuts(sentences, is_glued.tolist() if is_glued.any() else None),
    )
    if are_dependencies(trees):
        has_multiwords = is_glued.any() and any("_" in tag for tag in tagged)  # as `AUX_PART` over `don't`
        is_penn = not has_multiwords and _have_penn_tokens(trees)
        return with_dependencies(language._replace(text=shipped().text, cuts=Cuts()) if is_penn else language, [trees])
    roles = learn_word_roles(trees, head_words(trees, heads), tagged, heads)
    return language._replace(roles=with_clause_roles(Pipeline.of(transforms, language).apply(trees), roles))


def with_dependencies(language: Language, batches: list[Trees]) -> Language:
    """The language's words and text, with all that bears on trees learned from a sample of dependency trees."""
    trees = _joined(batches)
    tagged = tag_counts(trees)
    language = language._replace(skipped_transforms=_BRACKET_TRANSFORMS, heads=learn_words(tagged).heads)
    head = np.zeros(len(trees.end), np.int32)
    leaves = np.flatnonzero(trees.word != PHRASE)
    head[leaves] = head[trees.parent[leaves]] = leaves
    head[trees.roots[:-1]] = head[trees.roots[:-1] + 1]
    roles = learn_word_roles(trees, head, tagged, language.heads)
    nouns = {"NOUN", "PROPN"} & tagged.keys() or roles.nouns
    verbs = {"VERB", "AUX"} & tagged.keys() or roles.verbs

    def with_features(tags: Iterable[str]) -> Names:
        return Names(name for tag in tags for name in (tag, f"{tag}.*"))

    scheme = learn_scheme(trees, language)
    roles = roles._replace(
        nouns=with_features(nouns),
        verbs=with_features(verbs),
        clauses=Names({"VP" if scheme["heads_last"] else "S", "SBAR"}),
        subjects=with_features({*nouns, "PRON"}) | {"NP"},
        predicates=Names({"VP", "PP", "ADJP"}),
    )
    return language._replace(roles=roles, dependencies=scheme)


def _have_penn_tokens(trees: Trees) -> bool:
    """Whether dependency trees are English, with the Penn Treebank's tags beside their own, and its classic tokens."""
    fine = [features_of(label).get(FINE_TAG, category(label)) for label in trees.labels]
    penn = replace(trees, labels=fine)
    return are_english(penn) and tokenisation_of(penn) != "revised"


def _joined(batches: list[Trees]) -> Trees:
    if len(set(map(are_dependencies, batches))) > 1:
        raise InputError(MIXED_KINDS)
    return joined(batches)
