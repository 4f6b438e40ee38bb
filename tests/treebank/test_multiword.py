import pytest
import spacy
from spacy.tokens import Doc, DocBin

from spacy_dynoracle.treebank.multiword import Multiword, get_multiwords, set_multiword, share_out

DU = Multiword(1, 3, "du", ("de", "le"))


@pytest.fixture
def doc():
    doc = Doc(spacy.blank("fr").vocab, ["près", "d", "u", "port"], [True, False, True, False])
    set_multiword(doc, 1, "du", ["de", "le"])
    return doc


@pytest.mark.parametrize(
    ("surface", "forms", "pieces"),
    [
        ("don't", ["do", "n't"], ["do", "n't"]),
        ("du", ["de", "le"], ["d", "u"]),
        ("des", ["de", "les"], ["de", "s"]),
        ("dámelo", ["da", "me", "lo"], ["d", "á", "melo"]),
        ("an", ["an", "dem"], ["a", "n"]),
        ("à", ["a", "a"], ["à"]),
    ],
)
def test_words_share_out_the_surface(surface, forms, pieces):
    assert share_out(surface, forms) == pieces


def test_applications_read_forms_and_ranges(doc):
    assert doc.text == "près du port"
    assert [token._.form for token in doc] == ["près", "de", "le", "port"]
    assert [token.norm_ for token in doc] == ["près", "de", "le", "port"]
    assert [token._.multiword for token in doc] == [None, DU, DU, None]


def test_multiwords_survive_copying_and_storage(doc):
    stored = DocBin(docs=[doc], store_user_data=True).to_bytes()
    (unpacked,) = DocBin().from_bytes(stored).get_docs(spacy.blank("fr").vocab)
    for copy in (doc.copy(), Doc(doc.vocab).from_bytes(doc.to_bytes()), unpacked):
        assert get_multiwords(copy) == [DU]
    assert [each.start for each in get_multiwords(Doc.from_docs([doc, doc]))] == [1, 5]
    assert get_multiwords(doc[1:].as_doc(copy_user_data=True))[0].start == 0


def test_retokenising_drops_only_the_multiword_that_it_touches(doc):
    doc = Doc.from_docs([doc, doc])
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[2:4])
    assert get_multiwords(doc) == [DU._replace(start=4, end=6)]
    assert doc[1]._.form == "d"
