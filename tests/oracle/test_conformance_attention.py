"""Attention, with every mask."""

import pytest
import torch
from oracle.conformance import F32, assert_matches, dropout, each_float, exact, on_backends, poison, random


def check_attention(backend, qkv, length, heads, causal=False, lengths=None, probability=0, tolerance=1e-5):
    dtype, batch, width = qkv.dtype, len(qkv) // length, qkv.shape[1] // 3
    mask, factors = dropout(probability, batch, heads, length, length)
    wide = exact(qkv)
    queries, keys, values = wide.view(batch, length, 3, heads, -1).permute(2, 0, 3, 1, 4)
    scores = queries @ keys.mT * (width / heads) ** -0.5
    position = torch.arange(length)
    if causal:
        scores = scores.masked_fill(position > position[:, None], -torch.inf)
    if lengths is not None:
        scores = scores.masked_fill(position >= lengths.view(-1, 1, 1, 1), -torch.inf)
    out = (scores.softmax(-1) * factors @ values).transpose(1, 2).reshape(-1, width)
    log_sum_exp = scores.logsumexp(-1).flatten(0, 1)
    dout = random(dtype, *out.shape)
    out.backward(dout.double())

    # Tensor cores take the probabilities and the scores' gradients in the narrow type.
    close = {"tolerance": tolerance, "narrowed": dtype}
    operands = {"qkv": qkv, "length": length, "heads": heads, "causal": causal, "lengths": lengths, **mask}
    outputs = {"out": poison(dtype, *out.shape), "log_sum_exp": poison(F32, *log_sum_exp.shape)}
    found = backend("attend", *outputs, **operands, **outputs)
    assert_matches(found[0], out, **close)
    assert_matches(found[1], log_sum_exp)

    outputs = {"out": out.to(dtype), "log_sum_exp": log_sum_exp.float()}
    dqkv = backend("attend_backward", "dqkv", **operands, **outputs, dout=dout, dqkv=poison(dtype, *qkv.shape))
    # One by one, or the large gradients of a sequence with few keys would hide errors in the others.
    for sequence, expected in zip(dqkv.split(length), wide.grad.split(length), strict=True):
        assert_matches(sequence, expected, **close, roundings=3)


@pytest.mark.parametrize("masks", ["none", "causal", "lengths+dropout", "causal+lengths+dropout"])
@each_float
@on_backends(
    "batch length heads size",
    [
        (1, 1, 1, 8),
        (3, 7, 2, 5),
        (2, 17, 2, 24),
        (1, 65, 1, 32),
        (1, 33, 1, 64),
        (1, 18, 1, 128),
        (1, 130, 1, 8),
        (3, 200, 2, 64),
    ],
    large=[(3, 64, 2, 8), (2, 63, 3, 24), (2, 129, 2, 32), (3, 128, 4, 64), (1, 257, 2, 64), (2, 131, 1, 128)],
)
def test_attention_and_its_gradient(backend, batch, length, heads, size, dtype, masks):
    lengths = torch.tensor([length // 2 + 1, length, 1][:batch]).int() if "lengths" in masks else None
    qkv = random(dtype, batch * length, 3 * heads * size)
    check_attention(backend, qkv, length, heads, "causal" in masks, lengths, 0.2 if "dropout" in masks else 0)


@on_backends("causal", [False, True])
def test_scores_beyond_the_range_of_the_exponential_do_not_overflow(backend, causal):
    qkv = random(F32, 70, 3, 16) * torch.tensor([8, 8, 1]).view(3, 1)
    check_attention(backend, qkv.flatten(1), 70, 1, causal, tolerance=1e-4)
