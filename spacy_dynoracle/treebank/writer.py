"""Writes CoNLL-U."""

from collections.abc import Iterable
from pathlib import Path

from spacy_dynoracle.files import write_text
from spacy_dynoracle.treebank.sentence import UNKNOWN, MultiwordToken, Row, Sentence, Word


def write_treebank(sentences: Iterable[Sentence], path: str | Path) -> None:
    """Write to stdout ("-"), or to a file that is replaced only once every sentence is written."""
    write_text(map(format_sentence, sentences), path)


def format_sentence(sentence: Sentence) -> str:
    """The sentence's lines, with the blank line that ends it."""
    return "\n".join([*sentence.comments, *map(format_row, sentence.rows()), "\n"])


def format_row(row: Row) -> str:
    if isinstance(row, Word):
        head = UNKNOWN if row.head is None else row.head
        return (
            f"{row.id}\t{row.form}\t{row.lemma}\t{row.upos}\t{row.xpos}\t{row.feats}"
            f"\t{head}\t{row.deprel}\t{row.deps}\t{row.misc}"
        )
    if isinstance(row, MultiwordToken):
        return "\t".join([f"{row.first}-{row.last}", row.form, *row.other_columns, row.misc])
    return row.row
