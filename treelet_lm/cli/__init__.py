"""The `treelet-lm` command. Each command is the function `run` in the file of its name.

Those files use the public names of `treelet_lm`, which are imported on first use, or import inside `run`, so that
`--help` is quick.
"""

import errno
import gc
import importlib
import logging
import os
import sys
from typing import Any

import typer

from treelet_lm.cli.command import Command, Toolkit, for_typer
from treelet_lm.errors import InputError
from treelet_lm.support.files import DISK_FULL
from treelet_lm.support.progress import log
from treelet_lm.version import VERSION

# By job: each command, and the arguments of the example that ends its help.
COMMANDS = {
    "Get started": {"demo": "-o sample.tlm", "compile": "--jobs 4"},
    "Build a model": {
        "train": "trees/ -o news.tlm",
        "transform": "trees.mrg --steps",
        "info": "news.tlm",
        "tokenize": "news.tlm test.txt > test.tokens.txt",
    },
    "Score and parse": {
        "score": "news.tlm sentences.txt > scores.tsv",
        "perplexity": "news.tlm test.txt",
        "surprisal": "news.tlm sentences.txt > surprisals.tsv",
        "parse": "news.tlm raw.txt -o raw.mrg.gz",
        "explain": 'news.tlm "The owls hunt mice." "The owls hunts mice."',
        "generate": "news.tlm -n 5 --seed 7",
    },
    "Judge sentences": {
        "mt": "news.tlm reference.txt -i system.txt --html report.html",
        "rerank": "news.tlm test.nbest --weight 0.8 --best",
        "pairs": "news.tlm pairs.tsv",
        "suites": "news.tlm suites/",
        "ratings": "news.tlm ratings.csv --column sentence --rating mean",
        "classify": "news.tlm --train human.txt mt.txt --test test.txt test.mt.txt --save mt.judge",
        "negatives": "test.txt --kind noisy > test.false.txt",
    },
    "Without a treebank": {
        "ngram": "news.txt --order 5 -o news.arpa",
        "phrases": "corpus.txt --save phrases.tsv > joined.txt",
        "induce": "rules.txt sentences.txt > trees.mrg",
    },
}

# Typer does not export this class, and takes it from Click or from its own copy, by version.
_UsageError: Any = typer.BadParameter.__base__


class _Messages(logging.StreamHandler):
    """A progress bar stands in for standard error while it shows, so that messages go above it and not through it."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream = sys.stderr
        super().emit(record)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"treelet-lm {VERSION}")
        raise typer.Exit


def _toolkit(
    version: bool = typer.Option(False, "--version", callback=_print_version, help="Print the version."),
) -> None:
    """Train syntactic language models on treebanks, and score sentences with them."""


def _application(first_argument: str | None) -> typer.Typer:
    settings = {"help_option_names": ["-h", "--help"]}
    app = typer.Typer(cls=Toolkit, add_completion=False, pretty_exceptions_enable=False, context_settings=settings)
    app.callback(epilog="Start with `treelet-lm demo`. Each command's --help ends with an example.")(_toolkit)
    panels = {name: panel for panel, names in COMMANDS.items() for name in names}
    for name in [first_argument] if first_argument in panels else panels:
        example = f"Example: treelet-lm {name} {COMMANDS[panels[name]][name]}"
        command = for_typer(name, importlib.import_module(f"{__name__}.{name}").run)
        app.command(name, cls=Command, rich_help_panel=panels[name], epilog=example)(command)
    return app


def run(arguments: list[str]) -> int:
    """Run a command line and return its exit status."""
    handler = _Messages()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        application = _application(arguments[0] if arguments else None)
        status = application(arguments or ["--help"], prog_name="treelet-lm", standalone_mode=False, obj=arguments)
        return (status or 0) if arguments else 2
    except _UsageError as error:
        cause = " ".join(error.format_message().removeprefix("Invalid value: ").split())
        log.error("error: %s\nSee `%s --help`.", cause, error.ctx.command_path if error.ctx else "treelet-lm")
        return 2
    except SystemExit as ending:
        # A reader that closes the pipe, as `head` does, has all that it wants.
        return 0 if isinstance(ending.__context__, BrokenPipeError) else int(ending.code or 0)
    except InputError as error:
        log.error("error: %s", error)
    except OSError as error:
        log.error("error: %s", _cause_of(error))
    except MemoryError:
        log.error("error: out of memory; try fewer --jobs or, for train, a lower --memory")
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
    return 1


def _cause_of(error: OSError) -> str:
    if error.errno == errno.EBADF:
        return "standard input or output is closed, and this command needs it"
    if error.errno in DISK_FULL and not error.filename:  # every file that we write is named
        return f"standard output: {error.strerror}"
    return f"{f'{error.filename}: ' if error.filename else ''}{error.strerror or error}"


def _stand_in_for_closed_streams() -> None:
    """A closed input or output stays unusable, but no file that we open later can take its descriptor."""
    for name, flags, mode in (("stdin", os.O_WRONLY, "r"), ("stdout", os.O_RDONLY, "w"), ("stderr", os.O_WRONLY, "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), mode))


def main() -> None:
    _stand_in_for_closed_streams()
    # Commands flush when a reader may be waiting, so PYTHONUNBUFFERED would only cost a system call a line.
    sys.stdout.reconfigure(encoding="utf-8", write_through=False, line_buffering=sys.stdout.isatty())  # type: ignore[union-attr]
    # Numba's import makes many lasting objects. Searching them for cycles is a fifth of a short run.
    gc.set_threshold(200_000)
    status = run(sys.argv[1:])
    gc.freeze()
    try:
        sys.stdout.flush()
    except OSError as error:
        if not status and not isinstance(error, BrokenPipeError):
            print(f"error: {_cause_of(error)}", file=sys.stderr)
            status = 1
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(status)
