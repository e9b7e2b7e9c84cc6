"""The manual's links lead somewhere, its examples work, and all that it names comes from `treelet_lm` itself."""

import ast
import importlib
import json
import pkgutil
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from benepar_fixture import tiny_benepar  # noqa: F401
from conftest import SAMPLE

import treelet_lm
from treelet_lm import cli
from treelet_lm.corpus.treebank import parse_trees

ROOT = Path(__file__).parent.parent
PAGES = {path.name: path.read_text("utf-8") for path in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
USER_PAGES = {name: text for name, text in PAGES.items() if name != "architecture.md"}
EXTRAS = {"kenlm": "kenlm|\\.arpa", "benepar": "benepar", "spacy": "spacy"}  # and what shows that an example needs one


def examples_in(text):
    return re.findall(r"```python\n(.*?)```", text, re.DOTALL)


def anchors_in(page):
    """As GitHub makes them from the headings."""
    prose = re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.DOTALL | re.MULTILINE)
    return {re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"(?m)^#+ (.+)", prose)}


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *(ROOT / "docs").glob("*.md")], ids=lambda page: page.name)
def test_links_lead_to_files_and_headings_that_exist(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists() and (not anchor or anchor in anchors_in(target)), f"{file}#{anchor}"


def test_the_source_names_only_pages_that_exist():
    sources = [path for folder in ("treelet_lm", "transforms", "scripts") for path in (ROOT / folder).rglob("*.py")]
    named = {page for path in sources for page in re.findall(r"docs/([\w-]+\.md)", path.read_text("utf-8"))}
    assert named and named <= {*PAGES}


def test_the_readme_lists_every_page():
    assert {*re.findall(r"(?m)^\| \[.+?\]\(docs/(\S+)\) \|", PAGES["README.md"]), "README.md"} == {*PAGES}


@pytest.fixture(scope="module")
def user_files(tmp_path_factory, sample_model):
    """A folder with every file that an example reads."""
    folder = tmp_path_factory.mktemp("user")
    trees = [line for line in SAMPLE.read_text("utf-8").splitlines() if line.startswith("(")][:300]
    good = [" ".join(words) for words in parse_trees("\n".join(trees[:8])).sentences()]
    bad = [" ".join(reversed(sentence.split())) for sentence in good]
    pairs = list(zip(good, bad, strict=True))
    nbest = [f"{at} ||| {text} ||| LM0= -1 ||| -1" for at, pair in enumerate(pairs) for text in reversed(pair)]
    files = {
        "trees.mrg": trees,
        "test.txt dev.txt reference.txt dev.reference.txt corpus.txt.gz new.txt": good,
        "test.false.txt dev.false.txt phrase.txt syntax.txt": bad,
        "dev.nbest test.nbest": nbest,
        "ratings.csv": ["sentence,mean", "The owls hoot.,4", "The owls hoots.,2"],
        "suites/agreement.json": re.findall(r"```json\n(.*?)```", PAGES["judging.md"], re.DOTALL),
        "blimp/data/order.jsonl": [json.dumps({"sentence_good": one, "sentence_bad": other}) for one, other in pairs],
    }
    for names, lines in files.items():
        for name in names.split():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text("\n".join(lines) + "\n", "utf-8")
    sample_model.save(folder / "news.tlm")
    treelet_lm.write_arpa(treelet_lm.train_ngram(folder / "trees.mrg", 3), folder / "news.arpa")
    return folder


@pytest.mark.parametrize(
    ("page", "number"), [(page, number) for page, text in PAGES.items() for number in range(len(examples_in(text)))]
)
def test_an_example_runs(page, number, user_files, tmp_path, monkeypatch, request):
    """Each stands by itself, but may take `treelet_lm` and an open `model` as given."""
    example = examples_in(PAGES[page])[number]
    for extra, sign in EXTRAS.items():
        if re.search(sign, example, re.IGNORECASE):
            pytest.importorskip(extra)
    monkeypatch.chdir(shutil.copytree(user_files, tmp_path / "user"))
    if "benepar_en3" in example:
        Path("benepar_en3").symlink_to(request.getfixturevalue("tiny_benepar"))
    exec(compile(example, page, "exec"), {"treelet_lm": treelet_lm, "model": treelet_lm.Model("news.tlm")})


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_accept_the_manuals_lines(page):
    commands = typer.main.get_command(cli._application(None)).commands
    blocks = "".join(re.findall(r"```(?:sh|console)\n(.*?)```", PAGES[page], re.DOTALL))
    for line in re.findall(r"(?m)(?:^|[$|] )treelet-lm ([^|>#\n]+)", blocks):
        name, *arguments = shlex.split(line)
        commands[name].make_context(name, arguments)


def test_the_manual_names_no_module_to_users():
    module = re.compile(rf"treelet_lm\.(?:{'|'.join(one.name for one in pkgutil.iter_modules(treelet_lm.__path__))})\b")
    assert module.search(PAGES["architecture.md"])
    assert [(page, name) for page, text in USER_PAGES.items() for name in module.findall(text)] == []


def test_every_function_and_type_that_the_manual_names_is_public():
    """To make a name public, give it a line in `treelet_lm/__init__.pyi`."""
    modules = [ast.parse(path.read_text("utf-8")) for path in (ROOT / "treelet_lm").rglob("*.py")]
    ours = {one.name for module in modules for one in module.body if isinstance(one, ast.FunctionDef | ast.ClassDef)}
    public = [getattr(treelet_lm, name) for name in treelet_lm.__all__]
    methods = {name for value in public if isinstance(value, type) for name in dir(value)}
    call_or_type = re.compile(r"`(?:[\w.]+\.)?([A-Z][a-z]\w*(?=[`.(])|\w+(?=\())")
    named = {(page, name) for page, text in USER_PAGES.items() for name in call_or_type.findall(text)}
    assert ("reference.md", "Record") in named and ("reference.md", "score_files") in named
    assert {(page, name) for page, name in named if name in ours - methods - {*treelet_lm.__all__}} == set()


def test_no_public_name_is_hidden_by_a_module_and_none_is_imported_early():
    assert not {one.name for one in pkgutil.iter_modules(treelet_lm.__path__)} & {*treelet_lm.__all__}
    program = "import sys; from treelet_lm import InputError; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_the_helpers_of_transforms_are_where_the_manual_has_them():
    assert callable(importlib.import_module("treelet_lm.transforms.nodes").phrases)
    assert isinstance(importlib.import_module("treelet_lm.transforms.word_lists").WordLists, type)
