"""Convolution and pooling."""

import pytest
import torch
from oracle.conformance import F32, assert_matches, each_float, exact, on_backends, poison, random
from torch.nn import functional

WINDOW = ["channels", "height", "width", "size", "stride", "padding"]


def window_of(values):
    return dict(zip(WINDOW, values, strict=True))


@each_float
@on_backends(
    "images filters window",
    [
        (1, 1, [1, 1, 1, 1, 1, 0]),
        (2, 5, [3, 7, 6, 3, 1, 1]),
        (3, 4, [2, 8, 11, 3, 2, 0]),
        (2, 9, [8, 5, 4, 1, 2, 0]),
        (1, 3, [2, 4, 5, 2, 3, 2]),
    ],
    large=[(16, 32, [1, 28, 28, 5, 1, 2]), (9, 64, [32, 14, 14, 3, 1, 1]), (5, 19, [17, 13, 9, 4, 2, 1])],
)
def test_convolution_and_its_gradients(backend, images, filters, window, dtype):
    window = window_of(window)
    channels, height, width, size, stride, padding = window.values()
    x, weight = random(dtype, images, channels, height, width), random(dtype, filters, channels, size, size)
    # The libraries may pick Winograd's algorithm or Fourier's, and may pass a result through the type of the inputs.
    close = {"tolerance": 3e-5, "narrowed": dtype}

    for bias, dx in ((random(F32, filters), poison(dtype, *x.shape)), (None, None)):
        operands = {"x": x, "weight": weight, "bias": bias}
        wide = {name: exact(value) for name, value in operands.items() if value is not None}
        y = functional.conv2d(*wide.values(), stride=stride, padding=padding)
        assert_matches(backend("convolve", "y", **window, **operands, y=poison(dtype, *y.shape)), y, **close)

        dy = random(dtype, *y.shape)
        y.backward(dy.double())
        before = {name: random(F32, *value.shape) for name, value in wide.items() if name != "x"}
        gradients = {"dx": dx, "dweight": before["weight"], "dbias": before.get("bias")}
        found = backend("convolve_backward", *gradients, **window, **operands, dy=dy, **gradients)
        for name, gradient in zip(operands, found, strict=True):
            if gradient is not None:
                assert_matches(gradient, wide[name].grad + before.get(name, 0), **close)


@pytest.mark.parametrize("kind", ["max", "average"])
@each_float
@on_backends(
    "images window",
    [
        (1, [1, 1, 1, 1, 1, 0]),
        (2, [3, 7, 9, 2, 2, 0]),
        (2, [2, 7, 6, 3, 2, 1]),
        (1, [3, 5, 6, 3, 1, 1]),
        (3, [1, 8, 9, 2, 3, 1]),
        (2, [5, 7, 7, 7, 7, 0]),
    ],
    large=[(9, [16, 28, 28, 2, 2, 0])],
)
def test_pooling_and_its_gradient_among_equal_and_negative_values(backend, images, window, dtype, kind):
    window = window_of(window)
    channels, height, width, size, stride, padding = window.values()
    x = random(dtype, images, channels, height, width, spread=2, mean=-2).round()
    wide = exact(x)
    y = (functional.max_pool2d if kind == "max" else functional.avg_pool2d)(wide, size, stride, padding)
    dy = random(dtype, *y.shape)
    y.backward(dy.double())

    assert_matches(backend("pool", "y", kind=kind, **window, x=x, y=poison(dtype, *y.shape)), y)
    dx = backend("pool_backward", "dx", kind=kind, **window, x=x, dy=dy, dx=poison(dtype, *x.shape))
    assert_matches(dx, wide.grad)


@on_backends()
def test_a_nan_anywhere_in_a_window_is_its_maximum(backend):
    x = torch.randn(4, 4).fill_diagonal_(torch.nan)
    assert backend("pool", "y", kind="max", **window_of([1, 2, 2, 2, 2, 0]), x=x, y=torch.zeros(4, 1)).isnan().all()
