"""sacreBLEU's BLEU, with the tokeniser that suits the script of the references."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from treelet_lm.language.learned_tokens import USUALLY_UNSPACED
from treelet_lm.language.word_classes import script_of

if TYPE_CHECKING:
    from sacrebleu.metrics import BLEU

SPACED = "13a"  # sacreBLEU's default tokeniser


def bleu_for(references: Iterable[str], lowercase: bool = False) -> "BLEU":
    from sacrebleu.metrics import BLEU

    return BLEU(lowercase=lowercase, force=True, tokenize=bleu_tokeniser(references))


def bleu_tokeniser(lines: Iterable[str]) -> str:
    """`zh` for Chinese, `char` for other scripts without spaces, and else SPACED.

    Such text may hold many Latin letters, since one name takes several. Japanese is far from all ideographs.
    """
    scripts = Counter(map(script_of, filter(str.isalpha, "".join(lines))))
    unspaced = sum(scripts[script] for script in USUALLY_UNSPACED)
    if unspaced <= scripts.total() / 4:
        return SPACED
    return "zh" if scripts["CJK"] > 0.9 * unspaced else "char"
