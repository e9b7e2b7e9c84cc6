"""A sweep of `induce` beside NLTK's InsideChartParser, on a treebank's grammar with tags as words."""

import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import nltk

from treelet_lm.corpus.treebank import read_trees
from treelet_lm.corpus.writing import to_nltk
from treelet_lm.induction import read_grammar
from treelet_lm.induction.chain import Chain, Sentence

_SENTENCES = 6
_LENGTH = 3  # one word more takes NLTK over ten times as long
_SWEEPS = 1000


def run(treebank: Path, work: Path) -> dict[str, float]:
    """`speed` is NLTK's time for the sentences over a Hastings sweep's, on one core.

    `speed_with_charts` also charges the sweep with building the charts, which a run does only once.
    """
    pcfg, sentences = _grammar_and_sentences(treebank)
    work.mkdir(parents=True, exist_ok=True)
    (work / "induce.grammar").write_text("\n".join(map(_line, pcfg.productions())), encoding="utf-8")
    grammar = read_grammar(work / "induce.grammar")

    def start() -> Chain:
        return Chain(grammar, [Sentence(tags, "the benchmark") for tags in sentences], alpha=0.1, jobs=1)

    chain = start()
    chain.hastings()  # compiles, if need be
    hastings, gibbs = _seconds(chain.hastings, _SWEEPS), _seconds(chain.gibbs, _SWEEPS)
    setup = _seconds(start, 5)
    parser = nltk.InsideChartParser(pcfg)
    theirs = _seconds(lambda: [next(parser.parse(tags)) for tags in sentences], 1)
    return {
        "speed": theirs / hastings,
        "gibbs_speed": theirs / gibbs,
        "speed_with_charts": theirs / (setup + hastings),
        "seconds": hastings,
        "nltk_seconds": theirs,
        "rules": len(grammar.rules),
        "sentences": len(sentences),
        "words": sum(map(len, sentences)),
    }


def _grammar_and_sentences(treebank: Path) -> tuple[nltk.PCFG, list[list[str]]]:
    """A chain of only children is one node, such as S+VP, since a grammar may have no unary cycle."""
    rules: Counter[nltk.Production] = Counter()
    sentences = []
    for tree in (tree for trees in read_trees(treebank) for tree in to_nltk(trees)):
        for leaf in tree.treepositions("leaves"):
            tree[leaf[:-1]] = tree[leaf[:-1]].label()
        if len(tree.leaves()) == _LENGTH and tree.leaves() not in sentences:
            sentences.append(tree.leaves())
        tree.collapse_unary(collapsePOS=True)
        rules.update(tree.productions())
    return nltk.induce_pcfg(nltk.Nonterminal("ROOT"), list(rules.elements())), sentences[:_SENTENCES]


def _line(rule: nltk.ProbabilisticProduction) -> str:
    return f"{rule.prob()} {rule.lhs()} --> {' '.join(map(str, rule.rhs()))}"


def _seconds(work: Callable[[], object], repeats: int) -> float:
    started = time.process_time()
    for _ in range(repeats):
        work()
    return (time.process_time() - started) / repeats
