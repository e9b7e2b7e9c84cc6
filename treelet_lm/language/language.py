"""All that a model knows of its language before it counts anything, as one value that the model stores.

A language file is TOML with the same sections and names; `english.toml` is one, and `docs/languages.md` explains each.
"""

import functools
import re
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from treelet_lm.errors import InputError
from treelet_lm.language.normalise import normalise

ENGLISH, FIRST_ENGLISH = "english", "english-0.1.0"

Names = frozenset[str]

_ITEM = re.compile(r"\S+", re.ASCII)
_VALUES_OF_TABLES = {"weights": 0, "features": [""], "dependencies": None}  # the others hold strings


class Heads(NamedTuple):
    """Which child heads a phrase, and which heads are marked by their word. Names are bare categories."""

    rules: dict[str, str] = {}  # by phrase; see transforms/head_rules.py
    counts_as: dict[str, str] = {}  # a category that the rules take for another
    punctuation: Names = Names()
    conjunctions: Names = Names()
    closed_tags: Names = Names()  # under these, a closed-class word is its own mark
    verb_tags: Names = Names()  # and under these, only an auxiliary is
    auxiliaries: Names = Names()


class Words(NamedTuple):
    tags: Names = Names()  # by which, with its closed-class words, a treebank is known to be in this language
    closed_class: tuple[str, ...] = ()  # sorted, in lower case: the only words that may be written into labels
    temporal_nouns: tuple[str, ...] = ()  # sorted, in lower case
    suffixes: tuple[str, ...] = ()  # that give an unknown word its class; the first that fits is taken
    scripts: tuple[str, ...] = ()  # without case, each of which has classes of its own
    ascii_shapes: bool = False  # every character outside ASCII counts as a lower-case letter
    lower_case: dict[str, str] = {}  # capitals whose small letter is not Unicode's default


class Roles(NamedTuple):
    """What context fields look for. Names are bare categories; one that ends in `*` stands for all that start so."""

    nouns: Names = Names()
    verbs: Names = Names()
    opening: Names = Names()  # quotes and brackets
    closing: Names = Names()
    opening_words: Names = Names()  # for treebanks whose tags do not tell
    closing_words: Names = Names()
    clauses: Names = Names()
    subjects: Names = Names()
    wh: Names = Names()
    predicates: Names = Names()
    negating_words: Names = Names()
    negating: Names = Names()
    negating_at_start: Names = Names()


class Text(NamedTuple):
    """Where sentences and tokens end. Abbreviations are in lower case, without their last stop; `0` is any number."""

    stops: Names = Names()  # that end a sentence, besides . ? ! and …
    abbreviations: Names = Names()
    titles: Names = Names()  # abbreviations that lead into what follows, so that no sentence ends with them
    abbreviations_when_capitalised: Names = Names()
    abbreviations_before_numbers: Names = Names()
    starters: Names = Names()  # after an abbreviation, only these show that a sentence has begun
    lower_case_starts: bool = False  # whether a sentence of text with capitals may start without one
    names_with_marks: Names = Names()  # that are written with ! or ?
    speech_verbs: Names = Names()
    sign_offs: Names = Names()
    captions: Names = Names()
    # The rest is for the Penn Treebank's way of tokenising. Without `penn_tokens`, `Cuts` decide.
    penn_tokens: bool = False
    clitics: Names = Names()
    elisions: Names = Names()  # words that start with an apostrophe, without it
    fused: Names = Names()  # two tokens that are typed as one word, with | between them
    prefixes: Names = Names()  # beside which the revised style keeps a hyphen
    suffixes: Names = Names()


class Cuts(NamedTuple):
    """A tokeniser that was learned from a treebank; see `learned_tokens.py`."""

    weights: dict[str, int] = {}
    unspaced: Names = Names()  # scripts that are written without spaces
    endings: Names = Names()  # that may be cut off within a run of letters, as `n` is in `do|n't`
    spaced_numbers: bool = False  # whether `10 000` is one token
    spaced_words: bool = False  # whether known words may hold spaces, as in Vietnamese
    opening_quotes: bool = False  # whether a straight double quote may open, or is always spelled as closing


class Language(NamedTuple):
    name: str = ""
    skipped_transforms: Names = Names()
    heads: Heads = Heads()
    words: Words = Words()
    roles: Roles = Roles()
    text: Text = Text()
    cuts: Cuts = Cuts()
    dependencies: dict[str, Any] = {}  # how dependency trees become phrases; empty for bracketed trees

    def lowered(self, text: str) -> str:
        for capital, small in self.words.lower_case.items():
            text = text.replace(capital, small)
        return text.lower()

    def with_temporal_nouns(self, nouns: list[str]) -> "Language":
        return self._replace(words=self.words._replace(temporal_nouns=self._tidied(nouns)))

    def to_json(self) -> dict[str, Any]:
        """Plain data, as a language file has it."""
        return _plain(self)

    @staticmethod
    def from_json(stored: dict[str, Any], where: str = "the language") -> "Language":
        """What `stored` leaves out is empty or, under `extends`, as that language has it."""
        base = stored.get("extends")
        if base not in (None, ENGLISH):
            raise InputError(f'{where}: extends can only be "{ENGLISH}", not {base!r}')
        given = {key: value for key, value in stored.items() if key != "extends"}
        language = updated(shipped(base) if base else Language(), given, f"{where}: ")
        lists = {key: language._tidied(getattr(language.words, key)) for key in ("closed_class", "temporal_nouns")}
        return language._replace(words=language.words._replace(**lists))

    def _tidied(self, words: list[str]) -> tuple[str, ...]:
        return tuple(sorted(set(self.lowered(normalise("\n".join(words))).split("\n")) - {""}))


@functools.cache
def shipped(name: str = ENGLISH) -> Language:
    """A language whose file lies in this folder."""
    return Language.from_json(tomllib.loads(Path(__file__).with_name(f"{name}.toml").read_text("utf-8")))


def is_among(name: str, names: Names) -> bool:
    """Whether a category is one of those of a role."""
    return name in names or any(name[:size] + "*" in names for size in range(1, len(name) + 1))


def _plain(value: Any) -> Any:
    if hasattr(value, "_asdict"):
        return {key: _plain(part) for key, part in value._asdict().items()}
    return sorted(value) if isinstance(value, frozenset) else list(value) if isinstance(value, tuple) else value


def updated(old: Any, new: Any, where: str) -> Any:
    """`new` as a value of the type of `old`. The strings of a tuple or a set may each hold several items."""
    if hasattr(old, "_fields") and isinstance(new, dict):
        if unknown := new.keys() - old._fields:
            raise InputError(f"{where}{min(unknown)} is no setting; choose from {', '.join(old._fields)}")
        return old._replace(**{key: updated(getattr(old, key), new[key], f"{where}{key}.") for key in new})
    if type(old) is dict and isinstance(new, dict):
        value = _VALUES_OF_TABLES.get(re.split("[. ]", where)[-2], "")
        return new if value is None else {key: updated(value, new[key], f"{where}{key}.") for key in new}
    if type(old) in (tuple, frozenset, list):
        if isinstance(new, list) and all(isinstance(one, str) for one in new):
            return new if type(old) is list else type(old)(item for one in new for item in _ITEM.findall(one))
        raise InputError(f"{where[:-1]} must be a list of strings")
    if type(old) is not type(new):
        wanted = {str: "a string", bool: "true or false", int: "a whole number"}.get(type(old), "a table")
        raise InputError(f"{where[:-1]} must be {wanted}")
    return new
