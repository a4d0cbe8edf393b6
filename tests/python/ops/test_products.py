"""Products and convolutions in float64 and integers, and the forms of Gemm."""

import numpy as np
import pytest
from single_node import Node, assert_close, assert_same, sample


@pytest.mark.parametrize("dtype", ["float64", "int32", "uint32", "int64", "uint64"])
def test_matrix_products_keep_their_types_precision(dtype):
    check = assert_close if dtype == "float64" else assert_same
    for left, right in [
        ((9, 33), (33, 150)),
        ((2, 1, 3, 5), (4, 5, 2)),
        ((5,), (2, 5, 3)),
        ((2, 3, 5), (5,)),
        ((5,), (5,)),
        ((3, 0), (0, 4)),
        ((0, 3), (3, 4)),
    ]:
        a, b = sample(dtype, *left), sample(dtype, *right, seed=1)
        check(Node("MatMul", a, b).run(), a @ b)
        check(Node("MatMul", np.asfortranarray(a), np.asfortranarray(b)).run(), a @ b)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("shape", [(4,), (4, 4), (2, 3, 4, 4)])
def test_gemm_takes_a_first_factor_of_any_rank(shape, dtype):
    inputs = sample(dtype, *shape), sample(dtype, 5, 4), sample(dtype, 5)
    node = Node("Gemm", *inputs, alpha=0.5, beta=2.0, transA=1, transB=1, constants=[1, 2])
    assert_close(node.run(), node.reference())


def test_gemm_scales_integers():
    a, b, c = np.int64([[2**60 + 1]]), np.int64([[1]]), np.int64([3])
    assert Node("Gemm", a, b, c, alpha=2.0, beta=-1.0).run() == 2**61 - 1
    assert Node("Gemm", np.uint32([[7]]), np.uint32([[1]]), np.uint32(2), beta=-1.0).run() == 5
    assert Node("Gemm", np.int64([[7]]), b, c, alpha=0.5, beta=0.5).run() == 5


@pytest.mark.parametrize("seed", range(24))
def test_float64_convolutions_of_any_rank(seed):
    random = np.random.default_rng(seed)
    rank, groups, transposed = 1 + seed % 3, int(random.integers(1, 4)), seed % 2 == 1
    inputs, outputs = random.choice([1, 2, 11], 2)
    channels = (groups * inputs, outputs) if transposed else (groups * outputs, inputs)
    shapes = [
        (2, groups * inputs, *random.integers(5, 8, rank)),
        (*channels, *random.integers(1, 4, rank)),
        (groups * outputs,),
    ]
    # Small whole numbers make float32 exact, and a factor beyond its digits then tests float64.
    x, w, bias = (random.integers(-9, 9, shape).astype(np.float32) for shape in shapes)
    factor = np.float64(2**30 + 1)
    op_type = "ConvTranspose" if transposed else "Conv"
    window = {
        "group": groups,
        "strides": random.integers(1, 4, rank),
        "dilations": random.integers(1, 3, rank),
        "pads": random.integers(0, 2, 2 * rank),
    }
    expected = Node(op_type, x, w, bias, opset=19, **window).onnx_runtime() * factor
    result = Node(op_type, x * factor, w.astype(np.float64), bias * factor, **window).run()
    np.testing.assert_array_equal(result, expected, strict=True)
