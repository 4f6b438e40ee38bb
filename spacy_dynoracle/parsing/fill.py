"""Keeps the annotation that a sentence already has, so that the rest is predicted around it."""

from dataclasses import replace

from spacy.attrs import DEP, MORPH
from spacy.tokens import Doc

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.files import error_at
from spacy_dynoracle.treebank import Sentence, Word
from spacy_dynoracle.treebank.docs.conventions import UD_ROOT
from spacy_dynoracle.treebank.docs.to_doc import set_annotation, write_columns
from spacy_dynoracle.treebank.sentence import UNKNOWN


def set_constraints(doc: Doc, sentence: Sentence) -> None:
    """Put the sentence's annotation on its Doc, unless no tree can agree with it."""
    words = [replace(word, head=_given_head(word)) for word in sentence.words]
    roots = [word for word in sentence.words if _given_head(word) == 0]
    if len(roots) > 1:
        raise _conflict(sentence, roots[1], f"words {roots[0].id} and {roots[1].id} are both roots")
    for word in sentence.words:
        if word.head and _has_root_label(word):
            raise _conflict(sentence, word, f"the label is root but the head is {word.head}")
    if not roots and not any(map(_is_free, sentence.words)):
        raise _conflict(sentence, sentence.words[0], "the labels leave no word to be the root")
    set_annotation(doc, [words])
    labels = doc.to_array(DEP)
    for index, word in enumerate(words):
        if word.head is None and word.deprel != UNKNOWN:
            # The parser reads a token that heads itself, but is no ROOT, as a label alone.
            labels[index] = doc.vocab.strings.add(word.deprel)
    write_columns(doc, [DEP], labels)
    if not _has_features(sentence):
        morphs = doc.to_array(MORPH)
        morphs[morphs == doc.vocab.morphology.add(UNKNOWN)] = 0
        write_columns(doc, [MORPH], morphs)


def keep_given(sentence: Sentence, predicted: list[Word]) -> None:
    """Write the given values over the predicted ones, exactly as they were spelled."""
    has_features = _has_features(sentence)
    for given, word in zip(sentence.words, predicted, strict=True):
        if word.head is not None and _given_head(given) not in (None, word.head):
            raise _conflict(sentence, given, "this pipeline's parser cannot keep given heads")
        for column in ("lemma", "upos", "xpos", "feats", "deprel"):
            if getattr(given, column) != UNKNOWN:
                setattr(word, column, getattr(given, column))
        if has_features and given.upos != UNKNOWN:
            word.feats = given.feats


def _given_head(word: Word) -> int | None:
    return 0 if word.head is None and _has_root_label(word) else word.head


def _has_root_label(word: Word) -> bool:
    return word.deprel.lower() == UD_ROOT


def _is_free(word: Word) -> bool:
    return word.head is None and word.deprel == UNKNOWN


def _has_features(sentence: Sentence) -> bool:
    """Whether FEATS was annotated, which makes "_" beside a tag mean "none", not "unknown"."""
    return any(word.feats != UNKNOWN for word in sentence.words)


def _conflict(sentence: Sentence, word: Word, cause: str) -> InputError:
    return error_at(sentence.source, sentence.line_of(word), f"cannot fill in: {cause}")
