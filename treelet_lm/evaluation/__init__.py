"""Perplexity, and the experiments that judge sentences."""
