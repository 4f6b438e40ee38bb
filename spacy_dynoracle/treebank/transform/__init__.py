"""Trees with function words as heads ("MS" style), to and from UD. Imports no spaCy."""

from spacy_dynoracle.treebank.transform.constructions import (
    CONSTRUCTIONS,
    VERB_GROUP,
    Construction,
    get_constructions,
)
from spacy_dynoracle.treebank.transform.docs import transform_doc
from spacy_dynoracle.treebank.transform.sentences import (
    RoundTrip,
    count_auxiliaries,
    round_trip,
    transform_sentence,
    verb_groups,
)
from spacy_dynoracle.treebank.transform.trees import to_ms, to_ud

__all__ = [
    "CONSTRUCTIONS",
    "VERB_GROUP",
    "Construction",
    "RoundTrip",
    "count_auxiliaries",
    "get_constructions",
    "round_trip",
    "to_ms",
    "to_ud",
    "transform_doc",
    "transform_sentence",
    "verb_groups",
]
