"""The languages that a user can name, and language files."""

import json
import os
import re
import tomllib
from pathlib import Path
from typing import Any

from treelet_lm.errors import InputError
from treelet_lm.language.language import ENGLISH, Language, shipped
from treelet_lm.language.tokenise import split_tokens
from treelet_lm.language.word_classes import MOST_CLASSES, class_names
from treelet_lm.model.contents import open_contents
from treelet_lm.model.model import Model
from treelet_lm.support.files import PathLike
from treelet_lm.support.storage import MAGIC
from treelet_lm.transforms.word_lists import LEARN

_LISTS_OF_SCHEME = ("agreeing", "tags", "closed_tags", "closed_pairs", "frequent_words")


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
    path = parser.path if isinstance(parser, Model) else parser
    if not (isinstance(path, str | os.PathLike) and os.path.isfile(path := os.path.expanduser(path))):
        return None
    language = open_contents(path).pipeline.language
    return None if language.name == ENGLISH else language


def as_toml(settings: dict[str, Any], table: str = "") -> str:
    """Plain data as a TOML file."""
    tables = {key: value for key, value in settings.items() if isinstance(value, dict)}
    lines = [f"{_key(key)} = {_value(value)}" for key, value in settings.items() if key not in tables]
    lines += [f"\n[{table}{_key(key)}]\n{as_toml(value, f'{table}{_key(key)}.')}" for key, value in tables.items()]
    return "\n".join(lines)


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _read(path: Path) -> Language:
    try:
        settings = _on_one_line(tomllib.loads(path.read_text("utf-8-sig")))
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
    for key, value in language.dependencies.items():
        if cause := _fault_in_scheme(key, value):
            raise InputError(f"{path}: dependencies.{key} {cause}")
    return language


def _on_one_line(value: Any) -> Any:
    """A string that runs over several lines parts its items there, as it does at spaces."""
    if isinstance(value, dict):
        return {key: _on_one_line(part) for key, part in value.items()}
    if isinstance(value, list):
        return list(map(_on_one_line, value))
    return " ".join(split_tokens(value)) if isinstance(value, str) else value


def _fault_in_scheme(key: str, value: Any) -> str | None:
    def is_list(one: Any) -> bool:
        return isinstance(one, list) and all(isinstance(item, str) for item in one)

    if key in _LISTS_OF_SCHEME:
        return None if is_list(value) else "must be a list of strings"
    if key == "features":
        return None if isinstance(value, dict) and all(map(is_list, value.values())) else "must be a table of lists"
    if key == "heads_last":
        return None if isinstance(value, bool) else "must be true or false"
    return f"is no setting; choose from heads_last, features, {', '.join(_LISTS_OF_SCHEME)}"
