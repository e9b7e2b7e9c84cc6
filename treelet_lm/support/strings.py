"""Many strings in two flat arrays, so that no word needs a Python object."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from treelet_lm.support.arrays import Array, mix, slot_of, starts_of
from treelet_lm.support.jit.compiled import inline, kernel

NEWLINE = 10


class Strings(NamedTuple):
    """UTF-8 strings, each followed by a newline. String i is `data[starts[i] : starts[i + 1] - 1]`."""

    data: Array  # uint8, read-only
    starts: Array  # int64, read-only, one more than there are strings

    @staticmethod
    def frozen(data: Array, starts: Array) -> "Strings":
        """Read-only like a mapped file's arrays, so that each kernel is compiled once for both."""
        data.flags.writeable = starts.flags.writeable = False
        return Strings(data, starts)

    @staticmethod
    def from_lines(lines: bytes) -> "Strings":
        data = np.frombuffer(lines, np.uint8)
        return Strings.frozen(data, np.concatenate(([0], np.flatnonzero(data == NEWLINE) + 1)))

    @staticmethod
    def of(strings: Iterable[str]) -> "Strings":
        return Strings.from_lines("\n".join([*strings, ""]).encode())

    @staticmethod
    def joined(parts: Iterable["Strings"]) -> "Strings":
        return Strings.from_lines(b"".join(part.data.data for part in parts))

    @staticmethod
    def united(parts: Sequence["Strings"]) -> tuple["Strings", list[Array]]:
        """The distinct strings of all the parts, by first appearance; and for each part, its strings' indices there."""
        distinct, indices = Strings.joined(parts).distinct()
        return distinct, np.split(indices, starts_of([part.size for part in parts])[1:-1])

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    def at(self, index: int) -> str:
        return self.data[self.starts[index] : self.starts[index + 1] - 1].tobytes().decode()

    def tolist(self) -> list[str]:
        return self.data.tobytes().decode().split("\n")[:-1]

    def take(self, indices: Array) -> "Strings":
        return self.spaced(indices, np.arange(len(indices) + 1))

    def spaced(self, indices: Array, starts: Array) -> "Strings":
        """For each run `indices[starts[i] : starts[i + 1]]`, none empty, its strings with spaces between them."""
        return Strings.frozen(*_spaced(self, indices.astype(np.int64), starts))

    def rewritten(self, rewrite: Callable[[str], str]) -> "Strings":
        """Rewrite all the strings in one call, as lines of one text. `rewrite` must keep the newlines."""
        return Strings.from_lines(rewrite(self.data.tobytes().decode()).encode())

    def distinct(self) -> tuple["Strings", Array]:
        """The distinct strings in order of first appearance, and each string's index among them."""
        return intern(self.data, self.starts[:-1], self.starts[1:] - 1)

    def hashes(self) -> Array:
        return _hashes(self)


class Lexicon(NamedTuple):
    """Distinct strings with a hash table over them."""

    strings: Strings
    table: Array  # int32, read-only: a string's index, or -1 in a free slot

    @staticmethod
    def of(strings: Strings) -> "Lexicon":
        table = _table_of(strings.hashes(), 2 * strings.size + 1)
        table.flags.writeable = False
        return Lexicon(strings, table)

    def find(self, queries: Strings) -> Array:
        """The index of each query, or -1."""
        return _find_all(self, queries)


def label_ids(names: Iterable[str]) -> tuple[list[str], Array]:
    """As `Strings.distinct`, for a list of labels."""
    ids: dict[str, int] = {}
    indices = np.array([ids.setdefault(name, len(ids)) for name in names], np.int32)
    return list(ids), indices


def intern(data: Array, begins: Array, ends: Array) -> tuple[Strings, Array]:
    """The distinct strings among `data[begins[i] : ends[i]]` by first appearance, and each one's index."""
    data = data.view()
    data.flags.writeable = False
    pool, starts, ids = _intern(data, begins.astype(np.int64), ends.astype(np.int64))
    return Strings.frozen(pool, starts), ids


@inline
def hash_bytes(data: Array, begin: int, end: int) -> Any:
    """A 64-bit hash of the bytes `data[begin:end]`. Model files depend on this function."""
    state = np.uint64(0)
    for index in range(begin, end):
        state = (state + np.uint64(data[np.uint64(index)]) + np.uint64(1)) * np.uint64(0xD6E8FEB86659FD93)
        state ^= state >> np.uint64(32)
    return mix(state, end - begin)


