"""A trained pipeline goes on learning from data with tags and labels that it has never seen."""

import pytest
import spacy
from spacy.training import Example

TEXT = "The dog followed my sister to the gate."
KEPT_LAS = 0.5


@pytest.fixture
def relabelled(gold_docs):
    """The sample, in which articles have a new tag, feature and relation."""

    def relabelled(part, vocab=None):
        docs = gold_docs(part, vocab)
        for token in (token for doc in docs for token in doc if token.lemma_ in ("a", "the")):
            token.tag_, token.dep_ = "ART", "det:art"
            token.set_morph("Style=Form")
        return docs

    return relabelled


def assert_learned(nlp):
    doc = nlp(TEXT)
    for article in doc[0], doc[6]:
        assert (article.tag_, str(article.morph), article.dep_) == ("ART", "Style=Form", "det:art")
    assert (doc[3].tag_, doc[3].dep_) == ("PRP$", "nmod:poss")


def test_through_source_in_a_config(
    config, train_config, pipeline_dir, nlp, relabelled, write_docs, tmp_path
):
    for name in config["nlp"]["pipeline"]:
        config["components"][name] = {"source": str(pipeline_dir)}
    config["initialize"] |= {
        "before_init": {
            "@callbacks": "spacy.copy_from_base_model.v1",
            "tokenizer": str(pipeline_dir),
        },
        "tokenizer": {"learn": False},
    }
    files = [write_docs(relabelled(part), tmp_path / f"{part}.spacy") for part in ("train", "dev")]

    tuned = train_config(config, *files)
    assert_learned(tuned)
    assert tuned.tokenizer.to_bytes() == nlp.tokenizer.to_bytes()
    assert tuned.meta["performance"]["conll_las"] > KEPT_LAS


def test_through_update(pipeline_dir, relabelled, analyse, texts, tmp_path):
    spacy.util.fix_random_seed(0)
    nlp = spacy.load(pipeline_dir)
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in relabelled("train", nlp.vocab)]
    optimizer = nlp.resume_training()
    for _ in range(6):
        for batch in spacy.util.minibatch(examples, 12):
            nlp.update(batch, sgd=optimizer)

    assert_learned(nlp)
    dev = [Example(nlp.make_doc(doc.text), doc) for doc in relabelled("dev", nlp.vocab)]
    assert nlp.evaluate(dev)["conll_las"] > KEPT_LAS
    nlp.to_disk(tmp_path)
    reloaded = spacy.load(tmp_path)
    assert [analyse(reloaded(text)) for text in texts] == [analyse(nlp(text)) for text in texts]


def test_new_labels_alone_change_no_prediction(pipeline_dir, relabelled, analyse, texts):
    nlp = spacy.load(pipeline_dir)
    before = [analyse(doc) for doc in nlp.pipe(texts)]
    examples = [Example(nlp.make_doc(doc.text), doc) for doc in relabelled("train", nlp.vocab)]
    nlp.update(examples, sgd=False)

    assert "det:art" in nlp.get_pipe("parser").labels
    assert [analyse(doc) for doc in nlp.pipe(texts)] == before
