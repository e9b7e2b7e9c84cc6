"""A syntactic language model toolkit."""
