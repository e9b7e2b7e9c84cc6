import functools
import itertools
from collections import Counter, defaultdict

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelet_lm.estimation.kneser_ney import FALLBACK_DISCOUNTS, Table, discounts_of
from treelet_lm.estimation.rows import RowLayout, counted, pack, unpack
from treelet_lm.estimation.trie import COUNT, TOTAL, entries
from treelet_lm.estimation.trie_builder import Root, Section, build_section

seeds = st.integers(0, 2**32)


def skewed(rng, sizes, count):
    """Events with values from 1 up, and many repeats."""
    return np.array([1 + (rng.zipf(1.6, count) * 2654435761) % (size - 1) for size in sizes], np.uint32)


def count_of(table, context, outcome):
    event = np.array([*context, outcome], np.uint32)[:, None]
    padded = np.insert(event, [-1] * (len(table.discounts) - len(event)), 0, axis=0)
    return table.statistics(padded, np.arange(len(padded)))[len(context), COUNT, 0]


def by_definition(events, alphabet, is_kept):
    """Kneser-Ney written straight from the formula, over dictionaries. What is not kept goes to the backoff."""
    counts = defaultdict(Counter)
    for *context, outcome in events.T.tolist():
        context = tuple(itertools.takewhile(bool, context))
        while True:
            counts[context][outcome] += 1
            if not context or counts[context][outcome] > 1:
                break
            context = context[:-1]
    tallies = np.zeros((len(events), 6), np.int64)
    for context, seen in counts.items():
        for count in seen.values():
            tallies[len(context), min(count, 5)] += 1
    discounts = discounts_of(tallies)[0]

    def probability(context, outcome):
        result = 1 / alphabet
        for level in range(len(context) + 1):
            if seen := counts.get(context[:level]):
                kept = {
                    other: count - float(discounts[level, min(count, 3) - 1])
                    for other, count in seen.items()
                    if level < 2 or is_kept(context[:level], other)
                }
                result = (kept.get(outcome, 0) + (seen.total() - sum(kept.values())) * result) / seen.total()
        return result

    return probability


@given(seeds, st.lists(st.sampled_from([2, 5, 300, 10**7, 2**32]), min_size=1, max_size=7), st.integers(0, 6000))
def test_counting_sorts_and_adds_up_rows_of_any_width(seed, sizes, count):
    events, layout = skewed(np.random.default_rng(seed), sizes, count), RowLayout.for_sizes(sizes)
    values, counts = unpack(counted(pack(events, np.arange(len(sizes)), layout), layout), layout)
    rows = list(map(tuple, values.T.tolist()))
    assert rows == sorted(rows)
    assert Counter(map(tuple, np.repeat(values, counts, axis=1).T.tolist())) == Counter(map(tuple, events.T.tolist()))
    assert len(rows) <= len(set(rows)) + 1  # only a count too large for its bits is kept in two rows


@given(seeds, st.integers(0, 4), st.sampled_from([1, 3, 40, 3000]), st.integers(0, 2), st.booleans())
def test_probabilities_equal_the_definition_and_sum_to_one(seed, depth, count, prune, short_contexts):
    rng, alphabet = np.random.default_rng(seed), 30
    sizes = [25] * depth + [alphabet + 1]
    events = skewed(rng, sizes, count)
    if short_contexts:  # as in an n-gram model, whose history ends at the start of the sentence
        for level in range(1, depth):
            events[level, events[level - 1] <= 12] = 0
    table = Table.estimate(events, np.arange(depth + 1), sizes, prune)
    expected = by_definition(events, alphabet, functools.cache(lambda *entry: not prune or count_of(table, *entry) > 0))
    for context in [*events[:-1].T[:8].tolist(), *skewed(rng, sizes, 4)[:-1].T.tolist()]:
        queries = np.array([[*context, outcome] for outcome in range(1, alphabet + 1)], np.uint32).T.copy()
        found = table.probabilities(queries, np.arange(depth + 1), alphabet)
        assert found == pytest.approx([expected(tuple(context), o) for o in range(1, alphabet + 1)], rel=1e-4)
        assert found.sum() == pytest.approx(1, abs=1e-5)


def test_pruning_drops_a_frequent_entry_that_the_backoff_foresees_and_keeps_a_rare_one_that_it_does_not():
    usual = [[1, value, 7] for value in range(1, 200) for _ in range(10)]
    events = np.array([*usual, [1, 200, 8], [1, 200, 8]], np.uint32).T.copy()
    table = Table.estimate(events, np.arange(3), [2, 201, 9], prune=1)
    assert (count_of(table, (1, 199), 7), count_of(table, (1, 200), 8)) == (0, 2)


@given(seeds)
def test_a_larger_prune_drops_all_that_a_smaller_one_does_and_more(seed):
    sizes, columns = [5, 30, 30, 200], np.arange(4)
    events = skewed(np.random.default_rng(seed), sizes, 3000)
    tables = [Table.estimate(events, columns, sizes, prune) for prune in (0, 1, 2, 5)]
    for larger, smaller in itertools.pairwise(tables):
        before, after = (table.statistics(events, columns)[:, COUNT] for table in (larger, smaller))
        assert ((after == before) | (after == 0)).all() and after[:2].all()
        assert smaller.trie.nbytes < larger.trie.nbytes


def test_discounts_follow_chen_and_goodman_or_fall_back():
    # y = 100 / (100 + 2 * 25) = 2/3, so D1 = 1 - 2y 25/100, D2 = 2 - 3y 10/25 and D3 = 3 - 4y 5/10.
    discounts, fallbacks = discounts_of(np.array([[0, 100, 25, 10, 5, 9], [0, 3, 0, 0, 0, 0], [0, 1, 1, 9, 1, 0]]))
    assert discounts[0] == pytest.approx([2 / 3, 1.2, 5 / 3])
    assert discounts[1:].tolist() == [list(FALLBACK_DISCOUNTS)] * 2
    assert fallbacks == [1, 2]


