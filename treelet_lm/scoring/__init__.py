"""The full model's probabilities: sums over forests, explanations and generation."""
