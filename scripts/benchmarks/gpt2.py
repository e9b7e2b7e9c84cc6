"""GPT-2's surprisals, through transformers, for the benchmarks that compare with it."""

import math
import re

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

NAME = "openai-community/gpt2"

_PIECES_A_BATCH = 1024


class Gpt2:
    def __init__(self, threads: int = 1) -> None:
        torch.set_num_threads(threads)
        self.tokenizer = AutoTokenizer.from_pretrained(NAME)
        self.network = AutoModelForCausalLM.from_pretrained(NAME).eval()

    def word_surprisals(self, texts: list[str]) -> list[np.ndarray]:
        """For each text, the bits of each word between white space, which are the sum of its pieces' bits.

        A text follows <|endoftext|>, and its end is not priced. A space is paid for by the word after it.
        """
        texts = [" ".join(text.split()) for text in texts]
        encoded = self.tokenizer(texts, return_offsets_mapping=True, verbose=False)
        surprisals = []
        for text, spans, bits in zip(texts, encoded.offset_mapping, self._bits(encoded.input_ids), strict=True):
            ends = [word.end() for word in re.finditer(r"\S+", text)]
            words = np.searchsorted(ends, [end for _, end in spans])
            surprisals.append(np.bincount(words, bits, len(ends)))
        return surprisals

    def _bits(self, texts: list[list[int]]) -> list[np.ndarray]:
        """Of each piece. A long text is read in windows, so that a piece sees at least half of the longest context."""
        width = self.network.config.n_positions
        windows = []  # the pieces, the text, the place of the first piece in it, and how many are only context
        for text, pieces in enumerate(texts):
            pieces = [self.tokenizer.bos_token_id, *pieces]
            for start in range(0, max(len(pieces) - width // 2, 1), width // 2):
                windows.append((pieces[start : start + width], text, start, width // 2 if start else 1))
        windows.sort(key=lambda window: len(window[0]))  # so that a batch needs little padding
        bits = [np.zeros(len(pieces)) for pieces in texts]
        while windows:
            longest = len(windows[-1][0])
            batch = [windows.pop() for _ in range(min(len(windows), max(_PIECES_A_BATCH // longest, 1)))]
            ids = torch.tensor([pieces + [0] * (longest - len(pieces)) for pieces, *_ in batch])
            with torch.inference_mode():
                logits = (
                    self.network(ids[:, :-1], use_cache=False).logits if longest > 1 else torch.zeros(len(ids), 0, 1)
                )
                nats = logits.logsumexp(-1) - logits.gather(-1, ids[:, 1:, None])[..., 0]
            for (pieces, text, start, context), row in zip(batch, nats.numpy() / math.log(2), strict=True):
                bits[text][start + context - 1 : start + len(pieces) - 1] = row[context - 1 : len(pieces) - 1]
        return bits
