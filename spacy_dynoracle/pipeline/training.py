"""Hooks for spaCy's training loop."""

from collections.abc import Iterable, Sized

from spacy.language import Language
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from spacy.util import resolve_dot_names

from .component import Component

# The automatic batch size is this many times the square root of the corpus's size in words.
BATCH_FACTOR = 1.6
STREAMED_BATCH_WORDS = 1500
CALIBRATION_WORDS = 12_000


def batch_by_words(examples: Iterable[Example], words: int) -> Iterable[list[Example]]:
    """`words` = 0 follows the corpus: a small one needs small batches to get enough steps."""
    if not words and isinstance(examples, Sized):
        words = round(BATCH_FACTOR * sum(len(example) for example in examples) ** 0.5)
    return minibatch_by_words(examples, size=words or STREAMED_BATCH_WORDS, tolerance=0.2)


class Calibrator:
    """Fits the components' confidences on the dev corpus, before each checkpoint is saved."""

    def __init__(self) -> None:
        self.held_out: list[Example] | None = None

    def __call__(self, nlp: Language) -> Language:
        config = nlp.config.interpolate()
        if self.held_out is None:
            (corpus,) = resolve_dot_names(config, [config["training"]["dev_corpus"]])
            examples = list(corpus(nlp))
            self.held_out = examples[:: 1 + sum(map(len, examples)) // CALIBRATION_WORDS]
        docs = nlp.pipe(example.predicted.copy() for example in self.held_out)
        parsed = [Example(doc, eg.reference) for doc, eg in zip(docs, self.held_out, strict=True)]
        frozen = config["training"]["frozen_components"]
        for name, pipe in nlp.pipeline:
            if parsed and isinstance(pipe, Component) and name not in frozen:
                pipe.calibrate(parsed)
        return nlp
