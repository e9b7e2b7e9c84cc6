"""Joining words that belong together, such as `new_york`, in text whose tokens are split by spaces."""

from treelet_lm.phrases.learning import Learned, apply_phrases, learn_phrases
from treelet_lm.phrases.table import Phrase, PhraseTable

__all__ = ["Learned", "Phrase", "PhraseTable", "apply_phrases", "learn_phrases"]
