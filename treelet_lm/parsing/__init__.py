"""First-pass parsers, and the k-best lists, samples and forests drawn from them."""
