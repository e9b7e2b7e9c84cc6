"""The arguments and flags that several commands share."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from treelet_lm.errors import SettingError
from treelet_lm.support.files import PathLike, check_writable, is_device, is_read
from treelet_lm.support.progress import log

Keywords = dict[str, Any]
SplitName = Literal["auto", "lines", "sentences"]
MeasureName = Literal["fluency", "slor", "log-prob"]


def _silence(quiet: bool) -> bool:
    if quiet:
        log.setLevel(logging.WARNING)
    return quiet


Inputs = Annotated[
    list[str] | None,
    Argument(
        metavar="INPUT",
        help="Files (plain, gz, bz2, xz or zst), folders or nltk:NAME. Standard input if - or left out.",
        show_default=False,
    ),
]
ModelPath = Annotated[Path, Argument(metavar="MODEL", help="A file that train wrote.")]
ConfigName = Annotated[
    str,
    Option(
        "--config",
        help="default, accurate, neural, paper, treelet-rule, treelet-trans, headlex, pcfg-la, pcfg, or a TOML file.",
    ),
]
LanguageName = Annotated[
    str | None,
    Option(
        metavar="english|learn|FILE",
        help="Use the rules of English, learn them from the trees, or take them from a TOML file or a model.",
        show_default="english for English Penn-style trees, else learn",
    ),
]
TemporalNouns = Annotated[
    str | None,
    Option(
        metavar="learn|FILE",
        help="Learn the nouns of time from the trees' NP-TMP, or read them, one a line.",
        show_default="the shipped list",
    ),
]
TextColumn = Annotated[
    str | None,
    Option("--column", help="The text is in this column of JSON lines, Parquet, TSV or CSV: its name, or its number."),
]
Encoding = Annotated[str, Option(help="The encoding of the input.")]
Exclude = Annotated[
    list[str] | None, Option(metavar="GLOB", help="Leave out matching files or folders. May be repeated.")
]
Strict = Annotated[bool, Option("--strict", help="Stop at the first broken tree instead of skipping it.")]
Tokenized = Annotated[bool, Option("--tokenized", help="Cut text only at white space, and take a line for a sentence.")]
Split = Annotated[
    SplitName | None,
    Option(
        help="lines: each line is one sentence. sentences: split each line into its sentences.",
        show_default="sentences; lines with --tokenized",
    ),
]
AlwaysTokenized = Annotated[bool, Option("--tokenized", help="Changes nothing: it is implied.")]
Jobs = Annotated[int | None, Option(min=1, help="Cores to use.", show_default="all")]
IdleJobs = Annotated[int | None, Option("--jobs", min=1, help="Changes nothing: one core is used.")]
Quiet = Annotated[bool, Option("--quiet", callback=_silence, help="Show no progress.")]
Json = Annotated[bool, Option("--json", help="Print the result as JSON.")]
By = Annotated[MeasureName, Option(help="The score to judge by.")]
JudgePath = Annotated[
    Path | None, Option("--judge", metavar="JUDGE", help="Judge by this file, which classify --save wrote.")
]
Format = Annotated[
    Literal["tsv", "csv", "jsonl"] | None,
    Option("--format", help="How to write the records.", show_default="tsv; a table's own form"),
]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same output.")]
InputFormat = Annotated[
    Literal["text", "trees"] | None, Option(help="What the input holds.", show_default="by its extension")
]

# The flags of the commands that score. Each is None unless it is given: see `_scoring`.
Method = Annotated[
    Literal["forest", "kbest", "sample", "given", "incremental"] | None,
    Option(
        help="Sum over a packed forest, the k best parses, k samples or the input's trees; or read word by word.",
        show_default="forest; kbest with -k or --parser",
    ),
]
K = Annotated[int | None, Option("-k", min=1, help="Trees, for kbest and sample.", show_default="1000")]
Beam = Annotated[float | None, Option(help="Drop analyses less probable than this. Lower is slower, and covers more.")]
ParserSource = Annotated[
    str | None,
    Option(
        "--parser",
        metavar="SOURCE",
        help="Parse with a model file, benepar or benepar:NAME_OR_FOLDER.",
        show_default="the model's own",
    ),
]
Mix = Annotated[str | None, Option(metavar="perplexity|judging", help="Which of the model's sets of weights to use.")]
Kenlm = Annotated[
    Path | None,
    Option("--kenlm", metavar="FILE", help="Also score the same tokens with this ARPA or binary KenLM model."),
]
Interpolate = Annotated[
    float | None, Option(metavar="W", help="Mix each word's probability with that of --kenlm, which gets this weight.")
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
) -> Keywords:
    """The keywords of `Model` and its methods, for the flags that were given."""
    if k and method in ("forest", "given", "incremental"):
        log.warning("-k plays no part in --method %s.", method)
    if beam and (method or ("kbest" if k or parser else "forest")) not in ("forest", "incremental"):
        log.warning("--beam plays a part only in --method forest and --method incremental.")
    flags = {"method": method, "k": k, "beam": beam, "parser": parser, "mix": mix, "seed": seed}
    flags |= {"tokenized": tokenized or None, "split": split}
    return {name: value for name, value in flags.items() if value is not None}


def _word_by_word(beam: Beam = None, mix: Mix = None, tokenized: Tokenized = False, split: Split = None) -> Keywords:
    return _scoring("incremental", beam=beam, mix=mix, tokenized=tokenized, split=split)


def _files(input_format: InputFormat = None, encoding: Encoding = "utf-8", exclude: Exclude = None) -> Keywords:
    return locals()


def _reading(
    input_format: InputFormat = None, encoding: Encoding = "utf-8", exclude: Exclude = None, strict: Strict = False
) -> Keywords:
    return locals()


def _panel(kenlm: Kenlm = None, encoding: Encoding = "utf-8", jobs: Jobs = None) -> Keywords:
    return locals()


# Sets of flags, each of which a command takes through one parameter.
Scoring = Annotated[Keywords, _scoring]
WordByWord = Annotated[Keywords, _word_by_word]
Files = Annotated[Keywords, _files]
Reading = Annotated[Keywords, _reading]
PanelFlags = Annotated[Keywords, _panel]


def check_outputs(outputs: Iterable[Path | None], inputs: Sequence[PathLike | None]) -> None:
    """Refuse, before any work, a file that cannot be written or that the command is to read."""
    for output in filter(None, outputs):
        if not is_device(output):
            check_writable(output)
        if is_read(output, inputs):
            raise SettingError(
                f"{output} is an input or in an input folder, and would be overwritten; name another file"
            )
