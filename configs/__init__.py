"""The presets, in TOML."""
