"""Which arcs a projective parser cannot build."""

from spacy_dynoracle.treebank.sentence import Sentence


def crossing_arcs(sentence: Sentence) -> list[bool]:
    """For each word, whether its arc is non-projective: it spans a word not below its head.

    Only a tree with no unknown head is judged.
    """
    heads = [word.head for word in sentence.words if word.head is not None]
    if len(heads) < len(sentence.words):
        return [False] * len(sentence.words)
    first, last = _number_subtrees(heads)
    crossing = []
    for word, head in enumerate(heads, 1):
        spanned = first[min(word, head) + 1 : max(word, head)]
        crossing.append(bool(spanned) and (min(spanned) < first[head] or max(spanned) > last[head]))
    return crossing


def _number_subtrees(heads: list[int]) -> tuple[list[int], list[int]]:
    """Number the nodes depth first, so that node n's subtree runs from first[n] to last[n]."""
    children: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for word, head in enumerate(heads, 1):
        children[head].append(word)
    first, waiting = [0] * len(children), [0]
    order: list[int] = []
    while waiting:
        node = waiting.pop()
        first[node] = len(order)
        order.append(node)
        waiting += children[node]
    last = first.copy()
    for node in reversed(order[1:]):
        last[heads[node - 1]] = max(last[heads[node - 1]], last[node])
    return first, last
