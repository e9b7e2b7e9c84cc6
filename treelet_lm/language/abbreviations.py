"""Which full stops belong to their word. Tokenising and sentence splitting both ask."""

import re


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# These lead into what follows, so no sentence ends with them.
LEADING = words("""
    mr mrs ms messrs mme mlle dr drs prof profs rev fr msgr hon pres gov govs sen sens reps atty supt insp
    adm brig capt cdr cmdr col cpl gen lt lieut maj pfc pvt sgt spc mt v vs cf viz e.g i.e approx
""")
_ANYWHERE = LEADING | words("""
    st ste ft jr sr esq inc corp co cos ltd bros assn dept univ govt mfg intl ave blvd rd hwy etc al ibid eds
    jan feb apr jun jul aug sep sept oct nov dec tues thurs fri oz lb lbs sq
    ala ariz calif colo conn fla ga kan ky md mich minn neb nev okla tenn va vt wis wyo
""")
_WHEN_CAPITALISED = words("rep ark del ill ind la mass miss mo mont ore pa tex wash")
_BEFORE_NUMBER = words("no nos art fig figs eq ch chap sec vol vols pp op ca fl mar tel ext est ref para")

_INITIALISM = re.compile(r"(?>(?:[^\W\d_]{1,2}\.)+)[^\W\d_]|[A-Z][a-z]?\.[A-Z][a-z]{1,3}")
_VOWEL = re.compile("[aeiouy]")
_STOP_BEFORE_CAPITAL = re.compile(r"[.?!][A-Z]")
_RUN_ON = re.compile(
    r"""(?<![^\s("“]) (?P<word>[A-Z]?[a-z]{1,30}+) [.?!]++
    (?=(?!Com|Net|Org)(?:[A-Z][a-z]++|[AI])(?:[\s,'’]|[.?!](?!\S)))""",
    re.VERBOSE,
)


def run_ons(text: str) -> list[re.Match[str]]:
    """Each word and stop that lack their space, as in `left.Then`. An address or `Ph.D` is none."""
    found = _RUN_ON.finditer(text) if _STOP_BEFORE_CAPITAL.search(text) else ()
    return [match for match in found if len(match["word"]) > 1]


def may_be_abbreviation(stem: str) -> bool:
    """Whether a word is short, and either has no vowel or is not in lower case, as most unlisted abbreviations."""
    return len(stem) <= 4 and not (stem.islower() and stem.isalpha() and _VOWEL.search(stem))


def is_initialism(stem: str) -> bool:
    """Whether a word, less its last stop, is like `U.S`, `p.m`, `Ph.D` or `non-U.S`."""
    return _INITIALISM.fullmatch(stem.rpartition("-")[2]) is not None


def is_abbreviation(stem: str, following: str) -> bool:
    """Whether a stop between these two words shortens the first."""
    last = stem.rpartition("-")[2]
    lowered = last.lower()
    return (
        lowered in _ANYWHERE
        or (len(stem) == 1 and stem.isalpha())
        or (lowered in _WHEN_CAPITALISED and last != lowered)
        or (lowered in _BEFORE_NUMBER and following[:1].isdigit())
        or is_initialism(last)
    )
