"""Word vectors as sums of table rows, one row for each feature that training has met.

spaCy shows an encoder only ten Docs before training, so the vocabulary is not fixed up front:
a feature takes a free row once it has been seen `min_count` times. Frequent ones come first.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from thinc.api import Model

from ..compiled import Array, kernel
from .basic import ONE, add_scaled, gradient, random_weights
from .features import ABSENT, FORM, N_FEATURES, SHAPE_KEY, Counts, feature_keys, find_rows
from .words import Words

ADMIT_NONE = np.zeros((0, N_FEATURES), bool)
# A form seen n times is hidden with probability RARE / (RARE + n), to teach unknown words.
RARE = 0.5


def Embed(*, width: int, rows: int, min_count: int, subwords: bool) -> Model[Words, Array]:
    """With `subwords`, form and prefixes fill half of the vector, shape and suffixes the rest."""
    return Model(
        "dynoracle_embed",
        forward,
        init=init,
        dims={"nO": width, "nV": rows},
        params={"E": None},
        attrs={
            "row_keys": None,
            "counts": None,
            "min_count": min_count,
            "subwords": subwords,
            "dropout_rate": 0.0,
        },
    )


def init(model: Model, X: Any = None, Y: Any = None) -> None:
    width = model.get_dim("nO") // (2 if model.attrs["subwords"] else 1)
    model.set_param("E", random_weights((model.get_dim("nV"), width), 0.1))
    model.attrs["row_keys"] = np.zeros(model.get_dim("nV"), np.uint64)
    model.attrs["counts"] = None


def forward(model: Model, words: Words, is_train: bool) -> tuple[Array, Callable]:
    rows = lookup(model, words, is_train)

    def backprop(dY: Array) -> None:
        _backprop_sum_rows(gradient(model, "E"), rows, dY)

    return embed_rows(model, rows), backprop


def lookup(model: Model, words: Words, is_train: bool) -> Array:
    model.get_param("E")  # Raises spaCy's usual error if the model is not initialised.
    keys = feature_keys(words)
    if not model.attrs["subwords"]:
        keys = keys[:, : FORM + 1].copy()
    if not model.attrs["row_keys"].flags.writeable:  # As msgpack loads it.
        model.attrs["row_keys"] = model.attrs["row_keys"].copy()
    if not is_train:
        return find_rows(keys, model.attrs["row_keys"], ADMIT_NONE)
    if not isinstance(model.attrs["counts"], Counts):
        model.attrs["counts"] = Counts()
    sightings, form_counts = model.attrs["counts"].update(keys, words.bounds)
    rows = find_rows(keys, model.attrs["row_keys"], sightings >= model.attrs["min_count"])
    if rate := model.attrs["dropout_rate"]:
        rates = np.full(rows.shape, rate if model.attrs["subwords"] else 0.0)
        rates[:, FORM] += RARE / (RARE + form_counts)
        rows[np.random.random(rows.shape) < rates] = ABSENT
    return rows


def embed_rows(model: Model, rows: Array) -> Array:
    return _sum_rows(model.get_param("E"), rows, model.get_dim("nO"))  # type: ignore[arg-type]


@kernel
def _sum_rows(table: Array, rows: Array, width: int) -> Array:
    Y = np.zeros((len(rows), width), np.float32)
    for word in range(len(rows)):
        for feature in range(rows.shape[1]):
            if rows[word, feature] != ABSENT:
                first = table.shape[1] * (feature >= SHAPE_KEY)
                part = Y[word, first : first + table.shape[1]]
                add_scaled(part, ONE, table[rows[word, feature]])
    return Y


@kernel
def _backprop_sum_rows(d_table: Array, rows: Array, dY: Array) -> None:
    for word in range(len(rows)):
        for feature in range(rows.shape[1]):
            if rows[word, feature] != ABSENT:
                first = d_table.shape[1] * (feature >= SHAPE_KEY)
                add_scaled(d_table[rows[word, feature]], ONE, dY[word, first:])
