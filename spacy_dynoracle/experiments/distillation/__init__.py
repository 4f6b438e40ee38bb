"""Train a small pipeline on a treebank and on raw text that a better pipeline has labelled."""

from spacy_dynoracle.experiments.distillation.student import distill

__all__ = ["distill"]
