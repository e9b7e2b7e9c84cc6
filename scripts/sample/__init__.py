"""The template grammar behind the sample treebank. scripts/make_sample.py runs it."""
