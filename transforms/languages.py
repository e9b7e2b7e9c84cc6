"""Which language a treebank gets: English, or one that is learned from its trees."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from treelet_lm.corpus.dependencies import are_dependencies, glued
from treelet_lm.language.language import Heads, Language, shipped
from treelet_lm.language.learning_syntax import learn_head_rules, learn_word_roles, with_clause_roles
from treelet_lm.language.learning_tags import learn_tag_groups
from treelet_lm.language.learning_text import learn_cuts, learn_sentence_ends
from treelet_lm.language.learning_words import learn_words, punctuation_in, tag_counts
from treelet_lm.support.arrays import looked_up, starts_of
from treelet_lm.support.strings import Strings
from treelet_lm.transforms.head_rules import head_words
from treelet_lm.transforms.pipeline import BEFORE_HEADS, Pipeline
from treelet_lm.transforms.word_lists import WordLists
from treelet_lm.trees import PHRASE, Trees

LEARNED = "learned"
SAMPLE_WORDS = 200_000  # from which a language is learned

# These look for the Penn Treebank's categories.
_ENGLISH_TRANSFORMS = frozenset(
    ("temporal_nouns", "flatten_np", "numbers", "flatten_sbar", "flatten_vp", "gapped_sentences", "annotate_parent")
)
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
    skipped = _ENGLISH_TRANSFORMS.union(BEFORE_HEADS if are_dependencies(trees) else ())
    merges = "merge_tags" in Pipeline.of(transforms, Language(skipped_transforms=skipped)).names
    if counts_as := learn_tag_groups(trees, punctuation_in(tagged)) if merges else {}:
        trees = Pipeline(("merge_tags",), Language(heads=Heads(counts_as=counts_as))).apply(trees)
        tagged = tag_counts(trees)
    language = learn_words(tagged)
    heads = language.heads._replace(counts_as=counts_as, rules=learn_head_rules(trees, language.heads.punctuation))
    language = language._replace(
        name=LEARNED,
        skipped_transforms=skipped,
        heads=heads,
        text=learn_sentence_ends(sentences),
        cuts=learn_cuts(sentences, is_glued.tolist() if is_glued.any() else None),
    )
    roles = learn_word_roles(trees, head_words(trees, heads), tagged, heads)
    return language._replace(roles=with_clause_roles(Pipeline.of(transforms, language).apply(trees), roles))


def _joined(batches: list[Trees]) -> Trees:
    labels = {
        label: index for index, label in enumerate(sorted({label for trees in batches for label in trees.labels}))
    }
    words, ids = Strings.joined(trees.words for trees in batches).distinct()
    word_starts, node_starts = (
        starts_of(sizes) for sizes in zip(*((one.words.size, len(one.end)) for one in batches), strict=True)
    )
    shifted = [
        replace(
            trees,
            label=np.array([labels[label] for label in trees.labels], np.int32)[trees.label],
            word=looked_up(ids[first_word:], trees.word),
            end=trees.end + np.int32(first_node),
            roots=trees.roots[:-1] + first_node,
        )
        for trees, first_word, first_node in zip(batches, word_starts, node_starts, strict=False)
    ]
    columns = ("label", "word", "end", "temporal", "roots", "line", "rank")
    arrays = {name: np.concatenate([getattr(trees, name) for trees in shifted]) for name in columns}
    return Trees(list(labels), words, **arrays | {"roots": np.append(arrays["roots"], node_starts[-1])})
