"""The models that configs can name."""

from spacy.util import registry
from thinc.api import Model

from ..errors import InputError


def _require(minimum: int, **settings: int) -> None:
    for name, value in settings.items():
        if value < minimum:
            raise InputError(f"{name} must be at least {minimum}, not {value}")


@registry.architectures("spacy_dynoracle.Encoder.v1")
def build_encoder(
    width: int = 128,
    depth: int = 5,
    state_width: int = 64,
    rows: int = 32000,
    min_count: int = 2,
    subwords: bool = True,
    include_static_vectors: bool = False,
) -> Model:
    from ..layers.encoder import Encoder
    from ..layers.features import PROBES

    _require(0, depth=depth)
    _require(1, width=width, state_width=state_width, min_count=min_count)
    _require(PROBES, rows=rows)
    if subwords and width % 2:
        raise InputError(f"with subwords the encoder's width must be even, not {width}")
    return Encoder(
        width=width,
        depth=depth,
        state_width=state_width,
        rows=rows,
        min_count=min_count,
        subwords=subwords,
        include_static_vectors=include_static_vectors,
    )


@registry.architectures("spacy_dynoracle.Tagger.v1")
def build_tagger(
    tok2vec: Model, hidden_width: int = 64, window: int = 0, history: int = 2
) -> Model:
    from ..layers.tagger import Tagger

    _require(0, window=window, history=history)
    _require(1, hidden_width=hidden_width)
    return Tagger(tok2vec=tok2vec, hidden_width=hidden_width, window=window, history=history)


@registry.architectures("spacy_dynoracle.Parser.v1")
def build_parser(
    tok2vec: Model,
    hidden_width: int = 128,
    stack_slots: int = 3,
    buffer_slots: int = 1,
    structure: bool = True,
    tag_width: int = 0,
    head_selection: bool = True,
) -> Model:
    from ..layers.parser import Parser

    _require(0, tag_width=tag_width)
    _require(1, hidden_width=hidden_width, stack_slots=stack_slots, buffer_slots=buffer_slots)
    return Parser(
        tok2vec=tok2vec,
        hidden_width=hidden_width,
        stack_slots=stack_slots,
        buffer_slots=buffer_slots,
        structure=structure,
        tag_width=tag_width,
        head_selection=head_selection,
    )
