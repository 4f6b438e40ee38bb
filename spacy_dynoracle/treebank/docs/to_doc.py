"""Sentences to Docs."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from spacy.attrs import DEP, HEAD, LEMMA, MORPH, POS, SENT_START, TAG
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_dynoracle.treebank.docs.conventions import (
    DOC_ROOT,
    EXTRA_ROOT,
    SENTENCES_KEY,
    encode_tags,
)
from spacy_dynoracle.treebank.multiword import set_multiword, share_out
from spacy_dynoracle.treebank.sentence import UNKNOWN, Sentence, Word, has_space_after

_UINT64 = (1 << 64) - 1  # Doc arrays hold negative numbers in two's complement.


def sentences_to_doc(vocab: Vocab, sentences: Iterable[Sentence]) -> Doc:
    """A Doc with the sentences' text, words and annotation."""
    sentences = list(sentences)
    doc = words_to_doc(vocab, sentences, keep_text=True)
    set_annotation(doc, [_words_with_a_token(sentence) for sentence in sentences])
    return doc


def words_to_doc(vocab: Vocab, sentences: Sequence[Sentence], *, keep_text: bool = False) -> Doc:
    """A Doc with the sentences' words, spacing and boundaries, and no other annotation.

    A multiword token with more words than characters cannot have both a token for each word and
    its own text. It gets the former unless `keep_text` is set.
    """
    texts: list[str] = []
    spaces: list[bool] = []
    starts, multiwords = [], []
    for sentence in sentences:
        starts.append(len(texts))
        for token in sentence.tokens():
            if isinstance(token, Word):
                texts.append(token.form)
            else:
                pieces = forms = [w.form for w in sentence.words[token.first - 1 : token.last]]
                if keep_text or len(token.form) >= len(forms):
                    multiwords.append((len(texts), token.form, forms))
                    pieces = share_out(token.form, forms)
                texts += pieces
                spaces += [False] * (len(pieces) - 1)
            spaces.append(has_space_after(token))
    doc = Doc(vocab, words=texts, spaces=spaces)
    for multiword in multiwords:
        set_multiword(doc, *multiword)
    _set_starts(doc, starts)
    return doc


def set_annotation(doc: Doc, sentences: Sequence[Sequence[Word]]) -> None:
    """Copy what is known of the words, which are the Doc's tokens sentence by sentence."""
    add_string, add_morph = doc.vocab.strings.add, doc.vocab.morphology.add
    rows: list[tuple[int, ...]] = []
    bounds = []
    for words in sentences:
        bounds.append((len(rows), len(rows) + len(words)))
        for word, (offset, label) in zip(words, _arcs(words), strict=True):
            pos, morph = encode_tags(word.upos, word.feats)
            has_lemma = word.lemma != UNKNOWN or word.form == UNKNOWN != word.upos
            rows.append(
                (
                    add_string(word.lemma) if has_lemma else 0,
                    pos,
                    add_string(word.xpos) if word.xpos != UNKNOWN else 0,
                    add_morph(morph) if morph else 0,
                    offset & _UINT64,
                    add_string(label),
                )
            )
    values = np.array(rows, dtype=np.uint64).reshape(-1, 6)
    write_columns(doc, [LEMMA, POS, TAG, MORPH, HEAD, DEP], values)
    has_head = values[:, -1] != 0
    if has_head.any() and not has_head.all():
        doc.spans[SENTENCES_KEY] = [doc[start:end] for start, end in bounds]
        _set_starts(doc, [start for start, _ in bounds])  # spaCy has just derived wrong ones.


def write_columns(doc: Doc, attributes: Sequence[int], values: Any) -> None:
    """`Doc.from_array` for any integers, with a row or a single value for each token."""
    doc.from_array(list(attributes), values.astype(np.uint64))


def _set_starts(doc: Doc, starts: list[int]) -> None:
    is_start = np.full(len(doc), -1)
    is_start[starts] = 1
    write_columns(doc, [SENT_START], is_start)


def _arcs(words: Sequence[Word]) -> list[tuple[int, str]]:
    """The distance to each word's head and the arc's label, which is empty if there is none."""
    arcs = []
    root = 0
    for word in words:
        if word.head is None:
            arcs.append((0, ""))
        elif word.head:
            arcs.append((word.head - word.id, word.deprel))
        elif root:
            arcs.append((root - word.id, EXTRA_ROOT + word.deprel))
        else:
            root = word.id
            arcs.append((0, DOC_ROOT))
    return arcs


def _words_with_a_token(sentence: Sentence) -> list[Word]:
    """The words, with those that must share a token merged into the one nearest the root."""
    words = sentence.words
    for token in reversed(sentence.multiword_tokens):
        first = token.first + len(token.form) - 1
        if first < token.last:
            words = _merge(words, first, token.last)
    return words


def _merge(words: list[Word], first: int, last: int) -> list[Word]:
    def depth(word: Word) -> int:
        steps = 0
        while word.head:
            word, steps = words[word.head - 1], steps + 1
        return steps

    def new_id(old: int) -> int:
        return min(old, first) if old <= last else old - (last - first)

    kept = [*words[: first - 1], min(words[first - 1 : last], key=depth), *words[last:]]
    return [replace(w, id=new_id(w.id), head=w.head and new_id(w.head)) for w in kept]
