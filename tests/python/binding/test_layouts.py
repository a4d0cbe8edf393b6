"""Arrays go in, and come out, in whatever layout the caller has them."""

import array
import tracemalloc

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from numpy.testing import assert_allclose, assert_array_equal
from tiny_models import conv_model, unary_model

import rushlight

DTYPES = [np.dtype(code) for code in "?bBhHiIqQefd"] + [np.dtype(ml_dtypes.bfloat16)]
SHAPES = array_shapes(min_dims=0, max_dims=5, min_side=0, max_side=4)
IMAGE_SHAPES = st.tuples(st.integers(1, 2), st.just(4), st.integers(1, 9), st.integers(1, 9))


class DLPackOnly:
    """Hides all of an array but the protocol."""

    def __init__(self, source, device=(1, 0)):
        self._source, self._device = source, device

    def __dlpack__(self, **options):
        return self._source.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._device


@st.composite
def views(draw, shapes, dtype=np.float32):
    """A view with its axes in any order, each stepping forwards or backwards with any gap."""
    shape = draw(shapes)
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 2, -1, -3])) for _ in shape]
    outer = [shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
    base = np.array(np.random.default_rng(0).integers(0, 100, outer)).astype(dtype)
    return base[(*(slice(None, None, step) for step in steps), ...)].transpose(np.argsort(order))


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_any_strides_of_every_type_go_in(dtype):
    model = rushlight.load(unary_model("Transpose", dtype=dtype))
    assert model.inputs[0].dtype == dtype

    @given(views(SHAPES, dtype))
    def check(x):
        assert_array_equal(model(x), x.T, strict=True)

    check()


@given(st.data(), IMAGE_SHAPES, st.sampled_from([np.asarray, DLPackOnly]))
def test_a_convolution_reads_and_writes_any_strides(data, shape, wrap):
    x, y = data.draw(views(st.just(shape))), data.draw(views(st.just(shape)))
    model = rushlight.load(conv_model(), threads=1)
    expected = y.base.copy()
    offset = y.ctypes.data - y.base.ctypes.data
    np.ndarray(shape, y.dtype, expected, offset, y.strides)[...] = model(x.copy())
    model.run({"x": wrap(x)}, out={"y": wrap(y)})
    assert_allclose(y.base, expected, atol=1e-2, err_msg="in the view, or in its gaps")


VALUES = np.array([-2, -1, 0, 1, 2, 3], np.float32)


def record_field():
    records = np.zeros(6, [("value", "f4"), ("flag", "u1")])
    records["value"] = VALUES
    return records["value"]


ODD_ARRAYS = {
    "read-only": np.frombuffer(VALUES.tobytes(), np.float32),
    "unaligned": np.frombuffer(b"\0" + VALUES.tobytes(), np.float32, offset=1),
    "byte-swapped": VALUES.astype(VALUES.dtype.newbyteorder()),
    "record field": record_field(),
    "broadcast": np.broadcast_to(VALUES, (3, 6)),
    "sliding window": np.lib.stride_tricks.sliding_window_view(VALUES, 3),
    "subclass": VALUES.view(np.recarray),
    "buffer": array.array("f", VALUES),
}


@pytest.mark.parametrize("kind", ODD_ARRAYS)
def test_an_odd_array_reads_like_a_clean_one(kind):
    x = ODD_ARRAYS[kind]
    expected = np.array(x, np.float32).clip(0)
    assert_array_equal(rushlight.load(unary_model("Relu"))(x), expected, strict=True)


@pytest.mark.parametrize("wrap", [np.asarray, DLPackOnly])
def test_a_strided_input_is_not_copied(wrap):
    model, x = rushlight.load(unary_model("Relu")), np.ones((1000, 1000), np.float32).T[::2]
    tracemalloc.start()  # NumPy reports its allocations to it.
    try:
        model(wrap(x))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < x.nbytes / 10


def test_an_array_on_another_device_is_told_to_move():
    on_gpu = DLPackOnly(VALUES, device=(2, 0))
    with pytest.raises(rushlight.BadInputError, match=r"\.cpu\(\)"):
        rushlight.load(unary_model("Relu"))(on_gpu)
