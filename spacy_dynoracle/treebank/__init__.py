"""CoNLL-U in and out. Importing this package loads neither spaCy nor Numba."""

from spacy_dynoracle.treebank.reader import read_sentences, read_treebank
from spacy_dynoracle.treebank.sentence import EmptyNode, MultiwordToken, Sentence, Word
from spacy_dynoracle.treebank.writer import format_sentence, write_treebank

__all__ = [
    "EmptyNode",
    "MultiwordToken",
    "Sentence",
    "Word",
    "format_sentence",
    "read_sentences",
    "read_treebank",
    "write_treebank",
]
