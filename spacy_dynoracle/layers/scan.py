"""The encoder's residual block: a convolution over three words, then a gated scan each way.

The scan is h[t] = f * h[t - 1] + (1 - f) * u, with f and u computed from word t alone. No
product involves the state, so all products run over the whole batch, without padding.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from thinc.api import Model

from ..compiled import Array, inline, kernel
from .basic import (
    HALF,
    ONE,
    ZERO,
    backprop_normalise,
    dropout_mask,
    gradient,
    normalise,
    random_weights,
)
from .matmul import matmul

FORGET, UPDATE, GATE = range(3)
SATURATION = np.float32(6)


def ScanBlock(*, width: int, state_width: int) -> Model[tuple[Array, Array], Array]:
    """Maps (X of shape (words, width), passage bounds) to a new X."""
    return Model(
        "dynoracle_scan",
        forward,
        init=init,
        dims={"nO": width, "nH": state_width},
        params={"taps": None, "W_in": None, "b_in": None, "W_out": None},
        attrs={"dropout_rate": 0.0},
    )


def init(model: Model, X: Any = None, Y: Any = None) -> None:
    nO, nH = model.get_dim("nO"), model.get_dim("nH")
    taps = random_weights((3, nO), 0.3)
    taps[1] = 1
    bias = np.zeros((2, 3, nH), np.float32)
    bias[:, FORGET] = np.linspace(-1, 3, nH)  # Memories from one word to about twenty.
    model.set_param("taps", taps)
    model.set_param("W_in", random_weights((nO, 6 * nH), nO**-0.5))
    model.set_param("b_in", bias)
    model.set_param("W_out", random_weights((2 * nH, nO), (2 * nH) ** -0.5))


def forward(model: Any, inputs: tuple[Array, Array], is_train: bool) -> tuple[Array, Callable]:
    X, bounds = inputs
    taps, W_in, b_in, W_out = map(model.get_param, ("taps", "W_in", "b_in", "W_out"))
    normal = np.empty_like(X)
    normalise(X, normal)
    mixed = _convolve(normal, taps, bounds)
    if is_train:
        input_mask = dropout_mask(X, model.attrs["dropout_rate"])
        mixed *= input_mask
    gates = matmul(mixed, W_in).reshape(len(X), *b_in.shape)
    states = np.empty((len(X), 2, b_in.shape[2]), np.float32)
    outputs = np.empty((len(X), len(W_out)), np.float32)
    _scan(gates, b_in, bounds, states, outputs.reshape(states.shape))
    Y = matmul(outputs, W_out)
    if is_train:
        output_mask = dropout_mask(X, model.attrs["dropout_rate"])
        Y *= output_mask
    Y += X

    def backprop(dY: Array) -> Array:
        d_branch = dY * output_mask
        model.inc_grad("W_out", matmul(outputs.T, d_branch))
        d_outputs = matmul(d_branch, W_out.T).reshape(states.shape)
        d_gates = _backprop_scan(gates, b_in, bounds, states, d_outputs).reshape(len(X), b_in.size)
        model.inc_grad("b_in", d_gates.sum(axis=0).reshape(b_in.shape))
        model.inc_grad("W_in", matmul(mixed.T, d_gates))
        d_mixed = matmul(d_gates, W_in.T)
        d_mixed *= input_mask
        _backprop_taps(normal, d_mixed, bounds, gradient(model, "taps"))
        dX = backprop_normalise(X, _convolve(d_mixed, taps[::-1].copy(), bounds))
        dX += dY
        return dX

    return Y, backprop


@kernel
def _convolve(X: Array, taps: Array, bounds: Array) -> Array:
    Y = np.empty(X.shape, np.float32)
    for passage in range(len(bounds) - 1):
        first, last = bounds[passage], bounds[passage + 1] - 1
        for word in range(first, last + 1):
            before, after = X[max(word - 1, first)], X[min(word + 1, last)]
            has_before, has_after = np.float32(word > first), np.float32(word < last)
            for i in range(X.shape[1]):
                sides = has_before * taps[0, i] * before[i] + has_after * taps[2, i] * after[i]
                Y[word, i] = taps[1, i] * X[word, i] + sides
    return Y


@kernel
def _backprop_taps(X: Array, dY: Array, bounds: Array, d_taps: Array) -> None:
    for passage in range(len(bounds) - 1):
        first, stop = bounds[passage], bounds[passage + 1]
        for word in range(first, stop):
            for source in range(max(word - 1, first), min(word + 2, stop)):
                d_tap, x, dy = d_taps[source - word + 1], X[source], dY[word]
                for i in range(len(x)):
                    d_tap[i] += x[i] * dy[i]


@inline
def _sigmoid(x: np.float32) -> tuple[np.float32, np.float32]:
    """A rational stand-in for the logistic function, which vectorises, and its slope."""
    x = min(max(x, -SATURATION), SATURATION)
    square = x * x
    inverse = ONE / (np.float32(12) + square)
    root_of_slope = (np.float32(36) - square) * inverse
    value = HALF + x * (np.float32(108) + square) * inverse * np.float32(1 / 36)
    return value, root_of_slope * root_of_slope * np.float32(1 / 36)


@kernel
def _scan(gates: Array, bias: Array, bounds: Array, states: Array, outputs: Array) -> None:
    """`gates` is (words, 2, 3, nH), and the results (words, 2, nH): left to right, then back."""
    nH = bias.shape[2]
    no_state = np.zeros(nH, np.float32)
    for passage in range(len(bounds) - 1):
        first, last = bounds[passage], bounds[passage + 1] - 1
        for way in range(2):
            for step in range(last - first + 1):
                word = last - step if way else first + step
                previous = states[word + (1 if way else -1), way] if step else no_state
                _step(gates[word, way], bias[way], previous, states[word, way], outputs[word, way])


@inline
def _step(z: Array, b: Array, previous: Array, state: Array, output: Array) -> None:
    for i in range(len(state)):
        forget, _ = _sigmoid(z[FORGET, i] + b[FORGET, i])
        state[i] = forget * previous[i] + (ONE - forget) * (z[UPDATE, i] + b[UPDATE, i])
    for i in range(len(state)):
        gate = z[GATE, i] + b[GATE, i]
        output[i] = state[i] * gate * _sigmoid(gate)[0]


@kernel
def _backprop_scan(
    gates: Array, bias: Array, bounds: Array, states: Array, d_outputs: Array
) -> Array:
    nH = bias.shape[2]
    d_gates = np.empty(gates.shape, np.float32)
    d_state, no_state = np.empty(nH, np.float32), np.zeros(nH, np.float32)
    for passage in range(len(bounds) - 1):
        first, last = bounds[passage], bounds[passage + 1] - 1
        for way in range(2):
            for i in range(nH):
                d_state[i] = ZERO
            for step in range(last - first, -1, -1):
                word = last - step if way else first + step
                previous = states[word + (1 if way else -1), way] if step else no_state
                z, dz = gates[word, way], d_gates[word, way]
                _backprop_output(z, bias[way], states[word, way], d_outputs[word, way], d_state, dz)
                _backprop_state(z, bias[way], previous, d_state, dz)
    return d_gates


@inline
def _backprop_output(
    z: Array, b: Array, state: Array, d_output: Array, d_state: Array, dz: Array
) -> None:
    for i in range(len(state)):
        gate = z[GATE, i] + b[GATE, i]
        opening, slope = _sigmoid(gate)
        dz[GATE, i] = d_output[i] * state[i] * (opening + gate * slope)
        d_state[i] += d_output[i] * gate * opening


@inline
def _backprop_state(z: Array, b: Array, previous: Array, d_state: Array, dz: Array) -> None:
    """Leaves the gradient of the previous state in `d_state`."""
    for i in range(len(d_state)):
        forget, slope = _sigmoid(z[FORGET, i] + b[FORGET, i])
        dz[FORGET, i] = d_state[i] * (previous[i] - z[UPDATE, i] - b[UPDATE, i]) * slope
        dz[UPDATE, i] = d_state[i] * (ONE - forget)
        d_state[i] *= forget
