"""Docs to sentences. Tokens are read as arrays: Token objects would cost as much as parsing."""

from itertools import pairwise

import numpy as np
from spacy.attrs import DEP, HEAD, LEMMA, MORPH, ORTH, POS, SENT_START, SPACY, TAG
from spacy.tokens import Doc

from spacy_dynoracle.treebank.docs.conventions import (
    EXTRA_ROOT,
    SENTENCES_KEY,
    UD_ROOT,
    decode_tags,
)
from spacy_dynoracle.treebank.multiword import Multiword, get_multiwords
from spacy_dynoracle.treebank.sentence import (
    NO_SPACE_AFTER,
    UNKNOWN,
    MultiwordToken,
    Sentence,
    Word,
    add_misc,
)


def doc_to_sentences(doc: Doc, root_label: str = UD_ROOT) -> list[Sentence]:
    """The Doc's sentences with a `text` comment and spacing. Whitespace tokens are left out."""
    return split_sentences(doc, doc_to_words(doc, root_label))


def doc_to_words(doc: Doc, root_label: str = UD_ROOT) -> list[Word]:
    """One word for each token, numbered through the whole Doc."""
    strings = doc.vocab.strings
    values = doc.to_array([ORTH, LEMMA, POS, TAG, MORPH, DEP, HEAD])
    offsets = values[:, -1].astype(np.int64).tolist()
    words = []
    for index, (orth, lemma, pos, tag, morph, dep, _) in enumerate(values.tolist()):
        label = strings[dep]
        if not label:
            head, label = None, UNKNOWN
        elif not offsets[index]:
            head, label = 0, root_label
        elif label.startswith(EXTRA_ROOT):
            head, label = 0, label.removeprefix(EXTRA_ROOT)
        else:
            head = index + 1 + offsets[index]
        upos, feats = decode_tags(pos, strings[morph])
        lemma, xpos = strings[lemma].strip() or UNKNOWN, strings[tag] or UNKNOWN
        words.append(Word(index + 1, strings[orth], lemma, upos, xpos, feats, head, label))
    return words


def split_sentences(doc: Doc, words: list[Word]) -> list[Sentence]:
    """Make sentences of `doc_to_words(doc)`, whose words are renumbered in place."""
    is_space = [word.form.isspace() for word in words] + [False]
    has_space = doc.to_array(SPACY).tolist()
    multiwords = {multiword.start: multiword for multiword in get_multiwords(doc)}
    sentences = []
    for start, end in pairwise([*sentence_starts(doc), len(doc)]):
        if any(is_space[start:end]):
            _bypass_whitespace(words, start, end)
        sentence = Sentence()
        new_ids: dict[int | None, int] = {0: 0}  # Any other head becomes unknown.
        index = start
        while index < end:
            if is_space[index]:
                index += 1
                continue
            multiword = multiwords.get(index)
            token: Word | MultiwordToken
            if multiword is None or multiword.end > end:
                token = words[index]
                sentence.words.append(token)
                index += 1
            else:
                token = _add_multiword(sentence, multiword, words)
                index = multiword.end
            if not (has_space[index - 1] or is_space[index]):
                add_misc(token, NO_SPACE_AFTER)
        for new_id, word in enumerate(sentence.words, 1):
            new_ids[word.id] = new_id
            word.id = new_id
        for word in sentence.words:
            word.head = new_ids.get(word.head)
        if sentence.words:
            sentence.comments.append(f"# text = {sentence.text}")
            sentences.append(sentence)
    return sentences


def sentence_starts(doc: Doc) -> list[int]:
    """The index of each sentence's first token."""
    if SENTENCES_KEY in doc.spans:
        starts = [span.start for span in doc.spans[SENTENCES_KEY]]
    else:
        starts = np.flatnonzero(doc.to_array(SENT_START) == 1).tolist()
    return sorted({0, *starts})


def _add_multiword(sentence: Sentence, multiword: Multiword, words: list[Word]) -> MultiwordToken:
    first = len(sentence.words) + 1
    members = words[multiword.start : multiword.end]
    # Words for which the surface had no character left hang from the last one that has a token.
    host = members[-1]
    while len(members) < len(multiword.forms):
        members.append(Word(-1, UNKNOWN, upos="X", head=host.id, deprel="dep"))
    for word, form in zip(members, multiword.forms, strict=True):
        word.form = form
    sentence.words += members
    token = MultiwordToken(first, len(sentence.words), multiword.surface)
    sentence.multiword_tokens.append(token)
    return token


def _bypass_whitespace(words: list[Word], start: int, end: int) -> None:
    """Reattach the dependents of whitespace tokens, which other parsers make heads or roots."""
    root = None
    for word in words[start:end]:
        if word.form.isspace():
            continue
        for _ in range(start, end):  # Bounded, because a Doc may hold a cycle.
            if not (word.head and start < word.head <= end):
                break
            head = words[word.head - 1]
            if not head.form.isspace():
                break
            if head.head != 0:
                word.head = head.head
            elif root:
                word.head = root.id
            else:
                root, word.head, word.deprel = word, 0, head.deprel
