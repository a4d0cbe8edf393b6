"""Fourier transforms, windows and mel weights."""

import numpy as np
import pytest
from layer_cases import Case, drawer
from onnx import TensorProto

import rushlight


def as_pairs(spectrum, dtype):
    return np.stack([spectrum.real, spectrum.imag], -1).astype(dtype)


@pytest.mark.parametrize("length", [1, 2, 7, 12, 30, 49, 400, 1009, 100_003])
def test_any_length_in_float64(length):
    x = drawer(length, np.float64)(1, length, 2)
    signal = x[..., 0] + 1j * x[..., 1]
    Case("DFT", [x], inverse=1).expect(as_pairs(np.fft.ifft(signal), np.float64))
    if length < 2000:
        Case("DFT", [x]).expect(as_pairs(np.fft.fft(signal), np.float64))


@pytest.mark.parametrize("axis", [0, -3, 2])
@pytest.mark.parametrize("length", [None, 3, 8, 13])
@pytest.mark.parametrize(
    ("parts", "inverse", "onesided"), [(1, 0, 0), (2, 0, 0), (1, 0, 1), (2, 1, 0), (2, 1, 1)]
)
def test_cut_padded_and_one_sided(axis, length, parts, inverse, onesided):
    x = drawer(0)(4, 5, 6, parts)
    options = {"inverse": inverse, "onesided": onesided}
    case = Case("DFT", [x, length, axis], **options)
    expected = case.reference()
    case.expect(*expected)
    Case("DFT", [x, length], 1, 17, axis=axis, **options).expect(*expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("parts", "onesided"), [((), 1), ((1,), 0), ((2,), 0)])
@pytest.mark.parametrize(("step", "windowed"), [(3, True), (14, False), (10**12, True)])
def test_stft(dtype, parts, onesided, step, windowed):
    draw = drawer(1, dtype)
    x, window = draw(2, 50, *parts), draw(14) if windowed else np.ones(14, dtype)
    signal = x.astype(np.float64).reshape(2, 50, -1) @ np.array([1, 1j])[: x.size // 100]
    frames = np.lib.stride_tricks.sliding_window_view(signal, 14, axis=1)[:, ::step]
    expected = np.fft.fft(frames * window)[..., : 8 if onesided else 14]
    inputs = [x, step, window] if windowed else [x, step, None, 14]
    Case("STFT", inputs, onesided=onesided).expect(as_pairs(expected, dtype))


def test_stft_keeps_a_faint_bin_that_float32_products_would_cancel():
    e = 2.0**-13
    x, window = np.float32([[[1 + e], [1]]]), np.float32([1 + e, 1 + 2 * e])
    (spectrum,) = Case("STFT", [x, 1, window]).run()
    assert spectrum[0, 0, 1].tolist() == [e * e, 0]


@pytest.mark.parametrize("size", [0, 2, 33])
def test_windows_in_float64(size):
    for op, window in [("HannWindow", np.hanning), ("BlackmanWindow", np.blackman)]:
        options = {"output_datatype": TensorProto.DOUBLE}
        Case(op, [np.int32(size)], periodic=0, **options).expect(window(size))
        Case(op, [size], **options).expect(window(size + 1)[:-1])
    Case("HammingWindow", [size], 1, 29, periodic=0).expect(np.hamming(size).astype(np.float32))
    Case("HammingWindow", [size], 1, 17).matches_reference()


@pytest.mark.parametrize(("bands", "length"), [(80, 400), (8, 16), (23, 511)])
def test_mel_weights(bands, length):
    inputs = [bands, length, 16000, np.float32(20), np.float32(7600)]
    Case("MelWeightMatrix", inputs).matches_reference()


@pytest.mark.parametrize(
    ("op", "inputs", "cause"),
    [
        ("DFT", [drawer(0)(2, 4, 3)], r"1 \(real\) or 2 \(complex\)"),
        ("DFT", [drawer(0)(2, 4, 2), None, -1], r"after axis 2"),
        ("DFT", [drawer(0)(2, 4, 2), 0], "length is 0, but must be at least 1"),
        ("STFT", [drawer(0)(1, 9, 1), 0, None, 4], "frame step is 0"),
        ("STFT", [drawer(0)(1, 9, 1), 2, None, 10], "9 samples, but a frame takes 10"),
        ("MelWeightMatrix", [8, 16, 8000, np.float32(0), np.float32(9e4)], "half the sample rate"),
        (
            "MelWeightMatrix",
            [8, 16, 8000, np.float32("nan"), np.float32(1)],
            "half the sample rate",
        ),
    ],
)
def test_sizes_that_make_no_sense_are_named(op, inputs, cause):
    with pytest.raises(rushlight.BadInputError, match=cause):
        Case(op, inputs).run()
