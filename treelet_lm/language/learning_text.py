"""Learning from a treebank's words how its raw text is cut into sentences and tokens."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, pairwise

import numpy as np

from treelet_lm.language.language import Cuts, Names, Text
from treelet_lm.language.learned_tokens import USUAL, USUALLY_UNSPACED, atoms_of, boundaries, is_word, what_follows
from treelet_lm.language.learning_words import totals_of
from treelet_lm.language.plain import NO_BREAK_SPACE
from treelet_lm.language.word_classes import script_of
from treelet_lm.support.linear import linear_weights

_USUAL_STOPS = "。．！？｡؟۔।॥։።፧။"
_FOLLOWS_CLOSELY = re.compile(r"[.,;:!?%]+|''|-R[RSC]B-|['-][^\W\d_]+|[^\W\d_]'[^\W\d_]")
_LEADS_CLOSELY = re.compile(r"``?|[¿¡]|-L[RSC]B-|[^\W\d_]+'")
_SPACED_NUMBER, _SPACED_WORD = re.compile(rf"\d{NO_BREAK_SPACE}\d\d\d"), re.compile(rf"[^\W\d]{NO_BREAK_SPACE}[^\W\d]")
_MOST_ENDINGS, _MOST_STARTERS = 50, 60

Sentences = list[list[str]]
Chunk = tuple[tuple[str, ...], str]  # tokens with no space between them, and `what_follows`


def learn_cuts(sentences: Sentences, glued: list[bool] | None) -> Cuts:
    """`glued` says of each token whether the next follows it with no space. Without it, that is guessed."""
    counts = Counter(chain.from_iterable(sentences))
    is_known, glued = glued is not None, glued or guessed_glue(sentences, counts)
    chunks = Counter(_chunks(sentences, glued))
    pairs = ((pair, count) for (tokens, _), count in chunks.items() for pair in pairwise(tokens))
    joints = totals_of((pair, count * (pair[0][-1].isalpha() and pair[1][0].isalpha())) for pair, count in pairs)
    unspaced = _unspaced_scripts(counts, joints) if is_known else _scripts_in(counts).keys() & USUALLY_UNSPACED
    cuts = Cuts(
        unspaced=Names(unspaced),
        endings=_endings(joints, unspaced, least=max(5, counts.total() // 10_000)),
        spaced_numbers=any(NO_BREAK_SPACE in word and _SPACED_NUMBER.search(word) for word in counts),
        spaced_words=100 * sum(counts[word] for word in counts if _SPACED_WORD.search(word)) > counts.total(),
        opening_quotes=3 * counts["``"] >= counts["''"],
    )
    return cuts._replace(weights=_weights(list(_examples(chunks, cuts))))


def learn_sentence_ends(sentences: Sentences) -> Text:
    """A sign is a stop, and a word an abbreviation, by whether it mostly ends a sentence or mostly does not."""
    final, inner, firsts = Counter[str](), Counter[str](), Counter[str]()
    shortened, before_capital, stopped = Counter[str](), Counter[str](), Counter[str]()
    for tokens in sentences:
        last = next((at for at in range(len(tokens) - 1, 0, -1) if not _closes(tokens[at])), 0)
        first = next((at for at, token in enumerate(tokens) if is_word(token)), 0)
        final[tokens[last]] += 1
        firsts[tokens[first]] += 1
        inner.update(tokens[first + 1 : last])
        for at in (at for at in range(last + 1) if tokens[at][-1] == "."):
            stem = (tokens[at][:-1] or (tokens[at - 1] if at else "")).lower()
            stem = "0" if stem.isdigit() and len(stem) < 3 else stem
            if at == last and tokens[at] == ".":
                stopped[stem] += 1
            elif at < last and is_word(stem) and not stem.endswith(".") and not (stem == "0" and at < 2):
                shortened[stem] += 1 if tokens[at] == "." else 2
                before_capital[stem] += tokens[at + 1][0].isupper() * (1 if tokens[at] == "." else 2)
    abbreviations = {
        stem for stem, count in shortened.items() if count > 1 + stopped[stem] * (0.5 if stem == "0" else 2)
    }
    titles = {stem for stem in abbreviations if before_capital[stem] > 0.8 * shortened[stem] and not stopped[stem]}
    signs = (sign for sign in final if len(sign) == 1 and sign not in ".?!" and _may_be_stop(sign))
    starters = (word for word, count in firsts.most_common() if word.istitle() and count > 2 + 4 * inner[word])
    return Text(
        stops=Names([*_USUAL_STOPS, *(sign for sign in signs if final[sign] > 2 + inner[sign])]),
        abbreviations=Names(abbreviations - titles),
        titles=Names(titles),
        starters=Names([word for word in starters if len(word) > 1 and word[-1] != "."][:_MOST_STARTERS]),
        lower_case_starts=20 * sum(firsts[word] for word in firsts if word[0].islower()) > len(sentences),
    )


def _may_be_stop(sign: str) -> bool:
    """Such as the semicolon that is Greek's question mark, or a bar that stands for `।`."""
    return sign == "|" or unicodedata.category(sign) == "Po"


