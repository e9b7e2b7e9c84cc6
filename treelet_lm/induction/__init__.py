"""Bayesian PCFG induction: trees and rule probabilities from strings and a context-free grammar."""

from treelet_lm.induction.grammar import Grammar, parse_grammar, read_grammar
from treelet_lm.induction.schedule import Induced, Sweep, induce

__all__ = ["Grammar", "Induced", "Sweep", "induce", "parse_grammar", "read_grammar"]
