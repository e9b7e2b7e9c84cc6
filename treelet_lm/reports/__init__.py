"""How results are written: as tables, and as pages."""
