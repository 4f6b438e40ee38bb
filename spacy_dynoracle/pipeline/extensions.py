"""`token._.tag_confidence` and `token._.dep_confidence`.

A Doc holds each as one array in `user_data`: the words' character offsets above their
confidences. An entry for every token would cost a tenth of the pipeline's speed.
"""

from typing import Any

from spacy.tokens import Token

NAMES = ("tag_confidence", "dep_confidence")


def record_key(name: str) -> Any:
    """Shaped like the key of an extension at character 0, which spaCy moves along with the text."""
    return "._.", f"{name}s", 0, None


def get_confidence(token: Token, *, name: str) -> float | None:
    user_data, key = token.doc.user_data, record_key(name)
    record = user_data.get(key)
    if record is not None and token.i < record.shape[1] and record[0, token.i] == token.idx:
        return record.item(1, token.i)
    # Whitespace tokens, retokenising, `Doc.from_docs` and `Span.as_doc` all shift the words.
    for other, record in user_data.items():
        if isinstance(other, tuple) and other[:2] == key[:2]:
            offset = token.idx - other[2]
            place = record[0].searchsorted(offset)
            if place < record.shape[1] and record[0, place] == offset:
                return record.item(1, place)
    return None
