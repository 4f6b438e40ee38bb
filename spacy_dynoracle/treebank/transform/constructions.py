"""The constructions whose function words can be made heads, and how to find them in a tree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from spacy_dynoracle.errors import InputError

# A tree is parallel sequences. Word i + 1 has the head heads[i]: 0 is the root, None is unknown.
Heads = Sequence[int | None]


@dataclass(frozen=True)
class Construction:
    """A content word and the function words that UD attaches to it.

    labels: the relations of the function words, matched exactly.
    tags: the tags that both words must have; None for any.
    keeps_modifiers: whether dependents between the content word and the function word next to
        it stay with the content word, as "the" does in "in the house".
    piece_labels: relations that join the pieces of one expression, as in "because of". Going
        back to UD, such a piece depends on the word of the group that it follows.
    """

    labels: frozenset[str]
    tags: frozenset[str] | None = None
    keeps_modifiers: bool = False
    piece_labels: frozenset[str] = frozenset()


_PIECES = frozenset({"fixed", "mwe", "goeswith"})

# From the innermost to the outermost, which gives the chain "will -> be -> in -> town".
CONSTRUCTIONS = {
    "case": Construction(frozenset({"case"}), keeps_modifiers=True, piece_labels=_PIECES),
    "cop": Construction(frozenset({"cop"}), keeps_modifiers=True, piece_labels=_PIECES),
    "aux": Construction(frozenset({"aux"}), frozenset({"AUX", "VERB"})),
}
VERB_GROUP = CONSTRUCTIONS["aux"]


def get_constructions(names: Iterable[str]) -> tuple[Construction, ...]:
    """Look constructions up by name, and put them in the order in which they are applied."""
    wanted = set(names)
    if unknown := sorted(wanted - CONSTRUCTIONS.keys()):
        raise InputError(f"unknown construction {unknown[0]!r}: choose from aux, case, cop")
    return tuple(found for name, found in CONSTRUCTIONS.items() if name in wanted)


def find_groups(
    heads: Heads, labels: Sequence[str], tags: Sequence[str] | None, construction: Construction
) -> list[list[int]]:
    """Find the sets of words that the construction's arcs connect, in either style.

    Each group lists its word ids level by level: the top word first, a deepest one last.
    Without tags, the labels alone decide.
    """
    allowed = construction.tags
    linked: dict[int, list[int]] = {}
    for word, (head, label) in enumerate(zip(heads, labels, strict=True), 1):
        if not head or label not in construction.labels:
            continue
        if tags is None or allowed is None or {tags[word - 1], tags[head - 1]} <= allowed:
            linked.setdefault(head, []).append(word)
    below = {word for words in linked.values() for word in words}
    groups = [[top] for top in linked if top not in below]
    for group in groups:
        for word in group:  # Grows as it is read: a breadth-first walk.
            group.extend(linked.get(word, ()))
    return groups
