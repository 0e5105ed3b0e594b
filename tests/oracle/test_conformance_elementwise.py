"""Activations and dropout."""

import functools

import pytest
import torch
from oracle.conformance import F32, assert_matches, dropout, each_float, exact, on_backends, poison, random
from torch.nn import functional

ACTIVATIONS = {
    "none": torch.clone,
    "relu": torch.relu,
    "gelu": functional.gelu,
    "gelu_tanh": functools.partial(functional.gelu, approximate="tanh"),
    "silu": functional.silu,
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
}
each_activation = pytest.mark.parametrize("kind", ACTIVATIONS)


def check_activation(backend, kind, x):
    dy, wide = random(x.dtype, *x.shape), exact(x)
    y = ACTIVATIONS[kind](wide)
    y.backward(dy.double())
    found = backend("activate", "y", kind=kind, x=x, y=poison(x.dtype, *x.shape))
    dx = backend("activate_backward", "dx", kind=kind, x=x, dy=dy, dx=poison(x.dtype, *x.shape))
    assert_matches(found, y, tolerance=5e-7)
    assert_matches(dx, wide.grad, tolerance=2e-6)


@each_activation
@each_float
@on_backends("rows cols", [(1, 7), (5, 207)], large=[(131, 520)])
def test_activation_and_its_gradient(backend, rows, cols, dtype, kind):
    check_activation(backend, kind, random(dtype, rows, cols, spread=2))


@each_activation
@on_backends()
def test_activation_far_from_zero_is_finite_and_keeps_a_nan(backend, kind):
    check_activation(backend, kind, torch.tensor([-6e4, -200, -89, -88, -87, -44.2, -20, -10, -0.0, 0, 1]))
    check_activation(backend, kind, torch.tensor([0, 10, 20, 44.2, 87, 88, 89, 200, 6e4]))
    assert backend("activate", "y", kind=kind, x=poison(F32, 19), y=torch.zeros(19)).isnan().all()


@pytest.mark.parametrize("probability", [0, 0.1])
@each_float
@on_backends("rows cols", [(1, 1), (3, 8), (5, 207)], large=[(131, 521)])
def test_dropout_with_an_addend_and_in_place(backend, rows, cols, dtype, probability):
    x, addend, fresh = random(dtype, rows, cols), random(dtype, rows, cols), poison(dtype, rows, cols)
    mask, factors = dropout(probability, rows, cols)
    for out in (fresh, x):
        assert_matches(backend("drop_and_add", "out", x=x, **mask, out=out), x * factors, tolerance=3e-7)
    for out in (fresh, x, addend):
        found = backend("drop_and_add", "out", x=x, **mask, addend=addend, out=out)
        assert_matches(found, x * factors + addend, tolerance=3e-7)


@on_backends("size", [4096], large=[2**18])
def test_dropout_drops_its_share_and_other_elements_at_each_site_and_seed(backend, size):
    mask, _ = dropout(0.25, 1)
    others = [{}, {"site": 8}, {"first_index": mask["first_index"] + 2**32}]
    others += [{"seed": mask["seed"] ^ torch.tensor(bit).int()} for bit in ([1, 0], [0, 1])]
    ones = torch.ones(size)
    dropped = [backend("drop_and_add", "out", x=ones, **mask | other, out=ones) == 0 for other in others]
    shares = torch.stack(dropped).double() @ torch.stack(dropped).double().T / size
    independent = torch.full_like(shares, 0.25**2).fill_diagonal_(0.25)
    torch.testing.assert_close(shares, independent, rtol=0, atol=2 / size**0.5)
