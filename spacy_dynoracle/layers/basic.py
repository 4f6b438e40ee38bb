"""Small pieces that the layers share: normalisation, dropout and parameter handling."""

import numpy as np
from thinc.api import Model

from ..compiled import Array, inline, kernel

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)
EPSILON = np.float32(1e-5)
# Neighbouring words share a dropout mask, or the encoder would fill the gaps from them.
WORDS_PER_MASK = 16


@inline
def dot(left: Array, right: Array) -> np.float32:
    total = ZERO
    for i in range(len(left)):
        total += left[i] * right[i]
    return total


@inline
def add_scaled(total: Array, scale: np.float32, row: Array) -> None:
    for i in range(len(total)):
        total[i] += scale * row[i]


@inline
def normalise_row(x: Array, y: Array) -> np.float32:
    """Scale a row to a root mean square of one, and return the factor."""
    scale = ONE / np.sqrt(dot(x, x) / np.float32(len(x)) + EPSILON)
    for i in range(len(x)):
        y[i] = x[i] * scale
    return scale


@kernel
def normalise(X: Array, Y: Array) -> None:
    for word in range(len(X)):
        normalise_row(X[word], Y[word])


@kernel
def backprop_normalise(X: Array, dY: Array) -> Array:
    dX = np.empty(X.shape, np.float32)
    for word in range(len(X)):
        dx, dy = dX[word], dY[word]
        scale = normalise_row(X[word], dx)
        overlap = dot(dx, dy) / np.float32(len(dx))
        for i in range(len(dx)):
            dx[i] = scale * (dy[i] - dx[i] * overlap)
    return dX


def random_masks(shape: tuple[int, int], rate: float) -> Array:
    return (np.random.random(shape) >= rate) * np.float32(1 / (1 - rate))


def dropout_mask(X: Array, rate: float) -> Array:
    masks = random_masks((len(X) // WORDS_PER_MASK + 1, X.shape[1]), rate)
    return masks.repeat(WORDS_PER_MASK, axis=0)[: len(X)]


def random_weights(shape: tuple[int, ...], scale: float) -> Array:
    return np.random.normal(0, scale, shape).astype(np.float32)


def gradient(model: Model, name: str) -> Array:
    """A parameter's gradient, for a kernel to add to in place."""
    if not model.has_grad(name):
        model.set_grad(name, np.zeros_like(model.get_param(name)))
    return model.get_grad(name)  # type: ignore[return-value]


def grow(model: Model, name: str, n_rows: int) -> None:
    """Give a parameter more rows, all zero, for new labels."""
    weights: Array = model.get_param(name)  # type: ignore[assignment]
    padding = [(0, n_rows - len(weights))] + [(0, 0)] * (weights.ndim - 1)
    model.set_grad(name, np.pad(gradient(model, name), padding))
    model.set_param(name, np.pad(weights, padding))
