"""From a model's transformed trees back to the form of its training treebank."""
