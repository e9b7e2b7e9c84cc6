"""The languages that a user can name, and language files."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from treelet_lm.errors import InputError
from treelet_lm.language.language import ENGLISH, Language, shipped
from treelet_lm.language.learning_features import Scheme
from treelet_lm.language.word_classes import MOST_CLASSES, class_names
from treelet_lm.modelfile.contents import open_contents
from treelet_lm.support.files import PathLike
from treelet_lm.support.storage import MAGIC
from treelet_lm.transforms.word_lists import LEARN


def named_language(name: PathLike | None) -> Language | str | None:
    """That of `--language`: English, or that of a TOML file or a model. "learn" and None stay as they are."""
    if name is None or name == LEARN:
        return name and LEARN
    if name == ENGLISH:
        return shipped()
    path = Path(name).expanduser()
    if not path.is_file():
        raise InputError(f"--language {name}: no such file; give english, learn, a language file or a model")
    with path.open("rb") as file:
        is_model = file.read(len(MAGIC)) == MAGIC
    return open_contents(path).pipeline.language if is_model else _read(path)


def language_of_parser(parser: Any) -> Language | None:
    """A model that parses text for another hands its language on, unless that is English."""
    path = getattr(parser, "path", parser)  # of a model that is open
    if not (isinstance(path, str | os.PathLike) and os.path.isfile(path := os.path.expanduser(path))):
        return None
    language = open_contents(path).pipeline.language
    return None if language.name == ENGLISH else language


def _read(path: Path) -> Language:
    try:
        settings = tomllib.loads(path.read_text("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: a language file is TOML in UTF-8, and this is not: {error}") from None
    if not settings:
        raise InputError(f"{path}: holds no settings; `treelet-lm info MODEL --language` prints a language file")
    language = Language.from_json(settings | {"name": path.name}, str(path))
    if len(class_names(language.words)) > MOST_CLASSES:
        raise InputError(f"{path}: its suffixes and scripts give over {MOST_CLASSES} word classes; list fewer")
    for phrase, rule in language.heads.rules.items():
        if any(search.split()[:1] not in (["left"], ["right"]) for search in rule.split(";")):
            raise InputError(f"{path}: each search in the head rule for {phrase} must start with left or right")
    for name, other in language.heads.counts_as.items():
        if not re.fullmatch(r"[^\s()]+", other):
            raise InputError(f"{path}: in heads.counts_as, {name} needs one category, without spaces or brackets")
    if not all(re.fullmatch(r"\S+ \S+", " ".join(pair)) for pair in language.words.lower_case.items()):
        raise InputError(f'{path}: words.lower_case gives capitals their small letters, as in "İ" = "i"')
    Scheme.of(language.dependencies, str(path))  # which checks it
    return language
