"""Quantised operators, against ONNX's reference, ONNX Runtime and NumPy."""

import numpy as np
import pytest
from onnx import TensorProto
from single_node import Node, assert_close, assert_same, sample

import rushlight

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (2, 4, 8, 16)]
FLOATS = ["float8_e4m3fn", "float8_e5m2fnuz", "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"]
BYTES = ["uint8", "int8"]


def scales(*shape, dtype="float32", seed=0):
    return np.asarray((abs(sample(np.float32, *shape, seed=seed)) + 0.1) / 50).astype(dtype)


@pytest.mark.parametrize("real", ["float32", "float16"])
@pytest.mark.parametrize("dtype", INTEGERS + FLOATS)
def test_quantising_by_tensor_axis_and_block(dtype, real):
    x = sample(real, 19, 7, 3).T
    for shape, how in [
        ((), {}),
        ((7,), {}),
        ((19,), {"axis": -1}),
        ((3, 7, 5), {"axis": 2, "block_size": 4}),
        ((1, 7, 19), {"axis": 0, "block_size": 5}),
    ]:
        scale = scales(*shape, dtype=real)
        zero = np.asarray(sample(np.int16, *shape) * (dtype in INTEGERS)).astype(dtype)
        quantize = Node("QuantizeLinear", x, scale, zero, **how)
        codes = quantize.run()
        # The reference loses the sign of a zero for some of the types.
        assert codes.dtype == dtype
        np.testing.assert_array_equal(codes.astype(float), quantize.reference().astype(float))
        dequantize = Node("DequantizeLinear", codes, scale, zero, **how)
        assert_same(dequantize.run(), dequantize.reference())


def test_quantising_rounds_to_even_and_saturates():
    x = np.float32([0.5, 1.5, 2.5, -0.5, -1e7, 1e7, -3e38, np.inf, -np.inf, np.nan] * 2)
    result = Node("QuantizeLinear", x, np.float32(1), np.int8(1)).run()
    assert result.tolist() == [1, 3, 3, 1, -128, 127, -128, 127, -128, -128] * 2


def test_the_division_has_the_precision_that_is_asked_for():
    def quantize(x, scale, **attributes):
        return Node("QuantizeLinear", x, scale, output_dtype=TensorProto.INT16, **attributes).run()

    assert quantize(np.float32(2049), np.float32(1)) == 2049
    assert quantize(np.float32(2049), np.float32(1), precision=TensorProto.FLOAT16) == 2048
    assert quantize(np.float32(2049), np.float16(1)) == 2048
    assert quantize(np.int32(2**29 + 1), np.int32(2**30)) == 1
    assert quantize(np.float32(9), np.array(4, "float8_e8m0fnu")) == 2


@pytest.mark.parametrize(("shape", "how"), [((4,), {}), ((2, 3), {"block_size": 2})])
def test_scales_of_the_wrong_shape_are_refused(shape, how):
    with pytest.raises(rushlight.Error, match="its scale has shape"):
        Node("DequantizeLinear", sample(np.int8, 2, 3), scales(*shape), **how).run()


@pytest.mark.parametrize(
    "x", [sample(np.float32, 5, 99), scales(9), -scales(9), np.float32([0, 0])]
)
def test_dynamic_quantisation(x):
    node = Node("DynamicQuantizeLinear", x, outputs=3)
    for result, expected in zip(node.run(), node.reference(), strict=True):
        assert_same(result, expected)


# By the elements of a block, the bytes that it takes.
BLOCK_FORMATS = {
    32: {
        "q4_0": 18,
        "q4_1": 20,
        "q5_0": 22,
        "q5_1": 24,
        "q8_0": 34,
        "q8_1": 36,
        "iq4_nl": 18,
        "mxfp4": 17,
    },
    64: {"nvfp4": 36, "q2_0": 18},
    128: {"q1_0": 18},
    256: {
        "q2_k": 84,
        "q3_k": 110,
        "q4_k": 144,
        "q5_k": 176,
        "q6_k": 210,
        "q8_k": 292,
        "iq4_xs": 136,
        "tq1_0": 54,
        "tq2_0": 66,
    },
}


@pytest.mark.parametrize(
    ("elements", "name", "size"),
    [(elements, *item) for elements, sizes in BLOCK_FORMATS.items() for item in sizes.items()],
)
def test_packed_blocks_of_any_bytes(elements, name, size):
    blocks = 8192 // elements
    x = sample(np.uint8, blocks * size)
    node = Node("DequantizePacked", x, format=f"gguf:{name}", shape=[blocks, elements])
    assert_same(node.run(), node.reference())


def test_packed_blocks_are_checked():
    x = np.zeros(66, np.uint8)
    with pytest.raises(rushlight.UnsupportedError, match="needs a codebook"):
        Node("DequantizePacked", x, format="gguf:iq2_xxs", shape=[256]).run()
    with pytest.raises(rushlight.Error, match="takes 72 bytes"):
        Node("DequantizePacked", x, format="gguf:q4_0", shape=[4, 32]).run()


