"""With `overwrite = false`, what a Doc already has stays."""

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc

from spacy_dynoracle.errors import InputError

WORDS = ["The", "dog", "saw", "a", "fox", "in", "the", "garden", "."]


@pytest.fixture(scope="module")
def filler(pipeline_dir):
    config = {f"components.{name}.overwrite": False for name in ("tagger", "parser")}
    return spacy.load(pipeline_dir, config=config)


def pinned(nlp, arcs, words=WORDS, one_sentence=False):
    heads, deps = zip(*(arcs.get(i, (None, None)) for i in range(len(words))), strict=True)
    doc = Doc(nlp.vocab, words=words, heads=list(heads), deps=list(deps))
    if one_sentence:
        doc.spans["sentences"] = [doc[:]]
    return doc


@st.composite
def parts_of_any_tree(draw):
    order = draw(st.permutations(range(len(WORDS))))
    arcs = {order[0]: (order[0], "ROOT")}
    for place, word in enumerate(order[1:], 1):
        arcs[word] = (draw(st.sampled_from(order[:place])), draw(st.sampled_from(["obj", "new"])))
    return {word: arc for word, arc in arcs.items() if draw(st.booleans())}


@settings(derandomize=True, deadline=None, max_examples=200)
@given(arcs=parts_of_any_tree(), one_sentence=st.booleans())
def test_any_given_arcs_are_kept(filler, arcs, one_sentence):
    doc = filler(pinned(filler, arcs, one_sentence=one_sentence))
    assert {word: (doc[word].head.i, doc[word].dep_) for word in arcs} == arcs
    for sentence in doc.sents:
        assert [token.dep_ for token in sentence].count("ROOT") == 1
        assert set(sentence.root.subtree) == set(sentence)
    if one_sentence and arcs:
        assert len(list(doc.sents)) == 1
    assert all(doc[word]._.dep_confidence == 1 for word in arcs)


def test_a_root_pinned_inside_a_sentence_does_not_split_it(filler):
    doc = filler(pinned(filler, {2: (2, "ROOT")}))
    assert [token.head.i for token in doc][:3] == [1, 2, 2]


def test_two_roots_get_a_sentence_each(filler):
    doc = filler(pinned(filler, {1: (1, "ROOT"), 4: (4, "ROOT")}))
    assert [sentence.root.i for sentence in doc.sents] == [1, 4]


def test_a_label_or_a_head_alone_is_kept(filler):
    doc = filler(pinned(filler, {2: (None, "acl"), 0: (4, "_")}, one_sentence=True))
    assert doc[2].dep_ == "acl" and doc[2].head.i != 2
    assert doc[0].head.i == 4 and doc[0].dep_ not in ("_", "")


@pytest.mark.parametrize(
    ("arcs", "message"),
    [
        ({0: (1, "det"), 1: (0, "obj")}, "cycle"),
        ({1: (1, "ROOT"), 4: (4, "ROOT")}, "both given as the root"),
        ({1: (2, "ROOT")}, "both a head and the label"),
        (dict.fromkeys(range(len(WORDS)), (None, "obj")), "root"),
    ],
)
def test_contradictions_are_refused(filler, arcs, message):
    with pytest.raises(InputError, match=message):
        filler(pinned(filler, arcs, one_sentence=True))


def test_the_other_tags_are_chosen_to_fit_a_given_one(filler, nlp):
    def doc(pipeline):
        return pipeline(Doc(pipeline.vocab, words=WORDS, pos=["", "VERB"] + [""] * 7))

    assert doc(filler)[1].pos_ == "VERB" and doc(filler)[1].tag_.startswith("VB")
    assert doc(nlp)[1].pos_ == "NOUN"


def test_by_default_given_arcs_are_replaced(nlp):
    doc, fresh = nlp(pinned(nlp, {0: (8, "obj")})), nlp(Doc(nlp.vocab, words=WORDS))
    assert [(t.head.i, t.dep_) for t in doc] == [(t.head.i, t.dep_) for t in fresh]
