"""The arguments and flags that several commands share."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

import typer

from treelet_lm.support.files import PathLike, check_writable, is_read
from treelet_lm.support.reporting import log

SplitName = Literal["auto", "lines", "sentences"]


class FlagGroup(NamedTuple):
    """In `Annotated`: the parameter stands for those of `collect`, and receives what that returns."""

    collect: Callable[..., Any]


def _silence(quiet: bool) -> bool:
    if quiet:
        log.setLevel(logging.WARNING)
    return quiet


Inputs = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="INPUT",
        help="Files (plain, gz, bz2 or xz), folders or nltk:NAME. Standard input if - or left out.",
        show_default=False,
    ),
]
ModelPath = Annotated[Path, typer.Argument(metavar="MODEL", help="A file that train wrote.")]
ConfigName = Annotated[
    str,
    typer.Option(
        "--config",
        help="default, accurate, neural, paper, treelet-rule, treelet-trans, headlex, pcfg-la, pcfg, or a TOML file.",
    ),
]
LanguageName = Annotated[
    str | None,
    typer.Option(
        metavar="english|learn|FILE",
        help="Use the rules of English, learn them from the trees, or take them from a TOML file or a model.",
        show_default="english for English Penn-style trees, else learn",
    ),
]
TemporalNouns = Annotated[
    str | None,
    typer.Option(
        metavar="learn|FILE",
        help="Learn the nouns of time from the trees' NP-TMP, or read them, one a line.",
        show_default="the shipped list",
    ),
]
Encoding = Annotated[str, typer.Option(help="The encoding of the input.")]
Exclude = Annotated[
    list[str] | None, typer.Option(metavar="GLOB", help="Leave out matching files or folders. May be repeated.")
]
Strict = Annotated[bool, typer.Option("--strict", help="Stop at the first broken tree instead of skipping it.")]
Tokenized = Annotated[
    bool, typer.Option("--tokenized", help="Cut text only at white space, and take a line for a sentence.")
]
Split = Annotated[
    SplitName | None,
    typer.Option(
        help="lines: each line is one sentence. sentences: split each line into its sentences.",
        show_default="sentences; lines with --tokenized",
    ),
]
AlwaysTokenized = Annotated[bool, typer.Option("--tokenized", help="Changes nothing: it is implied.")]
Jobs = Annotated[int | None, typer.Option(min=1, help="Cores to use.", show_default="all")]
IdleJobs = Annotated[int | None, typer.Option("--jobs", min=1, help="Changes nothing: one core is used.")]
Quiet = Annotated[bool, typer.Option("--quiet", callback=_silence, help="Show no progress.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]
Seed = Annotated[int, typer.Option(min=0, help="The same seed gives the same output.")]
InputFormat = Annotated[
    Literal["text", "trees"] | None, typer.Option(help="What the input holds.", show_default="by its extension")
]

# The flags of the commands that score. Each is None unless it is given: see `_scoring`.
Method = Annotated[
    Literal["forest", "kbest", "sample", "given", "incremental"] | None,
    typer.Option(
        help="Sum over a packed forest, the k best parses, k samples or the input's trees; or read word by word.",
        show_default="forest; kbest with -k or --parser",
    ),
]
K = Annotated[
    int | None, typer.Option("-k", min=1, metavar="N", help="Trees, for kbest and sample.", show_default="1000")
]
Beam = Annotated[
    float | None, typer.Option(help="Drop analyses less probable than this. Lower is slower, and covers more.")
]
ParserSource = Annotated[
    str | None,
    typer.Option(
        "--parser",
        metavar="SOURCE",
        help="Parse with a model file, benepar or benepar:NAME_OR_FOLDER.",
        show_default="the model's own",
    ),
]
Mix = Annotated[
    str | None, typer.Option(metavar="perplexity|judging", help="Which of the model's sets of weights to use.")
]
Kenlm = Annotated[
    Path | None,
    typer.Option("--kenlm", metavar="FILE", help="Also score the same tokens with this ARPA or binary KenLM model."),
]
Interpolate = Annotated[
    float | None,
    typer.Option(metavar="W", help="Mix each word's probability with that of --kenlm, which gets this weight."),
]


def _scoring(
    method: Method = None,
    k: K = None,
    beam: Beam = None,
    parser: ParserSource = None,
    mix: Mix = None,
    seed: Seed = 0,
    tokenized: Tokenized = False,
    split: Split = None,
) -> dict[str, Any]:
    """The keywords of `Model` and its methods, for the flags that were given."""
    if beam is not None and not 0 < beam < 1:
        raise typer.BadParameter("--beam is a probability, and must lie between 0 and 1")
    if parser and method not in (None, "kbest"):
        raise typer.BadParameter(f"--parser gives k-best lists, so it cannot go with --method {method}")
    if k and method in ("forest", "given", "incremental"):
        log.warning("-k plays no part in --method %s.", method)
    if beam and (method or ("kbest" if k or parser else "forest")) not in ("forest", "incremental"):
        log.warning("--beam plays a part only in --method forest and --method incremental.")
    flags = {"method": method, "k": k, "beam": beam, "parser": parser, "mix": mix, "seed": seed}
    flags |= {"tokenized": tokenized or None, "split": split}
    return {name: value for name, value in flags.items() if value is not None}


def _word_by_word(
    beam: Beam = None, mix: Mix = None, tokenized: Tokenized = False, split: Split = None
) -> dict[str, Any]:
    return _scoring("incremental", beam=beam, mix=mix, tokenized=tokenized, split=split)


def _files(input_format: InputFormat = None, encoding: Encoding = "utf-8", exclude: Exclude = None) -> dict[str, Any]:
    return {"input_format": input_format, "encoding": encoding, "exclude": exclude}


def _reading(
    input_format: InputFormat = None, encoding: Encoding = "utf-8", exclude: Exclude = None, strict: Strict = False
) -> dict[str, Any]:
    return {"input_format": input_format, "encoding": encoding, "exclude": exclude, "strict": strict}


Scoring = Annotated[dict[str, Any], FlagGroup(_scoring)]
WordByWord = Annotated[dict[str, Any], FlagGroup(_word_by_word)]
Files = Annotated[dict[str, Any], FlagGroup(_files)]
Reading = Annotated[dict[str, Any], FlagGroup(_reading)]  # Files, and --strict


def check_output(output: Path, inputs: Iterable[PathLike | None]) -> None:
    """Refuse, before any work, a file that cannot be written or that the command is to read."""
    if not output.exists() or output.is_dir() or output.is_file():  # else a pipe or a device
        check_writable(output)
    if is_read(output, inputs):
        raise typer.BadParameter(
            f"{output} is an input or in an input folder, and would be overwritten; name another file"
        )


def aligned(rows: list[tuple[str, str]]) -> str:
    """Names and their values, in two columns."""
    width = max(len(name) for name, _ in rows)
    return "\n".join(f"{name:{width}}  {value}" for name, value in rows)
