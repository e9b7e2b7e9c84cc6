"""Prints the project's dependencies, each pinned to the lowest version that pyproject.toml allows."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text("utf-8"))["project"]
for requirement in project["dependencies"]:
    name, bounds = requirement.split(">=")
    print(f"{name}=={bounds.split(',')[0]}")
