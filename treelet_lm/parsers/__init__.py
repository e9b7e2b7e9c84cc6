"""Parsers from elsewhere, which give trees to train on or to sum over."""
