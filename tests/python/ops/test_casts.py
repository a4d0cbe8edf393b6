"""Casts between every pair of numeric types, against NumPy's and against exact arithmetic."""

import ml_dtypes
import numpy as np
import pytest
from onnx import helper
from single_node import Node, assert_same, sample

import rushlight

FLOAT8 = ["float8_e4m3fn", "float8_e4m3fnuz", "float8_e5m2", "float8_e5m2fnuz"]
NARROW_FLOATS = ["float16", "bfloat16", *FLOAT8, "float6_e2m3fn", "float6_e3m2fn", "float4_e2m1fn"]
INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (2, 4, 8, 16, 32, 64)]


def number_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def cast(x, dtype, **attributes):
    return Node("Cast", x, to=number_of(dtype), **attributes).run()


def every_value(dtype):
    bits = ml_dtypes.finfo(dtype).bits
    return np.arange(2**bits).astype(np.uint16 if bits > 8 else np.uint8).view(dtype)


def as_type(x, dtype):
    with np.errstate(all="ignore"):
        return x.astype(dtype)


def levels_of(dtype):
    values = as_type(every_value(dtype), np.float64)
    return np.unique(values[np.isfinite(values)])


@pytest.mark.parametrize("dtype", [*NARROW_FLOATS, "float8_e8m0fnu"])
def test_every_narrow_float_is_widened_exactly(dtype):
    x = every_value(dtype)
    assert_same(cast(x, np.float32), as_type(x, np.float32))


@pytest.mark.parametrize("dtype", NARROW_FLOATS)
def test_float32_is_rounded_to_even_at_every_boundary(dtype):
    levels = levels_of(dtype)
    beyond = levels[-1] + (levels[-1] - levels[-2]) / 2
    ties = np.float32([*(levels[1:] + levels[:-1]) / 2, beyond, -beyond, 0, -0.0, np.inf, -np.inf])
    x = np.concatenate([ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf)])
    assert_same(cast(x, dtype, saturate=0), as_type(x, dtype))


@pytest.mark.parametrize("dtype", NARROW_FLOATS)
def test_float64_is_rounded_only_once(dtype):
    levels = levels_of(dtype)
    ties = (levels[1:] + levels[:-1]) / 2
    result = cast(np.nextafter(ties, [[-np.inf], [np.inf]]), dtype)
    np.testing.assert_array_equal(result.astype(np.float64), [levels[:-1], levels[1:]])


@pytest.mark.parametrize(("dtype", "power"), [("int32", 30), ("int64", 62), ("uint64", 63)])
def test_large_integers_are_rounded_only_once(dtype, power):
    tie = 2**power + 2 ** (power - 8)
    result = cast(np.array([tie - 1, tie, tie + 1], dtype), "bfloat16").astype(np.float64)
    assert result.tolist() == [2**power, 2**power, 2**power + 2 ** (power - 7)]


@pytest.mark.parametrize("dtype", FLOAT8)
def test_float8_saturates_unless_told_not_to(dtype):
    largest = float(ml_dtypes.finfo(dtype).max)
    x = np.float32([1e9, -1e9, np.inf, -np.inf, np.nan])
    assert_same(cast(x, dtype), np.array([largest, -largest, largest, -largest, np.nan], dtype))


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("up", [1, 2, 2, 2, 2.0**-126]),
        ("down", [1, 1, 1, 1, 2.0**-127]),
        ("nearest", [1, 1, 1, 2, 2.0**-126]),
    ],
)
def test_e8m0_rounds_as_it_is_told(mode, expected):
    x = np.array([1, 1 + 1e-12, 1.5 - 1e-12, 1.5, 1.5 * 2.0**-127])
    assert cast(x, "float8_e8m0fnu", round_mode=mode).astype(np.float64).tolist() == expected


def test_e8m0_out_of_range_saturates_or_is_nan():
    x = np.float32([0, 1e-40, 3e38, np.inf, np.nan])
    assert cast(x, "float8_e8m0fnu").view(np.uint8).tolist() == [0, 0, 254, 254, 255]
    assert cast(x, "float8_e8m0fnu", saturate=0).view(np.uint8).tolist() == [255] * 5


@pytest.mark.parametrize("source", INTEGERS)
def test_integers_keep_their_low_bits(source):
    x = sample(np.int64, 7, 41).astype(source).T
    for target in INTEGERS:
        assert_same(cast(x, target), x.astype(np.int64).astype(target))


@pytest.mark.parametrize("source", ["bool", "int4", "uint8", "float64", "float16", "float8_e5m2"])
def test_small_numbers_survive_a_cast_to_any_type(source):
    x = np.array([0, 1, 1, 0] * 5)
    for target in ["bool", "float32", "float64", *INTEGERS, *NARROW_FLOATS]:
        assert_same(cast(x.astype(source), target), x.astype(target))


def test_floats_that_an_integer_cannot_hold():
    x = np.float32([-np.inf, -200, -1.7, 7.5, 8, 200, np.nan])
    assert cast(x, "int8").tolist() == [-128, -128, -1, 7, 8, 127, 0]
    assert cast(x, "int4").tolist() == [0, 0, -1, 7, 0, 0, 0]


def test_the_first_opset_names_its_type():
    x = sample(np.float32, 3)
    assert_same(Node("Cast", x, to="DOUBLE", opset=1).run(), x.astype(np.float64))


def test_a_bit_cast_keeps_the_bits_and_needs_the_same_width():
    x = sample(np.uint16, 4, 5).T
    assert_same(Node("BitCast", x, to=number_of("bfloat16")).run().view(np.uint16), x)
    with pytest.raises(rushlight.DamagedError, match="another width"):
        Node("BitCast", x, to=number_of("float32")).run()


@pytest.mark.parametrize("word", ["uint8", "uint32"])
@pytest.mark.parametrize(("radix", "group"), [(2, 1), (8, 1), (256, 1), (3, 5), (5, 1), (7, 22)])
def test_codes_are_packed_and_unpacked_along_any_axis(radix, group, word):
    codes = (sample(np.uint16, 3, 47, 2) % radix).astype(np.uint8)
    for axis in (0, 1, -1):
        how = {"radix": radix, "group_size": group, "axis": axis}
        pack = Node("Pack", codes, output_type=number_of(word), **how)
        assert_same(pack.run(), pack.reference())
        assert_same(Node("Unpack", pack.run(), codes.shape[axis], **how).run(), codes)


@pytest.mark.parametrize("count", [-1, 9, 2**62])
def test_unpacking_checks_its_count(count):
    with pytest.raises(rushlight.Error, match="does not match rows of 3 words"):
        Node("Unpack", np.zeros(3, np.uint8), count, bits=3).run()
