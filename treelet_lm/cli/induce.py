import sys
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import typer

from treelet_lm.cli.options import AlwaysTokenized, Encoding, Exclude, Inputs, Jobs, Seed, check_output


class Flags(NamedTuple):
    """The keywords of `induce`."""

    sampler: Annotated[
        Literal["hastings", "gibbs"],
        typer.Option(help="hastings integrates the probabilities out; gibbs samples them."),
    ] = "hastings"
    alpha: Annotated[float, typer.Option(help="The Dirichlet prior. Smaller favours fewer rules.")] = 0.1
    iterations: Annotated[int, typer.Option(min=0, help="Sweeps over the sentences.")] = 1000
    anneal: Annotated[
        float | None,
        typer.Option(help="The first temperature; 1 is no annealing.", show_default="5; 1 if weights differ"),
    ] = None
    anneal_sweeps: Annotated[
        int | None, typer.Option(min=0, help="Sweeps to cool to 1.", show_default="half of them")
    ] = None
    seed: Seed = 0
    chart_memory: Annotated[
        int, typer.Option(min=0, metavar="MEGABYTES", help="Charts beyond this are rebuilt at each sweep.")
    ] = 1024
    encoding: Encoding = "utf-8"
    exclude: Exclude = None
    jobs: Jobs = None


def run(
    grammar: Annotated[str, typer.Argument(metavar="GRAMMAR", help="Rules in Johnson's form (S --> NP VP) or NLTK's.")],
    inputs: Inputs = None,
    *,
    flags: Flags,
    save_grammar: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the rules with their learnt probabilities.")
    ] = None,
    tokenized: AlwaysTokenized = False,
) -> None:
    """Infer trees and rule probabilities from sentences and a context-free grammar."""
    from treelet_lm.induction import induce

    inputs = inputs or ["-"]
    if grammar == "-" and "-" in inputs:
        raise typer.BadParameter("the grammar and the sentences cannot both come from standard input")
    if save_grammar:
        check_output(save_grammar, inputs)
    induced = induce(grammar, inputs, **flags._asdict())
    if save_grammar:
        induced.grammar.save(save_grammar)
    sys.stdout.writelines(f"{tree}\n" for tree in induced.trees)
