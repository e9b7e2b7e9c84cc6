from conftest import SAMPLE
from minimal_pairs import minimal_pairs

TREES = """
(ROOT (S (NP (NP (DT The) (NNS owls)) (PP (IN of) (NP (NNP Athens))))
         (VP (VBP hunt) (NP (DT the) (NN mouse))) (. .)))
(ROOT (S (NP (DT The) (NN owl)) (VP (VBZ hunts) (NP (NNS mice))) (. .)))
"""


def test_each_kind_makes_its_own_error(tmp_path):
    path = tmp_path / "trees.mrg"
    path.write_text(2 * TREES)
    made = set(minimal_pairs(path, path, 10, 0))
    good = "The owls of Athens hunt the mouse ."
    assert (good, "The owls of Athens hunts the mouse .", "verb_number_at_a_distance") in made
    assert (good, "The owl of Athens hunt the mouse .", "subject_number") in made
    assert {good for good, _, kind in made if kind == "reflexive"} == {"The owls of Athens hunt themselves ."}


def test_a_model_prefers_the_good_sentences(tmp_path, sample_model):
    made = list(minimal_pairs(SAMPLE, SAMPLE, 5, 0))
    assert len({kind for *_, kind in made}) > 10
    agreement = [(good, bad) for good, bad, kind in made if kind in ("verb_number", "word_order")]
    assert sum(sample_model.score(good) > sample_model.score(bad) for good, bad in agreement) >= 8
