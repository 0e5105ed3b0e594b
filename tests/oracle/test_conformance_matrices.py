"""Dense and sparse products, sums of rows, and tables."""

import pytest
import torch
from oracle.conformance import F32, assert_matches, each_float, exact, on_backends, poison, random
from torch.nn import functional

# Rows, depth and columns of a product: the edges of vectors, warps and tiles, and the layers of real models.
SMALL = [(1, 1, 1), (1, 33, 7), (65, 1, 9), (35, 31, 1), (16, 24, 40)]
LARGE = [(128, 784, 512), (128, 512, 10), (257, 63, 129), (263, 531, 45), (7, 259, 1061)]


@pytest.mark.parametrize("transposed", ["", "a", "b", "ab"])
@each_float
@on_backends("rows depth cols", SMALL, LARGE[1:])
def test_product_in_either_type_and_added_in_place(backend, rows, depth, cols, dtype, transposed):
    a, b = random(dtype, rows, depth), random(dtype, depth, cols)
    product = a.double() @ b.double()
    operands = {"transpose_a": "a" in transposed, "transpose_b": "b" in transposed}
    operands |= {"a": a.T if "a" in transposed else a, "b": b.T if "b" in transposed else b}
    for result in dict.fromkeys([dtype, F32]):
        assert_matches(backend("multiply", "out", **operands, out=poison(result, rows, cols)), product)
        out = random(result, rows, cols)
        assert_matches(backend("multiply", "out", **operands, addend=out, out=out), product + out, narrowed=result)


@pytest.mark.parametrize("extras", ["bias", "relu", "addend", "bias+relu", "bias+addend", "bias+addend+relu"])
@each_float
@on_backends("rows depth cols", SMALL[1:], LARGE[:2])
def test_product_with_bias_addend_and_relu(backend, rows, depth, cols, dtype, extras):
    a, b = random(dtype, rows, depth), random(dtype, cols, depth, spread=depth**-0.5)
    terms = {"bias": random(dtype, cols), "addend": random(dtype, rows, cols)}
    terms = {name: term for name, term in terms.items() if name in extras}
    expected = sum(terms.values(), a.double() @ b.double().T)
    out = poison(dtype, rows, cols)
    found = backend("multiply", "out", a=a, b=b, transpose_b=True, **terms, relu="relu" in extras, out=out)
    assert_matches(found, expected.relu() if "relu" in extras else expected, narrowed=dtype)


@each_float
@on_backends()
def test_product_of_single_precision_takes_a_separate_addend_and_relu(backend, dtype):
    a, b, addend = random(dtype, 9, 16), random(dtype, 16, 24), random(F32, 9, 24)
    found = backend("multiply", "out", a=a, b=b, addend=addend, relu=True, out=poison(F32, 9, 24))
    assert_matches(found, (a.double() @ b.double() + addend).relu())


@each_float
@on_backends("nodes cols", [(2, 1), (37, 7), (20, 70)], large=[(700, 130)])
def test_sparse_product_with_empty_and_full_rows(backend, nodes, cols, dtype):
    matrix = torch.randn(nodes, nodes) * (torch.rand(nodes, nodes) < 0.1)
    matrix[0], matrix[-1] = torch.randn(nodes), 0
    present = matrix != 0
    sparse = {
        "row_starts": functional.pad(present.sum(1).cumsum(0), (1, 0)).int(),
        "columns": present.nonzero()[:, 1].int(),
        "values": matrix[present],
    }
    x = random(dtype, nodes, cols)
    for bias in (None, random(F32, cols)):
        found = backend("multiply_sparse", "out", **sparse, x=x, bias=bias, out=poison(dtype, nodes, cols))
        assert_matches(found, matrix.double() @ x.double() + (0 if bias is None else bias))


@each_float
@on_backends(
    "rows cols", [(1, 1), (3, 33), (257, 7), (33, 136), (600, 72)], large=[(4099, 10), (300, 771), (128, 2304)]
)
def test_rows_are_added_to_the_sums(backend, rows, cols, dtype):
    x, sums = random(dtype, rows, cols), random(F32, cols)
    assert_matches(backend("sum_rows", "sums", x=x, sums=sums), x.double().sum(0) + sums)


@each_float
@on_backends(
    "entries cols count repeats",
    [(1, 1, 1, 1), (5, 33, 40, 1), (50, 8, 7, 3), (2, 136, 35, 2)],
    large=[(1000, 256, 128, 5), (3, 131, 2100, 1)],
)
def test_lookup_and_its_gradient_with_repeated_indices(backend, entries, cols, count, repeats, dtype):
    indices, rows = torch.randint(entries, (count,)).int(), count * repeats
    for table in (random(dtype, entries, cols), random(F32, entries, cols)):
        wide = exact(table)
        y = functional.embedding(indices.repeat(repeats), wide)
        for addend in (None, random(dtype, rows, cols)):
            out = backend("look_up", "out", table=table, indices=indices, addend=addend, out=poison(dtype, rows, cols))
            assert_matches(out, y if addend is None else y + addend, tolerance=1e-7)

    dy, before = random(dtype, rows, cols), random(F32, entries, cols)
    y.backward(dy.double())
    assert_matches(backend("look_up_backward", "dtable", indices=indices, dy=dy, dtable=before), wide.grad + before)
