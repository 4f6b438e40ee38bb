"""From a batch of sentences or passages, through a pipeline, to annotated sentences."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from itertools import islice
from operator import attrgetter
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.files import error_at
from spacy_dynoracle.parsing.chunks import Passage
from spacy_dynoracle.parsing.fill import keep_given, set_constraints
from spacy_dynoracle.pipeline.extensions import get_confidence
from spacy_dynoracle.treebank import Sentence, Word
from spacy_dynoracle.treebank.docs import (
    docs_to_columns,
    root_label_of,
    split_sentences,
    words_to_doc,
)
from spacy_dynoracle.treebank.sentence import NO_SPACE_AFTER, UNKNOWN, add_misc, remove_misc

_CONFIDENCE_NAMES = {"dep_confidence": "DepConfidence", "tag_confidence": "TagConfidence"}


@dataclass
class Annotator:
    nlp: Language
    fill: bool = False
    confidence: bool = False

    def __post_init__(self) -> None:
        self._root_label = root_label_of(self.nlp)  # Once: spaCy rebuilds `meta` at each access.

    def parse_passages(self, passages: Sequence[Passage]) -> list[Sentence]:
        """The sentences in the passages, with `newpar` and `text` comments."""
        if not passages:
            return []
        sentences: list[Sentence] = []
        docs = list(self.nlp.pipe(passage.text for passage in passages))
        all_words = map(Word, *docs_to_columns(docs, self._root_label).values())
        for passage, doc in zip(passages, docs, strict=True):
            words = list(islice(all_words, len(doc)))
            self._add_confidence(doc, words)
            found = split_sentences(doc, words)
            if passage.starts_paragraph:
                found[0].comments.insert(0, "# newpar")
            if passage.has_space_after:
                *_, last = found[-1].tokens()
                remove_misc(last, NO_SPACE_AFTER)
            sentences += found
        return sentences

    def parse_sentences(self, sentences: Sequence[Sentence]) -> list[Sentence]:
        """Copies of the sentences in which the predicted columns are replaced."""
        if not sentences:
            return []
        docs = self._run(sentences)
        columns: dict[str, Iterable[Any]] = {}
        given = [word for sentence in sentences for word in sentence.words]
        predicted = _predicted_columns(docs, self._root_label)
        for field in fields(Word):
            columns[field.name] = predicted.get(field.name) or map(attrgetter(field.name), given)
        all_words = map(Word, *columns.values())
        results = []
        for sentence, doc in zip(sentences, docs, strict=True):
            if len(doc) != len(sentence.words):
                raise error_at(sentence.source, sentence.line, "the pipeline changed the words")
            words = list(islice(all_words, len(doc)))
            self._add_confidence(doc, words)
            if self.fill:
                keep_given(sentence, words)
            results.append(replace(sentence, words=words))
        return results

    def _run(self, sentences: Sequence[Sentence]) -> list[Doc]:
        docs = [words_to_doc(self.nlp.vocab, [sentence]) for sentence in sentences]
        if not self.fill:
            return list(self.nlp.pipe(docs))
        for sentence, doc in zip(sentences, docs, strict=True):
            set_constraints(doc, sentence)
        try:
            with _keeping_annotation(self.nlp):
                return list(self.nlp.pipe(docs))
        except InputError as error:
            if len(sentences) == 1:
                raise error_at(sentences[0].source, sentences[0].line, str(error)) from None
            # The parser knows no line numbers: halve the batch until the sentence is found.
            half = len(sentences) // 2
            return self._run(sentences[:half]) + self._run(sentences[half:])

    def _add_confidence(self, doc: Doc, words: list[Word]) -> None:
        if not self.confidence:
            return
        found = False
        for token, word in zip(doc, words, strict=True):
            for extension, name in _CONFIDENCE_NAMES.items():
                if (value := get_confidence(token, name=extension)) is not None:
                    remove_misc(word, name)
                    add_misc(word, f"{name}={value:.3f}")
                    found = True
        if not found and not doc.text.isspace():
            raise InputError("the pipeline gives no confidence; see its `confidence` setting")


def _predicted_columns(docs: list[Doc], root_label: str) -> dict[str, list[Any]]:
    """Judged on the whole batch, so that gold never stands in for one word's missing prediction."""
    columns = docs_to_columns(docs, root_label)
    names = [
        name
        for name in ("lemma", "upos", "xpos", "deprel")
        if any(value != UNKNOWN for value in columns[name])
    ]
    if "deprel" in names:
        names.append("head")
    if any(doc.has_annotation("MORPH") for doc in docs):  # "_" is a prediction in FEATS.
        names.append("feats")
    return {name: columns[name] for name in names}


@contextmanager
def _keeping_annotation(nlp: Language) -> Iterator[None]:
    pipes: list[Any] = [pipe for _, pipe in nlp.pipeline if getattr(pipe, "overwrite", False)]
    try:
        for pipe in pipes:
            pipe.overwrite = False
        yield
    finally:
        for pipe in pipes:
            pipe.overwrite = True
