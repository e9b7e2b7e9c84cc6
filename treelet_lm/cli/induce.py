import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import treelet_lm
from treelet_lm.cli.options import AlwaysTokenized, Encoding, Exclude, Inputs, Jobs, Keywords, Seed, check_outputs
from treelet_lm.errors import SettingError


def _flags(
    sampler: Annotated[
        Literal["hastings", "gibbs"], Option(help="hastings integrates the probabilities out; gibbs samples them.")
    ] = "hastings",
    alpha: Annotated[float, Option(help="The Dirichlet prior. Smaller favours fewer rules.")] = 0.1,
    iterations: Annotated[int, Option(min=0, help="Sweeps over the sentences.")] = 1000,
    anneal: Annotated[
        float | None, Option(help="The first temperature; 1 is no annealing.", show_default="5; 1 if weights differ")
    ] = None,
    anneal_sweeps: Annotated[
        int | None, Option(min=0, help="Sweeps to cool to 1.", show_default="half of them")
    ] = None,
    seed: Seed = 0,
    chart_memory: Annotated[
        int, Option(min=0, metavar="MEGABYTES", help="Charts beyond this are rebuilt at each sweep.")
    ] = 1024,
    encoding: Encoding = "utf-8",
    exclude: Exclude = None,
    jobs: Jobs = None,
) -> Keywords:
    """The keywords of `induce`."""
    return locals()


def run(
    grammar: Annotated[str, Argument(metavar="GRAMMAR", help="Rules in Johnson's form (S --> NP VP) or NLTK's.")],
    inputs: Inputs = None,
    *,
    flags: Annotated[Keywords, _flags],
    save_grammar: Annotated[Path | None, Option(help="Write the rules with their learnt probabilities.")] = None,
    tokenized: AlwaysTokenized = False,
) -> None:
    """Infer trees and rule probabilities from sentences and a context-free grammar."""

    inputs = inputs or ["-"]
    if grammar == "-" and "-" in inputs:
        raise SettingError("the grammar and the sentences cannot both come from standard input")
    check_outputs([save_grammar], inputs)
    induced = treelet_lm.induce(grammar, inputs, **flags)
    if save_grammar:
        induced.grammar.save(save_grammar)
    sys.stdout.writelines(f"{tree}\n" for tree in induced.trees)
