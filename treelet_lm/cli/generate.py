from typing import Annotated

from typer import Option

import treelet_lm
from treelet_lm.cli.options import IdleJobs, Mix, ModelPath
from treelet_lm.errors import SettingError
from treelet_lm.support.progress import log, tracked


def run(
    model: ModelPath,
    n: Annotated[int, Option("-n", min=0, help="How many to print.")] = 10,
    min_words: Annotated[int, Option(min=0, help="Punctuation counts as words.")] = 1,
    max_words: Annotated[int | None, Option(min=1, help="The longest.", show_default="--min-words + 99")] = None,
    trees: Annotated[bool, Option("--trees", help="Print trees, in the model's symbols.")] = False,
    seed: Annotated[
        int | None, Option(min=0, help="The same seed gives the same output.", show_default="a new one")
    ] = None,
    mix: Mix = None,
    jobs: IdleJobs = None,
) -> None:
    """Print sentences or trees sampled from a model, one a line."""
    if max_words is not None and max_words < min_words:
        raise SettingError("--max-words is less than --min-words")
    from treelet_lm.corpus.bracket_files import TRANSFORMS_HEADER
    from treelet_lm.corpus.writing import format_trees

    opened = treelet_lm.Model(model, mix=mix)
    sampler = opened.sampler(mix, seed, min_words, max_words)
    if trees:
        print(TRANSFORMS_HEADER + opened.transforms)
    for batch in tracked(sampler.batches(n), "Generating", "sentences", n, len):
        print(*(format_trees(batch) if trees else batch.texts().tolist()), sep="\n", flush=True)
    log.info("Accepted %s of %s samples.", f"{sampler.accepted:,}", f"{sampler.tried:,}")
