from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_dynoracle.errors import InputError
from spacy_dynoracle.treebank import Sentence, Word, read_treebank
from spacy_dynoracle.treebank.transform import (
    CONSTRUCTIONS,
    VERB_GROUP,
    count_auxiliaries,
    get_constructions,
    round_trip,
    to_ms,
    to_ud,
    transform_doc,
    transform_sentence,
)

seeded = settings(derandomize=True, deadline=None, max_examples=300)


def sentence(text):
    """Words are written form/TAG/head/label."""
    rows = [word.split("/") for word in text.split()]
    return Sentence(
        [
            Word(i, form, upos=tag, head=None if head == "_" else int(head), deprel=label)
            for i, (form, tag, head, label) in enumerate(rows, 1)
        ]
    )


PAIRS = {
    "left": (
        ["aux"],
        "I/PRON/5/nsubj could/AUX/5/aux easily/ADV/5/advmod have/AUX/5/aux done/VERB/0/root"
        " this/PRON/5/obj",
        "I/PRON/2/nsubj could/AUX/0/root easily/ADV/4/advmod have/AUX/2/aux done/VERB/4/aux"
        " this/PRON/5/obj",
    ),
    "right": (
        ["aux"],
        "es/PRON/2/obj getan/VERB/0/root haben/AUX/2/aux wird/AUX/2/aux ./PUNCT/2/punct",
        "es/PRON/2/obj getan/VERB/3/aux haben/AUX/4/aux wird/AUX/0/root ./PUNCT/4/punct",
    ),
    "both sides": (
        ["aux"],
        "er/PRON/4/nsubj wird/AUX/4/aux es/PRON/4/obj getan/VERB/0/root haben/AUX/4/aux"
        " ./PUNCT/4/punct",
        "er/PRON/2/nsubj wird/AUX/0/root es/PRON/5/obj getan/VERB/5/aux haben/AUX/2/aux"
        " ./PUNCT/5/punct",
    ),
    "a group under a group": (
        ["aux"],
        "had/AUX/2/aux come/VERB/4/advcl will/AUX/4/aux go/VERB/0/root",
        "had/AUX/3/advcl come/VERB/1/aux will/AUX/0/root go/VERB/3/aux",
    ),
    "not a verb": (
        ["aux"],
        "will/AUX/3/aux be/AUX/3/cop fine/ADJ/0/root",
        "will/AUX/3/aux be/AUX/3/cop fine/ADJ/0/root",
    ),
    "a subtype is another label": (
        ["aux"],
        "has/AUX/3/aux been/AUX/3/aux:pass seen/VERB/0/root",
        "has/AUX/0/root been/AUX/1/aux:pass seen/VERB/1/aux",
    ),
    "unknown head": (
        ["aux"],
        "has/AUX/2/aux gone/VERB/_/_",
        "has/AUX/_/_ gone/VERB/1/aux",
    ),
    "adposition": (
        ["case"],
        "left/VERB/0/root because/ADP/5/case of/ADP/2/fixed the/DET/5/det rain/NOUN/1/obl",
        "left/VERB/0/root because/ADP/1/obl of/ADP/2/fixed the/DET/5/det rain/NOUN/2/case",
    ),
    "all three": (
        ["aux", "case", "cop"],
        "it/PRON/5/nsubj will/AUX/5/aux be/AUX/5/cop in/ADP/5/case town/NOUN/0/root",
        "it/PRON/2/nsubj will/AUX/0/root be/AUX/2/aux in/ADP/3/cop town/NOUN/4/case",
    ),
}


@pytest.mark.parametrize(("names", "ud", "ms"), PAIRS.values(), ids=PAIRS)
def test_both_directions(names, ud, ms):
    constructions = get_constructions(names)
    original = sentence(ud)
    assert transform_sentence(original, "ms", constructions) == sentence(ms)
    assert original == sentence(ud)
    assert transform_sentence(sentence(ms), "ud", constructions) == original


def test_each_auxiliary_gets_its_own_label_back():
    passive = [replace(VERB_GROUP, labels=frozenset({"aux", "aux:pass"}))]
    ud = [3, 3, 0], ["aux", "aux:pass", "root"]
    ms = [0, 1, 2], ["root", "aux", "aux:pass"]
    assert to_ms(*ud, None, passive) == ms
    assert to_ud(*ms, None, passive) == ud


