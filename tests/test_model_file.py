"""No score comes from a damaged or changed model file, of either format."""

import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from conftest import SAMPLE
from test_released_models import TREES, released_bytes

import treelet_lm
from treelet_lm import InputError, Model
from treelet_lm.commands.description import describe
from treelet_lm.modelfile import contents

SENTENCE = "The girl played in this park ."


@pytest.fixture(scope="module")
def formats(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "new.tlm"
    treelet_lm.train(SAMPLE.read_text("utf-8").splitlines()[1:600], output=path)
    return {1: released_bytes("format-1/default"), 2: path.read_bytes()}


@pytest.fixture
def path(tmp_path, formats):
    (tmp_path / "model.tlm").write_bytes(formats[2])
    return tmp_path / "model.tlm"


@pytest.fixture
def as_if_huge(monkeypatch):
    monkeypatch.setattr("treelet_lm.modelfile.file.LARGEST_CHECKED_WHOLE", 0)


def overwrite(path, at, data):
    with open(path, "r+b") as file:
        file.seek(at)
        file.write(data)


def scores(path):
    model = Model(path)
    return [model.score_tree(TREES[-1]), model.score(SENTENCE, mix="judging"), *model.generate(1, seed=0)]


def zeroed(path, whole, spans):
    """Writes zeros over each span in turn where that changes the file, and mends it afterwards."""
    for at, size in spans:
        if any(old := whole[at : at + size]):
            overwrite(path, at, bytes(len(old)))
            yield at
            overwrite(path, at, old)


@pytest.mark.parametrize("version", [1, 2])
def test_zeros_anywhere_are_refused_on_opening(path, formats, version):
    path.write_bytes(whole := formats[version])
    file = Model(path).contents.file
    assert file.version == version
    places = [0, 8, *(entry["at"] for entry in file.index.values()), *range(len(whole) - 64, 0, -50_021)]
    tried = 0
    for _ in zeroed(path, whole, [(at, size) for at in places for size in (4, 4096)]):
        tried += 1
        with pytest.raises(InputError, match=r"model\.tlm: .*(damaged|not a treelet-lm model)"):
            Model(path)
    assert tried > 100


def test_a_huge_file_of_format_1_is_checked_whole(path, formats, as_if_huge):
    path.write_bytes(formats[1])
    overwrite(path, Model(path).contents.file.index["chain/words/history/trie"]["at"], bytes(64))
    with pytest.raises(InputError, match="damaged"):
        Model(path)


def test_zeros_in_a_huge_file_are_refused_when_they_are_read_or_change_no_score(path, formats, request):
    expected = scores(path)
    request.getfixturevalue("as_if_huge")
    assert scores(path) == expected
    index, rng = Model(path).contents.file.index, np.random.default_rng(0)
    tries = [entry for name, entry in index.items() if name.startswith("chain/") and name.endswith("/trie")]
    spans = [(one["at"] + rng.integers(4 * one["shape"][0]), size) for one in tries for size in (8, 300, 300, 5000)]
    refused = []
    for _ in zeroed(path, formats[2], spans):
        try:
            assert scores(path) == expected
            refused.append(False)
        except InputError as error:
            assert "model.tlm: the model is truncated or damaged" in str(error)
            refused.append(True)
    assert any(refused)


def test_a_block_that_is_still_unchecked_has_had_no_say_in_a_score(path, as_if_huge):
    model = Model(path)
    expected, file = model.score_tree(TREES[-1]), model.contents.file
    untouched = [(name, block) for name, left in file.unchecked.items() for block in np.flatnonzero(left)]
    assert len(untouched) > 50
    for name, block in untouched:
        size = file.arrays[name][1024 * block :][:1024].nbytes
        overwrite(path, file.index[name]["at"] + 4096 * block, b"\xff" * size)
    assert Model(path).score_tree(TREES[-1]) == expected


def test_verify_reads_all_of_a_huge_file(command, path, as_if_huge):
    assert "every checksum holds" in command("info", path, "--verify").out
    overwrite(path, Model(path).contents.file.index["chain/words/history/trie"]["at"], b"?")
    assert "every checksum" not in command("info", path).out
    ran = command("info", path, "--verify")
    assert ran.status == 1 and "damaged" in ran.err


def zero_the_middle_and_keep_the_times(path):
    status = path.stat()
    overwrite(path, 1000, bytes(status.st_size - 2000))
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


CHANGES = {
    "copied over": lambda path: path.write_bytes(released_bytes("format-1/accurate-lowercase")),
    "truncated": lambda path: os.truncate(path, 0),
    "zeroed": zero_the_middle_and_keep_the_times,
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_an_open_model_notices_that_its_file_has_changed(path, change):
    model = Model(path)
    pickled, batches = pickle.dumps(model), model.score_batch([SENTENCE] * 500, jobs=1)
    next(batches)
    change(path)
    calls = [
        lambda: list(batches),
        lambda: model.score(SENTENCE),
        lambda: model.score_tree(TREES[0], mix="judging"),
        lambda: model.parse(SENTENCE),
        lambda: model.explain(SENTENCE),
        lambda: model.generate(1),
        lambda: model.save(path.with_name("copy.tlm")),
        lambda: describe(model),
    ]
    for call in calls:
        with pytest.raises(InputError, match=r"model\.tlm: the model was overwritten"):
            call()
    assert "girl" in model
    with pytest.raises(InputError, match=r"model\.tlm"):
        pickle.loads(pickled)


def test_a_change_during_a_lookup_is_noticed_before_its_result_is_used(path):
    file = Model(path).contents.file
    with pytest.raises(InputError, match="overwritten"), file.reading():
        overwrite(path, 1000, b"\xff" * 1000)


def test_a_touched_or_replaced_file_goes_on_while_open_and_a_pickle_takes_only_the_same_bytes(path, formats):
    model, other = Model(path), path.with_name("other.tlm")
    expected, pickled = model.score(SENTENCE), pickle.dumps(model)
    os.utime(path, (0, 0))
    assert model.score(SENTENCE) == expected
    Path(shutil.copy(path, other)).replace(path)
    assert pickle.loads(pickled).score(SENTENCE) == expected
    other.write_bytes(formats[1])
    other.replace(path)
    assert model.score(SENTENCE) == expected
    with pytest.raises(InputError, match="no longer the model"):
        pickle.loads(pickled)


@pytest.mark.parametrize("required", [False, True])
def test_an_unknown_part_is_refused_only_if_it_is_required(command, tmp_path, monkeypatch, required):
    finish, path = contents.ModelWriter.finish_model, tmp_path / "later.tlm"

    def finish_with_a_part(writer, *arguments):
        writer.add_part("feathers", contents.Part({"colour": "brown"}, {"sizes": np.arange(3)}), required)
        finish(writer, *arguments)

    with monkeypatch.context() as later:
        later.setattr(contents.ModelWriter, "finish_model", finish_with_a_part)
        later.setattr(contents, "KNOWN_PARTS", (*contents.KNOWN_PARTS, "feathers"))
        settings, arrays = treelet_lm.train(TREES, output=path).contents.parts["feathers"]
    assert settings == {"colour": "brown"} and arrays["sizes"].tolist() == [0, 1, 2]
    ran = command("info", path)
    assert ran.status == required and ("needs 'feathers'" in ran.err if required else "feathers" in ran.out)


def test_a_later_format_is_refused_and_so_is_a_wrong_version_number(path):
    for version, message in ((3, "upgrade treelet-lm"), (1, "damaged")):
        overwrite(path, 8, bytes([version]))
        with pytest.raises(InputError, match=message):
            Model(path)
