"""What applications do with a loaded pipeline and its Docs."""

import json
import xml.etree.ElementTree as ElementTree
from concurrent.futures import ThreadPoolExecutor
from multiprocessing import get_all_start_methods

import pytest
import spacy
from spacy import displacy
from spacy.matcher import DependencyMatcher
from spacy.tokens import Doc

# The first is in the training data. The second has a multiword token.
KNOWN = "They bought a new car last week."
CONTRACTED = "I don't know where she keeps the spare key."

PARSE_IN_PROCESSES = """
import json, multiprocessing, sys
import spacy

if __name__ == "__main__":
    method, pipeline, *texts = sys.argv[1:]
    multiprocessing.set_start_method(method)
    docs = spacy.load(pipeline).pipe(texts, n_process=2, batch_size=3)
    rows = [[(t.tag_, t.lemma_, t.head.i, t.dep_, t._.dep_confidence) for t in d] for d in docs]
    print(json.dumps(rows))
"""


def test_dependency_matcher(nlp):
    matcher = DependencyMatcher(nlp.vocab)
    verb = {"RIGHT_ID": "verb", "RIGHT_ATTRS": {"DEP": "ROOT", "POS": "VERB"}}
    arguments = [
        {"LEFT_ID": "verb", "REL_OP": ">", "RIGHT_ID": label, "RIGHT_ATTRS": {"DEP": label}}
        for label in ("nsubj", "obj")
    ]
    matcher.add("transitive", [[verb, *arguments]])

    doc = nlp(KNOWN)
    found = [[doc[index].text for index in indices] for _, indices in matcher(doc)]
    assert found == [["bought", "They", "car"]]


def test_displacy_draws_every_arc(nlp):
    doc = nlp(CONTRACTED)
    svg = ElementTree.fromstring(displacy.render(doc, options={"collapse_punct": False}))
    drawn = [label.text for label in svg.findall(".//{*}textPath")]
    assert sorted(drawn) == sorted(token.dep_ for token in doc if token.dep_ != "ROOT")


def test_merging_keeps_trees_and_confidences(nlp, assert_trees):
    doc = nlp(f"{KNOWN} {CONTRACTED}")
    text, length, confidence = doc.text, len(doc), doc[-2]._.dep_confidence
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:5])

    assert (doc.text, len(doc)) == (text, length - 2)
    assert doc[-2]._.dep_confidence == confidence
    assert all(0 <= token._.tag_confidence <= 1 for token in doc)
    assert_trees(Doc(nlp.vocab).from_bytes(doc.to_bytes()))


def test_a_retokenised_doc_can_be_parsed_again(nlp, assert_trees):
    doc = nlp(f"{CONTRACTED} {KNOWN}")
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[1:3])
        retokenizer.split(doc[-2], ["we", "ek"], heads=[doc[-2].head, (doc[-2], 0)])

    assert_trees(nlp(doc))
    assert all(token.pos_ and 0 <= token._.dep_confidence <= 1 for token in doc)


def test_memory_zone_frees_new_strings_and_changes_nothing(pipeline_dir, nlp, texts, analyse):
    texts = [*texts, "Zyzzyvas don't quokkify 98765 wombats."]
    expected = [analyse(doc) for doc in nlp.pipe(texts)]
    # A new pipeline, so that whatever it sets up on first use is set up inside a zone.
    fresh = spacy.load(pipeline_dir)
    for _ in range(2):
        with fresh.memory_zone():
            assert [analyse(doc) for doc in fresh.pipe(texts)] == expected
        assert "quokkify" not in fresh.vocab.strings
    assert [analyse(doc) for doc in fresh.pipe(texts)] == expected


@pytest.mark.parametrize("method", sorted({"fork", "spawn"} & set(get_all_start_methods())))
def test_n_process(python, pipeline_dir, nlp, texts, method, tmp_path):
    script = tmp_path / "parse.py"
    script.write_text(PARSE_IN_PROCESSES, encoding="utf-8")
    rows = json.loads(python(script, method, pipeline_dir, *texts))

    assert rows == [
        [[t.tag_, t.lemma_, t.head.i, t.dep_, pytest.approx(t._.dep_confidence, 1e-3)] for t in doc]
        for doc in nlp.pipe(texts)
    ]


def test_one_pipeline_serves_several_threads(pipeline_dir, nlp, texts, analyse):
    texts = [" ".join([text] * (1 + index)) for index, text in enumerate(texts)]
    expected = [analyse(nlp(text)) for text in texts]
    fresh = spacy.load(pipeline_dir)
    with ThreadPoolExecutor(4) as pool:
        assert [analyse(doc) for doc in pool.map(fresh, texts * 8)] == expected * 8
