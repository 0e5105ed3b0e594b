"""Losses, their gradients and the predictions."""

import pytest
import torch
from oracle.conformance import F32, assert_matches, each_float, exact, on_backends, poison, random
from torch.nn import functional

IGNORED = -1


def scalar(backend, value):
    """Single values need not be aligned."""
    operand = backend.allocate(F32, [1], before=1)
    backend.upload(operand, torch.tensor([value], dtype=F32))
    return operand


@pytest.mark.parametrize(("kind", "spread"), [("cross_entropy", 2), ("cross_entropy", 1000), ("sum", 1)])
@each_float
@on_backends(
    "rows classes cols",
    [(1, 1, 1), (7, 2, 2), (37, 10, 10), (9, 32, 32), (6, 33, 40), (4, 259, 259), (3, 2053, 2112), (3, 16401, 16408)],
    large=[(1100, 65, 65), (4, 50257, 50304), (3, 30522, 30522)],
)
def test_loss_and_its_gradient(backend, rows, classes, cols, dtype, kind, spread):
    logits = random(dtype, rows, cols, spread=spread, mean=0.5)
    logits[:, classes::2], logits[:, classes + 1 :: 2] = 3e4, torch.nan
    wide = exact(logits[:, :classes])
    best = wide.argmax(1)
    labels = torch.where(torch.arange(rows) % 2 == 0, torch.randint(classes, (rows,)), best)
    labels[2::5] = IGNORED
    counted = labels != IGNORED
    if kind == "sum":
        loss = wide[counted].sum()
    else:
        loss = functional.cross_entropy(wide, labels, ignore_index=IGNORED, reduction="sum")
    (loss * 1024 / 3).backward()

    before = torch.tensor([1.5, 2, 3], dtype=torch.float64)
    operands = {"kind": kind, "logits": logits, "classes": classes, "labels": labels.int(), "totals": before}
    scales = {"loss_scale": scalar(backend, 1024), "divisor": scalar(backend, 3)}
    unset = torch.full([rows], -7).int()
    for gradient, predictions in ((None, unset), (poison(dtype, rows, cols), None), (logits, unset)):
        outputs = {"gradient": gradient, "predictions": predictions}
        found = backend("loss", "totals", *outputs, **operands, **outputs, **({} if gradient is None else scales))
        assert_matches(found[0][:1], before[0] + loss)
        assert (found[0] - before)[1:].tolist() == [(best == labels).sum(), counted.sum()]
        if gradient is not None:
            assert_matches(found[1], functional.pad(wide.grad, (0, cols - classes)), tolerance=2e-6)
            assert not found[1][:, classes:].any() and not found[1][~counted].any()
        if predictions is not None:
            assert torch.equal(found[2][counted], best[counted].int())


@on_backends("classes", [70, 2100])
def test_among_equal_logits_the_first_is_the_prediction(backend, classes):
    equal = torch.tensor([35, 40, 65, classes - 3])
    logits = torch.full([4, classes], -2.0).index_fill(1, equal, -1)
    outputs = {"totals": torch.zeros(3).double(), "predictions": torch.zeros(4).int()}
    totals, predictions = backend("loss", *outputs, logits=logits, classes=classes, labels=equal.int(), **outputs)
    assert predictions.tolist() == [35] * 4
    assert totals[1] == 1


@on_backends("value", [torch.nan, torch.inf])
def test_a_logit_that_is_not_finite_shows_in_the_loss(backend, value):
    logits = torch.randn(1, 40).index_fill(1, torch.tensor([21]), value)
    totals = backend(
        "loss", "totals", logits=logits, classes=40, labels=torch.zeros(1).int(), totals=torch.zeros(3).double()
    )
    assert not totals[0].isfinite()


@on_backends()
def test_a_batch_without_labels_counts_for_nothing(backend):
    operands = {"logits": poison(F32, 3, 5), "classes": 5, "labels": torch.full([3], IGNORED).int()}
    outputs = {"totals": torch.zeros(3).double(), "gradient": poison(F32, 3, 5)}
    totals, gradient = backend("loss", *outputs, **operands, **outputs, loss_scale=torch.ones(1), divisor=torch.ones(1))
    assert not totals.any() and not gradient.any()
