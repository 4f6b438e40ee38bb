"""Scorers that give the CoNLL 2018 metrics, as fractions, in place of spaCy's own."""

from collections.abc import Callable
from typing import Any

from spacy.util import registry

Scorer = Callable[..., dict[str, Any]]


@registry.scorers("spacy_dynoracle.TaggerScorer.v1")
def make_tagger_scorer() -> Scorer:
    """UPOS, XPOS and UFeats as `pos_acc`, `tag_acc` and `morph_acc`."""
    from spacy_dynoracle.evaluation.examples import score_tags

    return score_tags


@registry.scorers("spacy_dynoracle.ParserScorer.v1")
def make_parser_scorer() -> Scorer:
    """LAS, UAS, Sentences and Words as `conll_las`, `conll_uas`, `sents_f` and `words_f`."""
    from spacy_dynoracle.evaluation.examples import score_trees

    return score_trees


@registry.scorers("spacy_dynoracle.LemmaScorer.v1")
def make_lemma_scorer() -> Scorer:
    """Lemmas as `lemma_acc`."""
    from spacy_dynoracle.evaluation.examples import score_lemmas

    return score_lemmas
