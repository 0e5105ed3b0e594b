"""Memory, conversions between types, and work that is replayed."""

import pytest
import torch
from oracle.conformance import (
    F32,
    FLOATS,
    NAMES,
    assert_matches,
    dropout,
    each_float,
    on_backends,
    poison,
    random,
    same_bits,
)
from torch.nn import functional


@on_backends("size", [1, 255], large=[9 * 2**20 + 3])
def test_memory_starts_as_zeros_comes_back_as_it_went_and_can_be_cleared(backend, size):
    assert not backend.get(backend.allocate(torch.uint8, [size])).any()
    values = torch.randint(1, 256, (size,), dtype=torch.uint8)
    cleared, bystander = backend.put(values), backend.put(values)
    backend.call("zero", x=cleared)
    assert not backend.get(cleared).any()
    assert torch.equal(backend.get(bystander), values)


@each_float
@on_backends("rows", [3], large=[700])
def test_every_byte_becomes_exactly_what_pytorch_divides_it_to(backend, rows, dtype):
    values = torch.arange(rows * 259).to(torch.uint8).reshape(rows, 259)
    assert same_bits(backend("convert", "y", x=values, y=poison(dtype, rows, 259)), (values / 255).to(dtype))


@pytest.mark.parametrize("source", FLOATS, ids=NAMES.get)
@each_float
@on_backends("size", [0, 1020], large=[200_000])
def test_conversion_rounds_as_pytorch_does(backend, size, source, dtype):
    ties = [1 + 2**-11, 1 + 3 * 2**-11, 1 + 2**-8, 1 + 3 * 2**-8, 2**-25, 3 * 2**-25]
    edges = torch.tensor([*ties, -0.0, 65519, 65520, torch.inf, -torch.inf])
    x = torch.cat([edges, torch.randn(size) * 2.0 ** torch.randint(-28, 18, (size,))]).to(source)
    assert same_bits(backend("convert", "y", x=x, y=poison(dtype, len(x))), x.to(dtype))
    assert backend("convert", "y", x=poison(source, 1), y=torch.zeros(1, dtype=dtype)).isnan()


@each_float
@on_backends()
def test_replayed_work_sees_what_memory_holds_each_time(backend, dtype):
    rows, width, heads = 12, 16, 2
    weight = random(dtype, 3 * width, width, spread=0.2)
    x, attended, dropped = (backend.put(poison(dtype, rows, width)) for _ in range(3))
    qkv, sums = backend.put(poison(dtype, rows, 3 * width)), backend.put(poison(F32, width))
    seed, total = backend.put(torch.zeros(2).int()), backend.put(torch.zeros(1).double())
    attention = {"length": rows, "heads": heads, "log_sum_exp": backend.put(poison(F32, heads, rows))}
    calls = [
        ("multiply", {"a": x, "b": backend.put(weight), "transpose_b": True, "out": qkv}),
        ("attend", {"qkv": qkv, **attention, "out": attended}),
        ("drop_and_add", {"x": attended, **dropout(0.5, 1)[0], "seed": seed, "out": dropped}),
        ("zero", {"x": sums}),
        ("sum_rows", {"x": dropped, "sums": sums}),
        ("sum_squares", {"values": sums, "total": total}),
    ]
    squares = 0
    for _ in range(4):
        values, (mask, factors) = random(dtype, rows, width), dropout(0.5, rows, width)
        backend.upload(x, values)
        backend.upload(seed, mask["seed"])
        backend.replay([x.id], calls)

        parts = (values.double() @ weight.double().T).view(rows, 3, heads, -1).permute(1, 2, 0, 3)
        expected = functional.scaled_dot_product_attention(*parts).transpose(0, 1).flatten(1) * factors
        assert_matches(backend.get(dropped), expected, narrowed=dtype, roundings=4)
        assert_matches(backend.get(sums), backend.get(dropped).double().sum(0))
        squares += backend.get(sums).double().square().sum()
        assert_matches(backend.get(total), squares)


@on_backends()
def test_each_key_replays_its_own_work_exactly_once(backend):
    one, count = backend.put(torch.ones(5)), backend.put(torch.zeros(5))
    add = ("drop_and_add", {"x": one, "addend": count, "out": count})
    add_ten = ("drop_and_add", {"x": count, "addend": backend.put(torch.full([5], 10.0)), "out": count})
    for _ in range(4):
        backend.replay([one.id, 1], [add])
        backend.replay([one.id, 2], [add_ten, add])
        backend.call(add[0], **add[1])
        backend.replay([one.id], [add] * 3)
    assert backend.get(count).tolist() == [4 * 16] * 5
