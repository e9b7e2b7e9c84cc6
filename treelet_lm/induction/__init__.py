"""Bayesian PCFG induction."""
