"""The public `Model`, and its choice among the methods of scoring."""
