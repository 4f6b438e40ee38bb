"""The optimizer, batcher and callback that the presets name."""

from collections.abc import Callable
from functools import partial

from spacy.util import registry
from thinc.api import Optimizer


@registry.optimizers("spacy_dynoracle.Optimizer.v1")
def create_optimizer(
    learn_rate: float = 0.003,
    L2: float = 0.05,
    muon_scale: float = 0.2,
    max_epochs: int = 0,
    max_steps: int = 0,
) -> Optimizer:
    from ..layers.optimizer import DecayingOptimizer

    return DecayingOptimizer(
        learn_rate=learn_rate,
        L2=L2,
        muon_scale=muon_scale,
        max_epochs=max_epochs,
        max_steps=max_steps,
    )


@registry.batchers("spacy_dynoracle.Batcher.v1")
def create_batcher(words: int = 0) -> Callable:
    from ..pipeline.training import batch_by_words

    return partial(batch_by_words, words=words)


@registry.callbacks("spacy_dynoracle.Calibrate.v1")
def create_calibrator() -> Callable:
    from ..pipeline.training import Calibrator

    return Calibrator()
