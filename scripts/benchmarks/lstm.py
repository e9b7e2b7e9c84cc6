"""The rival of the neural preset: a plain word LSTM with tied embeddings and dropout, alone and beside a 5-gram."""

import sys
import time
from collections import Counter
from pathlib import Path

import kenlm
import numpy as np
import torch
from torch.nn import functional

from benchmarks.texts import tokens_in
from treelet_lm.language.normalise import normalise

_END = 0  # it also stands before a sentence's first word
_WORDS_A_BATCH, _NEGATIVES = 1024, 1024


class Lstm(torch.nn.Module):
    def __init__(self, counts: np.ndarray, width: int, dropout: float) -> None:
        super().__init__()
        self.vectors = torch.nn.Parameter(0.05 * torch.randn(len(counts), width))
        self.bias = torch.nn.Parameter(torch.tensor(np.log(counts / counts.sum()), dtype=torch.float32))
        self.lstm, self.dropout = torch.nn.LSTM(width, width), dropout

    def forward(self, sentences: list[np.ndarray], chances: torch.Tensor | None = None) -> torch.Tensor:
        """The log probability of each word and end. With `chances`, each word is in the softmax only by its chance."""
        padded = torch.nn.utils.rnn.pad_sequence([torch.tensor(one) for one in sentences], padding_value=-1)
        is_word = padded[1:] >= 0
        targets = padded[1:].T[is_word.T]
        rivals = torch.arange(len(self.bias)) if chances is None else torch.bernoulli(chances).nonzero()[:, 0]
        ids = padded[:-1].clamp(min=0).flatten(), targets, rivals
        inputs, wanted, others = self.vectors.index_select(0, torch.cat(ids)).split([len(one) for one in ids])
        states = self.lstm(self._dropped(inputs).view(len(is_word), len(sentences), -1))[0]
        states = self._dropped(states.transpose(0, 1)[is_word.T])
        logits = (states * wanted).sum(1) + self.bias[targets]
        bias = self.bias[rivals] - (0 if chances is None else chances[rivals].log())
        rest = torch.addmm(bias, states, others.T).masked_fill_(rivals == targets[:, None], -1e9).logsumexp(1)
        return functional.logsigmoid(logits - rest)

    def _dropped(self, values: torch.Tensor) -> torch.Tensor:
        return values * ((torch.rand_like(values) > self.dropout) / (1 - self.dropout)) if self.training else values


def _batches(sentences: list[np.ndarray], rng: np.random.Generator) -> list[list[np.ndarray]]:
    """Of sentences of like length, in random order."""
    order = np.argsort([len(one) + rng.random() for one in sentences])
    batch = np.cumsum([len(sentences[at]) - 1 for at in order]) // _WORDS_A_BATCH
    groups = np.split(order, np.flatnonzero(np.diff(batch)) + 1)
    return [[sentences[at] for at in groups[group]] for group in rng.permutation(len(groups))]


def _logs(network: Lstm, sentences: list[np.ndarray]) -> np.ndarray:
    with torch.inference_mode():
        return torch.cat([network.eval()(sentences[at : at + 8]) for at in range(0, len(sentences), 8)]).numpy()


def run(
    train: Path, dev: Path, test: Path, arpa: Path, minutes: float, width: int = 256, dropout: float = 0.3
) -> dict[str, float]:
    """It trains for `minutes` of CPU time on one core, by AdamW and a sampled softmax. Perplexities use the full one.

    All three texts are tokenised, and have only the words of `train`. The weight of `arpa` is chosen on `dev`.
    """
    torch.set_num_threads(1)
    torch.manual_seed(0)
    paths = {"train": train, "dev": dev, "test": test}
    texts = {name: [normalise(" ".join(one)).split(" ") for one in tokens_in(path)] for name, path in paths.items()}
    seen = Counter(word for sentence in texts["train"] for word in sentence)
    ids, counts = {word: index for index, word in enumerate(seen, 1)}, np.array([len(texts["train"]), *seen.values()])
    data = {name: [np.array([_END, *map(ids.__getitem__, one), _END]) for one in text] for name, text in texts.items()}
    network, rng = Lstm(counts, width, dropout), np.random.default_rng(0)
    chances = torch.tensor(np.minimum(_NEGATIVES * counts**0.75 / (counts**0.75).sum(), 1), dtype=torch.float32)
    groups = [{"params": [network.vectors, *network.lstm.parameters()]}, {"params": [network.bias], "weight_decay": 0}]
    optimiser, spent, passes = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0.05, fused=True), 0.0, 0
    while spent < 1:
        for batch in _batches(data["train"], rng):
            began = time.process_time()
            for group in optimiser.param_groups:
                group["lr"] = 4e-3 * max(min(100 * spent, 1 - spent), 0)
            optimiser.zero_grad()
            (-network.train()(batch, chances).mean()).backward()
            optimiser.step()
            if (spent := spent + (time.process_time() - began) / (60 * minutes)) >= 1:
                break
        passes += 1
        print(f"pass {passes}, {spent:.0%}: {np.exp(-_logs(network, data['dev'][:500]).mean()):.1f}", file=sys.stderr)

    ngram, weights = kenlm.Model(str(arpa)), np.linspace(0, 1, 21)[:, None]
    perplexities = {}
    for name in ("dev", "test"):
        theirs = [10**log for one in texts[name] for log, _, _ in ngram.full_scores(" ".join(one))]
        mixed = weights * theirs + (1 - weights) * np.exp(_logs(network, data[name]), dtype=np.float64)
        perplexities[name] = np.exp(-np.log(mixed).mean(axis=1))
    chosen = {"lstm": 0, "5-gram": -1, "interpolated": perplexities["dev"].argmin()}
    return {f"{name}_{model}": found[at] for name, found in perplexities.items() for model, at in chosen.items()}