@inline
def _probe(table: Array, pool: Array, starts: Array, data: Array, begin: int, end: int) -> int:
    """The slot that holds `data[begin:end]`, or the free one where it belongs, by linear probing.

    `table` is as in `Lexicon`, and `pool` and `starts` are the arrays of the `Strings` that it indexes.
    """
    slot = slot_of(hash_bytes(data, begin, end), len(table))
    while table[slot] >= 0:
        at = starts[table[slot]]
        if starts[table[slot] + 1] - 1 - at == end - begin:
            index = begin
            while index < end and pool[np.uint64(at + index - begin)] == data[np.uint64(index)]:
                index += 1
            if index == end:
                break
        slot = slot + 1 if slot + 1 < len(table) else 0
    return slot


@kernel
def _find_all(lexicon: Lexicon, queries: Strings) -> Array:
    """int32 (queries,): each query's index or -1."""
    (pool, starts), table = lexicon
    found = np.empty(len(queries.starts) - 1, np.int32)
    for index in range(len(found)):
        begin, end = queries.starts[index], queries.starts[index + 1] - 1
        found[index] = table[_probe(table, pool, starts, queries.data, begin, end)]
    return found


@kernel
def _hashes(strings: Strings) -> Array:
    """uint64 (strings,): `hash_bytes` of each."""
    hashes = np.empty(len(strings.starts) - 1, np.uint64)
    for index in range(len(hashes)):
        hashes[index] = hash_bytes(strings.data, strings.starts[index], strings.starts[index + 1] - 1)
    return hashes


@kernel
def _table_of(hashes: Array, slots: int) -> Array:
    """int32 (slots,): the table of a `Lexicon` whose strings have these hashes. It needs more slots than strings."""
    table = np.full(slots, -1, np.int32)
    for index in range(len(hashes)):
        slot = slot_of(hashes[index], slots)
        while table[slot] >= 0:
            slot = slot + 1 if slot + 1 < slots else 0
        table[slot] = index
    return table


@kernel
def _intern(data: Array, begins: Array, ends: Array) -> tuple[Array, Array, Array]:
    """The `data` and `starts` of the distinct strings, and int32 (len(begins),): each given string's index in those."""
    count = len(begins)
    ids, room = np.empty(count, np.int32), count + ends.sum() - begins.sum()
    pool, starts, table = np.empty(room, np.uint8), np.empty(count + 1, np.int64), np.full(2 * count + 1, -1, np.int32)
    starts[0] = size = 0
    for index in range(count):
        slot = _probe(table, pool, starts, data, begins[index], ends[index])
        if table[slot] < 0:
            starts[size + 1] = copy_bytes(pool, starts[size], data, begins[index], ends[index], NEWLINE)
            table[slot], size = size, size + 1
        ids[index] = table[slot]
    return pool[: starts[size]].copy(), starts[: size + 1].copy(), ids


@inline
def copy_bytes(target: Array, at: int, data: Array, begin: int, end: int, after: int) -> int:
    """Write `data[begin:end]` and the byte `after` at `target[at]`, and return where they end."""
    for place in range(end - begin):
        target[np.uint64(at + place)] = data[np.uint64(begin + place)]
    target[np.uint64(at + end - begin)] = after
    return at + end - begin + 1


@kernel
def _spaced(strings: Strings, indices: Array, runs: Array) -> tuple[Array, Array]:
    """The `data` and `starts` of `Strings.spaced`. `runs` is int64 (runs + 1,): where each starts in `indices`."""
    size = 0
    for index in indices:
        size += strings.starts[index + 1] - strings.starts[index]
    pool, starts = np.empty(size, np.uint8), np.zeros(len(runs), np.int64)
    for run in range(len(runs) - 1):
        at = starts[run]
        for index in indices[runs[run] : runs[run + 1]]:
            at = copy_bytes(pool, at, strings.data, strings.starts[index], strings.starts[index + 1] - 1, ord(" "))
        pool[at - 1], starts[run + 1] = NEWLINE, at
    return pool, starts
