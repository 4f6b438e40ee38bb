"""The transformations on treebank sentences, and their figures."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.treebank import Sentence
from spacy_dynoracle.treebank.transform.constructions import (
    VERB_GROUP,
    Construction,
    find_groups,
)
from spacy_dynoracle.treebank.transform.trees import Tree, to_ms, to_ud


def get_direction(to: str) -> Callable[..., Tree]:
    """The function on plain lists that transforms to the style "ms" or "ud"."""
    if to not in ("ms", "ud"):
        raise InputError(f"unknown style {to!r}: choose ms or ud")
    return to_ms if to == "ms" else to_ud


def transform_sentence(
    sentence: Sentence, to: str, constructions: Sequence[Construction] = (VERB_GROUP,)
) -> Sentence:
    """Return the sentence in the style "ms" or "ud". Only HEAD and DEPREL differ.

    The argument is left as it is, and shares its unchanged parts with the result.
    """
    heads, labels = get_direction(to)(*_columns(sentence), constructions)
    words = [
        word
        if (word.head, word.deprel) == (head, label)
        else replace(word, head=head, deprel=label)
        for word, head, label in zip(sentence.words, heads, labels, strict=True)
    ]
    return replace(sentence, words=words)


def verb_groups(sentence: Sentence) -> list[list[int]]:
    """The word ids of each verb group of a UD sentence: the main verb, then its auxiliaries."""
    return find_groups(*_columns(sentence), VERB_GROUP)


def count_auxiliaries(sentence: Sentence) -> int:
    """Count the words that are auxiliaries in a verb group."""
    return sum(len(group) - 1 for group in verb_groups(sentence))


@dataclass
class RoundTrip:
    """Counts of words: all, those a transformation changed, and those its reverse restored."""

    to: str = "ms"
    constructions: Sequence[Construction] = (VERB_GROUP,)
    words: int = 0
    changed: int = 0
    restored: int = 0

    def transform(self, sentence: Sentence) -> Sentence:
        """Transform one sentence, and count how well it comes back."""
        there = transform_sentence(sentence, self.to, self.constructions)
        back = transform_sentence(there, "ud" if self.to == "ms" else "ms", self.constructions)
        self.words += len(sentence.words)
        self.changed += len(sentence.words) - _count_same_arcs(sentence, there)
        self.restored += _count_same_arcs(sentence, back)
        return there

    @property
    def accuracy(self) -> float:
        """The share of words that come back with their head and label."""
        return self.restored / self.words if self.words else 1.0


def round_trip(
    sentences: Iterable[Sentence], constructions: Sequence[Construction] = (VERB_GROUP,)
) -> RoundTrip:
    """Take UD sentences to MS style and back, and count the words."""
    counts = RoundTrip("ms", constructions)
    for sentence in sentences:
        counts.transform(sentence)
    return counts


def _columns(sentence: Sentence) -> tuple[list[int | None], list[str], list[str]]:
    words = sentence.words
    return [w.head for w in words], [w.deprel for w in words], [w.upos for w in words]


def _count_same_arcs(first: Sentence, second: Sentence) -> int:
    pairs = zip(first.words, second.words, strict=True)
    return sum(a.head == b.head and a.deprel == b.deprel for a, b in pairs)
