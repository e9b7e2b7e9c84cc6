"""The sample treebank that the demo trains on."""
