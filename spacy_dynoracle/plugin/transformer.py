"""The model of the `transformer` preset."""

from collections.abc import Callable

from spacy.util import registry
from thinc.api import Model


@registry.architectures("spacy_dynoracle.Transformer.v1")
def build_transformer(
    name: str,
    get_spans: Callable,
    bfloat16: bool = False,
    frozen_layers: int = 0,
    rate: float = 0.04,
) -> Model:
    """A pretrained encoder for spacy-transformers' `transformer` component.

    name: a model on the Hugging Face hub, or a folder that holds one.
    get_spans: cuts Docs into the windows that the encoder reads.
    bfloat16: multiply in bfloat16; weights stay float32.
    frozen_layers: how many of the lowest layers training leaves alone.
    rate: the encoder's learning rate as a fraction of the optimizer's.
    """
    from spacy_dynoracle.layers.transformer import WordTransformer

    return WordTransformer(
        name, get_spans, bfloat16=bfloat16, frozen_layers=frozen_layers, rate=rate
    )
