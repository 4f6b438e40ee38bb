"""CoNLL-U sentences to spaCy Docs and back."""

from spacy_dynoracle.treebank.docs.conventions import SENTENCES_KEY, root_label_of
from spacy_dynoracle.treebank.docs.from_doc import (
    doc_to_sentences,
    doc_to_words,
    docs_to_columns,
    split_sentences,
)
from spacy_dynoracle.treebank.docs.to_doc import sentences_to_doc, words_to_doc

__all__ = [
    "SENTENCES_KEY",
    "doc_to_sentences",
    "doc_to_words",
    "docs_to_columns",
    "root_label_of",
    "sentences_to_doc",
    "split_sentences",
    "words_to_doc",
]
