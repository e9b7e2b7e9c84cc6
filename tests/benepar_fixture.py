"""A tiny parser of the same kind as benepar_en3, trained in seconds. Import `tiny_benepar` to use it."""

import itertools
import shutil

import pytest

NOUN_PHRASES = [
    "(NP (DT the) (NN owl))",
    "(NP (DT a) (JJ small) (NN mouse))",
    "(NP (PRP she))",
    "(NP (DT the) (ADJP (RB well) (HYPH -) (VBN fed)) (NN cat))",
]
TREES = [
    *(
        f"(TOP (S {subject} (VP (VBD saw) {thing}) (. .)))"
        for subject, thing in itertools.permutations(NOUN_PHRASES, 2)
    ),
    "(TOP (S (NP (DT the) (NN owl)) (VP (VBD tried) (S (VP (TO to) (VP (VB sleep))))) (. .)))",
    "(TOP (S (`` ``) (NP (PRP she)) (VP (VBD slept)) (. .) ('' '')))",
    "(TOP (NP (NP (DT the) (NN owl)) (PRN (-LRB- -LRB-) (NP (DT a) (NN bird)) (-RRB- -RRB-))))",
    "(TOP (S (VP (VB sleep))))",
]
SETTINGS = {
    "use_chars_lstm": False,
    "use_pretrained": True,
    "use_encoder": True,
    "predict_tags": True,
    "force_root_constituent": True,
    "tag_loss_scale": 5.0,
    "encoder_max_len": 512,
    "num_layers": 1,
    "num_heads": 2,
    **dict.fromkeys(["d_model", "d_ff", "d_label_hidden", "d_tag_hidden"], 64),
    "d_kv": 16,
    **dict.fromkeys(["morpho_emb_dropout", "relu_dropout", "residual_dropout", "attention_dropout"], 0.0),
}


def train_benepar(folder, encoder, steps):
    """Write a model folder, as benepar's export does. `folder` already holds the tokeniser."""
    import nltk
    import torch
    from benepar import InputSentence, decode_chart, nkutil, parse_chart, ptb_unescape

    class Example(InputSentence):
        tree = None

    examples = []
    for tree in map(nltk.Tree.fromstring, TREES):
        words = ptb_unescape.ptb_unescape(tree.leaves())
        tags = [tag for _, tag in tree.pos()]
        examples.append(Example(words, ptb_unescape.guess_space_after(words), tags, tree.leaves()))
        examples[-1].tree = tree
    tags = sorted({tag for example in examples for tag in example.tags})
    labels = decode_chart.ChartDecoder.build_vocab([example.tree for example in examples])

    torch.manual_seed(0)
    encoder.save_pretrained(folder)
    tag_ids = {tag: index for index, tag in enumerate(["UNK", *tags])}
    model = parse_chart.ChartParser(tag_ids, labels, {}, nkutil.HParams(**SETTINGS), str(folder))
    [(_, batch)] = model.encode_and_collate_subbatches(examples, 10_000)
    optimiser = torch.optim.Adam(model.parameters(), 0.005)
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # the same weights on any number of cores, and faster at this size
    for _ in range(steps):
        optimiser.zero_grad()
        model.compute_loss(batch).backward()
        optimiser.step()
    torch.set_num_threads(threads)

    encoder.benepar = model.config
    encoder.save_pretrained(folder)
    torch.save(model.state_dict(), folder / "benepar_model.bin")


@pytest.fixture(scope="session")
def tiny_benepar(tmp_path_factory):
    """The folder of a parser with a T5 encoder and revised tokenisation, which knows `TREES`."""
    pytest.importorskip("benepar")
    from huggingface_hub import hf_hub_download
    from transformers import T5Config

    folder = tmp_path_factory.mktemp("tiny_benepar")
    for name in ("tokenizer.json", "tokenizer_config.json"):
        shutil.copy(hf_hub_download("google-t5/t5-small", name), folder / name)
    encoder = T5Config(d_model=16, d_kv=8, d_ff=32, num_layers=1, num_heads=2, dropout_rate=0.0)
    train_benepar(folder, encoder, steps=120)
    return folder
