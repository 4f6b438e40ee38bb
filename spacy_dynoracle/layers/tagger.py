"""The tagger's Thinc model."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from thinc.api import Model

from ..compiled import Array
from . import head
from .tagger_loop import N_GROUPS, TagSet, count_symbols, tag
from .words import Words, chunks


class TaggerInput(NamedTuple):
    words: Words
    tag_set: TagSet
    # (words, 3), 0 where unknown: gold tags in training, constraints in prediction.
    known: Array | None = None


class TaggerOutput(NamedTuple):
    tags: Array
    doubts: Array
    loss: float


def Tagger(
    *, tok2vec: Model, hidden_width: int, window: int, history: int
) -> Model[TaggerInput, TaggerOutput]:
    attrs = {"window": window, "history": history, "resize_output": resize, "fits": fits}
    return head.Head(
        "dynoracle_tagger", forward, init, tok2vec=tok2vec, hidden_width=hidden_width, attrs=attrs
    )


def init(model: Model, X: Any = None, Y: Any = None) -> None:
    head.init_classifier(model, head.init_encoder(model, X), 2 * model.attrs["window"] + 1)


def _table_sizes(model: Model, n_tags: int) -> tuple[int, int]:
    return count_symbols(model.attrs["window"], model.attrs["history"], n_tags), N_GROUPS + n_tags


def resize(model: Model, n_tags: int) -> None:
    head.resize_classifier(model, *_table_sizes(model, n_tags))


def fits(model: Model, n_tags: int) -> bool:
    return head.classifier_fits(model, 2 * model.attrs["window"] + 1, *_table_sizes(model, n_tags))


def forward(model: Model, inputs: TaggerInput, is_train: bool) -> tuple[TaggerOutput, Callable]:
    """In training the loss is computed here, and the callback takes no gradient."""
    words, tag_set, known = inputs
    X, backprop_encoder = head.encode(model, words, is_train)
    tags, doubts = np.empty(len(X), np.int64), np.empty((len(X), 2), np.float32)
    settings = (tag_set, model.attrs["window"], model.attrs["history"])
    loss = 0.0
    if is_train:
        weights = head.get_weights(model, X)
        lesson = head.new_lesson(model, weights, len(X))
        tag(weights, *settings, words.bounds, tags, doubts, known, lesson)
        loss = float(lesson.loss[0])
    else:
        for span, bounds in chunks(words.bounds):
            weights = head.get_weights(model, X[span])
            given = None if known is None else known[span]
            tag(weights, *settings, bounds, tags[span], doubts[span], given, None)

    def backprop(_: None = None) -> None:
        backprop_encoder(head.backprop_lesson(model, X, lesson))

    return TaggerOutput(tags, doubts, loss), backprop
