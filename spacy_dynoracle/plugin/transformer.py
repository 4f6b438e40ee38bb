"""The model of the `transformer` preset, and the corpus that its students learn from."""

from collections.abc import Callable
from pathlib import Path

from spacy.util import registry
from thinc.api import Model


@registry.architectures("spacy_dynoracle.Transformer.v1")
def build_transformer(
    name: str,
    get_spans: Callable,
    bfloat16: bool = False,
    frozen_layers: int = 0,
    rate: float = 0.05,
) -> Model:
    """A pretrained encoder for spacy-transformers' `transformer` component.

    name: a model on the Hugging Face hub, or a folder that holds one.
    get_spans: cuts Docs into the windows that the encoder reads.
    bfloat16: multiply in bfloat16; weights stay float32.
    frozen_layers: how many of the lowest layers training leaves alone.
    rate: the encoder's learning rate as a fraction of the optimizer's.
    """
    from spacy_dynoracle.errors import InputError
    from spacy_dynoracle.layers.transformer import WordTransformer

    if frozen_layers < 0 or rate < 0:
        raise InputError("the transformer's frozen_layers and rate must be at least 0")
    return WordTransformer(
        name, get_spans, bfloat16=bfloat16, frozen_layers=frozen_layers, rate=rate
    )


@registry.readers("spacy_dynoracle.Mixture.v1")
def create_mixture(gold: Callable, labelled: Path, gold_share: float = 0.2) -> Callable:
    """Streams a folder of teacher-labelled CoNLL-U, with `gold_share` of the words from `gold`."""
    from spacy_dynoracle.experiments.distillation.mixture import Mixture

    return Mixture(gold, labelled, gold_share)
