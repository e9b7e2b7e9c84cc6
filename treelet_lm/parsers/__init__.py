"""Whatever gives a sentence its best trees: a model's own parser, spaCy or benepar."""
