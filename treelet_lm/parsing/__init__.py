"""The first pass; and hypergraphs, with their sums, samples and k-best lists."""
