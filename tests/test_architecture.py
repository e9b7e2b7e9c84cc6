"""Imports run one way, and patterns work on every supported Python."""

import ast
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
# Each may import from itself and from those before it.
LAYERS = """
    version errors support labels trees sample language corpus reports transforms restoring estimation events neural
    parsing parsers scoring latent explaining model training evaluation phrases induction __init__ cli __main__
""".split()  # noqa: SIM905
SOURCES = [*sorted((ROOT / "treelet_lm").rglob("*.py")), *sorted((ROOT / "transforms").glob("*.py"))]


def layer_of(path):
    folder, name, *_ = path.relative_to(ROOT).with_suffix("").parts
    return name if folder == "treelet_lm" else folder


def imported_layers(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "compiled code is cached by its absolute imports"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for package, *inner in (name.split(".") for name in names):
            if package == "treelet_lm":
                yield inner[0] if inner and inner[0] in LAYERS else "__init__"


@pytest.mark.parametrize("layer", sorted({*map(layer_of, SOURCES)}))
def test_a_layer_imports_only_from_those_before_it(layer):
    allowed = LAYERS[: LAYERS.index(layer) + 1]
    paths = [path for path in SOURCES if layer_of(path) == layer]
    assert [(path.name, name) for path in paths for name in imported_layers(path) if name not in allowed] == []


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, which Debian 12 has, matches those wrongly. An atomic group does the same job."""
    possessive = re.compile(r"\)(?:[*+?]|\{+[\d,]+\}+)\+")
    files = list((ROOT / "treelet_lm").rglob("*.py"))
    assert files and not [path.name for path in files if possessive.search(path.read_text("utf-8"))]
