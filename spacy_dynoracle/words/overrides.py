"""What overrules the learned cuts: URLs, e-mail addresses and the user's special cases."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy
from spacy.attrs import NORM, ORTH, intify_attr

from ..errors import InputError
from ..treebank.multiword import share_out
from .characters import JOIN, MARK, TOKEN, kind_of

# Every pattern starts with a literal, which `re` finds quickly, and scans a stretch only once.
# Unspaced scripts follow a URL directly, so it takes in no character from Thai or CJK on.
URL_BODY = r"[!#-;=?-~\u00c0-\u0dff]+"
URL_PATTERNS = {"://": re.compile(f"://{URL_BODY}"), "www.": re.compile(rf"www\.{URL_BODY}")}
SCHEME = re.compile(r"[A-Za-z]+\Z")
URL_TAIL = ".,;:!?'*([{"
DOMAIN = re.compile(r"@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+")
MAILBOX = re.compile(r"(?:mailto:)?[A-Za-z0-9_\u00c0-\u024f][A-Za-z0-9_\u00c0-\u024f.+%'-]*\Z")
LONGEST_MAILBOX = 64


def find_addresses(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each e-mail address, then of each URL."""
    if "@" in text:
        for match in DOMAIN.finditer(text):
            at = match.start()
            if mailbox := MAILBOX.search(text, max(at - LONGEST_MAILBOX, 0), at):
                yield mailbox.start(), match.end()
    if "www." in text:
        for match in URL_PATTERNS["www."].finditer(text):
            if not text[match.start() - 1].isascii() or not text[match.start() - 1].isalnum():
                yield match.start(), match.start() + len(_trim(match.group()))
    if "://" in text:
        for match in URL_PATTERNS["://"].finditer(text):
            if scheme := SCHEME.search(text, max(match.start() - 10, 0), match.start()):
                yield scheme.start(), match.start() + len(_trim(match.group()))


def _trim(url: str) -> str:
    """Drop the sentence's punctuation and brackets that were opened before the URL."""
    unopened = {right: url.count(right) - url.count(left) for left, right in ("()", "[]", "{}")}
    end = len(url)
    while end > 3 and (url[end - 1] in URL_TAIL or unopened.get(url[end - 1], 0) > 0):
        end -= 1
        if url[end] in unopened:
            unopened[url[end]] -= 1
    return url[:end]


def force(cuts: numpy.ndarray, start: int, pieces: Sequence[str], between: int = TOKEN) -> None:
    """Make these pieces of the text, from `start` on, come out as they are."""
    position = start
    for piece in pieces:
        cuts[position : position + len(piece)] = JOIN
        cuts[position] = between
        position += len(piece)
    cuts[start] = cuts[position] = TOKEN


class SpecialCase(NamedTuple):
    forms: Sequence[str]
    norms: Sequence[str | None]


def read_special_case(text: str, words: Sequence[str | Mapping]) -> SpecialCase:
    """Check a special case whose words are strings or, as in spaCy, dicts of ORTH and NORM."""
    problem = f"The special case {text!r} needs a list of words, as strings or with ORTH and NORM"
    attributes = [
        {intify_attr(key): word[key] for key in word} if isinstance(word, Mapping) else {ORTH: word}
        for word in words
    ]
    if isinstance(words, str) or not words or any(set(a) - {NORM} != {ORTH} for a in attributes):
        raise InputError(f"{problem}.")
    forms = [each[ORTH] for each in attributes]
    if not all(isinstance(form, str) for form in forms):
        raise InputError(f"{problem}.")
    if not all(piece and piece == piece.strip() for piece in forms + share_out(text, forms)):
        raise InputError(f"{problem}; none may be empty or have whitespace at its edge.")
    if len(forms) == 1 and forms[0] != text:
        raise InputError(f"The special case {text!r} has one word, so that must be its text.")
    return SpecialCase(forms, [each.get(NORM) for each in attributes])


def match_special_cases(texts: Sequence[str]) -> re.Pattern[str]:
    """A pattern for the longest of these texts that is not part of a longer word."""

    def alternative(text: str) -> str:
        # Looking behind from the end lets `re` skip ahead to a text's first character.
        before = rf"(?<!\w{re.escape(text)})" if _is_in_spaced_word(text[0]) else ""
        return re.escape(text) + before + (r"(?!\w)" if _is_in_spaced_word(text[-1]) else "")

    return re.compile("|".join(map(alternative, sorted(texts, key=len, reverse=True))))


def _is_in_spaced_word(character: str) -> bool:
    return character.isdigit() or kind_of(character) >= MARK