def test_an_auxiliary_loses_its_own_dependents():
    counts = round_trip([sentence("can/AUX/3/aux will/AUX/1/conj go/VERB/0/root")])
    assert (counts.words, counts.changed, counts.restored) == (3, 2, 2)


@st.composite
def trees(draw):
    order = draw(st.permutations(range(1, draw(st.integers(1, 9)) + 1)))
    heads = [0] * len(order)
    for place, word in enumerate(order[1:], 1):
        heads[word - 1] = order[draw(st.integers(0, place - 1))]
    label = st.sampled_from(["aux", "aux", "case", "cop", "fixed", "obj"])
    labels = [draw(label) if head else "root" for head in heads]
    return heads, labels, [draw(st.sampled_from(["AUX", "VERB", "NOUN"])) for _ in heads]


styles = st.sets(st.sampled_from(list(CONSTRUCTIONS)), min_size=1).map(get_constructions)


@seeded
@given(trees(), styles, st.sampled_from([to_ms, to_ud]), st.booleans())
def test_any_tree_stays_a_tree(tree, constructions, direction, tagged):
    heads, labels = direction(*tree[:2], tree[2] if tagged else None, constructions)
    assert [label for head, label in zip(heads, labels, strict=True) if head == 0] == ["root"]
    assert sorted(labels) == sorted(tree[1])
    for word in range(1, len(heads) + 1):
        for _ in heads:
            word = heads[word - 1] if word else 0
        assert word == 0


@seeded
@given(trees(), styles)
def test_round_trip_is_exact_when_function_words_are_leaves(tree, constructions):
    heads, labels, _ = tree
    labels = [
        "obj" if label == "fixed" or (head and word in heads) else label
        for word, (head, label) in enumerate(zip(heads, labels, strict=True), 1)
    ]
    there = to_ms(heads, labels, None, constructions)
    assert to_ud(*there, None, constructions) == (heads, labels)


def make_doc(*texts):
    words, heads = [], []
    for each in map(sentence, texts):
        heads += [len(words) + (word.head or word.id) - 1 for word in each.words]
        words += each.words
    return Doc(
        Vocab(),
        [word.form for word in words],
        pos=[word.upos for word in words],
        heads=heads,
        deps=[word.deprel.replace("root", "ROOT") for word in words],
    )


def test_docs_are_copied_and_keep_their_sentences():
    _, ud, ms = zip(PAIRS["left"], PAIRS["right"], strict=True)
    doc = make_doc(*ud)
    result = transform_doc(doc, "ms")
    assert result.to_json() == make_doc(*ms).to_json()
    assert transform_doc(result, "ud").to_json() == doc.to_json() == make_doc(*ud).to_json()


def test_an_unparsed_doc_stays_unparsed():
    assert not transform_doc(Doc(Vocab(), ["will", "go"]), "ms").has_annotation("DEP")


def test_unknown_names_are_refused():
    with pytest.raises(InputError, match="unknown construction 'det'"):
        get_constructions(["det"])
    with pytest.raises(InputError, match="unknown style 'pdt'"):
        transform_sentence(Sentence(), "pdt")


@pytest.mark.parametrize(
    ("name", "size", "percent"),
    [
        ("Basque-BDT", 7194, 8.51),
        ("Estonian-EDT", 1184, 0.73),
        ("Greek-GDT", 2170, 0.36),
        ("Old_Church_Slavonic-PROIEL", 5782, 0.35),
        ("Romanian-RRT", 557, 2.88),
        ("Tamil-TTB", 480, 5.30),
    ],
)
def test_the_posters_overview(ud_dir, name, size, percent):
    files = (ud_dir / "r1.2" / f"UD_{name}").glob("*-ud-*.conllu")
    sentences = [s for file in files if "test" not in file.name for s in read_treebank(file)]
    assert len(sentences) == size
    counts = round_trip(sentences)
    assert round(100 * sum(map(count_auxiliaries, sentences)) / counts.words, 2) == percent
    assert counts.accuracy >= 0.997


def test_english_comes_back(ud_dir):
    file = ud_dir / "r2.16" / "UD_English-EWT" / "en_ewt-ud-train.conllu"
    assert round_trip(read_treebank(file)).accuracy >= 0.9998
