"""The learned tokenizer and the lemmatizer, under the names that configs use."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language
from spacy.util import registry


@registry.tokenizers("spacy_dynoracle.Tokenizer.v1")
def create_tokenizer() -> Callable[[Language], Any]:
    """A tokenizer that learns from the training corpus when the pipeline is initialised."""
    return _make_tokenizer


def _make_tokenizer(nlp: Language) -> Any:
    from spacy_dynoracle.pipeline.tokenizer import Tokenizer

    return Tokenizer(nlp.vocab)


@Language.factory(
    "dynoracle_lemmatizer",
    requires=["token.pos"],
    assigns=["token.lemma"],
    default_config={"overwrite": True, "scorer": {"@scorers": "spacy_dynoracle.LemmaScorer.v1"}},
    default_score_weights={"lemma_acc": 1.0},
)
def make_lemmatizer(nlp: Language, name: str, overwrite: bool, scorer: Callable | None) -> Any:
    from spacy_dynoracle.pipeline.lemmatizer import Lemmatizer

    return Lemmatizer(nlp.vocab, name, overwrite=overwrite, scorer=scorer)
