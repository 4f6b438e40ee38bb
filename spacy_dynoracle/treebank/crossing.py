"""Finds the arcs that cross another, in linear time."""

from spacy_dynoracle.treebank.sentence import Sentence


def crossing_arcs(sentence: Sentence) -> list[bool]:
    """For each word, whether the arc from its head crosses another.

    The root's arc comes from before the first word, so a tree is projective exactly if no arc
    crosses. An unknown arc crosses nothing.
    """
    last = len(sentence.words)
    heads = [word.id if word.head is None else word.head for word in sentence.words]
    arcs = [(head, id_) if head < id_ else (id_, head) for id_, head in enumerate(heads, 1)]
    from_left = _crossed_from_left(arcs, last)
    from_right = _crossed_from_left([(last - right, last - left) for left, right in arcs], last)
    return [a or b for a, b in zip(from_left, from_right, strict=True)]


def _crossed_from_left(arcs: list[tuple[int, int]], last: int) -> list[bool]:
    """For each arc, whether another one starts before it and ends strictly under it."""
    leftmost_neighbour = list(range(last + 1))
    for left, right in arcs:
        if left < leftmost_neighbour[right]:
            leftmost_neighbour[right] = left
    # For each position, where the first arc that passes over it ends.
    first_end = [last + 1] * (last + 1)
    uncovered: list[int] = []
    for position, neighbour in enumerate(leftmost_neighbour):
        while uncovered and uncovered[-1] > neighbour:
            first_end[uncovered.pop()] = position
        uncovered.append(position)
    return [first_end[left] < right for left, right in arcs]