def _closes(token: str) -> bool:
    return token in ("''", "``", "'", "-RRB-", "-RSB-") or (len(token) == 1 and unicodedata.category(token) == "Pe")


def guessed_glue(sentences: Sentences, counts: Counter[str]) -> list[bool]:
    """As most languages are typed. A lone hyphen joins words if the treebank has few words that hold one."""
    hyphenated = sum(count for word, count in counts.items() if "-" in word[1:-1])
    joins = {word for word in counts if not is_word(word) and unicodedata.east_asian_width(word[0]) in "WF"}
    joins |= {"-"} if counts["-"] > 3 * hyphenated else set()
    follows = joins | {word for word in counts if _FOLLOWS_CLOSELY.fullmatch(word)}
    leads = joins | {word for word in counts if _LEADS_CLOSELY.fullmatch(word)}
    return [word in leads or after in follows for tokens in sentences for word, after in pairwise([*tokens, ""])]


def _chunks(sentences: Sentences, glued: Iterable[bool]) -> Iterator[Chunk]:
    glue = iter(glued)
    for tokens in sentences:
        begin = 0
        for end, (following, is_glued) in enumerate(zip([*tokens[1:], ""], glue, strict=False), start=1):
            if not (is_glued and following):
                yield tuple(tokens[begin:end]), what_follows(tokens[end - 1], following)
                begin = end


def _scripts_in(counts: Counter[str]) -> Counter[str]:
    return +totals_of((script_of(word[0]), count * word[0].isalpha()) for word, count in counts.items())


def _unspaced_scripts(counts: Counter[str], joints: Counter[tuple[str, str]]) -> set[str]:
    """Those with a third or more of their words glued to the word before. Latin words in Chinese stay whole."""
    alike = ((right, count) for (left, right), count in joints.items() if left[-1].isascii() == right[0].isascii())
    glued = totals_of((script_of(right[0]), count) for right, count in alike)
    found = {script for script, count in _scripts_in(counts).items() if 3 * glued[script] >= count}
    return found | (USUALLY_UNSPACED if found & USUALLY_UNSPACED else set())


def _endings(joints: Counter[tuple[str, str]], unspaced: set[str], least: int) -> Names:
    spaced = ((right, count) for (_, right), count in joints.items() if count and script_of(right[0]) not in unspaced)
    endings = totals_of((atoms_of(right, Cuts())[0].lower(), count) for right, count in spaced)
    return Names(ending for ending, count in endings.most_common(_MOST_ENDINGS) if count >= least)


def _examples(chunks: Counter[Chunk], cuts: Cuts) -> Iterator[tuple[int, list[str], bool]]:
    """For each boundary of each distinct text, as it is most often cut: its usual score, features, and if it is cut."""
    seen = set()
    for (tokens, following), _ in chunks.most_common():
        text = "".join(tokens)
        if (text, following) in seen or (text.isalpha() and not cuts.endings):
            continue
        seen.add((text, following))
        atoms, ends = atoms_of(text, cuts), set(accumulate(map(len, tokens)))
        offsets = [0, *accumulate(map(len, atoms))]
        for at, usual, features in boundaries(atoms, following, cuts.unspaced):
            yield usual, features, offsets[at] in ends


def _weights(examples: list[tuple[int, list[str], bool]]) -> dict[str, int]:
    """Only what the usual scores get wrong leaves weights."""
    if all((usual > 0) == is_cut for usual, _, is_cut in examples):
        return {}
    blank = [""] * len(examples[0][1])  # two such cases make sure that there are both answers
    usual, features, is_cut = zip(*examples, (USUAL, blank, True), (-USUAL, blank, False), strict=True)
    ids: dict[str, int] = {}
    numbered = np.array([[ids.setdefault(feature, len(ids)) for feature in some] for some in features])
    weights = linear_weights(numbered, np.array(is_cut, int), np.array(usual) / USUAL)[1]
    rounded = np.round(USUAL * weights[:, 1]).astype(int).tolist()
    return {feature: weight for feature, weight in sorted(zip(ids, rounded, strict=True)) if weight}
