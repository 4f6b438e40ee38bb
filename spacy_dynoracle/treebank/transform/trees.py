"""Make function words heads, and undo it (de Lhoneux and Nivre 2016), on plain lists.

Both directions only rearrange the words within a group and choose which of them carries each
arc that enters or leaves it. A group is connected, so a tree always stays a tree.
"""

from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise

from spacy_dynoracle.treebank.transform.constructions import (
    VERB_GROUP,
    Construction,
    Heads,
    find_groups,
)

Tree = tuple[list[int | None], list[str]]


class _Chain:
    """A group in MS style: a chain from the outermost function word down to the content word."""

    def __init__(
        self, group: list[int], heads: Heads, labels: Sequence[str], construction: Construction
    ) -> None:
        self.content = group[0]
        self.words = sorted(group)
        self.keeps_modifiers = construction.keeps_modifiers
        chain = sorted(self.words, key=lambda word: -abs(word - self.content))
        self.top, self.nearest = chain[0], chain[-2]
        # A function word's label moves to the arc below it, so "aux:pass" survives the trip.
        self.arcs = [(lower, upper, labels[upper - 1]) for upper, lower in pairwise(chain)]

    def head_for(self, dependent: int, head: int, label: str) -> int:
        if head != self.content:
            return head
        place = bisect(self.words, dependent)
        if place == 0:
            return self.words[0]
        if place == len(self.words):
            return self.words[-1]
        if self.keeps_modifiers and self.content in self.words[place - 1 : place + 1]:
            return self.content
        return self.nearest


class _Star:
    """A group in UD style: every function word depends on the content word."""

    def __init__(
        self, group: list[int], heads: Heads, labels: Sequence[str], construction: Construction
    ) -> None:
        # A parser's chain may fork. The deepest word is then the best guess at the content word.
        self.top = word = group[-1]
        self.words = sorted(group)
        self.piece_labels = construction.piece_labels
        new_labels = {member: labels[member - 1] for member in group[:-1]}
        while word != group[0] and (upper := heads[word - 1]):
            new_labels[upper] = labels[word - 1]
            word = upper
        self.arcs = [(member, self.top, label) for member, label in new_labels.items()]

    def head_for(self, dependent: int, head: int, label: str) -> int:
        if label in self.piece_labels and (place := bisect(self.words, dependent)):
            return self.words[place - 1]
        return self.top


def to_ms(
    heads: Heads,
    labels: Sequence[str],
    tags: Sequence[str] | None = None,
    constructions: Sequence[Construction] = (VERB_GROUP,),
) -> Tree:
    """Return new heads and labels with the function words as heads.

    Heads count from 1, with 0 for the root and None for unknown. Without tags, the labels alone
    decide what is a group; a tree made that way must also go back without tags.
    """
    tree = list(heads), list(labels)
    for construction in constructions:
        tree = _rearrange(*tree, tags, construction, _Chain)
    return tree


def to_ud(
    heads: Heads,
    labels: Sequence[str],
    tags: Sequence[str] | None = None,
    constructions: Sequence[Construction] = (VERB_GROUP,),
) -> Tree:
    """Return new heads and labels with the content words as heads: the reverse of `to_ms`."""
    tree = list(heads), list(labels)
    for construction in reversed(constructions):
        tree = _rearrange(*tree, tags, construction, _Star)
    return tree


def _rearrange(
    heads: Heads,
    labels: Sequence[str],
    tags: Sequence[str] | None,
    construction: Construction,
    shape: type[_Chain | _Star],
) -> Tree:
    new_heads, new_labels = list(heads), list(labels)
    shape_of: dict[int, _Chain | _Star] = {}
    for group in find_groups(heads, labels, tags, construction):
        shaped = shape(group, heads, labels, construction)
        shape_of.update(dict.fromkeys(group, shaped))
        for word, upper, label in shaped.arcs:
            new_heads[word - 1], new_labels[word - 1] = upper, label
    if not shape_of:
        return new_heads, new_labels
    for word, (head, label) in enumerate(zip(heads, labels, strict=True), 1):
        own, above = shape_of.get(word), shape_of.get(head or 0)
        if own is above:  # An arc within one group, or one that touches none.
            continue
        dependent = own.top if own else word
        new_heads[dependent - 1] = (
            above.head_for(dependent, head, label) if above and head else head
        )
        new_labels[dependent - 1] = label
    return new_heads, new_labels
