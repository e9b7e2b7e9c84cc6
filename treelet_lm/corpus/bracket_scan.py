"""One pass over bracketed text that finds each tree, or the reason why it is broken.

Brackets alone say where a sound tree ends. Layout matters only to find the tree after a broken one.
"""

from typing import NamedTuple

import numpy as np

from treelet_lm.corpus.bracket_tokens import (
    BLANK,
    CLOSE,
    NEWLINE,
    OPEN,
    TEXT,
    is_flush,
    is_list_header,
    is_root,
    is_score,
    key_of,
    kind_at,
    label_end,
    line_end,
    markup_end,
    skip_kind,
    skip_space,
)
from treelet_lm.corpus.skip_causes import (
    DEEP,
    EMPTY,
    LARGE,
    MAX_DEPTH,
    MAX_NODES,
    NO_PARSE,
    OVERCLOSED,
    SOUND,
    STRAY,
    UNCLOSED,
    UNLABELLED,
    UNTAGGED,
)
from treelet_lm.support.arrays import Array
from treelet_lm.support.jit.compiled import inline, internal, lean
from treelet_lm.trees import PHRASE

_BYTE_ORDER_MARK = int.from_bytes(b"\xef\xbb\xbf")
_BANNER = int.from_bytes(b"*x*")
_ANY_INDENT = 1 << 30


class Nodes(NamedTuple):
    """The nodes of the sound trees, as in `Trees`."""

    label: Array  # int32 (nodes, 2): where it begins and ends in the text; a root's label is empty
    word: Array  # int32 (nodes, 2): the same, or it begins at PHRASE
    end: Array  # int32 per node; while the node is open, its parent


class Records(NamedTuple):
    """The trees, sound or not, in order."""

    offset: Array  # int64: where it starts in the text
    first_node: Array  # int64
    cause: Array  # uint8: SOUND, or a key of CAUSES
    scored: Array  # bool: a score or a list's header stands before it
    ends_block: Array  # bool: a blank line or a list's header follows it


def scan(data: Array, starts: Array, lines: int) -> tuple[Nodes, Records]:
    """Scan the passages `data[starts[i] : starts[i + 1]]`, which hold `lines` newlines in all."""
    opens = int(np.count_nonzero(data == ord("(")))
    nodes = Nodes(*(np.empty(shape, np.int32) for shape in ((2 * opens, 2), (2 * opens, 2), 2 * opens)))  # with roots
    records = Records(*(np.empty(opens + lines, kind) for kind in (np.int64, np.int64, np.uint8, bool, bool)))
    counts = np.zeros(2, np.int64)
    _scan_passages(data, starts, nodes, records, counts)
    return Nodes(*(field[: counts[0]] for field in nodes)), Records(*(field[: counts[1]] for field in records))


@inline
def _word_end(data: Array, tag_end: int, word: int, stop: int) -> tuple[int, int]:
    """Where the word that starts at `word` ends, and its closing bracket, or -1 if it is no word."""
    end = skip_kind(data, word, TEXT)
    if end == word:
        is_bracket = word == tag_end + 1 and word < stop and kind_at(data, word + 1) == CLOSE
        return word + 1, word + 1 if is_bracket else -1  # a bare bracket as a word: (-LRB- ()
    while kind_at(data, end) == BLANK and kind_at(data, skip_kind(data, end, BLANK)) == TEXT:
        end = skip_kind(data, skip_kind(data, end, BLANK), TEXT)
    close = skip_space(data, end, stop)
    return end, close if kind_at(data, close) == CLOSE else -1


@internal
def _scan_tree(
    data: Array, at: int, stop: int, root: int, indent: int, patient: bool, nodes: Nodes, node: int
) -> tuple[int, int, int, int]:
    """Scan the tree that opens at `at`, whose first label has the key `root`.

    Returns its cause, where to go on, how far the scan looked, and the new number of nodes.
    A line indented no more than the tree's first may continue it, if `patient`, or start the next tree.
    """
    first_node, rooted = node, is_root(root)
    cause, depth, current, next_tree = SOUND, 0, -1, -1
    if not rooted:
        nodes.word[node, 0], current, node = PHRASE, node, node + 1
    closed = has_words = laid_out_flush = False
    while at < stop and not closed:
        kind = kind_at(data, at)
        if kind == OPEN:
            begin = skip_space(data, at + 1, stop)
            end = label_end(data, begin)
            inside = skip_space(data, end, stop)
            if depth and is_flush(data, at, indent):
                if not patient or (node > first_node + 1 and is_root(key_of(data, begin, end))):
                    break
                laid_out_flush |= not has_words  # a tree on many lines that has lost its indentation
                if has_words and not rooted and not laid_out_flush:
                    break
                if rooted and laid_out_flush and depth > 1:
                    next_tree = -1  # its phrases are no trees, even if it proves unclosed
                elif next_tree < 0:
                    next_tree = at  # where to go back to, if this tree proves unclosed
            close = word_end = -1
            if end > begin and (depth or not rooted):
                word_end, close = _word_end(data, end, inside, stop)
            slot = np.uint64(node)
            nodes.label[slot, 0], nodes.label[slot, 1] = begin, end
            if close >= 0:
                nodes.word[slot, 0], nodes.word[slot, 1], nodes.end[slot] = inside, word_end, node + 1
                at, has_words, closed = close + 1, True, depth == 0
            else:
                if rooted and has_words and next_tree < 0 and key_of(data, begin, end) == root:
                    next_tree = at  # on the same line
                    if not patient:
                        break
                if end == begin and node > first_node + 1:
                    cause = UNLABELLED
                if depth + (not rooted) > MAX_DEPTH:
                    cause = DEEP
                nodes.word[slot, 0], nodes.end[slot] = PHRASE, current
                current, depth, at = node, depth + 1, inside
            node += 1
        elif kind == CLOSE:
            if current == node - 1 and cause == SOUND:
                cause = EMPTY
            slot = np.uint64(current)
            current, nodes.end[slot] = nodes.end[slot], node
            depth, at, closed = depth - 1, at + 1, depth == 1
        elif kind != TEXT:
            at += 1
        elif not is_flush(data, at, indent):
            cause, at, has_words = UNTAGGED, skip_kind(data, at, TEXT), True
        elif data[at] == ord("#"):
            at = line_end(data, at)
        else:
            break
    if not closed:
        resume = at if next_tree < 0 else next_tree
        while BLANK <= kind_at(data, resume - 1) <= NEWLINE:  # the blank lines may end a list
            resume -= 1
        return UNCLOSED, resume, at, first_node
    if not has_words:
        cause = NO_PARSE
    elif node - first_node - 1 > MAX_NODES and cause == SOUND:
        cause = LARGE
    if cause != SOUND:
        return cause, at, at, first_node
    nodes.label[first_node, 0], nodes.label[first_node, 1], nodes.end[first_node] = 0, 0, node
    return SOUND, at, at, node


