"""No file, however damaged, is taken for a whole one, and none gives anything but an `InputError`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from treelet_lm import InputError
from treelet_lm.support.files import remove_partials, replacing
from treelet_lm.support.storage import ArrayFile, ArrayWriter, drop_pages

ARRAYS = {"a": np.arange(6, dtype=np.int32).reshape(2, 3), "none": np.empty(0), "b": np.array([True, False])}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("storage") / "arrays"


@pytest.fixture(scope="module")
def whole(path):
    with replacing(path) as file:
        writer = ArrayWriter(file)
        writer.add_all("", ARRAYS)
        writer.add_by_block("words", [np.arange(5, dtype=np.uint32)])
        writer.finish({"name": "owl"})
    return path.read_bytes()


def checked(path, data):
    path.unlink()
    path.write_bytes(data)
    file = ArrayFile(path)
    file.verify()
    return file


def test_arrays_come_back_even_after_their_pages_are_dropped(path, whole):
    file = checked(path, whole)
    drop_pages(file.arrays["a"])
    assert file.metadata == {"name": "owl"}
    for name, array in ARRAYS.items():
        np.testing.assert_array_equal(file.arrays[name], array, strict=True)


def test_every_changed_lost_or_added_byte_is_noticed(path, whole):
    for at in range(len(whole)):
        head, tail = whole[:at], whole[at + 1 :]
        for damaged in (head, head + tail, head + bytes([whole[at] ^ 1]) + tail, head + b"?" + whole[at:]):
            with pytest.raises(InputError, match=str(path)):
                checked(path, damaged)


@given(st.lists(st.integers(0, 2500) | st.sampled_from([1024, 2048]), max_size=5))
def test_checksums_by_block_do_not_depend_on_how_the_array_was_cut(path, cuts):
    words = np.arange(2500, dtype=np.uint32)
    with replacing(path, durable=False) as file:
        writer = ArrayWriter(file)
        writer.add_by_block("words", np.split(words, sorted(cuts)))
        writer.finish({})
    file = ArrayFile(path)
    file.verify()
    assert np.array_equal(file.arrays["words"], words) and len(set(file.arrays["words/sums"])) == 3


def test_only_this_file_s_partials_are_removed(tmp_path):
    names = [".a[1].tlm.0123abcd.partial", ".b.tlm.0123abcd.partial", "a[1].tlm"]
    for name in names:
        (tmp_path / name).touch()
    remove_partials(tmp_path / "a[1].tlm")
    assert sorted(path.name for path in tmp_path.iterdir()) == names[1:]
