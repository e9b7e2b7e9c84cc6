"""From a dependency tree over tokens to the words of CoNLL-U, split and labelled as a treebank has the habit."""

import re

from treelet_lm.corpus.conll_as_written import Habits, Word, Words
from treelet_lm.corpus.conll_writing import Row
from treelet_lm.corpus.dependencies import part_of_speech, relation_label
from treelet_lm.restoring.multiwords import Splitter
from treelet_lm.restoring.restorer import Arcs
from treelet_lm.support.arrays import starts_of

_AFTER_FIRST_PART = re.compile(r"(?<=[A-Z])(?:_[A-Z]|\.\w).*")  # of a multiword token's tag, or of one with features


class WordWriter:
    def __init__(self, habits: Habits) -> None:
        self._splitter = Splitter(habits.tokens)
        # Where two spellings have one label, the commoner comes last, and stays.
        self._tags = {part_of_speech(columns): columns for columns, _ in habits.tags.most_common()[::-1]}
        self._relations = {relation_label(name): name for name, _ in habits.relations.most_common()[::-1]}

    def rows(self, forms: list[str], arcs: Arcs) -> list[list[Row]]:
        """The words of each token."""
        split = list(map(self._words, forms, arcs.tags))
        before = starts_of(list(map(len, split))).tolist()
        numbers = [0, *(start + _chief(words) for start, words in zip(before, split, strict=False))]
        tokens = []
        for words, start, head, relation in zip(split, before, arcs.heads, arcs.relations, strict=False):
            carrier = start + 1 + [word.relation for word in words].index("")
            rows = []
            for word in words:
                # Only one word can be the root, so the others that would hang from outside hang from that one.
                outside = numbers[head] or (carrier if word.relation else 0)
                name = word.relation or relation
                own_head = start + word.head if word.head else outside
                rows.append(Row(word.form, self._columns(word.tag), own_head, self._relations.get(name, name)))
            tokens.append(rows)
        return tokens

    def _words(self, form: str, tag: str) -> Words:
        words = self._splitter.words(form, tag)
        return words if len(words) > 1 and " " not in form else (Word(form, tag),)

    def _columns(self, tag: str) -> str:
        """The fine tag is filled in where it is the treebank's only one."""
        first = _AFTER_FIRST_PART.sub("", tag)
        coarse, _, fine = (self._tags.get(tag) or self._tags.get(first, first)).partition("\t")
        return f"{coarse}\t{fine if fine and coarse in ('_', fine) else '_'}\t_"


def _chief(words: Words) -> int:
    """The place, from 1, of the word that takes the token's dependents: the longest whose head lies outside."""
    return 1 + max(range(len(words)), key=lambda place: (not words[place].head, len(words[place].form)))