@inline
def _note(records: Records, record: int, offset: int, node: int, cause: int, scored: bool) -> int:
    records.offset[record], records.first_node[record], records.cause[record] = offset, node, cause
    records.scored[record], records.ends_block[record] = scored, False
    return record + 1


@lean
def _scan_passages(data: Array, starts: Array, nodes: Nodes, records: Records, counts: Array) -> None:
    """Fill `nodes` and `records`, and put the numbers of nodes and records in `counts`.

    A bracket too many closes a tree early, and its remaining phrases then look like trees. So a fault takes
    back all since the anchor, the last tree that surely was one, and `broken` drops all until the next.
    """
    node, record = counts[0], counts[1]
    for passage in range(len(starts) - 1):
        at, stop = starts[passage], starts[passage + 1] - 1
        first_record, looked, line_start, indent = record, at, at, 0
        anchor, anchor_key, anchor_indent = -1, -1, _ANY_INDENT
        fresh, broken, scored = True, False, False  # fresh: nothing stands on this line so far
        while at <= stop:
            kind = kind_at(data, at)
            prefix = key_of(data, at, at + 3)
            if kind == BLANK or prefix == _BYTE_ORDER_MARK:  # files that were joined keep their marks
                at += 1 if kind == BLANK else 3
                continue
            if kind == NEWLINE:
                if fresh and record > first_record:
                    records.ends_block[record - 1], anchor_indent = True, _ANY_INDENT
                at, line_start, fresh = at + 1, at + 1, True
                continue
            if fresh:
                indent = at - line_start
            end = skip_kind(data, at, TEXT)
            if kind == OPEN:
                begin = skip_space(data, at + 1, stop)
                key = key_of(data, begin, skip_kind(data, begin, TEXT))
                if is_root(key) or key == anchor_key or scored or (fresh and indent <= anchor_indent):
                    anchor, anchor_key, anchor_indent, broken = record, key, indent, False
                cause, after, reached, new_node = _scan_tree(data, at, stop, key, indent, at >= looked, nodes, node)
                if not broken:
                    record = _note(records, record, at, node, cause, scored)
                    node = new_node
                at, looked, scored = after, max(looked, reached), False
            elif data[at] == ord("#") or prefix == _BANNER:
                at = line_end(data, at)
            elif data[at] == ord("<") and markup_end(data, at) > at:
                at, anchor_indent = markup_end(data, at), _ANY_INDENT
                if kind_at(data, skip_kind(data, at, BLANK)) != NEWLINE:  # what follows counts as the line's start
                    line_start, indent = at, 0
                    continue
            elif kind == TEXT and fresh and is_list_header(data, at, end):
                if record > first_record:
                    records.ends_block[record - 1] = True
                if end == at + 1 and data[at] == ord("0"):
                    record = _note(records, record, at, node, NO_PARSE, True)
                at = line_end(data, at)
            elif kind == TEXT and is_score(data, at, end):
                at, scored = end, scored or fresh
            elif kind == TEXT and fresh and data[end] == ord("\t") and kind_at(data, end + 1) == OPEN:
                at, anchor_indent = end + 1, _ANY_INDENT  # an id before its tree
                continue
            else:
                fault = STRAY if kind == TEXT else OVERCLOSED
                if anchor < 0 or (fresh and kind == TEXT):
                    anchor, anchor_key, broken = record, -1, True
                    record = _note(records, record, at, node, fault, False)
                elif not broken:
                    record, node, broken = anchor + 1, records.first_node[anchor], True
                    records.cause[anchor] = fault
                at, scored = max(end, at + 1), False
            fresh = False
    counts[0], counts[1] = node, record
