"""Trains a model from the LDC's folders as they come: Gigaword, and sections 02-21 of the Penn Treebank.

    python scripts/gigaword.py --gigaword LDC2012T21 --treebank LDC99T42 -o gigaword.tlm

Annotated Gigaword's own parses are used. Plain Gigaword is parsed, by --parser or else by a model of the
treebank. Repeated sentences count once, and what adds least is pruned. After a crash, run the same command again.
"""

import argparse
import logging
import re
import sys
from pathlib import Path

from treelet_lm import InputError, Model, train

TRAINING_SECTIONS = range(2, 22)

_WSJ = re.compile(r"wsj_(\d\d)\d\d\.mrg(?:\.gz)?", re.IGNORECASE)
_ANNOTATED = re.compile(r"[a-z]{3}_eng_\d{6}\.xml(?:\.gz)?", re.IGNORECASE)
_PLAIN = re.compile(r"[a-z]{3}_eng_\d{6}(?:\.gz)?", re.IGNORECASE)


def treebank_files(folder: Path) -> list[Path]:
    """The other sections are for development and testing."""
    sections = {path: int(path.name[4:6]) for path in _named(folder, _WSJ)}
    files = [path for path, section in sections.items() if section in TRAINING_SECTIONS]
    if not files:
        raise InputError(f"{folder}: holds no file of sections 02-21, such as wsj_0200.mrg")
    if missing := sorted(set(TRAINING_SECTIONS) - set(sections.values())):
        logging.warning("%s lacks these sections: %s.", folder, ", ".join(f"{one:02}" for one in missing))
    return files


def gigaword_files(folder: Path) -> tuple[list[Path], bool]:
    """The files, and whether they are parsed."""
    annotated = _named(folder, _ANNOTATED)
    files = annotated or _named(folder, _PLAIN)
    if not files:
        raise InputError(f"{folder}: holds no file such as afp_eng_199405.xml.gz or afp_eng_199405.gz")
    return files, bool(annotated)


def _named(folder: Path, name: re.Pattern[str]) -> list[Path]:
    if not folder.is_dir():
        raise InputError(f"{folder}: no such folder")
    return sorted(path for path in folder.rglob("*") if name.fullmatch(path.name) and path.is_file())


def train_gigaword(
    gigaword: Path, treebank: Path | None, output: Path, config: str, parser: str | None, **settings: object
) -> Model:
    """`settings` go to `train`."""
    trees = treebank_files(treebank) if treebank else []
    files, are_parsed = gigaword_files(gigaword)
    if not (are_parsed or parser or trees):
        raise InputError("plain Gigaword has to be parsed; give --treebank or --parser")
    return train([*trees, *files], config, output=output, parser=parser, dedup=True, **settings)


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    flags.add_argument("--gigaword", type=Path, required=True, help="Annotated or plain English Gigaword")
    flags.add_argument("--treebank", type=Path, help="the Penn Treebank")
    flags.add_argument("-o", "--output", type=Path, required=True)
    flags.add_argument("--config", default="default")
    flags.add_argument("--prune", type=int, default=1)
    flags.add_argument("--min-count", type=int, default=2)
    flags.add_argument("--jobs", type=int)
    for name in ("--parser", "--memory", "--temp-dir", "--cluster"):
        flags.add_argument(name, help="as for treelet-lm train")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("treelet_lm").setLevel(logging.INFO)
    try:
        train_gigaword(**vars(flags.parse_args()))
    except (InputError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
