"""Bayesian PCFG induction: trees and rule probabilities from strings and a context-free grammar."""
