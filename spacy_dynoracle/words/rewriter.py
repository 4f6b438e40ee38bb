"""Learns to turn a word into another: its lemma, or its full form in a multiword token.

A rule is a change of case followed by one of spaCy's edit trees. It is looked up by the word,
and failing that by the longest known ending. Words and endings are kept only as hashes.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping
from os.path import commonprefix
from typing import Any, NamedTuple
from zlib import crc32

import numpy
from spacy.pipeline._edit_tree_internals.edit_trees import EditTrees
from spacy.strings import StringStore

MASK = 2**32 - 1
LONGEST_ENDING = 8
MIN_ENDING_WORDS = 1
# Finding an edit tree takes quadratic time.
LONGEST_WORD = 100
UNCHANGED = 0


def fold(text: str) -> str:
    # str.lower turns the Turkish İ into two characters.
    return text.replace("İ", "i").lower()


CASINGS = (str, fold, str.capitalize, str.upper)


class Rewrite(NamedTuple):
    """An example. The two contexts are 32-bit numbers, such as hashes of tags."""

    text: str
    coarse: int
    fine: int
    result: str


class Rewriter:
    """Learns from counted examples. With none, it returns each word as it is."""

    def __init__(self, counts: Mapping[Rewrite, int] | None = None):
        self.strings = StringStore()
        self.trees = EditTrees(self.strings)
        self.trees.add("", "")  # number 0, UNCHANGED
        # A rule is its tree's number times len(CASINGS), plus its casing's number.
        self.rules: dict[int, int] = {}
        self._learn(counts or {})

    def __call__(self, text: str, coarse: int, fine: int) -> str:
        folded = fold(text)
        rule = self.rules.get(crc32(text.encode(), fine))
        if rule is None:
            rule = self.rules.get(crc32(folded.encode(), coarse))
        if rule is not None and (result := self._apply(rule, text)):
            return result
        for context in (fine, coarse):
            key = _root(context, text)
            found = []
            for character in reversed(folded):
                if key not in self.rules:
                    break
                found.append(self.rules[key])
                key = _extend(key, character)
            for rule in reversed(found):
                if result := self._apply(rule, text):
                    return result
        return text

    def _apply(self, rule: int, text: str) -> str | None:
        tree, casing = divmod(rule, len(CASINGS))
        text = CASINGS[casing](text)
        return text if tree == UNCHANGED else self.trees.apply(tree, text)

    def _learn(self, counts: Mapping[Rewrite, int]) -> None:
        rules = self._find_rules([each for each in counts if len(each.text) <= LONGEST_WORD])
        loose: dict[int, Counter[int]] = defaultdict(Counter)
        exact: dict[tuple[str, int, int], Counter[Rewrite]] = defaultdict(Counter)
        roots = defaultdict(list)
        for example, rule in rules.items():
            text, coarse, fine, _ = example
            loose[crc32(fold(text).encode(), coarse)][rule] += counts[example]
            exact[text, coarse, fine][example] += counts[example]
            # An ending counts each word once, since unseen words are like rare ones.
            for context in (coarse, fine):
                roots[_root(context, text)].append((fold(text), rule))
        for key, words in roots.items():
            self._learn_endings(key, words, 0, None)
        self.rules.update((key, _commonest(votes)) for key, votes in loose.items())
        for (text, coarse, fine), examples in exact.items():
            example = _commonest(examples)
            if self(text, coarse, fine) != example.result:
                self.rules[crc32(text.encode(), fine)] = rules[example]

    def _find_rules(self, examples: list[Rewrite]) -> dict[Rewrite, int]:
        # Often several casings do equally well. Take the one that most often does in the context.
        fitting = [_best_casings(each.text, each.result) for each in examples]
        usual: dict[int, Counter[int]] = defaultdict(Counter)
        for example, casings in zip(examples, fitting, strict=True):
            usual[example.coarse].update(casings)
        rules = {}
        for example, casings in zip(examples, fitting, strict=True):
            casing = max(casings, key=usual[example.coarse].__getitem__)
            tree = self.trees.add(CASINGS[casing](example.text), example.result)
            rules[example] = tree * len(CASINGS) + casing
        return rules

    def _learn_endings(
        self, key: int, words: list[tuple[str, int]], length: int, inherited: int | None
    ) -> None:
        """Store the rule of the words with one ending, and of longer endings that differ."""
        votes = Counter(rule for _, rule in words)
        rule = max(votes, key=lambda rule: (votes[rule], rule == inherited))
        stored = len(self.rules)
        if len(votes) > 1 and length < LONGEST_ENDING:
            groups = defaultdict(list)
            for word in words:
                if len(word[0]) > length + 1:
                    groups[word[0][-1 - length]].append(word)
            for character, group in groups.items():
                if len(group) >= MIN_ENDING_WORDS:
                    self._learn_endings(_extend(key, character), group, length + 1, rule)
        if rule != inherited or len(self.rules) > stored:
            self.rules[key] = rule

    def to_dict(self) -> dict[str, Any]:
        table = numpy.array(sorted(self.rules.items()), dtype="<u4")
        trees = self.trees.to_bytes()
        return {"strings": list(self.strings), "trees": trees, "rules": table.T.tobytes()}

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> "Rewriter":
        rewriter = cls()
        rewriter.strings = StringStore(fields["strings"])
        rewriter.trees = EditTrees(rewriter.strings).from_bytes(fields["trees"])
        keys, rules = numpy.frombuffer(fields["rules"], "<u4").reshape(2, -1).tolist()
        rewriter.rules = dict(zip(keys, rules, strict=True))
        return rewriter


def _best_casings(text: str, result: str) -> list[int]:
    cased = [casing(text) for casing in CASINGS]
    if result in cased:
        return [number for number, each in enumerate(cased) if each == result]
    shared = [len(commonprefix([each, result])) for each in cased]
    return [number for number, length in enumerate(shared) if length == max(shared)]


def _root(context: int, text: str) -> int:
    return (context + 1 + text.islower()) * 0x9E3779B1 & MASK


def _extend(key: int, character: str) -> int:
    return (key * 0x01000193 + ord(character)) & MASK


def _commonest(votes: Counter[Any]) -> Any:
    return max(votes, key=votes.__getitem__)
