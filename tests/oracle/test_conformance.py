"""Holds each operation of each backend to what PyTorch computes in double precision."""

import random
import subprocess

import pytest
import torch
from oracle import tensor_files
from oracle.workers import BUILD
from torch.nn import functional

# Rows, inputs, outputs: the demo's layers, the edges of vectors, warps and blocks, then a seeded spread.
SHAPES = [(128, 784, 512), (128, 512, 10), (1, 1, 1), (1, 33, 7), (65, 1, 9), (257, 31, 1), (1000, 64, 129)]
SHAPES += [tuple(random.Random(seed).choices(range(1, 200), k=3)) for seed in range(5)]
IGNORED = -1


@pytest.fixture(scope="module")
def backend(device, tmp_path_factory):
    """backend(operation, settings, **operands) returns the operands as the operation left them."""
    path = tmp_path_factory.mktemp("operands") / "case.safetensors"
    command = [BUILD / "tests/conformance_driver", device]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as driver:
        driver.stdout.readline()

        def run(operation, settings, **operands):
            metadata = {name: str(value) for name, value in settings.items()} | {"operation": operation}
            tensor_files.save(path, operands, metadata)
            print(path, file=driver.stdin, flush=True)
            assert driver.stdout.readline() == "done\n"
            return tensor_files.load(path)

        yield run


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def poison(*shape):
    """An output that shows any element which is read, or not written."""
    return torch.full(shape, torch.nan)


def assert_matches(found, expected, tolerance=5e-6):
    """The tolerance is that of single precision; TF32 or bf16 inside a product would miss it by far."""
    torch.testing.assert_close(found.double(), expected, rtol=0, atol=tolerance * max(1, expected.abs().max().item()))


@pytest.mark.parametrize("size", [1, 255, 9 * 2**20 + 3])
def test_memory_comes_back_as_it_went_and_zero_clears_it(backend, size):
    kept = torch.randint(256, (size,), dtype=torch.uint8)
    after = backend("zero", {}, x=kept, bystander=kept)
    assert torch.equal(after["bystander"], kept)
    assert not after["x"].any()


def test_every_byte_becomes_exactly_what_pytorch_divides_it_to(backend):
    values = torch.arange(3 * 259).to(torch.uint8).reshape(3, 259)
    assert torch.equal(backend("bytes_to_unit", {}, x=values, y=poison(3, 259))["y"], values / 255)


@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize(("rows", "inputs", "outputs"), SHAPES)
def test_linear_and_its_gradients(backend, rows, inputs, outputs, relu):
    values = {"x": torch.randn(rows, inputs), "weight": torch.randn(outputs, inputs), "bias": torch.randn(outputs)}
    exact = {name: value.double().requires_grad_() for name, value in values.items()}
    y = functional.linear(*exact.values())
    y = y.relu() if relu else y
    dy = torch.randn(rows, outputs)
    y.backward(dy.double())

    assert_matches(backend("linear", {"relu": relu}, **values, y=poison(rows, outputs))["y"], y.detach())

    for wanted in (["x", "weight", "bias"], ["weight", "bias"]):
        gradients = {f"d{name}": poison(*values[name].shape) for name in wanted}
        after = backend("linear_backward", {"relu": relu}, **values, y=y.float(), dy=dy, **gradients)
        for name in wanted:
            assert_matches(after[f"d{name}"], exact[name].grad)
        assert all(torch.equal(after[name], value) for name, value in values.items())


@pytest.mark.parametrize("spread", [1, 1000])
@pytest.mark.parametrize(("rows", "classes"), [(128, 10), (1, 1), (7, 2), (9, 32), (300, 33), (17, 5000)])
def test_cross_entropy_and_its_gradient(backend, rows, classes, spread):
    logits = torch.randn(rows, classes) * spread
    labels = torch.where(torch.rand(rows) < 0.5, logits.argmax(1), torch.randint(classes, (rows,)))
    labels[1::5] = IGNORED
    exact = logits.double().requires_grad_()
    loss = functional.cross_entropy(exact, labels, ignore_index=IGNORED, reduction="sum")
    (loss * 0.25).backward()
    before = torch.tensor([1.5, 2, 3], dtype=torch.float64)
    operands = {"logits": logits, "labels": labels.int(), "totals": before}

    training = backend("cross_entropy", {"scale": 0.25}, **operands, gradient=poison(rows, classes))
    assert_matches(training["gradient"], exact.grad, tolerance=1e-6)
    for after in (training, backend("cross_entropy", {"scale": 0}, **operands)):
        added = after["totals"] - before
        assert_matches(added[0], loss.detach())
        assert added[1:].tolist() == [(logits.argmax(1) == labels).sum(), (labels != IGNORED).sum()]


@pytest.mark.parametrize(("label", "correct"), [(35, 1), (40, 0), (65, 0), (67, 0)])
def test_among_equal_logits_the_first_is_the_prediction(backend, label, correct):
    logits = torch.zeros(1, 70).index_fill(1, torch.tensor([35, 40, 65, 67]), 1)
    operands = {"logits": logits, "labels": torch.tensor([label]).int(), "totals": torch.zeros(3).double()}
    assert backend("cross_entropy", {"scale": 0}, **operands)["totals"][1] == correct


@pytest.mark.parametrize("size", [1, 1000, 3 * 2**16 + 5])
@pytest.mark.parametrize(
    ("momentum", "weight_decay", "nesterov"), [(0, 0, False), (0.9, 0, False), (0, 0.1, False), (0.8, 0.1, True)]
)
def test_sgd_over_three_steps(backend, size, momentum, weight_decay, nesterov):
    settings = {"lr": 0.05, "momentum": momentum, "weight_decay": weight_decay, "nesterov": nesterov}
    state = {"weights": torch.randn(size), "velocities": torch.zeros(size)}
    exact = state["weights"].double()
    optimizer = torch.optim.SGD([exact], **settings)
    for _ in range(3):
        state["gradients"] = torch.randn(size)
        exact.grad = state["gradients"].double()
        optimizer.step()
        state = backend("sgd", settings, **state)
        assert_matches(state["weights"], exact, tolerance=1e-6)
