"""Layer and batch normalization."""

import torch
from oracle.conformance import F32, assert_matches, each_float, exact, on_backends, poison, random
from torch.nn import functional

EPS = 1e-3  # large enough to show


def new_operands(x, channels):
    return {"x": x, "weight": random(F32, channels), "bias": random(F32, channels)}


def statistics_of(x, dimensions):
    variance, mean = torch.var_mean(x.double(), dimensions, correction=0)
    return torch.stack([mean, (variance + EPS).rsqrt()], 1)


def check_statistics(found, expected):
    assert_matches(found[:, 0], expected[:, 0])
    assert_matches(found[:, 1], expected[:, 1])


def check_backward(backend, operation, operands, wide, y, **settings):
    x = operands["x"]
    dy = random(x.dtype, *x.shape)
    y.backward(dy.double())
    for addend in (None, random(x.dtype, *x.shape)):
        before = {f"d{name}": torch.randn_like(operands[name]) for name in ("weight", "bias")}
        gradients = {"dy": dy, "addend": addend, "dx": poison(x.dtype, *x.shape), **before}
        dx, dweight, dbias = backend(operation, "dx", "dweight", "dbias", **operands, **gradients, **settings)
        assert_matches(dx, wide["x"].grad + (0 if addend is None else addend))
        assert_matches(dweight, wide["weight"].grad + before["dweight"])
        assert_matches(dbias, wide["bias"].grad + before["dbias"])


@each_float
@on_backends(
    "rows cols",
    [(1, 5), (3, 31), (9, 32), (35, 33), (5, 264), (2, 1031), (600, 72)],
    large=[(1031, 64), (130, 768), (33, 1600), (5, 8200), (3, 20001)],
)
def test_layer_norm_and_its_gradients(backend, rows, cols, dtype):
    operands = new_operands(random(dtype, rows, cols, spread=2, mean=1), cols)
    wide = {name: exact(value) for name, value in operands.items()}
    y = functional.layer_norm(wide["x"], [cols], wide["weight"], wide["bias"], EPS)
    statistics = statistics_of(operands["x"], 1)

    outputs = {"y": poison(dtype, rows, cols), "statistics": poison(F32, rows, 2)}
    found = backend("layer_norm", *outputs, **operands, eps=EPS, **outputs)
    assert_matches(found[0], y)
    check_statistics(found[1], statistics)
    check_backward(backend, "layer_norm_backward", operands, wide, y, eps=EPS, statistics=statistics.float())


@each_float
@on_backends(
    "rows channels pixels",
    [(3, 1, 1), (5, 4, 1), (37, 33, 1), (1, 3, 35), (6, 5, 49), (5, 3, 16)],
    large=[(300, 515, 1), (32, 17, 196)],
)
def test_batch_norm_and_its_gradients(backend, rows, channels, pixels, dtype):
    operands = new_operands(random(dtype, rows, channels, pixels, spread=2, mean=1), channels)
    wide = {name: exact(value) for name, value in operands.items()}
    running = {"running_mean": torch.randn(channels), "running_variance": torch.rand(channels) + 0.5}
    mean, variance = (value.double() for value in running.values())
    statistics = statistics_of(operands["x"], (0, 2))
    outputs = {"y": poison(dtype, rows, channels, pixels), "statistics": poison(F32, channels, 2)}
    arguments = {**operands, **running, **outputs, "eps": EPS}

    def reference(training):
        return functional.batch_norm(wide["x"], mean, variance, wide["weight"], wide["bias"], training, 0.1, EPS)

    assert_matches(backend("batch_norm", "y", **arguments, training=False, momentum=0.1), reference(False))

    y = reference(True)
    assert_matches(backend("batch_norm", *outputs, **arguments, training=True, momentum=0)[0], y)
    found = backend("batch_norm", *outputs, *running, **arguments, training=True, momentum=0.1)
    assert_matches(found[0], y)
    check_statistics(found[1], statistics)
    assert_matches(found[2], mean)
    assert_matches(found[3], variance)

    settings = {**running, "eps": EPS, "training": True, "momentum": 0.1, "statistics": statistics.float()}
    check_backward(backend, "batch_norm_backward", operands, wide, y, **settings)


@on_backends()
def test_a_single_value_is_normalized_to_the_bias(backend):
    operands = new_operands(random(F32, 3, 1), 1)
    outputs = {"y": poison(F32, 3, 1), "statistics": poison(F32, 3, 2)}
    assert_matches(backend("layer_norm", *outputs, **operands, eps=EPS, **outputs)[0], operands["bias"].expand(3))

    operands = new_operands(random(F32, 1, 3), 3)
    outputs |= {"y": poison(F32, 1, 3), "running_mean": torch.zeros(3), "running_variance": torch.ones(3)}
    y, _, mean, variance = backend("batch_norm", *outputs, **operands, eps=EPS, training=True, momentum=0.25, **outputs)
    assert_matches(y, operands["bias"])
    assert_matches(mean, operands["x"] / 4)
    assert_matches(variance, torch.full([3], 0.75))


@on_backends()
def test_a_large_mean_does_not_swamp_the_variance(backend):
    x = random(F32, 40, 40, mean=1000)
    running = {"running_mean": torch.zeros(40), "running_variance": torch.ones(40), "training": True}
    for operation, dimension, settings in (("layer_norm", 1, {}), ("batch_norm", 0, running)):
        outputs = {"y": poison(F32, 40, 40), "statistics": poison(F32, 40, 2)}
        _, found = backend(operation, *outputs, **new_operands(x, 40), eps=EPS, **settings, **outputs)
        assert_matches(found[:, 1], statistics_of(x, dimension)[:, 1], tolerance=1e-4)
