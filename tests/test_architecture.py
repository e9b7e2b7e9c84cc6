"""Imports run one way, and patterns work on every supported Python."""

import ast
import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
# Each may import from itself and from those before it.
LAYERS = """
    version errors support labels trees sample language corpus reports transforms restoring estimation events neural
    parsing scoring latent generation modelfile lines incremental parsers explaining model judge commands training
    evaluation phrases induction __init__ cli __main__
""".split()  # noqa: SIM905
SOURCES = [*sorted((ROOT / "treelet_lm").rglob("*.py")), *sorted((ROOT / "transforms").glob("*.py"))]


def module_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(part for part in parts if part != "treelet_lm").removesuffix(".__init__")


MODULES = {module_of(path): path for path in SOURCES}


def imported_by(module):
    """Our modules, also those that are imported late or only for their types."""
    for node in ast.walk(ast.parse(MODULES[module].read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, "compiled code is cached by its absolute imports"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        for package, *inner in (name.split(".") for name in names):
            if package == "treelet_lm":
                found = (".".join(inner[:size]) for size in range(len(inner), 0, -1))
                yield next((name for name in found if name in MODULES), "__init__")


IMPORTS = {module: set(imported_by(module)) for module in MODULES}


def test_a_folder_imports_only_from_those_before_it():
    def rank(module):
        return LAYERS.index(module.partition(".")[0])

    assert [(module, other) for module in IMPORTS for other in IMPORTS[module] if rank(other) > rank(module)] == []


def test_no_imports_form_a_circle():
    order = list(graphlib.TopologicalSorter(IMPORTS).static_order())  # a circle raises an error that names it
    assert order.index("scoring.scorer") < order.index("model.methods") < order.index("model.model")


def test_no_pattern_repeats_a_group_possessively():
    """Python before 3.11.5, which Debian 12 has, matches those wrongly. An atomic group does the same job."""
    possessive = re.compile(r"\)(?:[*+?]|\{+[\d,]+\}+)\+")
    files = list((ROOT / "treelet_lm").rglob("*.py"))
    assert files and not [path.name for path in files if possessive.search(path.read_text("utf-8"))]
