"""What a treebank shows of words: their forms, and which are as frequent but used otherwise."""

import math
import random
from collections import Counter, defaultdict
from collections.abc import Iterable

from nltk import Tree

from pairs.clauses import Token

_OTHER_NUMBER = {"NN": "NNS", "NNS": "NN", "VBP": "VBZ", "VBZ": "VBP"}
_IRREGULAR = {"are": "is", "were": "was", "have": "has", "do": "does", "men": "man", "women": "woman"}
_IRREGULAR |= {"children": "child", "people": "person"}
_IRREGULAR |= {singular: plural for plural, singular in _IRREGULAR.items()}
_LEAST_COUNT = 8


class Lexicon:
    def __init__(self, trees: Iterable[Tree]) -> None:
        self.counts: Counter[Token] = Counter()
        self.uses: Counter[tuple[str, Token]] = Counter()  # a verb with its frame, or a noun with "says"
        for tree in trees:
            self.counts.update(tree.pos())
            for node in tree.subtrees(lambda node: isinstance(node[0], Tree)):
                labels = [child.label() for child in node]
                if node.label() == "VP" and labels[0].startswith("VB"):
                    self.uses[labels[1] if labels[1:] else "", node[0].pos()[0]] += 1
                if labels[:2] == ["NP", "VP"] and node[1].leaves()[0] in ("said", "say", "says", "told"):
                    self.uses["says", node[0].pos()[-1]] += 1
        self._alike: dict[tuple[str, int], list[Token]] = defaultdict(list)
        for token, count in self.counts.items():
            if count >= _LEAST_COUNT and token[0].isalpha() and token[0].islower():
                self._alike[token[1], int(math.log2(count))].append(token)

    def other_number(self, token: Token) -> Token | None:
        word, tag = token
        other = _OTHER_NUMBER.get(tag, tag)
        if word in _IRREGULAR:
            return _IRREGULAR[word], other
        if tag in ("NN", "VBP"):
            forms = [word + "s", word + "es", word[:-1] + "ies"]
        else:
            forms = [word[:-1], word[:-2], word[:-3] + "y"] if tag in _OTHER_NUMBER else []
        return next(((form, other) for form in forms if self.counts[form, other] > 1), None)

    def base_form(self, token: Token) -> Token | None:
        word, tag = token
        forms = [word[:-1], word[:-2], word[:-3], word[:-3] + "y"] if word.endswith(("ed", "s")) else []
        forms = [word] if tag == "VBP" else forms
        return next(((form, "VB") for form in forms if self.counts[form, "VB"] > 1), None)

    def never_used(self, use: str, token: Token, rng: random.Random) -> Token | None:
        """A word of the same tag and like frequency that the treebank never shows in this use."""
        alike = self._alike[token[1], int(math.log2(max(self.counts[token], _LEAST_COUNT)))]
        forms = ("VB", "VBD", "VBG", "VBP", "VBZ") if token[1] != "VBN" and use != "says" else (token[1],)
        unused = [other for other in alike if not any(self.uses[use, (other[0], tag)] for tag in forms)]
        return rng.choice(unused) if unused else None
