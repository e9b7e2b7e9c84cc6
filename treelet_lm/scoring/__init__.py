"""The full model's probabilities: sums over forests, and generation."""
