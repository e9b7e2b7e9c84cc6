"""The files of an installed NLTK corpus. Those with tags or other markup are read by NLTK, for their words."""

import inspect
import io
import re
import sys
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from treelet_lm.errors import InputError

_TREES = re.compile(rb"^(?:\s*\(\S*\s*\(|(?:\S+\t){9})", re.MULTILINE)  # in brackets, or in CoNLL-X
_TEXT_METHODS = ("sents", "posts", "strings", "words")  # the first that a reader has is used
_REFUSAL = re.compile(r"^ *(?:Found but|Refused).*?(?=^ *Searched in)", re.MULTILINE | re.DOTALL)


class CorpusFile(NamedTuple):
    name: str
    path: Path | None
    encoding: str
    opener: Callable[[], Any] | None
    holds: str | None  # "trees", "text", or None if only the name can tell


def nltk_files(name: str, encoding: str) -> list[CorpusFile]:
    from nltk.corpus.reader import PlaintextCorpusReader, WordListCorpusReader

    corpus = _corpus(name)
    method = next((one for one in _TEXT_METHODS if hasattr(corpus, one)), "")
    is_plain = isinstance(corpus, PlaintextCorpusReader | WordListCorpusReader)
    holds = "text" if is_plain or method else None
    if hasattr(corpus, "parsed_sents"):
        with corpus.abspath(corpus.fileids()[0]).open() as first:
            holds = "trees" if _TREES.search(first.read(1 << 14)) else holds
    if holds == "text" and not inspect.signature(getattr(corpus, method)).parameters:  # it is read only as a whole
        return [CorpusFile("all", None, "utf-8", partial(_words, name, method), holds)]
    files = []
    for file in corpus.fileids():
        pointer, its_encoding = corpus.abspath(file), (encoding == "utf-8" and corpus.encoding(file)) or encoding
        if holds == "text" and not is_plain:
            files.append(CorpusFile(file, None, "utf-8", partial(_words, name, method, file), holds))
        elif hasattr(pointer, "zipfile"):
            opener = partial(_member, pointer.zipfile.filename, pointer.entry)
            files.append(CorpusFile(file, None, its_encoding, opener, holds))
        else:
            files.append(CorpusFile(file, Path(pointer.path), its_encoding, None, holds))
    return files


def _corpus(name: str) -> Any:
    import nltk.corpus
    from nltk.corpus.reader import CorpusReader
    from nltk.corpus.util import LazyCorpusLoader

    corpus = getattr(nltk.corpus, name, None)
    if not isinstance(corpus, LazyCorpusLoader | CorpusReader):
        raise InputError(f"nltk:{name}: NLTK has no such corpus; its Penn Treebank sample is nltk:treebank")
    try:
        files = corpus.fileids()
    except LookupError as error:
        if refusal := _REFUSAL.search(str(error)):
            raise InputError(
                f"nltk:{name}: NLTK will not read it, for its permissions:\n{refusal[0].rstrip()}"
            ) from None
        package = re.search(r"nltk\.download\('(.+?)'\)", str(error))
        raise InputError(
            f"nltk:{name} is not installed; run: {sys.executable} -m nltk.downloader {package[1] if package else name}"
        ) from None
    if not files:
        raise InputError(
            f"nltk:{name} holds no files: NLTK ships only a stub of a corpus that needs a licence. "
            f"Put your copy in {corpus.root}, or give its own folder; nltk:treebank is a free sample"
        )
    return corpus


def _member(archive: str, entry: str) -> Any:
    return zipfile.ZipFile(archive).open(entry)


def _words(name: str, method: str, *files: str) -> io.BufferedReader:
    """A line for each sentence, or one for all the words where the corpus knows no sentences."""
    try:
        items = getattr(_corpus(name), method)(*files)
        lines = [" ".join(one.split() if isinstance(one, str) else filter(None, one)) for one in items]
    except Exception as error:  # each reader fails in its own way
        cause = " ".join(str(error).replace("*", "").split())[:200]
        raise InputError(f"nltk:{name}: NLTK cannot give its words ({cause})") from None
    text = (" " if method == "words" else "\n").join(lines)
    return io.BufferedReader(io.BytesIO(text.encode(errors="replace")))
