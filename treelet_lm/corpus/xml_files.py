"""The parses in Annotated Gigaword and CoreNLP XML.

Parses are a few percent of such a file. The rest is passed over as bytes, since an XML parser would take
many times as long as all of training.
"""

import html
import re
from collections.abc import Iterator
from itertools import chain

import numpy as np

from treelet_lm.corpus.not_trees import NoTreesError
from treelet_lm.corpus.sources import MAX_LINE_BYTES, count_newlines
from treelet_lm.errors import InputError
from treelet_lm.support.progress import log

_FIRST_ELEMENT = re.compile(rb"\s*+(?>(?:<[?!][^>]*+>\s*+)*)<([\w:]+)")
_OUTER_ELEMENTS = (b"FILE", b"root", b"document", b"sentences")
# A <sentence> without attributes is a number in a coreference chain.
_TAG = re.compile(rb"<(?:(?P<sentence>sentence\s)|(?P<document>DOC\s)|(?P<parse>parse(?=[\s>])))[^<>]*+>")
_TYPE = re.compile(rb"""\stype\s*=\s*["']?(\w+)""")
_TYPED_DOCUMENT = re.compile(rb"<DOC\s[^<>]*type\s*=")  # other SGML merely wraps bracketed trees
_CHARACTER_DATA = re.compile(r"<!\[CDATA\[(.*?)\]\]>|&#?\w+;", re.DOTALL)
_NO_PARSE = b"(())\n"
_FIRST_LETTERS = [int.from_bytes(name) for name in (b"se", b"DO", b"pa")]


def recognises(head: bytes) -> bool:
    first = _FIRST_ELEMENT.match(head)
    if first and first[1] == b"DOC":  # as raw Gigaword starts, which holds neither sentences nor trees
        return b"<sentences" in head or bool(_TYPED_DOCUMENT.search(head) and re.search(rb"\(\s*\(", head))
    return bool(first and (first[0].lstrip().startswith(b"<?xml") or first[1] in _OUTER_ELEMENTS))


def passages(name: str, blocks: Iterator[bytes], size: int) -> Iterator[tuple[bytes, int]]:
    """Each sentence's parse, with its line. A sentence without one gives a parser's failure."""
    in_story, awaited = True, 0  # the line of a sentence whose parse is still to come
    parses = sentences = other_documents = 0
    first = next(blocks)
    for tag, content, line in _tags(name, chain([first], blocks)):
        sentences += bool(tag["sentence"])
        if tag["parse"]:
            parses, awaited = parses + 1, 0
            if in_story:
                yield _unescaped(content) if content.strip() else _NO_PARSE, line
            continue
        if awaited:
            yield _NO_PARSE, awaited
        awaited = line if in_story and tag["sentence"] else 0
        if tag["document"]:
            kind = _TYPE.search(tag[0])
            in_story = not kind or kind[1].lower() == b"story"
            other_documents += not in_story
    if not parses and not sentences and b"<sentences" in first:
        log.warning("%s holds no sentences.", name)
    elif not parses:
        raise (InputError if sentences else NoTreesError)(
            f"{name}: this XML holds no <parse> element, so it is not a treebank that can be read; "
            "give Annotated Gigaword, CoreNLP's output with the parse annotator, or bracketed trees"
        )
    if awaited:
        yield _NO_PARSE, awaited
    if other_documents:
        log.info("%s: left out documents that are not of type story: %d.", name, other_documents)


def _unescaped(content: bytes) -> bytes:
    if b"&" not in content and b"<" not in content:
        return content
    return _CHARACTER_DATA.sub(lambda part: part[1] or html.unescape(part[0]), content.decode()).encode()


def _tags(name: str, blocks: Iterator[bytes]) -> Iterator[tuple[re.Match[bytes], bytes, int]]:
    """The tags that matter, each with its content if it is a parse, and its line."""
    text = last = b""
    line, root = 1, None
    for block in blocks:
        root = root or _FIRST_ELEMENT.match(block)
        text, last = text + block, (last + block[-256:].rstrip())[-256:]
        done = text.rfind(b"<")  # this tag may be cut short
        if done < 0 or text.find(b">", done) >= 0:
            done = len(text)
        counted = 0  # `line` is that of this place in the text
        for at in _candidates(text):
            if tag := _TAG.match(text, at):
                has_content = tag["parse"] and not tag[0].endswith(b"/>")
                end = text.find(b"</", tag.end()) if has_content else tag.end()
                if end < 0:
                    done = at
                    break
                line, counted = line + count_newlines(text[counted:at]), at
                yield tag, text[tag.end() : end], line
        line, text = line + count_newlines(text[counted:done]), text[done:]
        if len(text) > MAX_LINE_BYTES:
            raise InputError(
                f"{name}, line {line}: this element does not end within {MAX_LINE_BYTES >> 20} MB; "
                "the file is damaged, so copy or download it again"
            )
    if text or (root and b"</" + root[1] not in last):
        raise InputError(f"{name}, line {line}: the XML is truncated; copy or download it again")


def _candidates(text: bytes) -> list[int]:
    """Where a tag that matters may start. NumPy is faster at this than a pattern, and lets other threads run."""
    data = np.frombuffer(text, np.uint8)
    opening = np.flatnonzero(data[:-2] == ord("<"))
    letters = data[1:][opening].astype(np.uint16) << 8 | data[2:][opening]
    return opening[np.isin(letters, _FIRST_LETTERS)].tolist()