@pytest.mark.parametrize(
    ("a_shape", "a_zero", "b_shape", "b_zero"),
    [
        ((5, 3000), (), (3000, 70), ()),
        ((4, 4), (4,), (4, 4), (4,)),
        ((2, 3, 4), (2, 3, 1), (2, 4, 5), (2, 1, 5)),
        ((3, 3, 4), (3,), (4,), ()),
    ],
)
def test_integer_products_are_exact(a_shape, a_zero, b_shape, b_zero):
    def by_row(parameter):
        return parameter[:, None] if parameter.ndim == 1 else parameter

    a, b = sample(np.uint8, *a_shape), sample(np.int8, *b_shape)
    za, zb = sample(np.uint8, *a_zero), sample(np.int8, *b_zero)
    sums = (a.astype(np.int32) - by_row(za)) @ (b.astype(np.int32) - zb)
    assert_same(Node("MatMulInteger", a, b, za, zb).run(), sums)

    sa, sb, sy = scales(*a_zero), scales(*b_zero, seed=1), np.float32(a_shape[-1] / 200)
    factor = (by_row(sa) if b.ndim > 1 else sa) * sb / sy
    expected = np.clip(np.rint(sums.astype(np.float32) * factor) + 3, -128, 127).astype(np.int8)
    assert_same(Node("QLinearMatMul", a, sa, za, b, sb, zb, sy, np.int8(3)).run(), expected)


def test_a_product_of_float8():
    a, b = (np.array(m, "float8_e4m3fn") for m in ([[0.5, 1.5]], [[2, 400], [3, 400]]))
    one, zero = np.float32(1), np.array(0, a.dtype)
    result = Node("QLinearMatMul", a, one, zero, b, one, zero, one, zero).run()
    assert_same(result, np.array([[5.5, 448]], a.dtype))


@pytest.mark.parametrize("rank", [1, 2, 3])
@pytest.mark.parametrize("dtype", BYTES)
def test_integer_convolutions_pad_with_the_zero_point(dtype, rank):
    x, w = sample(dtype, 2, 6, *[5] * rank), sample(dtype, 4, 3, *[3] * rank)
    zx, zw = sample(dtype), sample(dtype, 4)
    how = {"group": 2, "pads": [1] * rank + [2] * rank, "strides": [2] * rank, "opset": 19}
    per_channel = (4, *[1] * rank)
    centred = x.astype(np.float32) - zx, w.astype(np.float32) - zw.reshape(*per_channel, 1)
    sums = Node("Conv", *centred, **how).onnx_runtime()
    assert_same(Node("ConvInteger", x, w, zx, zw, **how).run(), sums.astype(np.int32))

    sx, sw, sy, bias = scales(), scales(4), np.float32(0.5), sample(np.int16, 4).astype(np.int32)
    real = (sums + bias.reshape(per_channel).astype(np.float32)) * (sx * sw / sy).reshape(
        per_channel
    )
    expected = np.clip(np.rint(real) + 9, 0, 255).astype(np.uint8)
    assert_same(
        Node("QLinearConv", x, sx, zx, w, sw, zw, sy, np.uint8(9), bias, **how).run(), expected
    )


def quantized(*shape, seed=0):
    return sample(np.uint8, *shape, seed=seed), scales(seed=seed), np.uint8(120 + seed)


A, B = quantized(2, 5, 3, 4), quantized(2, 5, 3, 4, seed=1)
LEFT, RIGHT = quantized(6, 9), (sample(np.uint8, 9, 6), scales(6), sample(np.uint8, 6))
OUTPUT = np.float32(0.0313), np.uint8(100)


@pytest.mark.parametrize(
    ("op_type", "inputs", "attributes"),
    [
        ("QuantizeLinear", [sample(np.float32, 3, 6), *RIGHT[1:]], {"axis": 1}),
        ("DequantizeLinear", A, {}),
        ("QLinearAdd", [*A, *B, *OUTPUT], {}),
        ("QLinearMul", [*A, *quantized(4), *OUTPUT], {}),
        ("QLinearSigmoid", [*A, *OUTPUT], {}),
        ("QLinearLeakyRelu", [*A, *OUTPUT], {"alpha": 0.3}),
        ("QLinearGlobalAveragePool", [*A, *OUTPUT], {"channels_last": 0}),
        ("QLinearGlobalAveragePool", [*A, *OUTPUT], {"channels_last": 1}),
        ("QLinearConcat", [*OUTPUT, *A, *B], {"axis": -2}),
        ("QGemm", [*LEFT, *RIGHT, np.int32(range(6)) * 99, *OUTPUT], {"alpha": 0.25}),
        ("QGemm", [*quantized(9, 4), RIGHT[0].T.copy(), *RIGHT[1:]], {"transA": 1, "transB": 1}),
        ("DynamicQuantizeMatMul", [sample(np.float32, 2, 4, 9), *RIGHT, scales(6)], {}),
        (
            "MatMulIntegerToFloat",
            [*(p for pair in zip(LEFT, RIGHT, strict=True) for p in pair), scales(6)],
            {},
        ),
    ],
)
def test_operators_of_onnx_runtimes_quantiser(op_type, inputs, attributes):
    node = Node(f"com.microsoft::{op_type}", *inputs, opset=19, **attributes)
    result = node.run()
    (assert_close if result.dtype == np.float32 else assert_same)(result, node.onnx_runtime())


@pytest.mark.parametrize(
    ("bits", "zero"),
    [(2, "packed"), (4, "packed"), (8, "packed"), (4, "real"), (4, None), (8, None)],
)
def test_products_with_weights_of_a_few_bits(bits, zero):
    depth, outputs, block, blocks = 40, 5, 16, 3
    zero_points = {
        "packed": sample(np.uint8, outputs, -(-blocks * bits // 8)),
        "real": 8 + sample(np.float32, outputs, blocks),
    }.get(zero)
    node = Node(
        "com.microsoft::MatMulNBits",
        sample(np.float32, 2, 3, depth),
        sample(np.uint8, outputs, blocks, block * bits // 8),
        scales(outputs, blocks),
        zero_points,
        None,
        scales(outputs),
        constants=range(1, 6),
        opset=19,
        K=depth,
        N=outputs,
        bits=bits,
        block_size=block,
    )
    assert_close(node.run(), node.onnx_runtime())
