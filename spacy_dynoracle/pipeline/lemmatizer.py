"""The component that finds each word's lemma from its form and its tags."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy
from spacy.attrs import LEMMA, LOWER, MORPH, NORM, ORTH, POS, TAG
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..treebank.multiword import get_form
from ..words.rewriter import MASK, Rewrite, Rewriter
from ..words.stored import Stored, pack, unpacking

COLUMNS = [ORTH, NORM, LOWER, POS, TAG, MORPH]
# Odd factors that mix a row of those columns into one number.
MIXER = numpy.array([pow(0x9E3779B97F4A7C15, n, 2**64) for n in range(len(COLUMNS))], numpy.uint64)
CACHE_SIZE = 100_000


class Lemmatizer(Stored, Pipe):
    """Runs after the tagger. It learns in `initialize`, by counting."""

    def __init__(
        self,
        vocab: Vocab,
        name: str = "lemmatizer",
        *,
        overwrite: bool = True,
        scorer: Callable | None = None,
    ):
        self.vocab = vocab
        self.name = name
        self.overwrite = overwrite
        self.scorer = scorer
        self._use(Rewriter())

    def _use(self, rewriter: Rewriter) -> None:
        self.rewriter = rewriter
        # From a mixed row to its lemma's ID. The IDs are good only in the vocabulary beside them.
        self._cache: tuple[Vocab, dict[int, int]] = (self.vocab, {})

    def __call__(self, doc: Doc) -> Doc:
        if not self.rewriter.rules:
            return doc
        vocab, cache = self._cache
        if vocab is not doc.vocab or len(cache) > CACHE_SIZE:
            vocab, cache = self._cache = (doc.vocab, {})
        rows = doc.to_array(COLUMNS)
        keys = rows.dot(MIXER).tolist()
        found = list(map(cache.get, keys))
        if None in found:
            # Strings that are added in a memory zone vanish with it.
            self._fill(doc, rows, keys, found, {} if vocab.in_memory_zone else cache)
        lemmas = numpy.array(found, numpy.uint64)
        if not self.overwrite:
            present = doc.to_array(LEMMA)
            lemmas = numpy.where(present, present, lemmas)
        return doc.from_array([LEMMA], lemmas)

    def _fill(
        self,
        doc: Doc,
        rows: numpy.ndarray,
        keys: list[int],
        found: list[int | None],
        cache: dict[int, int],
    ) -> None:
        strings = doc.vocab.strings
        for index, lemma in enumerate(found):
            if lemma is None:
                lemma = cache.get(keys[index])
                if lemma is None:
                    row = rows[index].tolist()
                    form, coarse, fine = _read(doc, index, row)
                    text = self.rewriter(form, coarse, fine)
                    lemma = cache[keys[index]] = strings.add(text)
                found[index] = lemma

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None
    ) -> None:
        counts: Counter[Rewrite] = Counter()
        seen: dict[tuple[int, ...], Rewrite] = {}
        for example in get_examples():
            doc = example.reference
            for index, (*row, lemma) in enumerate(doc.to_array([*COLUMNS, LEMMA]).tolist()):
                if lemma:
                    if (key := (*row, lemma)) not in seen:
                        seen[key] = Rewrite(*_read(doc, index, row), doc.vocab.strings[lemma])
                    counts[seen[key]] += 1
        # In CoNLL-U, "_" stands for an unknown lemma.
        self._use(Rewriter({each: n for each, n in counts.items() if each.result != "_"}))

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return pack(**self.rewriter.to_dict())

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> "Lemmatizer":
        with unpacking(data, "lemmatizer") as fields:
            self._use(Rewriter.from_dict(fields))
        return self

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_cache": (self.vocab, {})}


def _read(doc: Doc, index: int, row: list[int]) -> tuple[str, int, int]:
    """A word's form, and its tags as the rewriter's coarse and fine contexts."""
    orth, norm, lower, pos, tag, morph = row
    # Only a word with a NORM of its own can have a form other than its text.
    form = doc.vocab.strings[orth] if norm == lower else get_form(doc[index])
    coarse = pos * 0x85EBCA6B & MASK
    return form, coarse, (coarse + 3 * tag + 5 * morph + 0x27D4EB2F) & MASK
