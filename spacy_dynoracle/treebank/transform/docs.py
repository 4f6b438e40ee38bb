"""The transformations on spaCy Docs."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from spacy_dynoracle.treebank.transform.constructions import VERB_GROUP, Construction
from spacy_dynoracle.treebank.transform.sentences import get_direction

if TYPE_CHECKING:
    from spacy.tokens import Doc


def transform_doc(
    doc: "Doc", to: str, constructions: Sequence[Construction] = (VERB_GROUP,)
) -> "Doc":
    """Return a copy of the Doc in the style "ms" or "ud". Only heads and labels differ."""
    # A root and a word with an unknown head both point at themselves, and move alike.
    heads = [0 if token.head.i == token.i else token.head.i + 1 for token in doc]
    labels = [token.dep_ for token in doc]
    tags = [token.pos_ for token in doc]
    new_heads, new_labels = get_direction(to)(heads, labels, tags, constructions)
    result = doc.copy()
    if (new_heads, new_labels) != (heads, labels):
        arcs: Any = doc.to_array(["HEAD", "DEP"])
        arcs.view("int64")[:, 0] = [head - 1 - i if head else 0 for i, head in enumerate(new_heads)]
        arcs[:, 1] = [doc.vocab.strings[label] for label in new_labels]
        result.from_array(["HEAD", "DEP"], arcs)
    return result