def built(groups_of_blocks, layout, outcomes, prune=0):
    pieces, root = [], Root(len(layout.bounds) - 1, outcomes)
    for blocks in groups_of_blocks:
        root.add(build_section(blocks, layout, outcomes, prune, lambda words: pieces.append(words.copy())))
    return Table.of(np.concatenate([*pieces, root.finish()]), root.position, root.tallies)


@pytest.mark.parametrize("prune", [0, 1])
def test_sections_and_blocks_give_the_same_bytes(prune):
    sizes = [9, 40, 40, 50]
    layout = RowLayout.for_sizes(sizes)
    rows = counted(pack(skewed(np.random.default_rng(0), sizes, 5000), np.arange(4), layout), layout)
    cut = np.searchsorted(unpack(rows, layout)[0][0], 4)
    whole = built([[rows]], layout, 50, prune)
    split = built([np.array_split(rows[:cut], 7), [], np.array_split(rows[cut:], 3)], layout, 50, prune)
    assert np.array_equal(whole.trie.words, split.trie.words) and np.array_equal(whole.tallies, split.tallies)


@pytest.mark.parametrize("values", [3, 16, 17, 40, 3000])
@pytest.mark.parametrize("largest, copies", [(4000, 1), (4000, 300), (2**21, 1), (2**21, 2**13), (2**31, 1)])
def test_nodes_of_every_size_and_width_give_back_their_counts(values, largest, copies):
    """Small numbers are packed, and large ones are not. The first field leads to tails, and the second to outcomes."""
    rng, layout = np.random.default_rng(0), RowLayout.for_sizes([largest + 1, 2**20], 16)
    fields, outcomes = 1 + rng.choice(largest, values + 1, replace=False), 1 + rng.choice(2**20 - 1, values, False)
    events = np.array([[*fields[:-1], *fields[:1].repeat(values - 1)], [*outcomes[:1].repeat(values), *outcomes[1:]]])
    events, counts = events.astype(np.uint32), rng.integers(1, 3, events.shape[1]) * copies
    rows = pack(events, np.arange(2), layout)
    rows[:, -1] += (counts - 1).astype(np.uint64)
    table = built([[counted(rows, layout)]], layout, 2**20)
    assert np.array_equal(table.statistics(events, np.arange(2))[1, COUNT], counts)
    seen = dict(zip(*entries(table.trie, table.root, events[:1, 0].copy()), strict=True))
    assert seen == dict(zip(outcomes, counts[events[0] == fields[0]], strict=True))
    unseen = np.array([[fields[-1], 0, fields[0]], [outcomes[0], outcomes[0], 2**20]], np.uint32)
    found = table.statistics(unseen, np.arange(2))[1]
    assert not found[COUNT].any() and found[TOTAL].tolist() == [0, 0, sum(seen.values())]


def test_equal_tails_are_shared_and_a_key_takes_little_more_than_a_word():
    events = np.array([np.ones(1000), np.arange(1, 1001), np.full(1000, 7)], np.uint32)
    table = Table.estimate(events, np.arange(3), [2, 1001, 8])
    assert len(table.trie.words) < 1400 and (table.statistics(events, np.arange(3))[2, COUNT] == 1).all()


def test_long_tails_are_shared_only_with_their_equals():
    values = np.arange(1, 1001)
    events = np.array([np.ones(1000), values, values % 3 + 1, values % 2 + 1, np.full(1000, 7)], np.uint32)
    table = Table.estimate(events, np.arange(5), [2, 1001, 4, 3, 8])
    assert len(table.trie.words) < 1500 and (table.statistics(events, np.arange(5))[4, COUNT] == 1).all()


def test_ten_billion_tokens_and_twenty_million_outcomes_do_not_overflow():
    sizes = [300, 2**31, 20_000_000]
    layout = RowLayout.for_sizes(sizes)
    events = np.array([[7, 7, 7], [2**31 - 1] * 3, [5, 10_000_000, 19_999_999]], np.uint32)
    rows = pack(events, np.arange(3), layout)
    rows[:, -1] += np.array([10**10 - 1, 3 * 10**10 - 1, 0], np.uint64)
    table = built([[rows]], layout, sizes[-1])
    found = table.statistics(events, np.arange(3))
    assert found[2, COUNT] == pytest.approx([1e10, 3e10, 1]) and found[2, TOTAL] == pytest.approx([4e10] * 3)
    assert table.probabilities(events, np.arange(3), sizes[-1])[:2] == pytest.approx([0.25, 0.75])


def test_a_child_more_than_sixteen_gigabytes_back_is_found(tmp_path):
    layout = RowLayout.for_sizes([9, 9])
    events, pieces = np.array([[3], [5]], np.uint32), []
    near = build_section([pack(events, np.arange(2), layout)], layout, 9, 0, lambda w: pieces.append(w.copy()))
    root = Root(2, 9)
    root.add(near)
    root.add(Section(2**32, near.entries[:0], near.children[:0], near.tallies * 0))
    last = root.finish()
    trie = np.memmap(tmp_path / "sparse", np.uint32, "w+", shape=root.position + len(last))
    trie[: near.size], trie[root.position :] = np.concatenate(pieces), last
    table = Table.of(np.asarray(trie), root.position, root.tallies)
    assert table.statistics(events, np.arange(2))[1, COUNT, 0] == 1
    assert entries(table.trie, table.root, events[0])[0].tolist() == [5]
