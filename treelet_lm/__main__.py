"""`python -m treelet_lm` is the `treelet-lm` command."""

from treelet_lm.cli import main

main()
