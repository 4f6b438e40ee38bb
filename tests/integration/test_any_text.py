"""Any text gives valid trees. `test_bounds_checks.py` runs this file again with checks on."""

import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_dynoracle.treebank import read_treebank

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=100)

WORDS = ["The", "dog", "don't", "sleeps", "and", "in", "who", ".", "?", ",", '"', "3.5%", "à"]
ODDITIES = ["👩‍👩‍👧", "🇸🇪", "\0", "\x1b", "\x1c", "\u200b", "\ufeff", "\u0301", "日本語", "İ", "_"]
SPACES = [" ", "  ", "\t", "\n", "\n\n\n", "\r\n", "\xa0", "\u2028", "\u3000"]
characters = st.characters(codec="utf-8")
pieces = st.sampled_from(WORDS + ODDITIES + SPACES) | st.text(characters, min_size=1, max_size=4)
any_text = st.lists(st.tuples(pieces, st.sampled_from(["", " "])).map("".join)).map("".join)

EXTREMES = {
    "empty": "",
    "one space": " ",
    "only whitespace": " \n\t \n\n\xa0",
    "one token": "Hello",
    "newlines": "\n" * 1000 + "One." + "\n" * 1000 + "Two" + "\n" * 1000,
    "emoji": "👍🏽" * 500,
    "control characters": "".join(map(chr, [*range(32), *range(127, 160)])),
    "long word": "a" * 100_000,
    "long word in a sentence": "The " + "日x" * 50_000 + " sleeps.",
    "no sentence end": "the old dog and " * 12_500,
    "only punctuation": ". , ! ( " * 500,
}

PEAK_MEMORY = """
import re, sys, spacy
text = (sys.argv[2] * 10**6)[: 10**6]
assert spacy.load(sys.argv[1])(text).has_annotation("DEP", require_complete=True)
print(re.search(r"VmHWM:\\s*(\\d+) kB", open("/proc/self/status").read())[1])
"""


@pytest.fixture(scope="module")
def assert_valid(assert_trees):
    def assert_valid(doc, text):
        assert doc.text == text
        assert_trees(doc)
        for word in (token for token in doc if not token.is_space):
            assert word.pos_ and word.lemma_
            assert 0 <= word._.tag_confidence <= 1 and 0 <= word._.dep_confidence <= 1

    return assert_valid


@pytest.mark.parametrize("name", EXTREMES)
def test_extreme_texts(nlp, assert_valid, name):
    assert_valid(nlp(EXTREMES[name]), EXTREMES[name])


@seeded
@given(text=any_text)
def test_random_texts(nlp, assert_valid, text):
    assert_valid(nlp(text), text)


def test_one_sentence_of_50000_words(nlp, assert_trees):
    words = EXTREMES["no sentence end"].split()
    doc = nlp(Doc(nlp.vocab, words, sent_starts=[True] + [False] * (len(words) - 1)))
    assert [len(sentence) for sentence in doc.sents] == [50_000]
    assert_trees(doc)


@seeded
@given(tokens=st.lists(st.tuples(pieces, st.sampled_from([True, False, None])), min_size=1))
def test_any_mix_of_preset_boundaries_is_obeyed(nlp, assert_trees, tokens):
    words, starts = map(list, zip(*tokens, strict=True))
    starts[0] = True
    doc = nlp(Doc(nlp.vocab, words, sent_starts=list(starts)))

    assert_trees(doc)
    found = {sentence.start for sentence in doc.sents}
    for index, start in enumerate(starts):
        assert start is None or start == (index in found)


@settings(seeded, max_examples=40)
@given(batch=st.lists(any_text, min_size=1, max_size=5))
def test_neighbours_in_a_batch_change_nothing(nlp, analyse, texts, batch):
    batch = [texts[0], *batch, texts[1]]
    assert [analyse(doc) for doc in nlp.pipe(batch)] == [analyse(nlp(text)) for text in batch]


@seeded
@given(text=any_text)
def test_parsing_again_changes_nothing(nlp, analyse, text):
    doc = nlp(text)
    first = analyse(doc)
    assert analyse(nlp(doc)) == first


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " \n  "])
def test_a_line_break_inside_a_sentence_changes_no_arc(nlp, sample, line_break):
    def arcs(text):
        return [(t.text, t.pos_, t.dep_, t.head.text) for t in nlp(text) if not t.is_space]

    for sentence in read_treebank(sample["test"]):
        words = sentence.text.split(" ")
        middle = len(words) // 2
        broken = " ".join(words[:middle]) + line_break + " ".join(words[middle:])
        assert arcs(broken) == arcs(sentence.text)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_characters_take_under_a_gigabyte(python, pipeline_dir, texts):
    assert int(python("-c", PEAK_MEMORY, pipeline_dir, texts[0] + " ")) * 1024 < 10**9
