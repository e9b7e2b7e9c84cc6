"""The head-outward order: what each field holds, and that none holds anything generated later."""

import random
from collections import Counter

import pytest
from conftest import SAMPLE
from test_events import LEXICON, PHRASES, contexts_for
from toys import allowed_fields, as_trees, config_with, forest_of, random_tree, trees_in

import treelet_lm
from treelet_lm.errors import InputError
from treelet_lm.events.alphabet import NOTHING, STOP
from treelet_lm.events.config import CHILDREN, WORDS, load_config, parse_config
from treelet_lm.events.state import ADJACENT, APART, AT_HEAD, BEYOND_VERB, ON_RIGHT
from treelet_lm.events.vocabulary import SENTENCE_END

ORDER = "head-outward"


def plain_fields():
    return ([name for name in names if "(" not in name] for names in allowed_fields(ORDER))


def told(contexts, tree):
    """A tree's events in the order of generation, as (distribution, {field: value}, outcome)."""
    alphabet, events = contexts.alphabet, []

    def head_place(node):
        return int(contexts.head_children(forest_of([node]))[0])

    def head_word(node):
        return head_word(node[1][head_place(node)]) if isinstance(node[1], tuple) else node[1]

    def distance(between):
        has_verb = any(alphabet.categories[contexts.view_array("tag")[word]] == "VB" for word in between)
        return BEYOND_VERB if has_verb else APART if between else ADJACENT

    def below(fields, child):
        return {"P": child[0], "P'": fields["P"], "P''": fields["P'"], "L": fields["c-1"], "L'": fields["L"]}

    def visit(node, fields, head):
        """Returns the words on the left of the head word, and those on its right."""
        children, sides, place = node[1], ([], []), -1
        if not isinstance(children, tuple):
            return sides
        fields = fields | {"head": head} | dict.fromkeys(["head_child", "c-1", "c-2", "c-3"], NOTHING)
        if head != SENTENCE_END:
            place = head_place(node)
            events.append((CHILDREN, fields | {"distance": AT_HEAD}, children[place][0]))
            sides = visit(children[place], below(fields, children[place]), head)
            fields["head_child"] = children[place][0]
        for side, modifiers in [(0, children[:place][::-1]), (1, children[place + 1 :])][place < 0 :]:
            earlier = [NOTHING, NOTHING, fields["head_child"]]
            for child in [*modifiers, None]:
                apart = distance(sides[side]) if place >= 0 else min(distance(sides[side]), APART)
                now = (
                    fields | {f"c-{back}": earlier[-back] for back in (1, 2, 3)} | {"distance": apart + ON_RIGHT * side}
                )
                events.append((CHILDREN, now, child[0] if child else STOP))
                if child:
                    word = head_word(child)
                    events.append((WORDS, now | below(now, child) | {"governor": head}, word))
                    left, right = visit(child, below(now, child), word)
                    sides[side].extend([*left, word, *right])
                    earlier.append(child[0])
        return sides

    visit(tree, {"P": tree[0]} | dict.fromkeys(["P'", "P''", "L", "L'"], NOTHING), SENTENCE_END)
    return [(kind, tuple(map(fields.get, contexts.fields(kind))), outcome) for kind, fields, outcome in events]


def stories(count, **shape):
    contexts, rng = contexts_for(ORDER, *plain_fields()), random.Random(0)
    for _ in range(count):
        forest = contexts.forest(as_trees([random_tree(rng, phrases=PHRASES, lexicon=LEXICON, **shape)]))
        yield told(contexts, trees_in(forest, 0)[0]), contexts.expand(forest)


def test_every_field_holds_what_the_story_says():
    distances = set()
    for events, (phrases, words, _) in stories(150, depth=4, widest=4):
        listed = ((CHILDREN, phrases.written), (WORDS, words.written))
        found = [(kind, tuple(event[:-1]), event[-1]) for kind, columns in listed for event in columns.T.tolist()]
        assert Counter(found) == Counter(events)
        distances |= set(phrases.written[-2].tolist())
    assert distances == set(range(AT_HEAD, BEYOND_VERB + ON_RIGHT + 1))


def test_what_was_generated_so_far_decides_every_field():
    after, repeats = {}, 0
    for events, _ in stories(1000, depth=3, widest=2):
        past = ()
        for kind, fields, outcome in events:
            repeats += len(past) > 3 and past in after
            assert after.setdefault(past, (kind, fields)) == (kind, fields)
            past += (outcome,)
    assert repeats > 50


@pytest.mark.parametrize(
    ("phrase", "children", "place"),
    [
        ("NP-NN", ("NN", "NN", "VB"), 1),  # the rule for noun phrases looks from the right
        ("VP-VB", ("NN", "VB", "VB"), 1),
        ("NP-NN", ("NN", "IN-of"), 0),
        ("PP-of", ("VB", "IN-of"), 1),
        ("VP-VB", ("NN", "S-VB"), 1),  # the mark goes before the rule
        ("PP-of", ("NN", "VB"), 1),  # and where no child has it, the rule stands alone
    ],
)
def test_the_head_rules_choose_among_the_children_with_the_head_mark(phrase, children, place):
    contexts = contexts_for(ORDER, ["P"], ["P"])
    nodes = tuple((child, "owl" if child in LEXICON else (("VB", "ran"),)) for child in children)
    assert contexts.head_children(contexts.forest(as_trees([("ROOT", ((phrase, nodes),))])))[1] == place


def test_a_config_cannot_read_what_its_order_does_not_give():
    with pytest.raises(InputError, match='cannot use w-1 under order = "head-outward"'):
        config_with(ORDER, ["w-1"], ["P"])
    with pytest.raises(InputError, match='distance needs order = "head-outward"'):
        config_with("depth-first", ["P"], ["distance"])


def test_its_weights_can_be_fitted(tmp_path, trained):
    settings = load_config("headlex").settings | {"fitting": {"words": 15_000, "epochs": 1}}
    model = treelet_lm.train(SAMPLE, parse_config(settings, "fitted"), output=tmp_path / "model.tlm")
    assert model.contents.gates("perplexity")
    lines = trained("headlex").generate(20, seed=0, max_words=12)
    assert model.perplexity(lines, tokenized=True) < trained("pcfg").perplexity(lines, tokenized=True)


def test_it_cannot_read_word_by_word_and_says_why(command, trained):
    ran = command("surprisal", trained("headlex").path, stdin=b"The owls hunt.")
    assert ran.status and "does not generate a sentence from left to right" in ran.err
