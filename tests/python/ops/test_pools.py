"""Pools of every type, their indices, and what undoes them. See also test_pitfall_kinds.py."""

import numpy as np
import pytest
from sweeps import Case, pick, seeds, sizes, values

import rushlight


def random_window(rng, rank):
    kernel = sizes(rng, rank, 2, 3)
    return {
        "kernel_shape": kernel,
        "strides": sizes(rng, rank, 1, 3),
        "pads": sizes(rng, 2 * rank, 0, 1),
    }


def random_image(rng, dtypes):
    rank = int(rng.integers(1, 4))
    return values(rng, [2, 3, *sizes(rng, rank, 5, 8)], pick(rng, dtypes)), rank


@pytest.mark.parametrize("outputs", [1, 2])
def test_max_pools_and_their_indices(outputs):
    for rng in seeds(30):
        x, rank = random_image(rng, [np.float32, np.float64, np.float16, np.int8, np.uint8])
        x = (x.round() + 1).astype(x.dtype)  # with ties, and above the least uint8
        Case(
            "MaxPool",
            x,
            outputs=outputs,
            dilations=sizes(rng, rank, 1, 2),
            ceil_mode=int(rng.integers(2)),
            storage_order=int(rng.integers(2)),
            **random_window(rng, rank),
        ).matches_onnx_runtime()


def test_the_index_of_a_nan_or_of_the_least_value_is_found():
    x = np.float32([[[1, np.nan, np.nan, -np.inf, -np.inf, -np.inf]]])
    node = Case("MaxPool", x, kernel_shape=[3], strides=[3], outputs=2)
    node.gives(np.float32([[[np.nan, -np.inf]]]), [[[1, 3]]])


def test_unpooling_puts_each_maximum_back():
    for rng in seeds(15):
        x, rank = random_image(rng, [np.float32, np.float64, np.float16])
        window = random_window(rng, rank)
        pooled, indices = Case("MaxPool", x, outputs=2, **window).results()
        expected = np.zeros_like(x)
        expected.flat[indices] = x.flat[indices]
        Case("MaxUnpool", pooled, indices, list(x.shape), **window).gives(expected)
        Case("MaxUnpool", pooled, indices // 64, **window).matches_reference()
    with pytest.raises(rushlight.BadInputError, match="index -1 is outside"):
        Case("MaxUnpool", np.float32([[[1]]]), np.array([[[-1]]]), kernel_shape=[2]).results()


@pytest.mark.parametrize("p", [1, 2, 3])
def test_lp_pools(p):
    for rng in seeds(8):
        x, rank = random_image(rng, [np.float32])
        window = random_window(rng, rank)
        node = Case("LpPool", x, p=p, ceil_mode=int(rng.integers(2)), **window)
        node.matches_onnx_runtime(1e-5)
        exact = x.astype(np.float64)
        norms = np.linalg.norm(exact.reshape(2, 3, -1), p, 2).reshape(2, 3, *[1] * rank)
        Case("GlobalLpPool", exact, p=p).gives(norms, tolerance=1e-12)
        Case("LpPool", exact, p=float(p), kernel_shape=x.shape[2:], opset=1).gives(
            norms, tolerance=1e-12
        )


def test_local_response_normalisation():
    for rng in seeds(20):
        dtype, tolerance = pick(rng, [(np.float32, 1e-5), (np.float64, 1e-12)])
        x = values(rng, [2, *sizes(rng, rng.integers(1, 5), 1, 7)], dtype)
        size, beta = int(rng.integers(1, 9)), pick(rng, [0.75, 0.5])
        near = [x[:, max(c - (size - 1) // 2, 0) : c + size // 2 + 1] for c in range(x.shape[1])]
        squares = np.stack([(part**2).sum(1) for part in near], 1)
        node = Case("LRN", x, size=size, alpha=0.5, beta=beta, bias=2.0)
        node.gives(x / (2 + 0.5 / size * squares) ** beta, tolerance=tolerance)


def test_col2im():
    for rng in seeds(20):
        rank = int(rng.integers(1, 4))
        image, block = np.array(sizes(rng, rank, 3, 5)), np.array(sizes(rng, rank, 1, 2))
        strides, dilations = sizes(rng, rank, 1, 2), sizes(rng, rank, 1, 2)
        pads = sizes(rng, 2 * rank, 0, 2)
        windows = (image + pads[:rank] + pads[rank:] - (block - 1) * dilations - 1) // strides + 1
        columns = values(rng, [2, 2 * block.prod(), windows.prod()], np.int8)
        options = {"strides": strides, "dilations": dilations, "pads": pads}
        sums = Case("Col2Im", columns.astype("f"), image, block, **options).reference()
        dtype = pick(rng, [np.float32, np.float64, np.float16, np.int16, np.int64])
        Case("Col2Im", columns.astype(dtype), image, block, **options).gives(sums.astype(dtype))
